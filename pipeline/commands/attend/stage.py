"""Stimuli or texts to a store of their attention."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from upath import UPath

from cuebank.errors import InputError, listing
from cuebank.models.conventions import Convention
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.tree import Request, View, layer_of
from cuebank.models.language.windows import Window
from cuebank.models.retrieval.heads import StandInHeads, select_heads
from cuebank.pipeline.commands.attend.settings import Keeping
from cuebank.pipeline.language import Encoded, PlannedModel
from cuebank.pipeline.problems import Problems
from cuebank.pipeline.stage import Partition, Stage, Task, provenance
from cuebank.pipeline.stimuli import Stimuli, skipped_rows
from cuebank.pipeline.texts import as_read
from cuebank.storage.attention import writer
from cuebank.storage.attention.room import check_disk, check_size
from cuebank.storage.attention.schema import BLOCK_TOKENS, STIMULI, TOKEN_COORDINATES, Shape
from cuebank.storage.files import Json, Stamp, digest, write_bytes
from cuebank.storage.outputs import Output, differences
from cuebank.storage.reading.texts import Texts
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.tables.table import Table, cell_text
from cuebank.storage.workspace import Workspace, published

REVISION = 1  # raise it when a change alters results, so that no earlier block is reused


@dataclass(frozen=True, kw_only=True)
class AttendTask:
    revision: int = REVISION
    dtype: str
    layers: list[int]
    heads: list[int]
    max_lag: int | None
    model: ModelInfo
    start: list[int]  # the start token, if there is one
    block: int
    tokens: dict[str, list[Any]]  # the block's coordinates
    reads: list[tuple[list[int], int]]  # each window's token ids, and the first that it supplies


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
        pieces, span = self.encoded.pieces, slice(self.places.start, self.places.stop)
        return {
            "text": [self.id] * len(self),
            "word": [self.words[owner] for owner in pieces.owners[span]],
            "word_position": [owner + 1 for owner in pieces.owners[span]],
            "piece": self.encoded.spellings[span],
            "piece_position": [place + 1 for place in self.places],
            "piece_id": pieces.ids[span],
            "punctuation": pieces.punctuation[span],
            "context": self.contexts,
        }


@dataclass(frozen=True)
class Layout:
    """Where an input's texts lie among the blocks of a store."""

    blocks: list[tuple[int, Task]]  # each with the number of its texts
    index: Callable[[], Iterable[pd.DataFrame]]  # text_name, text_start and text_pieces
    write_stimuli: Callable[[UPath], object]
    record: Json  # of the input
    is_text: bool
    skipped: list[Json]
    tokens: int  # up to the end of the last text
    reach: int  # how many lags are kept
    size: int  # in bytes


def store_output(
    given: Stimuli | Texts,
    root: UPath,
    model: PlannedModel,
    convention: Convention,
    keeping: Keeping,
    overwrite: bool = False,
) -> Output:
    """The store as an output. Rows that are added at the end are no difference."""

    def compare() -> list[str]:
        if (earlier := writer.finished_manifest(root)) is None:
            return []
        found = other_settings(earlier, model, convention, keeping)
        made_under = Convention.from_record(earlier["convention"])
        return _other_rows(_as_stimuli(given, made_under), root, earlier["input"]) + found

    return Output(root, writer.KIND, compare, overwrite)


def other_settings(
    earlier: Json, model: PlannedModel, convention: Convention, keeping: Keeping
) -> list[str]:
    kept = kept_record(keeping, model.info)
    if isinstance(keeping.heads, StandInHeads):  # they are compared once they are found
        del kept["layers"], kept["heads"]
    found = differences(earlier, kept)
    usual = {"precision": "float32"}  # which a record leaves out
    found += differences(usual | earlier["convention"], usual | convention.record())
    if (before := earlier["model"])["revision"] != model.info.revision:
        found.append(
            f"the model was {before['name']} (revision {before['revision'][:8]}), and is now "
            f"{model.info.name} (revision {model.info.revision[:8]})"
        )
    return found


