"""Why the transparent model retrieves what it does: every number behind one cue's choice."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from cuebank.models.arrays import Floats
from cuebank.models.conventions import Convention
from cuebank.models.grammar.bilinear import START, GrammarModel
from cuebank.models.lexical.backoff import Vectors
from cuebank.models.retrieval.agreement import describe, match_agreement
from cuebank.models.retrieval.lexicon import Lexicon
from cuebank.models.retrieval.retrievers import lexical_scores, mix
from cuebank.models.retrieval.tagged import TaggedSentence, Tags

PAIRS = 3  # that are named for each candidate


class Models(NamedTuple):
    grammar: GrammarModel
    lexical: Vectors
    lexicon: Lexicon


def explain_cue(
    words: Sequence[str], tags: Tags, models: Models, convention: Convention
) -> pd.DataFrame:
    """A row for each word up to the cue, whose own row has its tags and no scores."""
    grammar, (*hosts, cue) = models.grammar, tags.hosts
    terms = grammar.terms(tags.categories, cue)[hosts]
    lexical, unknown = lexical_scores(models.lexical, words, grammar.relation)
    syntactic = terms.sum(axis=(1, 2))
    sentence = TaggedSentence.of(words, tags, models.lexicon, is_marked=True)
    agreement = match_agreement(sentence, models.lexicon)
    padded = [START] * grammar.window + list(tags.categories)
    windows = [padded[host : host + grammar.window + 1] for host in tags.hosts]
    scores = {
        "grammar": syntactic,
        "lexical": lexical,
        "agreement": agreement.scores,
        "mixed": mix(syntactic, lexical, agreement.scores, convention),
    }
    numbers = {
        **{f"{name}_score": values for name, values in scores.items()},
        **{f"{name}_probability": softmax(values) for name, values in scores.items()},
    }
    pairs = [
        _largest(cells, window, windows[-1]) for cells, window in zip(terms, windows, strict=False)
    ]
    return pd.DataFrame(
        {
            "position": range(1, len(words) + 1),
            "word": words,
            "supertag": [window[-1] for window in windows],
            "window": list(map(" ".join, windows)),
            **{name: np.append(values, np.nan) for name, values in numbers.items()},
            "known": [place not in unknown for place in range(len(words))],
            "tag_pairs": [*pairs, ""],
            "features": [*map(describe, agreement.features), describe(*agreement.forms)],
        }
    )


def _largest(terms: Floats, window: list[str], cue_window: list[str]) -> str:
    """Such as `NP/N @-1 × S[b]\\NP @0 = +1.25`: the candidate's tag, then the cue's."""
    order = np.argsort(-np.abs(terms), axis=None, kind="stable")[:PAIRS]
    return "; ".join(
        f"{window[-1 - lag]} @{-lag} × {cue_window[-1 - cue_lag]} @{-cue_lag} "
        f"= {terms[lag, cue_lag]:+.2f}"
        for lag, cue_lag in zip(*np.unravel_index(order, terms.shape), strict=True)
        if terms[lag, cue_lag]
    )
