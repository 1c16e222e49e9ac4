"""Training a grammar model on arcs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cuebank.models.grammar.bilinear import Arcs, GrammarModel
from cuebank.models.grammar.settings import Fitting


def fit_grammar(
    sentences: Sequence[Arcs], categories: Sequence[str], fitting: Fitting
) -> GrammarModel:
    """Adam on the log probability of each true dependent among all earlier tokens."""
    import torch

    empty = np.empty(0, np.int64), np.empty(0, np.float32)
    blank = GrammarModel(categories, fitting.window, fitting.relation, *empty)
    arcs = [(tags, cue, target) for tags, found in sentences for cue, target in found]
    met = np.concatenate([blank.cells_of(tags, cue).reshape(cue, -1) for tags, cue, _ in arcs])
    codes, cells = pd.factorize(met.ravel(), sort=True)
    terms = torch.from_numpy(codes.reshape(met.shape))  # a row for each candidate
    counts, targets = torch.tensor([arc[1:] for arc in arcs]).T
    firsts = counts.cumsum(0) - counts

    values = torch.zeros(len(cells), requires_grad=True)
    optimiser = torch.optim.Adam([values], fitting.rate, fused=True)
    random = torch.Generator().manual_seed(fitting.seed)
    for _ in range(fitting.epochs):
        for batch in torch.randperm(len(arcs), generator=random).split(fitting.batch):
            places = torch.arange(int(counts[batch].max()))
            is_candidate = places < counts[batch, None]
            chosen = terms[(firsts[batch, None] + places)[is_candidate]]
            sums = values.index_select(0, chosen.ravel()).view(chosen.shape).sum(dim=1)
            scores = torch.full(is_candidate.shape, -torch.inf).masked_scatter(is_candidate, sums)
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(scores, targets[batch]).backward()
            optimiser.step()
    return replace(blank, cells=cells, values=values.detach().numpy())
