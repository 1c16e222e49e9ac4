"""Whether self-paced times stand one word early, as Natural Stories' once did."""

from dataclasses import replace

import numpy as np

from cuebank.errors import InputError
from cuebank.models.reading.clustered import fit_slopes
from cuebank.models.reading.columns import basis_of
from cuebank.pipeline.studies.reading.corpus import Corpus
from cuebank.pipeline.studies.reading.design import Candidate, Design
from cuebank.storage.reading.layouts import AS_GIVEN, SELF_PACED

SIGNIFICANCE = 3.0  # standard errors
SHARE = 1 / 3  # of surprisal's largest effect on the word itself or a later one


def check_shift(design: Design, corpus: Corpus, repair: bool) -> list[str]:
    """A note if the next word, which a self-paced reader has not yet seen, predicts the time.

    Eyes can preview the next word, so the test says nothing of eye-tracking times.
    """
    measure, layout = corpus.record["measure"], corpus.record["layout"]
    may_be_self_paced = measure == SELF_PACED or (measure, layout) == (AS_GIVEN, "table")
    if not may_be_self_paced or (effect := _next_word_effect(design)) is None:
        return []
    found = (
        f"The next word's surprisal predicts the time, by {effect:.2g} for a standard deviation."
    )
    if layout == "natural-stories" and repair:
        raise InputError(
            f"{corpus.record['source']}: {found} This looks like an edited copy of Natural "
            "Stories from before May 2025, whose times are listed one word too early. Download "
            "processed_RTs.tsv again, or add --no-repair to use the times as they are."
        )
    subject = "That word" if measure == SELF_PACED else "If the reading was self-paced, that word"
    return [f"{found} {subject} had not been shown, so the times may be shifted by a word."]


def _next_word_effect(design: Design) -> float | None:
    """The time that a standard deviation of the next word's surprisal adds, if it signals a shift.

    Even sound self-paced times have a small such effect, so it must rival that of the word itself.
    """
    following = design.words.groupby("text_id", sort=False)["surprisal"].shift(-1)
    ahead, tested = replace(design, words=design.words.assign(next=following)), Candidate("next")
    added = np.hstack([ahead.predictor(tested)[:, :1], ahead.predictor(Candidate("surprisal"))])
    basis = basis_of(ahead.controls(tested, ahead.plain_step))
    found = fit_slopes(basis, added, ahead.times, ahead.clusters)
    mean, lower, _ = found.at(0)
    largest = np.nan_to_num([found.at(column).mean for column in range(1, added.shape[1])]).max()
    is_clear = mean > SIGNIFICANCE * (mean - lower) / 1.96
    return float(mean) if is_clear and mean > SHARE * largest else None
