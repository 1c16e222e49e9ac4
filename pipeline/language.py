"""A language model as a plan sees it: described and able to tokenise, its weights not loaded."""

import copy
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from cuebank.errors import InputError
from cuebank.models.conventions import Convention
from cuebank.models.gpu import count_gpu_workers
from cuebank.models.language.info import DEFAULT_MODEL, ModelInfo
from cuebank.models.language.pieces import Pieces, align_pieces
from cuebank.models.language.tree import BOUNDARY, NO_BOUNDARY
from cuebank.models.language.windows import Window, windows
from cuebank.models.language.word_marks import WordMarks, unfinished_cue
from cuebank.models.retrieval.predictors import Predictor
from cuebank.models.spacing import attachments, join_words
from cuebank.pipeline.problems import Problem, Problems
from cuebank.pipeline.stage import Needs
from cuebank.pipeline.stimuli import Sentence
from cuebank.storage.files import Json, Location

MOST_PIECES = 1024  # that a model reads at once, whatever it could


@dataclass(frozen=True)
class Encoded:
    pieces: Pieces
    spellings: list[str]  # the characters that each token covers
    words: int  # how many the text has


def running_text(
    words: Sequence[str], convention: Convention, unspaced: Collection[int] = ()
) -> tuple[str, list[int]]:
    """The text that a model reads, and the offset at which each word starts in it."""
    if convention.spacing == "keep":
        return join_words(words, [False] * len(words))
    attached = attachments(words)
    return join_words(words, [flag or place in unspaced for place, flag in enumerate(attached)])


def without_a_token(cue: str) -> str:
    return Problem(
        f"the model reads the cue '{cue}' and its neighbour as one token, so the cue has no "
        "values. Make the neighbour the cue.",
        kind="the cue and its neighbour are one token",
    )


