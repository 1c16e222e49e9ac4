"""The GPU engine. Under TRITON_INTERPRET=1 it runs on the CPU, one group after another."""

from dataclasses import dataclass

import torch

from cuebank.models.lexical.engines.base import GROUP, Blocks, Floats
from cuebank.models.lexical.engines.gpu_kernel import constants, descend_groups
from cuebank.models.lexical.engines.noise import Noise

LAUNCH = 8192  # pairs in one launch, and so the most that can be in flight at once
CURVATURE = 1.0  # of the loss along its steepest axis, roughly, for one use of a row


def damped_rates(rows: torch.Tensor, size: int, share: float, rate: float) -> torch.Tensor:
    """A rate for each of `size` rows, when this `share` of `rows` is updated at once.

    Simultaneous updates all start from the same stale row, and those of a common word would add
    up to far too long a step. So they cover only the distance that they would have in turn.
    """
    reach = (torch.bincount(rows, minlength=size) * (share * rate * CURVATURE)).clamp(min=1e-9)
    return rate * -torch.expm1(-reach) / reach


@dataclass
class GpuEngine:
    noise: Noise
    device: str = "cuda"
    name: str = "gpu"

    def train(self, state: Floats, blocks: Blocks) -> float:
        vectors = torch.from_numpy(state[0]).to(self.device)
        total = torch.zeros((), dtype=torch.float64, device=self.device)
        for fetch in blocks:
            block = fetch()
            cues, contexts, negatives = (
                torch.tensor(rows, device=self.device)
                for rows in (block.cues, block.contexts, self.noise.draw(block))
            )
            share = min(1.0, LAUNCH / len(cues)) if vectors.is_cuda else 0.0
            rates = damped_rates(torch.cat([cues, contexts]), len(vectors), share, block.rate)
            losses = torch.empty(len(negatives), device=self.device)
            sizes = constants(vectors.shape[1], negatives.shape[1], GROUP)
            launches = zip(
                *(rows.split(LAUNCH) for rows in (cues, contexts)),
                *(rows.split(LAUNCH // GROUP) for rows in (negatives, losses)),
                strict=True,
            )
            for launch in launches:
                groups, pairs = len(launch[-1]), len(launch[0])
                descend_groups[(groups,)](vectors, rates, *launch, pairs, **sizes)
            total += losses.sum(dtype=torch.float64)
        torch.from_numpy(state[0]).copy_(vectors)
        return total.item()
