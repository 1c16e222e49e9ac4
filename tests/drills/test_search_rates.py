"""How often a search of all heads claims a gain. `pytest -s` prints the rates."""

import numpy as np
import pandas as pd
import pytest
from public_data import public
from scipy import stats
from simulated_heads import PERMUTATIONS, Simulated, simulate

import cuebank
from cuebank.models.reading import search
from cuebank.models.texts import sentence_spans
from cuebank.pipeline.studies.reading.design import Candidate, Design

LEVEL = 0.05
DESIGNS = {
    "10 texts": {"texts": 10, "words": 100},
    "50 texts": {"texts": 50, "words": 20},
    "100 single sentences": {"texts": 100, "words": 10},
    "3 texts, cut into passages": {"texts": 3, "words": 400},
}


def check_rate(name, claims):
    """The test has its level exactly, so its count may pass 5% by chance."""
    print(f"\n{name}: {sum(claims)} of {len(claims)}")
    assert sum(claims) <= stats.binom.ppf(0.995, len(claims), LEVEL)


@pytest.mark.parametrize("awkward", [False, True])
@pytest.mark.parametrize("design", DESIGNS)
def test_a_gain_is_claimed_no_more_often_than_stated(design, awkward):
    claims = []
    for corpus in range(10):
        made = simulate(corpus, heads=12, measures=2, **DESIGNS[design])
        seeds = range(50 * corpus, 50 * (corpus + 1))
        claims += [made.claims(made.times(seed, awkward), seed) for seed in seeds]
    check_rate(f"{design}, {'awkward' if awkward else 'normal'} noise", claims)


def test_what_word_forms_share_gives_no_more_gains_than_stated():
    claims = []
    for corpus in range(10):
        made = simulate(corpus, texts=40, words=80, heads=12, by_form=True)
        seeds = range(20 * corpus, 20 * (corpus + 1))
        claims += [made.claims(made.times(seed, form_sd=12), seed) for seed in seeds]
    check_rate("word forms with effects of their own", claims)


def test_choices_from_elsewhere_gain_no_more_often_than_stated(monkeypatch):
    monkeypatch.setattr(search, "PERMUTATIONS", PERMUTATIONS)
    made, claims = simulate(texts=10, words=100), []
    sample, [carried] = made.selections[0].sample, made.heads
    for seed in range(300):
        tests = search.assess_carried(sample, carried, made.times(seed, awkward=True), seed)
        claims.append(min(test.p for test in tests) <= LEVEL)
    check_rate("six carried choices, awkward noise", claims)


@pytest.mark.parametrize("kind", search.KINDS)
@pytest.mark.parametrize("design", ["10 texts", "50 texts"])
def test_the_detectable_effect_is_detected_four_times_in_five(design, kind):
    made, random, claims = simulate(heads=12, **DESIGNS[design]), np.random.default_rng(0), []
    for estimate in range(10):
        size = made.detectable(kind, 1000 + estimate)
        effects = size * search.planted_effects(made.at_word, kind, 20, random).T
        for seed, effect in enumerate(effects, 20 * estimate):
            claims.append(made.claims(made.times(seed) + effect, seed, 99))
    print(f"\n{design}, a planted {kind}: {sum(claims)} of {len(claims)}")
    assert 0.7 <= np.mean(claims) <= 0.9


@pytest.fixture(scope="module")
def stories():
    """GPT-2's nae at every head, over the first 250 words of each of the ten Natural Stories."""
    file = public("natural-stories/naturalstories_RTS/all_stories.tok")
    words = pd.read_csv(file, sep="\t", quoting=3, keep_default_na=False).query("zone <= 250")
    words = words.rename(columns={"item": "text_id", "zone": "position"})
    predictors = ["length", "frequency", "surprisal", "nae@each"]
    words = cuebank.annotate(words, predictors, workers=0)
    texts = words.groupby("text_id", sort=False)["word"]
    lengths = [len(span) for _, text in texts for span in sentence_spans(list(text))]
    design = Design(words.assign(sentence=np.arange(len(lengths)).repeat(lengths), rt=0.0), 3, True)
    heads = [design.predictor(Candidate(name)) for name in words.filter(like="nae@")]
    text = pd.factorize(words["text_id"].iloc[design.rows])[0]
    return Simulated(
        design.controls(),
        [np.stack(heads, axis=1)],
        text,
        design.clusters.units,
        design.clusters.forms,
    )


def test_gpt2s_heads_gain_no_more_often_than_stated(stories):
    claims = [stories.claims(stories.times(seed, awkward=True), seed) for seed in range(200)]
    check_rate("GPT-2, awkward noise", claims)


def test_a_planted_head_of_gpt2_is_found_at_its_size(stories):
    [heads], random, slopes, is_chosen = stories.heads, np.random.default_rng(0), [], []
    for seed, head in enumerate(random.choice(144, 30, replace=False)):
        times = stories.times(seed) + 10 * heads[:, head, 0]
        [found] = search.search_heads(stories.selections, times, seed, 19)
        is_chosen.append(found.choices[-1].head[0] == head and found.tests["head"].p <= LEVEL)
        slopes.append(found.choices[-1].slopes[head, 0, 0])
    print(f"\nGPT-2, 10 ms: {sum(is_chosen)} of 30 found, with a median of {np.median(slopes):.1f}")
    assert np.mean(is_chosen) >= 0.7
    assert np.median(slopes) == pytest.approx(10, abs=0.5)
