"""What the supertagger sees of each token: a frozen causal model's state at its last subword."""

import re
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray

from cuebank.models.language.hub import load_tokenizer
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.reader import load_reader
from cuebank.models.language.tree import Request

# Together these keep any text within the model's 1,024 places.
MOST_SUBWORDS, CONTEXT_TOKENS = 8, 127
SUBWORDS_AT_ONCE, GPU_SUBWORDS_AT_ONCE = 640, 4096  # a CPU is faster within its cache

_JOINS_LEFT = re.compile(r"[.,;:!?)\]%]+|n't|'(s|d|m|re|ve|ll)?", re.IGNORECASE)
_STRAIGHT = str.maketrans("’‘“”", "''\"\"")


def token_features(
    sentences: Sequence[Sequence[str]], info: ModelInfo, layer: int
) -> list[NDArray[np.float16]]:
    """Tokens x width for each sentence. No row depends on a later token."""
    tokenizer, reader = load_tokenizer(info), load_reader(info)
    assert tokenizer.start_id is not None
    spelt = [_spelt(tokens) for tokens in sentences]
    distinct = list({text for texts in spelt for text in texts})
    encoded = (ids[:MOST_SUBWORDS] for ids, _ in tokenizer.encode(distinct))
    subwords = dict(zip(distinct, encoded, strict=True))

    batches: list[list[Request]] = [[]]
    filled, at_once = 0, GPU_SUBWORDS_AT_ONCE if reader.is_on_gpu else SUBWORDS_AT_ONCE
    for texts in spelt:
        for run in chunked((subwords[text] for text in texts), CONTEXT_TOKENS):
            ids = [tokenizer.start_id, *(id for token in run for id in token)]
            if filled > at_once:
                batches.append([])
                filled = 0
            batches[-1].append(Request(ids, list(accumulate(map(len, run)))))
            filled += len(ids)
    states = np.concatenate([reader.states(batch, layer).astype(np.float16) for batch in batches])
    return np.split(states, np.cumsum(list(map(len, sentences)))[:-1])


def _spelt(tokens: Sequence[str]) -> list[str]:
    """With the spaces that running text would have, which is what the model learnt from."""
    texts = [token.translate(_STRAIGHT) for token in tokens]
    return [
        text if before in ("", "(", "[", "$") or _JOINS_LEFT.fullmatch(text) else f" {text}"
        for before, text in zip(["", *texts], texts, strict=False)
    ]
