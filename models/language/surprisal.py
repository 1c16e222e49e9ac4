"""From a model's last states or logits to the surprisal of tokens and word boundaries, in nats."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cuebank.models.language.linear import linear
from cuebank.models.language.tree import Integers, PrefixTree

# So few logits stay in the processor's cache, which nearly halves the output layer's time.
VOCABULARY_AT_ONCE = 1024

Surprisal = NDArray[np.float64]

# Gives vocabulary x 2: the tokens that each id below 0 stands for.
Boundaries = Callable[[], Tensor]


def tree_surprisal(
    tree: PrefixTree,
    hidden: Tensor,
    output_layer: torch.nn.Linear,
    boundaries: Boundaries,
    at_once: int | None = None,
) -> NDArray[np.float64]:
    """The output layer runs once for each context, and only where it is needed."""
    nodes, context = np.unique(tree.predicting, return_inverse=True)
    states, ids, bias = hidden[nodes], tree.predicted, output_layer.bias
    classes = np.flatnonzero(ids < 0)
    members = states.new_ones(len(output_layer.weight), 1)  # the first class is every token
    if len(classes):
        members = torch.hstack([members, boundaries()])

    # What all tokens' vectors share moves every logit alike, in GPT-2 by about -100. Without it the
    # probabilities are the same, and float32 rounds them far less.
    weight = output_layer.weight
    common = weight[:: max(len(weight) // 256, 1)].mean(0)

    chosen, peaks, masses = states.new_zeros(len(ids)), [], []
    for first in range(0, len(members), step := at_once or VOCABULARY_AT_ONCE):
        block = slice(first, first + step)
        logits = linear(states, weight[block] - common, None if bias is None else bias[block])
        here = np.flatnonzero((ids >= block.start) & (ids < block.stop))
        chosen[here] = logits[context[here], ids[here] - first]
        peaks.append(logits.amax(1, keepdim=True))
        masses.append(logits.sub_(peaks[-1]).exp_() @ members[block])
    totals = (torch.stack(masses).double().log() + torch.stack(peaks)).logsumexp(0).cpu().numpy()
    found = chosen.double().cpu().numpy()
    found[classes] = totals[context[classes], ids[classes]]
    return totals[context, 0] - found


def plain_surprisal(
    logits: Tensor, rows: Integers, ids: Integers, boundaries: Boundaries
) -> NDArray[np.float32]:
    """Of each id in its row of logits."""
    log_probabilities = logits.log_softmax(-1)
    chosen = log_probabilities[rows, ids]
    if classes := np.flatnonzero(ids < 0).tolist():
        by_class = (log_probabilities.exp_() @ boundaries()).log()
        chosen[classes] = by_class[rows[classes], ids[classes]]
    return -chosen.cpu().numpy()