def _other_rows(stimuli: Stimuli, root: UPath, earlier: Json) -> list[str]:
    now, source = stimuli.record(), earlier["source"]
    columns = [record["columns"].get("sentence", "sentence") for record in (earlier, now)]
    if columns[0].lower() != columns[1].lower():
        return [f"its sentences came from the column '{columns[0]}', and now from '{columns[1]}'"]
    if earlier["columns"].get("context") != now["columns"].get("context"):
        return ["its sentences were read with another column as their context, or with none"]
    try:
        stored, frame = read_stored_parquet(root / STIMULI), stimuli.table.frame
    except InputError:  # a damaged store is mended by the input that it was made from
        return [] if earlier["sha256"] == now["sha256"] else [f"its input was {source}"]
    origin = f"it has {len(stored):,} rows from {source}"
    if len(frame) < len(stored):
        return [f"{origin}, and the input now has {len(frame):,}"]
    if absent := [name for name in stored.columns if name not in frame.columns]:
        return [f"{origin}, with columns that the input now lacks ({listing(absent, 3)})"]
    before, after = (
        table[stored.columns].iloc[: len(stored)].astype(object).map(cell_text).to_numpy()
        for table in (stored, frame)
    )
    if len(changed := np.flatnonzero((before != after).any(axis=1))):
        return [f"{origin}, of which some have changed (row {listing(frame.index[changed], 3)})"]
    return []


def kept_record(keeping: Keeping, model: ModelInfo) -> Json:
    layers, heads = zip(*select_heads(keeping.heads, model), strict=True)
    return {
        "dtype": keeping.dtype,
        "layers": sorted(set(layers)),
        "heads": sorted(set(heads)),
        "max_lag": keeping.max_lag,
    }


def plan_attend(
    given: Stimuli | Texts,
    root: UPath,
    model: PlannedModel,
    convention: Convention,
    keeping: Keeping,
    skip_bad_rows: bool = False,
) -> Stage[Json]:
    """`root` is the store's draft, or its place in the draft of a run."""
    if isinstance(given, Texts):  # before a corpus is cut into tokens; a word has at least one
        words = given.words["text_id"].value_counts()
        least = (window for count in words for window in model.windows_over(count))
        check_size(root, size_of(least, keeping, model.info))
    earlier = [writer.earlier_blocks(place) for place in (published(root), root)]
    layout = lay_out(given, model, convention, keeping, skip_bad_rows, earlier)
    return plan_store(layout, root, model, convention, keeping, attend_block)


def lay_out(
    given: Stimuli | Texts,
    model: PlannedModel,
    convention: Convention,
    keeping: Keeping,
    skip_bad_rows: bool,
    earlier: Sequence[list[tuple[int, str]]] = (),
) -> Layout:
    stimuli, stretches, problems = _stretches(given, model, convention, skip_bad_rows)
    windows = [window for stretch in stretches for window in stretch.windows]
    kept, start = kept_record(keeping, model.info), model.record()["start"]
    blank = AttendTask(**kept, model=model.info, start=start, block=0, tokens={}, reads=[])
    blocks, frame = _blocks(stretches, blank, earlier), stimuli.table.frame
    starts, lengths = np.zeros((2, len(frame)), dtype=np.int64)
    for number, (block, _) in enumerate(blocks):
        offsets = accumulate(map(len, block), initial=number * BLOCK_TOKENS)
        for stretch, offset in zip(block, offsets, strict=False):
            starts[stretch.id - 1] = offset - stretch.places.start
            lengths[stretch.id - 1] = stretch.places.stop
    index = {"text_name": _names(given, len(frame)), "text_start": starts, "text_pieces": lengths}
    reach = max(supplies.stop - first for first, supplies in windows)
    return Layout(
        [(len(block), task) for block, task in blocks],
        lambda: [pd.DataFrame(index)],
        lambda file: write_bytes(file, to_parquet(frame, index=True)),
        record=stimuli.record(),
        is_text=isinstance(given, Texts),
        skipped=skipped_rows(problems),
        tokens=int((starts + lengths).max()),
        reach=reach if keeping.max_lag is None else min(reach, keeping.max_lag + 1),
        size=size_of(windows, keeping, model.info),
    )


