"""The supertagger: a small bidirectional LSTM over frozen features.

A last marker tells it whether the sentence ends there or goes on unseen. It is trained on both, so
one model tags whole sentences and prefixes.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

Features = NDArray[np.float16]

WIDTH, HIDDEN, DEPTH = 320, 192, 2
DROPOUT, SMOOTHING, RATE, DECAY = 0.25, 0.05, 3e-3, 0.05
PREFIX_SHARE = 0.35  # of the sentences are also met cut short, in each epoch
TRAINING_TOKENS, TAGGING_TOKENS = 400, 4000  # in a batch


class Text(NamedTuple):
    features: Features
    finished: bool


class Network(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, features: int, categories: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.narrow, self.ending = nn.Linear(features, WIDTH), nn.Embedding(2, WIDTH)
        self.context = nn.LSTM(WIDTH, HIDDEN, DEPTH, dropout=DROPOUT, bidirectional=True)
        self.choose, self.dropout = nn.Linear(2 * HIDDEN, categories), nn.Dropout(DROPOUT)

    def forward(self, texts: Sequence[Text]) -> Tensor:
        """Tokens x texts x categories, for texts of one length."""
        features = torch.from_numpy(np.stack([text.features for text in texts], axis=1)).float()
        tokens = self.narrow(self.dropout((features - self.mean) / self.spread))
        ending = self.ending(torch.tensor([[int(text.finished) for text in texts]]))
        states, _ = self.context(torch.cat([tokens, ending]))
        return self.choose(self.dropout(states[:-1]))


@dataclass(frozen=True, eq=False)
class Supertagger:
    categories: Sequence[str]
    weights: Mapping[str, NDArray[Any]]
    encoder: str  # the language model that gives the features,
    layer: int  # after so many of its layers
    about: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def network(self) -> Network:
        network = Network(len(self.weights["mean"]), len(self.categories))
        try:
            network.load_state_dict({name: torch.tensor(w) for name, w in self.weights.items()})
        except RuntimeError as error:
            raise ValueError("the weights do not fit the network") from error
        return network.eval()

    @torch.inference_mode()
    def tag(self, texts: Sequence[Text]) -> list[list[str]]:
        tags: list[list[str]] = [[] for _ in texts]
        for batch in _batches(texts, range(len(texts)), TAGGING_TOKENS):
            best = self.network([texts[number] for number in batch]).argmax(dim=2).T.tolist()
            for number, codes in zip(batch, best, strict=True):
                tags[number] = [self.categories[code] for code in codes]
        return tags


def train_network(
    features: Sequence[Features],
    codes: Sequence[NDArray[np.int64]],
    categories: int,
    epochs: int,
    seed: int,
    on_epoch: Callable[[int, float], None],
) -> dict[str, NDArray[np.float16]]:
    """The weights. `on_epoch` is given each epoch's number and mean loss."""
    random = np.random.default_rng(seed)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = Network(features[0].shape[1], categories)
        sample = np.concatenate(features[:: len(features) // 2000 + 1], dtype=np.float32)
        network.mean[:] = torch.from_numpy(sample.mean(axis=0))
        network.spread[:] = torch.from_numpy(sample.std(axis=0) + 0.01)
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=DECAY, fused=True)
        for epoch in range(epochs):
            texts, targets = _with_prefixes(features, codes, random)
            batches = list(_batches(texts, random.permutation(len(texts)), TRAINING_TOKENS))
            total = 0.0
            for step, chosen in enumerate(random.permutation(len(batches)), 1):
                progress = (epoch + step / (len(batches) + 1)) / epochs
                optimiser.param_groups[0]["lr"] = RATE * min(progress / 0.03, 1 - progress)
                loss = nn.functional.cross_entropy(
                    network([texts[n] for n in batches[chosen]]).flatten(0, 1),
                    torch.from_numpy(np.stack([targets[n] for n in batches[chosen]], 1).ravel()),
                    reduction="sum",
                    label_smoothing=SMOOTHING,
                )
                optimiser.zero_grad()
                (loss / TRAINING_TOKENS).backward()
                optimiser.step()
                total += loss.item()
            on_epoch(epoch + 1, total / sum(map(len, targets)))
    return {name: weights.half().numpy() for name, weights in network.state_dict().items()}


def _with_prefixes(
    features: Sequence[Features], codes: Sequence[NDArray[np.int64]], random: np.random.Generator
) -> tuple[list[Text], list[NDArray[np.int64]]]:
    texts, targets = [Text(states, True) for states in features], list(codes)
    for number in np.flatnonzero(random.random(len(features)) < PREFIX_SHARE).tolist():
        cut = random.integers(1, max(len(codes[number]), 2))
        texts.append(Text(features[number][:cut], False))
        targets.append(codes[number][:cut])
    return texts, targets


def _batches(texts: Sequence[Text], order: Any, tokens: int) -> Iterator[list[int]]:
    """Texts of one length go together, so that nothing is padded."""
    by_length = defaultdict(list)
    for number in order:
        by_length[len(texts[number].features)].append(int(number))
    for length, numbers in by_length.items():
        size = max(1, tokens // length)
        yield from (numbers[first : first + size] for first in range(0, len(numbers), size))