class PlannedModel:
    def __init__(self, name: Location | ModelInfo | None, convention: Convention) -> None:
        # Imported here: torch takes seconds, and work from a store never needs it.
        from cuebank.models.language import hub

        self.info = (
            name if isinstance(name, ModelInfo) else hub.describe_model(str(name or DEFAULT_MODEL))
        )
        self.needs = Needs(self.info.memory, count_gpu_workers(self.info.memory), uses_gpu=True)
        self._tokenizer = hub.load_tokenizer(self.info)
        self._limit = min(self.info.max_pieces, MOST_PIECES)
        self._adopt(convention)

    def under(self, convention: Convention) -> "PlannedModel":
        """The same model with other choices. A folder's weights are not hashed again."""
        other = copy.copy(self)
        other._adopt(convention)
        return other

    def for_limited_memory(self) -> "PlannedModel":
        """A limit spares the first place, which must not be a word that is then never forgotten."""
        if not self.has_start_token:
            raise InputError(
                f"Surprisal under a window or a decay needs a start token, and '{self.info.name}' "
                "has none. Choose another model."
            )
        return self.under(replace(self._convention, start_token=True))

    def _adopt(self, convention: Convention) -> None:
        self.info = replace(self.info, precision=convention.precision)
        self._lower = convention.case == "lower"
        self._convention = convention
        self._corrected = convention.surprisal == "corrected"
        self._start: list[int] = []
        if convention.start_token:
            if self._tokenizer.start_id is None:
                raise InputError(
                    f"'{self.info.name}' has no start token. Add --set start_token=no."
                )
            self._start = [self._tokenizer.start_id]

    def record(self) -> Json:
        """What a worker needs to run it."""
        return {"model": asdict(self.info), "start": self._start}

    @property
    def has_start_token(self) -> bool:
        return self._tokenizer.start_id is not None

    def check_weightings(self, predictors: Sequence[Predictor]) -> None:
        if self.info.family != "gpt2" and any(p.weighting == "residual" for p in predictors):
            raise InputError(
                f"The weighting :residual is defined for GPT-2's blocks, and '{self.info.name}' "
                "is built differently. Use :norm."
            )

    def encode(
        self,
        sentences: Mapping[int, Sentence],
        unspaced: Mapping[int, Collection[int]] | None = None,
    ) -> tuple[dict[int, Encoded], Problems]:
        """Whole sentences' tokens. The length limit counts up to the cue, where there is one."""
        texts = {row: sentence.words for row, sentence in sentences.items()}
        encoded, problems = self.encode_texts(texts, unspaced)
        for row, text in encoded.items():
            cue, limit = sentences[row].roles.get("cue"), self._limit - len(self._start)
            if cue is not None and not text.pieces.core(cue):
                problems[row] = without_a_token(sentences[row].words[cue])
                continue
            length = len(text.pieces.ids) if cue is None else text.pieces.span(cue).stop
            if length > limit:
                problems[row] = Problem(
                    f"the sentence is {length} tokens long, and the limit is {limit}. Shorten it.",
                    kind="the sentence is too long for the model",
                )
        return {row: text for row, text in encoded.items() if row not in problems}, problems

    def encode_texts(
        self, texts: Mapping[int, list[str]], unspaced: Mapping[int, Collection[int]] | None = None
    ) -> tuple[dict[int, Encoded], Problems]:
        """`unspaced` gives, by text, the places of words known to have no space before them."""
        cased = [list(map(str.lower, words)) if self._lower else words for words in texts.values()]
        joined = [
            running_text(words, self._convention, (unspaced or {}).get(number, ()))
            for number, words in zip(texts, cased, strict=True)
        ]
        tokenised = self._tokenizer.encode([text for text, _ in joined])
        encoded = {}
        problems: Problems = {}
        for number, words, (text, starts), (ids, offsets) in zip(
            texts, cased, joined, tokenised, strict=True
        ):
            try:
                spellings = [text[start:stop].strip() for start, stop in offsets]
                pieces = align_pieces(words, starts, ids, offsets)
                encoded[number] = Encoded(pieces, spellings, len(words))
            except InputError as error:
                problems[number] = Problem.of(error)
        return encoded, problems

    def windows(self, pieces: Pieces) -> Iterator[Window]:
        return self.windows_over(len(pieces.ids))

    def windows_over(self, pieces: int) -> Iterator[Window]:
        return windows(pieces, self._limit - len(self._start), self._limit // 2)

    def predictions(
        self, pieces: Pieces, first: int, places: Sequence[int], *, with_punctuation: bool
    ) -> Json:
        """What the model must predict for the surprisal of the tokens at `places`.

        The places in the result count from the token `first`. Each cost that the model returns is
        to be multiplied by its entry in `signs`, and added to its entry in `words`. The correction
        charges a word for the boundary after it, and refunds the one before. There is no boundary
        between words that have no space between them.
        """
        places = [at for at in places if self._start or pieces.owners[at] > pieces.owners[0]]
        boundaries, signs = [], [1] * len(places)
        words = [pieces.owners[at] for at in places]
        marks = self._tokenizer.word_marks if self._corrected and places else WordMarks()
        if places and not with_punctuation and pieces.ids[places[-1]] in marks.unfinished:
            raise unfinished_cue(self.info.name)
        if marks.starts:
            for at in places:
                word = pieces.owners[at]
                span = pieces.of(word) if with_punctuation else pieces.span(word)
                edges = []
                if at == span.start and at not in pieces.unspaced:
                    edges.append((at, -1))
                if at + 1 == span.stop and not (with_punctuation and at + 1 in pieces.unspaced):
                    edges.append((at + 1, 1))
                for edge, sign in edges:
                    is_bare = not edge and pieces.ids[0] not in marks.starts
                    boundaries.append((edge - first, NO_BOUNDARY if is_bare else BOUNDARY))
                    signs.append(sign)
                    words.append(word)
        predicts = [at - first for at in places]
        return {"predicts": predicts, "boundaries": boundaries, "signs": signs, "words": words}
