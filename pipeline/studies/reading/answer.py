"""The test on word means in sentences: what survives, what does not, and what remains possible."""

import math
from collections.abc import Collection

import pandas as pd

from cuebank.pipeline.glossary import Named
from cuebank.pipeline.report import prose
from cuebank.pipeline.studies.reading.baseline import LOCALITY, STEPS, controlled
from cuebank.pipeline.studies.reading.gain import BOUNDS, LEVEL
from cuebank.pipeline.studies.reading.results import Results
from cuebank.pipeline.studies.reading.single_trials_report import measure_name

MOST_NAMED = 3
MOST_LISTED = 8


def question(results: Results) -> str:
    names = results.gains["predictor"].unique()
    subject = f"any of {len(names)} predictors"
    if len(names) <= MOST_NAMED:
        subject = prose.joined((Named.of(name).phrase for name in names), "or")
    beyond = controlled(results.ladder["step"])
    return f"Does {subject} predict how long people take to read a word, beyond {beyond}?"


def answer(results: Results) -> list[str]:
    """The first line covers all that was asked."""
    verdicts = results.verdicts
    surprisal = verdicts[verdicts["predictor"] == "surprisal"]
    others = verdicts.drop(surprisal.index)
    first = ""
    if len(surprisal):
        found = _helps(results, surprisal)
        if len(surprisal) > MOST_NAMED and surprisal["survives"].any():
            found = f"helps in {surprisal['survives'].sum()} of {len(surprisal)} corpora"
        first = f"Beyond {controlled(_steps(results, surprisal))}, the word's surprisal {found}."
    said = [first]
    if len(others):
        second, *rest = _of_others(results, others, "other " if first else "")
        said = [prose.sentences(first, second), *rest]
    said[0] = prose.sentences(said[0], _of_search(results))
    said.insert(1, _of_measure(results))
    return list(filter(None, [*said, _ruled_out(results, others if len(others) else surprisal)]))


def finding(results: Results, name: str) -> str:
    """How far up the ladder one predictor's gain lasts, in each corpus."""
    rows = results.verdicts[results.verdicts["predictor"] == name]
    said = [
        f"It survives{_within(results, same['corpus'])} ({direction})."
        for direction, same in rows[rows["survives"]].groupby("direction", sort=False)
    ]
    lost = rows[~rows["survives"]].groupby("lost_at")
    said += [
        f"Its gain disappears with {label}{_within(results, lost.get_group(step)['corpus'])}."
        for step, label in STEPS.items()
        if step in lost.groups
    ]
    if "" in lost.groups:
        where = " in the other corpora" if said else ""
        said.append(f"It has no clear gain on any step{where}.")
    return " ".join(said)


def _of_measure(results: Results) -> str:
    """Only where one corpus has several measures, and the answer could be taken for another's."""
    corpus, *others = results.record["corpora"].values()
    if others or len(corpus.get("measures", ())) < 2:
        return ""
    return f"That answer is for each word's mean {measure_name(corpus['measure'])}."


def _within(results: Results, corpora: Collection[str]) -> str:
    """A study of one corpus does not name it."""
    if len(results.words) == 1:
        return ""
    if len(corpora) == len(results.words):
        return " in every corpus"
    return f" in {prose.joined(corpora)}"


def _steps(results: Results, rows: pd.DataFrame) -> set[str]:
    """Those on which any of these predictors was tested."""
    ladder = results.ladder
    return set(ladder.loc[ladder["predictor"].isin(rows["predictor"]), "step"])


def _helps(results: Results, rows: pd.DataFrame) -> str:
    """Where one predictor survives."""
    groups = rows[rows["survives"]].groupby("direction", sort=False)
    places = [f"{_within(results, same['corpus'])} ({direction})" for direction, same in groups]
    return f"helps{' and'.join(places)}" if places else "gives no clear gain"


