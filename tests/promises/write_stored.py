"""Writes an archive of small outputs, which every later cuebank must open.

    python tests/promises/write_stored.py NAME [EXAMPLE ...]

Without examples it writes all of them. Every sentence and time in them is model-written.
"""

import os
import shutil
import sys
import tarfile
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import cuebank
from cuebank.storage.files import locate

HERE = Path(__file__).resolve().parent
ROOT = Path("/tmp/cuebank-examples")  # outputs record their paths, so these must tell nothing
EFFECT = "target@4.3 ~ number + (1|item)"
NOUNS, VERBS = ("nurse", "dog", "pilot", "child"), ("slept", "left")
FRAMES = (
    [("The", "DET", "DT", 2, "det"), ("{0}", "NOUN", "NN", 3, "nsubj")],
    [
        *[("The", "DET", "DT", 2, "det"), ("{0}", "NOUN", "NN", 6, "nsubj")],
        *[("near", "ADP", "IN", 5, "case"), ("the", "DET", "DT", 5, "det")],
        ("door", "NOUN", "NN", 2, "nmod"),
    ],
)

STUDY = f"""version = 1
[stimuli]
path = "items.csv"
[score]
predictors = ["target@4.3", "relret@mixed"]
[[fit]]
name = "target"
formula = "{EFFECT}"
chains = 2
draws = 200
[[claim]]
text = "A plural distractor leaves the target more attention"
fit = "target"
factor = "number"
levels = "plural"
against = "singular"
expect = "higher"
"""
READING = """version = 1
[reading]
predictors = ["planted"]
lags = 0
[[corpus]]
name = "toy"
path = "times.csv"
"""
ATLAS = """version = 1
[[atlas]]
name = "subjects"
title = "Subjects"
store = "all-heads"
measures = ["target"]
held_constant = []
[[atlas.contrast]]
name = "far"
title = "A noun intervenes"
column = "nouns"
level = 1
against = 0
[[claim]]
text = "A noun draws attention away"
predictor = "target@4.3"
contrast = "far"
expect = "lower"
"""
SCOREBOARD = """version = 1
[scoreboard]
predictors = ["length"]
[[link]]
measure = "length"
higher = "slower"
assumption = "Long words take long."
[[stimuli]]
name = "toy"
path = "nouns.csv"
places = [{ name = "first", word = 1 }, { name = "noun", word = 3 }]
retrieves = { noun = "first" }
[[people]]
name = "studies"
path = "studies.csv"
effect = "ms"
error = "se"
[[effect]]
name = "long"
title = "Long nouns"
stimuli = "toy"
contrast = { long = 1, short = -1 }
people = "studies"
"""
STAGES = """version = 1
[[stage]]
name = "baseline"
command = "score"
stimuli = "items.csv"
predictors = ["relret@recency"]
"""
CLUSTERS = """version = 1
[laptop]
kind = "local"
workers = 2
[lab]
kind = "scheduler"
address = "tcp://127.0.0.1:8786"
[hpc]
kind = "slurm"
cpu = { workers = 8, memory = "4GB", walltime = "02:00:00" }
[cloud]
kind = "kubernetes"
image = "cuebank:cpu"
"""


