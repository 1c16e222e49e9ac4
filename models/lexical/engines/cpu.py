"""The CPU engine. Threads take blocks in turn and update one state without locks."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from cuebank.models.lexical.engines.base import Block, Blocks, Floats
from cuebank.models.lexical.engines.cpu_kernel import descend
from cuebank.models.lexical.engines.noise import Noise


@dataclass
class CpuEngine:
    noise: Noise
    threads: int = 1
    name: str = "cpu"

    def train(self, state: Floats, blocks: Blocks) -> float:
        def train_block(fetch: Callable[[], Block]) -> float:
            block = fetch()
            return descend(state[0], block.cues, block.contexts, self.noise.draw(block), block.rate)

        with ThreadPoolExecutor(self.threads) as pool:
            return sum(pool.map(train_block, blocks))
