"""A language model as a plan sees it: described and able to tokenise, its weights not loaded."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

from cuebank.errors import InputError
from cuebank.models.conventions import Convention
from cuebank.models.language.info import DEFAULT_MODEL, ModelInfo
from cuebank.models.language.pieces import Pieces, align_pieces
from cuebank.pipeline.stage import Needs
from cuebank.pipeline.stimuli import Problems, Sentence
from cuebank.storage.files import Json

MAX_STIMULUS_PIECES = 1024


@dataclass(frozen=True)
class Encoded:
    pieces: Pieces
    spellings: list[str]  # the characters that each piece covers


class PlannedModel:
    def __init__(self, name: str | None, convention: Convention) -> None:
        # Imported here: torch takes seconds, and work from a store never needs it.
        from cuebank.models.language import hub, reader

        self.info: ModelInfo = hub.describe_model(name or DEFAULT_MODEL)
        self.needs = Needs(self.info.memory, reader.count_gpus(), uses_gpu=True)
        self._tokenizer = hub.load_tokenizer(self.info)
        self._lower = convention.case == "lower"
        self._start: list[int] = []
        if convention.start_token:
            if self._tokenizer.start_id is None:
                raise InputError(f"'{self.info.name}' has no start token. Set start_token=no.")
            self._start = [self._tokenizer.start_id]

    def record(self) -> Json:
        """What a worker needs to run it."""
        return {"model": asdict(self.info), "start": self._start}

    def encode(self, sentences: Mapping[int, Sentence]) -> tuple[dict[int, Encoded], Problems]:
        """Whole sentences' pieces. The length limit counts up to the cue, where there is one."""
        cased = {
            row: [word.lower() for word in sentence.words] if self._lower else sentence.words
            for row, sentence in sentences.items()
        }
        texts = [" ".join(words) for words in cased.values()]
        limit = min(self.info.max_pieces, MAX_STIMULUS_PIECES) - len(self._start)
        encoded, problems = {}, {}
        for (row, words), text, (ids, offsets) in zip(
            cased.items(), texts, self._tokenizer.encode(texts), strict=True
        ):
            try:
                pieces = align_pieces(words, ids, offsets)
            except InputError as error:
                problems[row] = str(error)
                continue
            cue = sentences[row].roles.get("cue")
            length = len(ids) if cue is None else pieces.span(cue).stop
            if length > limit:
                problems[row] = f"it is {length} pieces long, and the limit is {limit}. Shorten it."
            else:
                encoded[row] = Encoded(pieces, [text[a:b].strip() for a, b in offsets])
        return encoded, problems
