"""Stimuli or texts to a store of their attention."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from upath import UPath

from cuebank.errors import InputError, amount, check_range
from cuebank.models.conventions import Convention
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.tree import Request, View, layer_of
from cuebank.models.language.windows import Window
from cuebank.models.retrieval.heads import select_heads
from cuebank.pipeline.language import Encoded, PlannedModel
from cuebank.pipeline.stage import Stage, Task, provenance
from cuebank.pipeline.stimuli import Problems, Stimuli, skipped_rows
from cuebank.pipeline.texts import as_read
from cuebank.storage.attention import writer
from cuebank.storage.attention.room import check_room
from cuebank.storage.attention.schema import BLOCK_TOKENS, TOKEN_COORDINATES, Shape
from cuebank.storage.files import Json, digest
from cuebank.storage.reading.texts import Texts
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.table import Table
from cuebank.storage.workspace import Workspace

REVISION = 1  # raise it when a change alters results, so that no earlier block is reused
PRECISIONS = ("float32", "float16")


@dataclass(frozen=True)
class Keeping:
    """How much of the attention is stored."""

    dtype: str = "float32"
    heads: str = "all"
    max_lag: int | None = None

    def __post_init__(self) -> None:
        if self.dtype not in PRECISIONS:
            raise InputError(f"A store cannot hold '{self.dtype}'. Choose float32 or float16.")
        check_range("max_lag", self.max_lag, 0, 10**6)


@dataclass(frozen=True)
class _Stretch:
    """A whole text, or as much of a long one as fills a block."""

    id: int
    words: list[str]
    encoded: Encoded
    places: range
    windows: list[Window]  # each supplying only what lies in this stretch

    def __len__(self) -> int:
        return len(self.places)

    @property
    def contexts(self) -> list[int]:
        return [at - first for first, supplies in self.windows for at in supplies]

    def coordinates(self) -> dict[str, Sequence[object]]:
        pieces, own = self.encoded.pieces, slice(self.places.start, self.places.stop)
        return {
            "text": [self.id] * len(self),
            "word": [self.words[owner] for owner in pieces.owners[own]],
            "word_position": [owner + 1 for owner in pieces.owners[own]],
            "piece": self.encoded.spellings[own],
            "piece_position": [place + 1 for place in self.places],
            "piece_id": pieces.ids[own],
            "punctuation": pieces.punctuation[own],
            "context": self.contexts,
        }


def plan_attend(
    given: Stimuli | Texts,
    root: UPath,
    model: PlannedModel,
    convention: Convention,
    keeping: Keeping,
    skip_bad_rows: bool = False,
    say: Callable[[str], None] = lambda _: None,
) -> Stage[Json]:
    writer.check_destination(root)
    layers, heads = map(
        sorted, map(set, zip(*select_heads(keeping.heads, model.info), strict=True))
    )
    each = len(layers) * len(heads) * np.dtype(keeping.dtype).itemsize  # bytes for one lag
    if isinstance(given, Texts):  # before a corpus is cut into pieces; a word has at least one
        words = given.words["text_id"].value_counts()
        least = (window for count in words for window in model.windows_over(count))
        check_room(root, each * _lags(least, keeping.max_lag))
    stimuli, stretches, problems = _stretches(given, model, convention, skip_bad_rows)
    windows = [window for stretch in stretches for window in stretch.windows]
    check_room(root, size := each * _lags(windows, keeping.max_lag))
    kept = {"dtype": keeping.dtype, "layers": layers, "heads": heads, "max_lag": keeping.max_lag}
    settings = {"revision": REVISION, **kept, **model.record()}
    blocks = _blocks(stretches, settings, model.info, writer.earlier_blocks(root))
    tasks = [task for _, task in blocks]
    rows = len(stimuli.table.frame)
    starts, lengths = np.zeros((2, rows), dtype=np.int64)
    for number, (block, _) in enumerate(blocks):
        offsets = accumulate(map(len, block), initial=number * BLOCK_TOKENS)
        for stretch, start in zip(block, offsets, strict=False):
            starts[stretch.id - 1] = start - stretch.places.start
            lengths[stretch.id - 1] = stretch.places.stop
    reach = max(supplies.stop - first for first, supplies in windows)
    reach = reach if keeping.max_lag is None else min(reach, keeping.max_lag + 1)
    sizes = {"token": int((starts + lengths).max()), "lag": reach, "text_id": rows}
    shape = Shape(
        sizes | {"layer": len(layers), "head": len(heads)}, keeping.dtype, convention.start_token
    )
    layout = [(len(block), task.key) for block, task in blocks]
    index = {"text_id": range(1, rows + 1), "text_start": starts, "text_pieces": lengths}
    index |= {"layer": layers, "head": heads, "text_name": _names(given, rows)}

    def prepare(done: set[str]) -> None:
        say(f"The store will take about {amount(size)}, for {lengths.sum():,} pieces.")
        finished = {number for number, task in enumerate(tasks) if task.key in done}
        writer.open_for_writing(root, shape, layout, finished)

    def finalise(reports: list[Json]) -> Json:
        manifest = {
            **provenance(),
            "input": stimuli.record(),
            "running_text": isinstance(given, Texts),
            "model": asdict(model.info),
            "convention": convention.record(),
            **kept,
            "paths": sorted({report["path"] for report in reports}),
            "fingerprint": digest("".join(task.key for task in tasks).encode()),
            "skipped": skipped_rows(problems),
        }
        writer.seal(root, shape, index, to_parquet(stimuli.table.frame, index=True), manifest)
        return manifest

    workspace = Workspace.inside(root)
    return Stage("attend", workspace, tasks, attend_block, finalise, model.needs, {}, prepare, size)


def _lags(windows: Iterable[Window], max_lag: int | None) -> int:
    """How many weights each head stores."""
    contexts = (np.arange(own.start, own.stop) - first for first, own in windows)
    kept = contexts if max_lag is None else (own.clip(max=max_lag) for own in contexts)
    return sum(int(own.sum()) + len(own) for own in kept)


def _stretches(
    given: Stimuli | Texts, model: PlannedModel, convention: Convention, skip_bad_rows: bool
) -> tuple[Stimuli, list[_Stretch], Problems]:
    """Texts are kept as a table with a row for each."""
    if isinstance(given, Texts):
        texts = as_read(given, convention)
        frame = pd.DataFrame(
            {"text_id": list(texts), "sentence": list(map(" ".join, texts.values()))}
        )
        stimuli = Stimuli(Table(frame.set_axis(list(texts)), given.source, given.sha256), {})
        words = dict(enumerate(texts.values()))
        encoded, problems = model.encode_texts(words)
    else:
        stimuli, (sentences, problems) = given, given.under(convention).sentences()
        words = {row: sentence.words for row, sentence in sentences.items()}
        encoded, too_long = model.encode(sentences)
        problems |= too_long
    if problems and not (skip_bad_rows and encoded):
        raise stimuli.refuse(problems)

    stretches = []
    for row, text in encoded.items():
        windows, count = list(model.windows(text.pieces)), len(text.pieces.ids)
        for start in range(0, count, BLOCK_TOKENS):
            places = range(start, min(start + BLOCK_TOKENS, count))
            stretches.append(_Stretch(row + 1, words[row], text, places, _within(windows, places)))
    return stimuli, stretches, problems


def _within(windows: list[Window], places: range) -> list[Window]:
    first = bisect_right(windows, places.start, key=lambda window: window.supplies.stop)
    stop = bisect_left(windows, places.stop, key=lambda window: window.supplies.start)
    return [
        Window(start, range(max(own.start, places.start), min(own.stop, places.stop)))
        for start, own in windows[first:stop]
    ]


def _names(given: Stimuli | Texts, rows: int) -> list[str]:
    if isinstance(given, Texts):
        return given.words["text_id"].unique().tolist()
    return [str(row + 1) for row in range(rows)]


def _blocks(
    stretches: list[_Stretch], settings: Json, model: ModelInfo, earlier: list[tuple[int, str]]
) -> list[tuple[list[_Stretch], Task]]:
    """Keep an earlier plan's blocks for as long as they are unchanged, then fill new ones."""
    blocks: list[tuple[list[_Stretch], Task]] = []

    def planned(block: list[_Stretch]) -> tuple[list[_Stretch], Task]:
        parts = [stretch.coordinates() for stretch in block]
        tokens = {name: [v for part in parts for v in part[name]] for name in TOKEN_COORDINATES}
        reads = [
            (stretch.encoded.pieces.ids[first : supplies.stop], supplies.start - first)
            for stretch in block
            for first, supplies in stretch.windows
        ]
        seconds = model.seconds(
            sum(len(ids) for ids, _ in reads), model.layers, len(tokens["text"])
        )
        task = {**settings, "block": len(blocks), "tokens": tokens, "reads": reads}
        return block, Task.of(task, seconds)

    at = 0
    for count, key in earlier:
        if (candidate := planned(stretches[at : at + count]))[1].key != key:
            break
        blocks.append(candidate)
        at += count
    while at < len(stretches):
        filled = accumulate(map(len, stretches[at : at + BLOCK_TOKENS]))
        count = sum(total <= BLOCK_TOKENS for total in filled)
        blocks.append(planned(stretches[at : at + count]))
        at += count
    return blocks


