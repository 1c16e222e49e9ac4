"""The output layer in blocks of the vocabulary, against all logits at once."""

import numpy as np
import pytest
import torch

from cuebank.models.language.surprisal import VOCABULARY_AT_ONCE, plain_surprisal, tree_surprisal
from cuebank.models.language.tree import BOUNDARY, NO_BOUNDARY, Request, prefix_tree

VOCABULARY = 2 * VOCABULARY_AT_ONCE + 5


@pytest.mark.parametrize("bias", [True, False])
@torch.inference_mode()
def test_blocks_give_what_the_whole_vocabulary_gives(bias):
    torch.manual_seed(0)
    ids = [3, 0, VOCABULARY_AT_ONCE - 1, VOCABULARY_AT_ONCE, VOCABULARY - 1]
    tree = prefix_tree([Request(ids, (), range(1, 5), [(2, BOUNDARY), (4, NO_BOUNDARY)])])
    layer, hidden = torch.nn.Linear(8, VOCABULARY, bias), 10 * torch.randn(len(tree.ids), 8)
    starts = (torch.arange(VOCABULARY) % 3 == 0) & (torch.arange(VOCABULARY) < VOCABULARY_AT_ONCE)
    marks = torch.stack([~starts, starts], 1).float()  # later blocks begin no word
    expected = plain_surprisal(layer(hidden), tree.predicting, tree.predicted, lambda: marks)
    found = tree_surprisal(tree, hidden, layer, lambda: marks)
    np.testing.assert_allclose(found, expected, atol=1e-4)