def write_inputs():
    frame = "The {{target:{}}} near {{distractor:{}}} {{cue:is}}"
    numbers = {"singular": "it", "plural": "them"}
    rows = [
        (item, number, frame.format(noun, word))
        for (item, noun), (number, word) in product(enumerate(NOUNS, 1), numbers.items())
    ]
    pd.DataFrame(rows, columns=["item", "number", "sentence"]).to_csv("items.csv", index=False)
    trees = [
        [(word.format(noun), *rest) for word, *rest in frame] + [(verb, "VERB", "VBD", 0, "root")]
        for noun, verb, frame in product(NOUNS, VERBS, FRAMES)
    ]
    line = "{0}\t{1}\t{1}\t{2}\t{3}\t_\t{4}\t{5}\t_\t_\n"
    blocks = ["".join(line.format(n, *row) for n, row in enumerate(t, 1)) + "\n" for t in trees]
    random = np.random.default_rng(0)
    words = [word for _ in range(3) for tree in trees for word, *_ in tree]
    words = pd.DataFrame({"text_id": np.arange(len(words)) // 9 + 1, "word": words})
    words["position"] = np.arange(len(words)) % 9 + 1
    for name in ("planted", "surprisal", "frequency", "length", "rt"):
        words[name] = random.normal(5, 1, len(words)).round(2)
    words.assign(rt=200 + 20 * words["planted"] + words["rt"]).to_csv("times.csv", index=False)
    nouns = (
        f"{n},long,Ann fed {noun}s\n{n},short,Ann fed {noun}\n" for n, noun in enumerate(NOUNS)
    )
    files = {
        "trees.conllu": "".join(blocks),
        "two-trees.conllu": "".join(blocks[:2]),
        "texts.txt": "The dog slept.\nShe left.\n",
        "nouns.csv": "item,condition,sentence\n" + "".join(nouns),
        "studies.csv": "ms,se\n30,5\n40,5\n35,5\n",
        "study.toml": STUDY,
        "reading.toml": READING,
    }
    for name, text in files.items():
        Path(name).write_text(text)


def scores():
    cuebank.score("items.csv", ["relret@recency", "length"], output="scores/scores.parquet")


def annotations():
    cuebank.annotate("texts.txt", ["previous@recency"], output="annotations/words.csv")


def trials():
    Path("trials").mkdir()
    words = [f"1 E1 1 a {at} {word} - {300 + at}" for at, word in enumerate(["It", "fell", "off."])]
    Path("trials/1.dat").write_text("\n".join([*words, "1 E1 1 a ? Y 1 900\n"]))
    cuebank.trials("trials/1.dat", output="trials/trials.csv")


def store():
    cuebank.attend("items.csv", "store", heads="4", choices={"start_token": True})


def fit():
    table = pd.DataFrame(product(range(6), "ab"), columns=["item", "condition"])
    noise = np.random.default_rng(0).normal(0, 0.1, len(table))
    table["y"] = 2 * (table["condition"] == "b") + table["item"] / 10 + noise
    cuebank.fit(table, "y ~ condition + (1|item)", output="fit", chains=2, draws=200)


def loo():
    """Like `power`, it needs the example `fit`."""
    cuebank.loo("fit", output="loo")


def power():
    cuebank.power("fit", "condition", 0.1, items=[6, 12], simulations=20, output="power")


def studies():
    """As the demo's folder, with one small run in it."""
    from cuebank.pipeline.studies.demo.folder import StudiesFolder

    StudiesFolder(locate("studies"), ["first"]).record("One study")
    cuebank.run("study.toml", output="studies/first")


def export():
    cuebank.export("studies/first", output="export")


def reading():
    cuebank.run("reading.toml", output="reading")


def compare():
    items = pd.read_csv("items.csv").assign(planted=[0, 1, 0, 2, 1, 2, 0, 3], surprisal=1)
    random = np.random.default_rng(0)
    rows = [
        (reader, item, number, 5, "is", round(300 + 50 * planted + random.normal(0, 20)))
        for reader in range(8)
        for item, number, _, planted, _ in items.to_numpy()
        if (reader + item) % 2 == (number == "plural")
    ]
    trials = pd.DataFrame(rows, columns=["reader", "item", "condition", "position", "word", "rt"])
    options = {"columns": {"condition": "number"}, "mixed_model": False}
    cuebank.compare(trials, items, "planted", output="compare", **options)


def corpus():
    cuebank.parse("trees.conllu", "corpus")


def sites():
    cuebank.sites("corpus", "sites", sample=10)


def site_store():
    cuebank.attend("items.csv", "site-store", at_cues=True, heads="4.3")


def atlas():
    Path("atlas.toml").write_text(ATLAS)
    cuebank.attend("sites", "all-heads", at_cues=True, dtype="float16")
    cuebank.run("atlas.toml", output="atlas")
    shutil.rmtree("all-heads")


def lexical():
    cuebank.train_lexical("corpus", "lexical", dimensions=4, min_count=1, epochs=20, engine="cpu")


def supertagger():
    """Units that start at 0 stay there, so the file packs to a hundredth of its size."""
    from cuebank.models.grammar.tagger import Network

    def thinned(network, *sizes, whole=Network.__init__):
        whole(network, *sizes)
        for name, tensor in network.named_parameters():
            for axis in range(tensor.ndim):
                if tensor.shape[axis] >= 192 and (name, axis) != ("narrow.weight", 1):
                    tensor.data.transpose(0, axis)[np.arange(tensor.shape[axis]) % 32 > 0] = 0

    with patch.object(Network, "__init__", thinned):
        cuebank.train_supertagger("two-trees.conllu", "supertagger", layer=1, epochs=200)


def grammar():
    cuebank.train_grammar("trees.conllu", "grammar", window=1)


def evaluation():
    cuebank.evaluate_grammar("trees.conllu", output="evaluation/grammar.json")


def ablation():
    cuebank.ablate("trees.conllu", "two-trees.conllu", windows=[0, 1], output="ablation/all.csv")


def heads():
    cuebank.heads("trees.conllu", output="heads/heads.csv", save="heads/best.json", top=2)


def robustness():
    formula = "~ number + (1|item)"
    cuebank.robustness("items.csv", "surprisal", formula, output="robustness", draws=100)


def intervention():
    cuebank.intervene("items.csv", "target", "~ number + (1|item)", output="intervention")


def scoreboard():
    Path("scoreboard.toml").write_text(SCOREBOARD)
    cuebank.run("scoreboard.toml", output="scoreboard")


def stages():
    """A job of stages that a schedule has fired once, and the account's lists that name it."""
    from cuebank.storage.service.registry import JOBS

    Path("stages.toml").write_text(STAGES)
    with patch("cuebank.jobs.api.schedule._install"):  # the real crontab is left alone
        cuebank.schedule("stages.toml", "30 2 * * *", output="stages")
    assert cuebank.fire("stages.toml", output="stages")["state"] == "finished"
    JOBS.add(locate("stages"))


def clusters():
    Path("clusters").mkdir()
    Path("clusters/clusters.toml").write_text(CLUSTERS)


def data():
    def download(url, file, folder):
        (folder / file.name).write_text("a stand-in")

    with patch("cuebank.storage.datasets.cache._download", download):
        cuebank.fetch_data("wikipedia-en-shard", cache="data")


EXAMPLES = [scores, annotations, store, fit, studies, export, reading, corpus, lexical, supertagger]
EXAMPLES += [grammar, evaluation, ablation, heads, robustness, scoreboard, stages, clusters, data]
EXAMPLES += [loo, power]
EXAMPLES += [trials]
EXAMPLES += [sites, site_store, atlas]
EXAMPLES += [compare, intervention]


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(name, *chosen):
    by_name = {example.__name__: example for example in EXAMPLES}
    if (archive := HERE / "stored" / f"{name}.tar.xz").exists():
        sys.exit(f"{archive} exists, and is never replaced. Choose a new name.")
    ROOT.mkdir()
    try:
        os.chdir(ROOT)
        os.environ["XDG_STATE_HOME"] = str(ROOT / "state")
        write_inputs()
        with patch("socket.gethostname", lambda: "example"):
            for example in chosen or by_name:
                by_name[example]()
        with tarfile.open(archive, "x:xz", preset=9) as packed:
            packed.add(".", filter=anonymous)
    finally:
        shutil.rmtree(ROOT)


if __name__ == "__main__":
    main(*sys.argv[1:])
