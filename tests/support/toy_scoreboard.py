"""A scoreboard's job on model-written items, with planted human effects."""

NOUNS = ["ox", "cat", "goat", "horse", "badger", "buffalo"]
JOB = """
[scoreboard]
predictors = ["length", "target@uniform", "entropy@uniform"]
[[link]]
measure = "length"
higher = "slower"
assumption = "Long words take long."
[[link]]
measure = "target"
higher = "slower"
assumption = "Backwards on purpose."
[[link]]
measure = "entropy"
higher = "slower"
assumption = "<script>alert(1)</script>"

[[stimuli]]
name = "toy"
path = "items.csv"
places = [{ name = "first", word = 1 }, { name = "noun", named_in = "noun" }]
retrieves = { noun = "first" }
[[stimuli]]
name = "lost"
path = "lost.csv"
places = [{ name = "first", word = 1 }, { name = "next", word = 2 }]
retrieves = { next = "first" }
[[people]]
name = "times"
path = "times.csv"
item = "item"
effect = "mean"
[[people]]
name = "studies"
path = "studies.csv"
effect = "ms"
error = "se"

[[effect]]
name = "by-item"
title = "Long nouns"
stimuli = "toy"
contrast = { long = 1, short = -1 }
people = "times"
where = { region = 1 }
[[effect]]
name = "pooled"
title = "Short nouns"
stimuli = "toy"
contrast = { long = -1, short = 1 }
people = "studies"
[[effect]]
name = "gone"
title = "Gone"
stimuli = "lost"
contrast = { a = 1, b = -1 }
reported = "slower"
"""


def write_toy_scoreboard(folder):
    """People take 10 ms for each letter."""
    (folder / "job.toml").write_text(JOB)
    items, times = ["item,condition,noun,sentence"], ["item,region,mean,lower,upper"]
    for item, noun in enumerate(NOUNS, 1):
        items += [f"{item},long,{noun},Ann fed one more {noun}.", f"{item},short,X,Ann fed X."]
        ms = 10 * (len(noun) - 1)
        times += [f"{item}.0,1.0,{ms},{ms - 19.6},{ms + 19.6}", f"{item}.0,2.0,0,-9,9"]
    (folder / "items.csv").write_text("\n".join(items))
    (folder / "times.csv").write_text("\n".join(times))
    (folder / "studies.csv").write_text("ms;se\n-30;5\n-40;5\n-35;5\n")
