import numpy as np
import pytest
import torch

from cuebank.models.grammar.accuracy import retrieve_arcs
from cuebank.models.grammar.arcs import find_arcs
from cuebank.models.grammar.bilinear import START, Arcs
from cuebank.models.grammar.fitting import fit_grammar
from cuebank.models.grammar.settings import Fitting
from cuebank.models.grammar.tree import Node

CATEGORIES = ["N", "NP", "PP", "S"]


def random_sentences(count):
    random = np.random.default_rng(0)
    cues = random.integers(1, 8, count).tolist()
    return [Arcs(random.choice(CATEGORIES, 8).tolist(), [(c, random.integers(c))]) for c in cues]


def one_hot_windows(tags, window):
    """The paper's h for every token."""
    names = [START, *CATEGORIES]
    hot = torch.eye(len(names))[[names.index(tag) for tag in [START] * window + tags]]
    return torch.stack([hot[at : at + window + 1].ravel() for at in range(len(tags))])


@pytest.mark.parametrize("window", [0, 2])
def test_training_and_scores_are_those_of_the_papers_dense_matrix(window):
    sentences = random_sentences(60)
    matrix = torch.zeros((5 * (window + 1),) * 2, requires_grad=True)
    optimiser = torch.optim.Adam([matrix], 0.01)

    def plain_scores(tags, cue):
        windows = one_hot_windows(tags, window)
        return windows[:cue] @ matrix @ windows[cue]

    for _ in range(5):  # one batch each
        optimiser.zero_grad()
        losses = [-plain_scores(s, cue).log_softmax(0)[target] for s, [(cue, target)] in sentences]
        torch.stack(losses).mean().backward()
        optimiser.step()
    model = fit_grammar(sentences, CATEGORIES, Fitting(window, epochs=5))
    for tags, [(cue, _)] in sentences:
        plain = plain_scores(tags, cue).softmax(0).detach()
        np.testing.assert_allclose(
            torch.tensor(model.scores(tags, cue)).softmax(0), plain, atol=5e-3
        )


def test_only_a_window_tells_two_nouns_apart_and_a_tie_shares_the_credit():
    sentences = [Arcs(["N", "PP", "N", "S"], [(3, 0)])]
    models = [fit_grammar(sentences, CATEGORIES, Fitting(window)) for window in (0, 1)]
    assert [retrieve_arcs(model, sentences)["credit"].mean() for model in models] == [0.5, 1]


def test_an_unknown_tag_adds_nothing():
    model = fit_grammar(random_sentences(60), CATEGORIES, Fitting(1))
    terms = model.terms(["N", "conj", "NP", "S"], 3)
    assert not terms[1, 0].any()
    assert terms[1, 1].any()


def test_arcs_take_subtypes_and_only_dependents_before_their_heads():
    arcs = [(3, "nsubj:pass"), (3, "nsubjx"), (0, "root"), (3, "nsubj")]
    assert find_arcs([Node("x", "", "", "", "", *arc) for arc in arcs], "nsubj", "pronoun") == [
        (2, 0)
    ]
