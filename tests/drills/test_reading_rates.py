"""Whether the bounds and the detectable effects of `reading` mean what they say."""

import os

import numpy as np
import pytest
from planted_times import Corpus

CORPORA = int(os.environ.get("STUDIES", 1000))
KINDS = {
    "1,400 words": {"sentences": 100},
    "14,000 words": {"sentences": 1000},
    "Only 25 sentences": {"sentences": 25},
    "Heavy tails": {"sentences": 200, "tails": 4},
    "A smooth predictor": {"sentences": 200, "smoothness": 0.9},
    "A value at a tenth of the words": {"sentences": 200, "defined": 0.1},
    "Word forms with effects of their own": {"sentences": 400, "form_sd": 15},
}


@pytest.mark.parametrize("kind", KINDS)
def test_planted_effects_are_found_at_the_stated_size_and_rate(kind):
    corpus = Corpus(0, **KINDS[kind])
    sizes = [corpus.detectable() for _ in range(20)]
    size = np.mean(sizes)
    null, stated = corpus.rates(0, CORPORA), corpus.rates(size, CORPORA)
    print(
        f"\n| {kind} | {size:.1f} ± {np.std(sizes):.1f} | {stated.estimate:.1f} "
        f"| {stated.found:.1%} | {stated.covered:.1%} "
        f"| {null.found_alone:.1%} | {null.missed:.1%} |"
    )
    assert 0.75 < stated.found < 0.92
    assert stated.estimate == pytest.approx(size, rel=0.03)
    assert stated.covered >= 0.95
    assert null.found_alone <= 0.05