def attend_block(workspace: Workspace, key: str, task: Json) -> tuple[list[UPath], Json]:
    """One pass over a block's windows. Each layer is written once, as soon as it is computed."""
    from cuebank.models.language.reader import load_reader

    start, tokens, layers, heads = (task[name] for name in ("start", "tokens", "layers", "heads"))
    contexts, reader = np.array(tokens["context"]), load_reader(ModelInfo(**task["model"]))
    block = writer.BlockWriter(workspace.root.parent, task["block"], len(contexts))
    on_start = np.empty((len(contexts), len(layers), len(heads)), np.float32)
    requests = [
        Request.after(start, ids, range(first, len(ids)), range(max(first, not start), len(ids)))
        for ids, first in task["reads"]
    ]
    reach = contexts.clip(max=task["max_lag"]).max() + 1

    def write_layer(view: View, weights: NDArray[np.float32]) -> None:
        rows, layer = np.arange(len(contexts)), layers.index(layer_of(view))
        weights = weights if len(heads) == weights.shape[1] else weights[:, heads]
        if start:
            on_start[:, layer] = weights[rows, :, contexts + 1]
            weights[rows, :, contexts + 1] = np.nan
        workspace.check_planned(key)
        block.write_layer(layer, weights[:, :, :reach])

    surprisal = np.full(len(contexts), np.nan)
    surprisal[contexts + len(start) > 0] = reader.read(requests, layers, write_layer)
    workspace.check_planned(key)
    for name, values in {**tokens, "surprisal": surprisal}.items():
        block.write(name, values)
    if start:
        block.write("start_attention", on_start)
    return block.files, {"path": reader.path_for(requests)}
