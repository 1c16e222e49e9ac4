"""Windows, decays and cuts in the prefix tree, against the model's own pass."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_models import tiny_pair

from cuebank.errors import InputError
from cuebank.models.language import sweep, tuned
from cuebank.models.language.hub import describe_model
from cuebank.models.language.masks import Cut, Mask, Memory
from cuebank.models.language.plain import PlainPath
from cuebank.models.language.reader import load_reader
from cuebank.models.language.sweep import once_for_each, without_cuts
from cuebank.models.language.tree import Request, prefix_tree

MEMORIES = [Memory(), Memory(window=1), Memory(window=3), Memory(half_life=2)]
HEADS = [((0, 1),), ((1, 0), (1, 3)), ((0, 1), (1, 2))]


@pytest.fixture(scope="module")
def readers(tmp_path_factory):
    return [load_reader(describe_model(name)) for name in tiny_pair(tmp_path_factory)]


@st.composite
def requests(draw):
    ids = draw(st.lists(st.sampled_from([262, 3290]), min_size=2, max_size=14))
    places = st.integers(1, len(ids) - 1)
    cuts = tuple(
        Cut(max(stop - draw(st.integers(1, 2)), 0), stop, draw(st.sampled_from(HEADS)))
        for stop in draw(st.lists(places, max_size=2))
    )
    mask = Mask(draw(st.sampled_from(MEMORIES)), cuts)
    return Request(ids, [draw(places)], [draw(places)], mask=mask)


@settings(max_examples=20)
@given(batch=st.lists(requests(), min_size=1, max_size=6), model=st.integers(0, 1))
def test_any_masks_in_one_batch_match_the_plain_path(readers, batch, model):
    found, expected = {}, {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuned, "RUN_OF_NODES", 8)
        surprisal = readers[model].read_tuned(batch, [1], found.__setitem__)
    plain = readers[model].read_plain(batch, [1], expected.__setitem__)
    np.testing.assert_allclose(surprisal, plain, atol=1e-4)
    np.testing.assert_allclose(found[1], expected[1], atol=1e-4)
    unqueried = [replace(request, queries=()) for request in batch]
    np.testing.assert_allclose(readers[model].read_tuned(unqueried, [], print), plain, atol=1e-4)


def test_texts_share_their_tokens_up_to_the_first_that_a_cut_affects():
    masks = [Mask(), Mask(cuts=(Cut(1, 3, HEADS[0]),))]
    tree = prefix_tree([Request([5, 6, 7, 8, 9], [4], mask=mask) for mask in masks])
    assert tree.ids.tolist() == [5, 6, 7, 8, 9, 8, 9]


def test_tokens_beyond_the_reach_of_a_window_are_not_read():
    tree = prefix_tree([Request(range(21), predicts=[20], mask=Mask(Memory(window=3)))])
    assert tree.within_reach(layers=2).depths.tolist() == [0, 15, 16, 17, 18, 19]


def test_a_model_that_ignores_masks_is_refused(readers, monkeypatch):
    reader = readers[0]
    monkeypatch.setattr(PlainPath, "_under", lambda path, _, ids: path.network.plain(ids))
    with pytest.raises(InputError, match="cannot be masked"):
        reader.read_plain([Request([5, 6], [1], mask=Mask(Memory(window=1)))], [0], print)


@pytest.mark.parametrize(("model", "can_resume"), [(0, True), (1, True), (0, False)])
def test_a_sweep_gives_what_a_plain_pass_for_each_head_does(
    readers, monkeypatch, model, can_resume
):
    """The texts share a beginning, and are cut early, twice, too late to matter, and not at all."""
    cuts = [(Cut(0, 2, ()),), (Cut(1, 2, ()), Cut(3, 4, ())), (Cut(4, 5, ()),), ()]
    batch = [
        Request([5, 6, 7, 8, 9, 10 + n], (), [4, 5], mask=Mask(cuts=c)) for n, c in enumerate(cuts)
    ]
    reader = readers[model]
    monkeypatch.setattr(sweep, "SWEEP_NODES", 20)  # three heads at a time
    if not can_resume:
        monkeypatch.setattr(reader, "_can_resume", False)
    uncut, found = reader.sweep(batch)
    assert reader._can_resume == can_resume
    np.testing.assert_allclose(uncut, reader.read_plain(without_cuts(batch), [], print), atol=1e-4)
    for layer in range(2):
        expected = reader.read_plain(once_for_each(batch, layer, range(4)), [], print)
        np.testing.assert_allclose(found[layer].ravel(), expected, atol=1e-4)
