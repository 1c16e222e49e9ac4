"""A spaCy pipeline as a parser of passages."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from cuebank.models.parsing.trees import Trees

BATCH = 64  # passages; spaCy's default of 256 is slower, as its activations outgrow the cache
BATCH_KINDS = 500  # distinct tokens that are embedded at once
WARMING_CHARACTERS, CACHED_WORDS = 2_000_000, 60_000

# The tagger is one small layer on the vectors that the parser needs anyway.
_PARSING = {"tok2vec", "transformer", "curated_transformer", "parser", "tagger"}
_TAGGING = {"morphologizer", "attribute_ruler", "lemmatizer", "trainable_lemmatizer"}

# What the tuned path imitates, as keys of the pipeline's configuration under `components`.
_TUNED_FOR = {
    "tok2vec.model.embed.@architectures": "spacy.MultiHashEmbed.v2",
    "tok2vec.model.embed.include_static_vectors": False,
    "tok2vec.model.encode.@architectures": "spacy.MaxoutWindowEncoder.v2",
    "tok2vec.model.encode.window_size": 1,
    "parser.factory": "parser",
    "parser.learn_tokens": False,
    "parser.model.@architectures": "spacy.TransitionBasedParser.v2",
    "parser.model.tok2vec.@architectures": "spacy.Tok2VecListener.v1",
    "parser.model.extra_state_tokens": False,
    "parser.model.maxout_pieces": 2,
    "parser.model.use_upper": True,
}
_TAGGER_TUNED_FOR = {
    "tagger.factory": "tagger",
    "tagger.model.@architectures": "spacy.Tagger.v2",
    "tagger.model.tok2vec.@architectures": "spacy.Tok2VecListener.v1",
}
_PROBE = (
    "A hearing is due tomorrow on the plan that the two mayors, who rarely agree, drew up in 1987. "
    "Who did they give it to? Nobody knows (or will say) whether it was read, copied and filed"
)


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
        self._tags, self._tuned = tags, _Tuned.of(self._nlp)
        self._cold, self._nlp.tokenizer.max_cache_size = WARMING_CHARACTERS, CACHED_WORDS
        self._lock = Lock()  # a memory zone belongs to the whole pipeline, not to a thread

    def __call__(self, passages: Sequence[str]) -> Trees:
        """Passages are not empty, and have no white space but single spaces."""
        columns = ["SENT_START", "HEAD", "IDX", "ORTH", "DEP", "POS", "LEMMA", "TAG", "SPACY"]
        # One thread, so that sums are taken in the same order however many workers there are.
        with self._lock, threadpool_limits(1):
            self._warm(passages)
            with self._nlp.memory_zone():  # otherwise every new word stays for ever
                parsed = (self._tuned or partial(self._nlp.pipe, batch_size=BATCH))(passages)
                docs = [doc.to_array(columns) for doc in parsed]
                tokens = np.concatenate([np.empty((0, len(columns)), np.uint64), *docs])
                word, relation = self._spelt(tokens[:, 3]), self._spelt(tokens[:, 4])
                tag = self._spelt(tokens[:, 7])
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
        is_spaced = tokens[:, 8] > 0
        return Trees(passage, offset, position, head, word, relation, pos, lemma, tag, is_spaced)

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


class _Tuned:
    """spaCy tokenises, embeds and finds the sentences; a `Network` does the work between."""

    @classmethod
    def of(cls, nlp: Any) -> "_Tuned | None":
        """None for a pipeline of another design, or one whose own trees it does not match."""
        from spacy.util import dict_to_dot

        settings = dict_to_dot(nlp.config["components"])

        def suits(design: dict[str, Any]) -> bool:
            return all(settings.get(key) == value for key, value in design.items())

        if not suits(_TUNED_FOR):
            return None
        tuned = cls(nlp, with_tagger="tagger" in nlp.pipe_names and suits(_TAGGER_TUNED_FOR))
        both = (*tuned([_PROBE]), nlp(_PROBE))
        agrees = np.array_equal(*(doc.to_array(["HEAD", "DEP", "TAG"]) for doc in both))
        return tuned if agrees else None

    def __init__(self, nlp: Any, with_tagger: bool) -> None:
        from thinc.api import chain

        from cuebank.models.parsing.network import Layer, Network
        from cuebank.models.parsing.network_kernel import MOVES

        def parameters(model: Any, kind: str, *names: str) -> list[list[NDArray[np.float32]]]:
            found = (layer for layer in model.walk(order="dfs_pre") if layer.name == kind)
            return [[layer.get_param(name) for name in names] for layer in found]

        def by_input(weights: NDArray[np.float32]) -> NDArray[np.float32]:
            return np.ascontiguousarray(weights.reshape(-1, weights.shape[-1]).T)

        self._nlp, self._parser = nlp, nlp.get_pipe("parser")
        encoder, parser = nlp.get_pipe("tok2vec").model, self._parser.model
        self._extract, *embedding = encoder.get_ref("embed").layers
        self._embed = chain(*embedding)
        maxouts = parameters(encoder.get_ref("encode"), "maxout", "W", "b")
        norms = parameters(encoder.get_ref("encode"), "layernorm", "G", "b")
        (narrow, narrow_bias), (upper, upper_bias) = parameters(parser, "linear", "W", "b")
        [(slots, absent, bias)] = parameters(parser, "precomputable_affine", "W", "pad", "b")
        is_unseen = np.isin(np.arange(len(upper)), list(parser.attrs["unseen_classes"]))
        moves, labels = zip(*(n.partition("-")[::2] for n in self._parser.move_names), strict=True)
        self._labels = np.array([nlp.vocab.strings.add(n) for n in (*labels, "ROOT")], np.uint64)
        self._with_tagger = with_tagger
        if with_tagger:
            tagger = nlp.get_pipe("tagger")
            [(weights, self._tag_bias)] = parameters(tagger.model, "softmax", "W", "b")
            self._tag_weights = by_input(weights)
            self._tags = np.array(list(map(nlp.vocab.strings.add, tagger.labels)), np.uint64)
        self._network = Network(
            [
                Layer(by_input(w.swapaxes(0, 1)), np.ascontiguousarray(b.T), *norm)
                for (w, b), norm in zip(maxouts, norms, strict=True)
            ],
            (by_input(narrow), narrow_bias),
            by_input(slots),
            absent.reshape(len(slots), -1),
            bias.ravel(),
            np.vstack([upper.T, np.where(is_unseen, np.float32(-1e9), upper_bias)]).copy(),
            np.array([MOVES.index(move) for move in moves]),
        )

    def __call__(self, passages: Sequence[str]) -> Iterator[Any]:
        done = ["tok2vec", "parser", "tagger"] if self._with_tagger else ["tok2vec", "parser"]
        return self._nlp.pipe(self._parse(passages), batch_size=BATCH, disable=done)

    def _parse(self, passages: Sequence[str]) -> Iterator[Any]:
        if not (docs := list(map(self._nlp.make_doc, passages))):
            return
        features = np.concatenate(self._extract.predict(docs))
        mixers = np.random.default_rng(0).integers(2**64, size=features.shape[1], dtype=np.uint64)
        _, firsts, kinds = np.unique(features @ mixers, return_index=True, return_inverse=True)
        batches = np.array_split(features[firsts], len(firsts) // BATCH_KINDS + 1)
        embeddings = np.vstack([self._embed.predict([batch])[0] for batch in batches])
        rows = np.split(kinds, np.cumsum(list(map(len, docs)))[:-1])
        for parse in self._network.parse(embeddings, rows):
            doc = docs.pop(0)  # so that its vectors go when it does
            steps = np.where(parse.heads < 0, 0, parse.heads - np.arange(len(doc)))
            arcs = np.column_stack([steps.astype(np.uint64), self._labels[parse.actions]])
            doc.from_array(["HEAD", "DEP"], arcs).tensor = parse.vectors
            if self._with_tagger:
                scores = parse.vectors @ self._tag_weights + self._tag_bias
                doc.from_array(["TAG"], self._tags[scores.argmax(axis=1), None])
            for mend in self._parser.postprocesses:  # restores arcs that cross
                mend(doc)
            yield doc


@lru_cache(maxsize=1)
def load_parser(folder: Path, sha256: str, tags: bool) -> Parser:
    """Once in each process. `sha256` tells a retrained pipeline from the one that was there."""
    return Parser(folder, tags)
