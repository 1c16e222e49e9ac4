import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cuebank.models.language.tree import Request, prefix_tree

texts = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), min_size=1, max_size=8)


@given(texts)
def test_every_shared_prefix_is_one_node(texts):
    tree = prefix_tree([Request(ids, [len(ids) - 1]) for ids in texts])
    assert len(tree.ids) == len({tuple(ids[: n + 1]) for ids in texts for n in range(len(ids))})


@given(texts, st.integers(1, 5))
def test_a_node_sees_its_own_text_and_nothing_else(texts, run):
    tree = prefix_tree([Request(ids, [len(ids) - 1]) for ids in texts])
    for ids, node in zip(texts, tree.queried, strict=True):
        first = node - node % run
        keys, visible = tree.visible(first, min(first + run, len(tree.ids)))
        seen = keys[visible[node - first]]
        assert tree.ids[seen].tolist() == ids
        np.testing.assert_array_equal(tree.depths[seen], range(len(ids)))


def test_nothing_after_the_last_needed_piece_is_read():
    assert prefix_tree([Request([5, 6, 7, 8, 9], queries=[1], predicts=[3])]).ids.tolist() == [
        5,
        6,
        7,
    ]