def plan_store(
    layout: Layout,
    root: UPath,
    model: PlannedModel,
    convention: Convention,
    keeping: Keeping,
    partition: Partition,
) -> Stage[Json]:
    check_size(root, size := layout.size)
    kept, tasks = kept_record(keeping, model.info), [task for _, task in layout.blocks]
    workspace = Workspace.drafted(root)
    left = len(tasks) - len(workspace.holders(task.key for task in tasks))
    check_disk(root, size * left // len(tasks))
    sizes = {"token": layout.tokens, "lag": layout.reach, "text_id": layout.record["rows"]}
    sizes |= {"layer": len(kept["layers"]), "head": len(kept["heads"])}
    shape = Shape(sizes, keeping.dtype, convention.start_token)

    def prepare(done: set[str]) -> None:
        holders = workspace.holders(done)
        finished = {n for n, task in enumerate(tasks) if holders.get(task.key) == workspace}
        blocks = [(count, task.key) for count, task in layout.blocks]
        writer.open_for_writing(root, shape, blocks, finished)

    def column(name: str) -> Iterable[Any]:
        return (value for part in layout.index() for value in part[name].tolist())

    def finalise(reports: list[Json]) -> Json:
        manifest = {
            **provenance(),
            "input": layout.record,
            "running_text": layout.is_text,
            "model": asdict(model.info),
            "convention": convention.record(),
            **kept,
            "paths": sorted({report["path"] for report in reports}),
            "fingerprint": digest("".join(task.key for task in tasks).encode()),
            "skipped": layout.skipped,
        }
        index = {name: column(name) for name in ("text_name", "text_start", "text_pieces")}
        index |= {"layer": kept["layers"], "head": kept["heads"]}
        index["text_id"] = range(1, sizes["text_id"] + 1)
        writer.seal(root, shape, index, layout.write_stimuli, manifest)
        return manifest

    return Stage("attend", workspace, tasks, partition, finalise, model.needs, {}, prepare, size)


def size_of(windows: Iterable[Window], keeping: Keeping, model: ModelInfo) -> int:
    """The bytes that the attention in these windows takes."""
    kept = kept_record(keeping, model)
    contexts = (np.arange(span.start, span.stop) - first for first, span in windows)
    lags = sum(int(counts.clip(0, keeping.max_lag).sum()) + len(counts) for counts in contexts)
    return lags * len(kept["layers"]) * len(kept["heads"]) * np.dtype(keeping.dtype).itemsize


def _as_stimuli(given: Stimuli | Texts, convention: Convention) -> Stimuli:
    """Texts are kept as a table with a row for each."""
    if not isinstance(given, Texts):
        return given
    texts = as_read(given, convention)
    frame = pd.DataFrame({"text_id": list(texts), "sentence": list(map(" ".join, texts.values()))})
    return Stimuli(Table(frame.set_axis(list(texts)), given.source, given.sha256), {})


def _stretches(
    given: Stimuli | Texts, model: PlannedModel, convention: Convention, skip_bad_rows: bool
) -> tuple[Stimuli, list[_Stretch], Problems]:
    if isinstance(given, Texts):
        stimuli = _as_stimuli(given, convention)
        words = dict(enumerate(as_read(given, convention).values()))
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
        Window(start, range(max(span.start, places.start), min(span.stop, places.stop)))
        for start, span in windows[first:stop]
    ]


def _names(given: Stimuli | Texts, rows: int) -> list[str]:
    if isinstance(given, Texts):
        return given.words["text_id"].unique().tolist()
    return [str(row + 1) for row in range(rows)]


def _blocks(
    stretches: list[_Stretch], blank: AttendTask, earlier: Sequence[list[tuple[int, str]]]
) -> list[tuple[list[_Stretch], Task]]:
    """Keep the blocks of earlier plans for as long as they are unchanged, then fill new ones."""
    blocks: list[tuple[list[_Stretch], Task]] = []
    model = blank.model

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
        return block, Task.of(
            replace(blank, block=len(blocks), tokens=tokens, reads=reads), seconds
        )

    at = 0
    for plan in earlier:
        for count, key in plan[len(blocks) :]:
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


def attend_block(
    workspace: Workspace, key: str, task: AttendTask
) -> tuple[dict[UPath, Stamp], Json]:
    """One pass over a block's windows. Each layer is written once, as soon as it is computed."""
    from cuebank.models.language.reader import load_reader

    start, tokens, layers, heads = task.start, task.tokens, task.layers, task.heads
    contexts, reader = np.array(tokens["context"]), load_reader(task.model)
    block = writer.BlockWriter(workspace.root.parent, task.block, len(contexts))
    on_start = np.empty((len(contexts), len(layers), len(heads)), np.float32)
    requests = [
        Request.after(start, ids, range(first, len(ids)), range(max(first, not start), len(ids)))
        for ids, first in task.reads
    ]
    longest = int(contexts.max())
    reach = (longest if task.max_lag is None else min(longest, task.max_lag)) + 1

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
