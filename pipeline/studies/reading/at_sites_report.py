"""What a report and its methods say of the test at retrieval sites."""

import pandas as pd

from cuebank.models.reading.sites import FARTHEST
from cuebank.models.sites.counting import MATCHING, NOUNS
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.model import Paragraph, Section
from cuebank.pipeline.studies.reading.folder import AT_SITES, ON_TRIALS
from cuebank.pipeline.studies.reading.results import Results
from cuebank.pipeline.studies.reading.single_trials_report import (
    SEE_METHODS,
    judged_rows,
    measure_name,
    measure_names,
    model_in_words,
    summary,
    tables,
    verdict,
)

_COUNTS = (NOUNS, *MATCHING)


def answer(results: Results) -> str:
    counts, predictors = _at_sites(results)
    return (
        "At retrieval sites, with distance held constant, "
        f"{verdict(results, counts, 'of the number of distractors')} There, "
        f"{verdict(results, predictors, 'of a predictor at the cue')}{_untested(counts)}"
    )


def section(results: Results) -> Section:
    counts, predictors = _at_sites(results)
    introduction = (
        "If memory interference slows reading, it should do so where something is retrieved. A "
        "retrieval site is a verb, the cue, whose subject is an earlier word, and its distractors "
        "are the nouns between the two. This test uses only the cue and the two words after it, "
        "and compares sites at the same distance from their subjects."
    )
    noun, step = "one more distractor", "one standard deviation of a predictor at the cue"
    return Section(
        "Effects at retrieval sites",
        [
            Paragraph(prose.sentences(introduction, answer(results))),
            Paragraph(_sites_used(results, counts)),
            *summary(results, counts, "distractors", "The effect of a distractor", noun),
            *summary(results, predictors, AT_SITES, "Each predictor's effect at the cue", step),
            *tables(
                results,
                judged_rows(results, AT_SITES),
                AT_SITES,
                "Retrieval sites",
                f"{noun} or {step}",
            ),
            Paragraph(SEE_METHODS),
        ],
        AT_SITES,
    )


def methods(results: Results) -> str:
    rows, corpora = judged_rows(results, AT_SITES), results.record["corpora"]
    has_trials = [bool(corpora[name]["readers"]) for name in rows["corpus"].unique()]
    return prose.sentences(
        f"A further test was confined to verbs at most {FARTHEST} words after their subject, and "
        f"the two words after each ({measure_names(results, rows)}). It tested the number of nouns "
        "between subject and verb; with that number held constant, how many of them were "
        "subjects, were animate, or matched the subject in number; and each predictor's value at "
        "the verb, with its values at other words held constant. Each had a slope at each of the "
        "three words. The baseline had an indicator for every distance at each of the three "
        "words, and left out the measures of locality, which count intervening nouns themselves.",
        "" if all(has_trials) else "Word means stood in where a corpus had no single trials.",
        "Otherwise the model and the test were the same as on single trials."
        if ON_TRIALS in results.tables and any(has_trials)
        else model_in_words(rows, any(has_trials)),
    )


def _untested(counts: pd.DataFrame) -> str:
    """The measures, if there are others, on which no corpus allows a test of distractors."""
    tests = counts.groupby("measure", sort=False)["p"].count()
    if tests.all() or not tests.any():
        return ""
    names = prose.joined(map(measure_name, tests.index[tests == 0]), "or")
    return f" The texts allow no test of distractors on {names}."


def _sites_used(results: Results, counts: pd.DataFrame) -> str:
    most = counts.groupby("corpus", sort=False)[["sites", "sites_with_distractor"]].max()
    each = (
        f"{sites:,} in {results.label(corpus)} ({some:,} with a distractor)"
        for corpus, sites, some in most.itertuples()
    )
    return f"The sites that have times are {prose.joined(each)}."


def _at_sites(results: Results) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows = judged_rows(results, AT_SITES)
    is_count = rows["predictor"].isin(_COUNTS)
    return rows[is_count], rows[~is_count]