def _of_others(results: Results, others: pd.DataFrame, other: str) -> list[str]:
    terms, several = controlled(_steps(results, others)), len(results.words) > 1
    corpora = others.groupby("predictor", sort=False)["survives"].sum()
    if len(corpora) == 1:
        subject = Named.of(corpora.index[0]).labelled()
        return [f"Beyond {terms}, {subject} {_helps(results, others)}."]
    helping = list(corpora.index[corpora > 0])
    verb = "help" if helping[1:] else "helps"
    share = f"{len(helping) or 'none'} of {len(corpora)} {other}predictors"
    headline = f"Over the strongest baseline, {share} clearly {verb}"
    if several and helping:
        survivors = others[others["survives"]]
        apart = survivors["corpus"].map(results.texts_of).groupby(survivors["predictor"]).nunique()
        headline += f" in some corpus, and {(apart > 1).sum() or 'none'} in two or more"
        if (corpora > 1).any() and len(set(results.texts_of.values())) < len(results.words):
            headline += " with different texts"
    said = [f"{headline}.", f"The strongest baseline has {terms}."]
    if "locality" in _steps(results, others) and corpora.index.isin(LOCALITY).any():
        said[-1] += " The measures of locality are themselves tested without that last step."
    if len(helping) <= MOST_LISTED:
        said += [
            f"{prose.capitalised(Named.of(name).labelled())} "
            f"{_helps(results, others[others['predictor'] == name])}."
            for name in helping
        ]
    if several and helping and "p_all_corpora" in others:
        strict = others[others["p_all_corpora"] < LEVEL].groupby("predictor", sort=False)
        left = [f"{name}{_within(results, rows['corpus'])}" for name, rows in strict]
        named = f": {'; '.join(left)}" if 0 < len(left) <= MOST_LISTED else ""
        said[-1] += (
            f" With a correction for all {len(results.verdicts)} tests in all corpora at once, "
            f"{len(left) or 'none'} of the {other}predictors "
            f"{'help' if left[1:] else 'helps'}{named}."
        )
    lost = others.loc[others["lost_at"] != "", "lost_at"].value_counts()
    if not several and lost.sum() <= MOST_NAMED:
        said += [
            f"The gain of {name} is clear over a weaker baseline, and disappears once the "
            f"baseline has {STEPS[step]}."
            for name, step in zip(others["predictor"], others["lost_at"], strict=True)
            if step
        ]
    elif len(lost):
        counts = (f"{lost[step]} with {label}" for step, label in STEPS.items() if step in lost)
        said.append(
            f"{prose.counted(lost.sum(), 'other gain')} would be clear over a weaker baseline, "
            f"and {'disappear' if lost.sum() > 1 else 'disappears'} on the way up: "
            f"{prose.joined(counts)}."
        )
    return said


def _of_search(results: Results) -> str:
    """The search has an answer of its own, but a first line without it could mislead."""
    if (tests := results.tables.get("search")) is None:
        return ""
    clear = tests.loc[tests["p"] < LEVEL, "corpus"].nunique()
    if not clear:
        return "A search of all attention heads finds no clear gain."
    where = f" in {clear} of {len(results.words)} corpora" if len(results.words) > 1 else ""
    return (
        f"A search of all attention heads finds a clear gain{where}, though that need not be due "
        "to memory."
    )


def _ruled_out(results: Results, verdicts: pd.DataFrame) -> str:
    if "bound" not in verdicts:
        return ""
    nulls = verdicts[~verdicts["survives"]].dropna(subset="bound")
    if nulls.empty:
        return ""
    # A predictor of which no effect would be detected counts as the least detectable.
    nulls = nulls.fillna({"detectable": math.inf})
    typical = nulls.groupby("corpus", sort=False)[[*BOUNDS, "detectable"]].median()

    def sizes(column: str) -> str:
        known = typical[column][typical[column] < math.inf].sort_values()
        ends = known[known.index.isin([*known.index[:1], *known.index[-1:]])]
        said = [
            f"{prose.rough(size)} {results.time_unit}{_within(results, [corpus])}"
            for corpus, size in zip(ends.index, ends, strict=True)
        ]
        return f"between {prose.joined(said)}" if said[1:] else "".join(said)

    names = nulls["predictor"].unique()
    about = "are medians over those predictors" if len(names) > 1 else f"are for {names[0]}"
    said = (
        "Predictors without a clear gain may still have an effect. The following figures "
        f"{about}. The largest effect of one standard deviation that remains possible at any one "
        f"word is {sizes('bound')}. Summed over the word and its spillover, it is "
        f"{sizes('bound_total')}."
    )
    if detected := sizes("detectable"):
        said += f" The smallest effect that the test detects four times in five is {detected}."
    return said
