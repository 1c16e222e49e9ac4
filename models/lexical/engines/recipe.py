"""The paper's recipe in plain torch: batches of 2,048, Adam, and each pair's own negatives."""

from dataclasses import dataclass

import torch
from torch.nn.functional import embedding, logsigmoid

from cuebank.models.lexical.engines.base import Blocks, Floats
from cuebank.models.lexical.engines.noise import Noise

BATCH = 2048


def pair_loss(
    vectors: torch.Tensor, cues: torch.Tensor, contexts: torch.Tensor, negatives: torch.Tensor
) -> torch.Tensor:
    """The summed loss, with a row of `negatives` for each pair. The kernels are tested on it."""
    rows = embedding(torch.column_stack([cues, contexts, negatives]), vectors, sparse=True)
    logits = (rows[:, :1] * rows[:, 1:]).sum(dim=2)
    return -logsigmoid(logits[:, 0]).sum() - logsigmoid(-logits[:, 1:]).sum()


@dataclass
class RecipeEngine:
    noise: Noise
    device: str = "cpu"
    name: str = "torch"

    def train(self, state: Floats, blocks: Blocks) -> float:
        planes = torch.from_numpy(state).to(self.device)
        planes[2].clamp_(min=0)  # a merge can round a mean square to below zero
        vectors = torch.nn.Parameter(planes[0])
        optimiser = torch.optim.SparseAdam([vectors])
        moments = optimiser.state[vectors]
        moments.update(exp_avg=planes[1], exp_avg_sq=planes[2])
        total = torch.zeros((), dtype=torch.float64, device=self.device)
        for fetch in blocks:
            block = fetch()
            moments.setdefault("step", block.seen // BATCH)
            optimiser.param_groups[0]["lr"] = block.rate
            columns = (block.cues, block.contexts, self.noise.draw(block, shared_by=1))
            batches = (torch.tensor(rows, device=self.device).split(BATCH) for rows in columns)
            for batch in zip(*batches, strict=True):
                optimiser.zero_grad()
                loss = pair_loss(vectors, *batch)
                loss.backward()
                optimiser.step()
                total += loss.detach()
        torch.from_numpy(state).copy_(planes)
        return total.item()
