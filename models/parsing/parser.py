"""The one module that touches spaCy."""

import hashlib
import json
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from cuebank.errors import InputError
from cuebank.models.parsing.trees import Trees

DEFAULT_PIPELINE = "en_core_web_sm"
BATCH = 64  # passages; spaCy's default of 256 is slower, as its activations outgrow the cache
WARMING_CHARACTERS = 400_000

_PARSING = {"tok2vec", "transformer", "curated_transformer", "parser"}
_TAGGING = {"tagger", "morphologizer", "attribute_ruler", "lemmatizer", "trainable_lemmatizer"}


def find_pipeline(name: str) -> Path:
    """The folder of an installed or saved pipeline, found without importing spaCy."""
    folder = Path(name).expanduser()
    if not folder.is_dir() and name.isidentifier() and (package := find_spec(name)):
        folder = Path(package.origin or name).parent
    # A package keeps the pipeline one level down, in NAME-VERSION.
    for candidate in (folder, *sorted(folder.glob(f"{folder.name}-*"))):
        if (candidate / "config.cfg").is_file() and (candidate / "meta.json").is_file():
            return candidate.resolve()
    raise InputError(
        f"The spaCy pipeline '{name}' is neither installed nor a pipeline's folder. Install it "
        f"with `python -m spacy download {name if name.isidentifier() else DEFAULT_PIPELINE}`."
    )


def describe_pipeline(name: str) -> dict[str, str]:
    folder = find_pipeline(name)
    weights = folder / "parser" / "model"
    if not weights.is_file():
        raise InputError(f"The pipeline '{name}' has no parser. Use one like {DEFAULT_PIPELINE}.")
    meta = json.loads((folder / "meta.json").read_bytes())
    return {
        "name": f"{meta['lang']}_{meta['name']}",
        "version": meta["version"],
        "sha256": hashlib.sha256(weights.read_bytes()).hexdigest(),
    }


class Parser:
    def __init__(self, folder: Path, tags: bool) -> None:
        import spacy
        from thinc.api import Model, NumpyOps

        wanted = _PARSING | _TAGGING if tags else _PARSING
        components = spacy.util.load_config(folder / "config.cfg")["nlp"]["pipeline"]
        self._nlp = spacy.load(folder, exclude=[c for c in components if c not in wanted])
        # NumPy's BLAS uses the processor's widest vectors, which spaCy's own BLIS often does not.
        operations = NumpyOps(use_blis=False)
        for _, component in self._nlp.pipeline:
            if isinstance(model := getattr(component, "model", None), Model):
                for layer in model.walk():
                    layer.ops = operations
        self._tags = tags
        self._cold = WARMING_CHARACTERS
        self._lock = Lock()  # a memory zone belongs to the whole pipeline, not to a thread

    def __call__(self, passages: Sequence[str]) -> Trees:
        """Passages are not empty, and have no white space but single spaces."""
        columns = ["SENT_START", "HEAD", "IDX", "ORTH", "DEP", "POS", "LEMMA"]
        # One thread, so that sums are taken in the same order however many workers there are.
        with self._lock, threadpool_limits(1):
            self._warm(passages)
            with self._nlp.memory_zone():  # otherwise every new word stays for ever
                docs = [doc.to_array(columns) for doc in self._nlp.pipe(passages, batch_size=BATCH)]
                tokens = np.concatenate([np.empty((0, len(columns)), np.uint64), *docs])
                word, relation = self._spelt(tokens[:, 3]), self._spelt(tokens[:, 4])
                pos = lemma = np.full(len(tokens), None)
                if self._tags:
                    pos, lemma = self._spelt(tokens[:, 5]), self._spelt(tokens[:, 6])
            for _, component in self._nlp.pipeline:
                getattr(component, "cache", {}).clear()  # the lemmatizer's outlives the zone
        starts, to_head, offset = tokens[:, :3].astype(np.int64).T
        row = np.arange(len(tokens))
        position = row + 1 - np.maximum.accumulate(np.where((starts == 1) | (offset == 0), row, 0))
        head = np.where(to_head == 0, 0, position + to_head)
        passage = np.repeat(np.arange(len(docs)), [len(doc) for doc in docs])
        return Trees(passage, offset, position, head, word, relation, pos, lemma)

    def _warm(self, passages: Sequence[str]) -> None:
        """The tokenizer caches nothing inside a memory zone, which halves its speed."""
        for passage in passages:
            if self._cold <= 0:
                return
            self._nlp.make_doc(passage)
            self._cold -= len(passage)

    def _spelt(self, hashes: NDArray[np.uint64]) -> NDArray[np.object_]:
        distinct, which = np.unique(hashes, return_inverse=True)
        strings = self._nlp.vocab.strings
        return np.array([strings[key] or None for key in distinct.tolist()], dtype=object)[which]


@lru_cache(maxsize=1)
def load_parser(folder: Path, sha256: str, tags: bool) -> Parser:
    """Once in each process. `sha256` tells a retrained pipeline from the one that was there."""
    return Parser(folder, tags)
