"""Stimuli to a store of every layer's and head's attention."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.conventions import Convention
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.tree import Request
from cuebank.pipeline.language import Encoded, PlannedModel
from cuebank.pipeline.stage import Stage, Task, provenance
from cuebank.pipeline.stimuli import Stimuli
from cuebank.storage.attention import writer
from cuebank.storage.attention.schema import BLOCK_TOKENS, TOKEN_COORDINATES, Shape
from cuebank.storage.files import Json, digest
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.workspace import Workspace

REVISION = 1  # raise it when a change alters results, so that no earlier block is reused
PRECISIONS = ("float32", "float16")


@dataclass(frozen=True)
class _Text:
    id: int
    words: list[str]
    encoded: Encoded

    def __len__(self) -> int:
        return len(self.encoded.pieces.ids)

    def coordinates(self) -> dict[str, Sequence[object]]:
        pieces = self.encoded.pieces
        return {
            "text": [self.id] * len(self),
            "word": [self.words[owner] for owner in pieces.owners],
            "word_position": [owner + 1 for owner in pieces.owners],
            "piece": self.encoded.spellings,
            "piece_position": range(1, len(self) + 1),
            "piece_id": pieces.ids,
            "punctuation": pieces.punctuation,
        }


def plan_attend(
    stimuli: Stimuli,
    root: UPath,
    model: PlannedModel,
    convention: Convention,
    dtype: str = "float32",
    skip_bad_rows: bool = False,
) -> Stage[Json]:
    if dtype not in PRECISIONS:
        raise InputError(f"A store cannot hold '{dtype}'. Choose float32 or float16.")
    writer.check_destination(root)
    sentences, problems = stimuli.sentences()
    encoded, too_long = model.encode(sentences)
    problems |= too_long
    if problems and not (skip_bad_rows and encoded):
        raise stimuli.refuse(problems)

    texts = [_Text(row + 1, sentences[row].words, pieces) for row, pieces in encoded.items()]
    settings = {"revision": REVISION, "dtype": dtype, **model.record()}
    blocks = _blocks(texts, settings, model.info, writer.earlier_blocks(root))
    tasks = [task for _, task in blocks]
    rows = len(stimuli.table.frame)
    starts, lengths = np.zeros((2, rows), dtype=np.int64)
    for number, (block, _) in enumerate(blocks):
        offsets = accumulate(map(len, block), initial=number * BLOCK_TOKENS)
        for text, start in zip(block, offsets, strict=False):
            starts[text.id - 1], lengths[text.id - 1] = start, len(text)
    sizes = {
        "token": int((starts + lengths).max()),
        "layer": model.info.layers,
        "head": model.info.heads,
        "lag": int(lengths.max()),
        "text_id": rows,
    }
    shape = Shape(sizes, dtype, convention.start_token)
    layout = [(len(block), task.key) for block, task in blocks]
    index = {"text_id": range(1, rows + 1), "text_start": starts, "text_pieces": lengths}

    def prepare(done: set[str]) -> None:
        finished = {number for number, task in enumerate(tasks) if task.key in done}
        writer.open_for_writing(root, shape, layout, finished)

    def finalise(reports: list[Json]) -> Json:
        manifest = {
            **provenance(),
            "input": stimuli.record(),
            "model": asdict(model.info),
            "convention": convention.record(),
            "dtype": dtype,
            "paths": sorted({report["path"] for report in reports}),
            "fingerprint": digest("".join(task.key for task in tasks).encode()),
            "skipped": [{"row": row + 1, "reason": problems[row]} for row in sorted(problems)],
        }
        writer.seal(root, shape, index, to_parquet(stimuli.table.frame, index=True), manifest)
        return manifest

    workspace = Workspace.inside(root)
    return Stage("attend", workspace, tasks, attend_block, finalise, model.needs, prepare=prepare)


def _blocks(
    texts: list[_Text], settings: Json, model: ModelInfo, earlier: list[tuple[int, str]]
) -> list[tuple[list[_Text], Task]]:
    """Keep an earlier plan's blocks for as long as they are unchanged, then fill new ones."""
    blocks: list[tuple[list[_Text], Task]] = []

    def planned(block: list[_Text]) -> tuple[list[_Text], Task]:
        parts = [text.coordinates() for text in block]
        tokens = {name: [v for part in parts for v in part[name]] for name in TOKEN_COORDINATES}
        seconds = model.seconds(len(tokens["text"]), model.layers, len(tokens["text"]))
        return block, Task.of({**settings, "block": len(blocks), "tokens": tokens}, seconds)

    at = 0
    for count, key in earlier:
        if (candidate := planned(texts[at : at + count]))[1].key != key:
            break
        blocks.append(candidate)
        at += count
    while at < len(texts):
        filled = accumulate(map(len, texts[at : at + BLOCK_TOKENS]))
        count = sum(total <= BLOCK_TOKENS for total in filled)
        blocks.append(planned(texts[at : at + count]))
        at += count
    return blocks


def attend_block(workspace: Workspace, key: str, task: Json) -> tuple[list[UPath], Json]:
    """One pass over a block's texts. Each layer is written as soon as it is computed."""
    from cuebank.models.language.reader import load_reader

    info, start, tokens = ModelInfo(**task["model"]), task["start"], task["tokens"]
    places = np.array(tokens["piece_position"]) - 1
    rows, reach = np.arange(len(places)), int(places.max()) + 1
    texts = [
        start + ids.tolist()
        for ids in np.split(np.array(tokens["piece_id"]), rows[places == 0][1:])
    ]
    requests = [Request(ids, range(len(start), len(ids)), range(1, len(ids))) for ids in texts]
    block = writer.BlockWriter(workspace.root.parent, task["block"], len(places))
    on_start = np.empty((len(places), info.layers, info.heads), np.float32)

    def write_layer(layer: int, weights: NDArray[np.float32]) -> None:
        if start:
            on_start[:, layer] = weights[rows, :, places + 1]
            weights[rows, :, places + 1] = np.nan
        block.write_layer(layer, weights[:, :, :reach])

    reader = load_reader(info)
    surprisal = np.full(len(places), np.nan)
    surprisal[places + len(start) > 0] = reader.read(requests, range(info.layers), write_layer)
    for name, values in {**tokens, "surprisal": surprisal}.items():
        block.write(name, values)
    if start:
        block.write("start_attention", on_start)
    return block.files, {"path": reader.path_for(requests)}
