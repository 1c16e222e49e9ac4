"""The second stage: each chunk becomes one part of the corpus."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.parsing.installed import describe_pipeline, find_pipeline
from cuebank.models.parsing.parser import load_parser
from cuebank.models.parsing.trees import Trees
from cuebank.pipeline.commands.parse.split import Chunk, Split, chunk_folder
from cuebank.pipeline.commands.parse.tokens import tabulate
from cuebank.pipeline.stage import Needs, Stage, Task, provenance
from cuebank.storage import corpus
from cuebank.storage.files import Json, names_in, read_bytes, remove, write_bytes
from cuebank.storage.sources.chunks import read_chunk
from cuebank.storage.workspace import FOLDER, Workspace, published

REVISION = 2  # raise it when a change alters rows, so that no earlier part is reused
CHARACTERS_A_SECOND = {"parse": 200e3, "import": 5e6}


@dataclass(frozen=True, kw_only=True)
class ParseTask:
    revision: int = REVISION
    chunk: str
    part: str
    parser: Json | None


def describe_parser(pipeline: str, tags: bool) -> Json:
    return {**describe_pipeline(pipeline), "spacy": version("spacy"), "tags": tags}


def plan_parse(
    split: Split, root: UPath, pipeline: str, tags: bool, earlier: Sequence[str] = ()
) -> Stage[corpus.Corpus]:
    """`root` is the corpus's draft. It has all the text of the parts with `earlier` checksums."""
    has_trees = all(chunk.parsed for chunk in split.chunks)
    parser = None if has_trees else describe_parser(pipeline, tags)
    # A folder must mean the same to a worker elsewhere; a name is looked up on each worker.
    where = str(find_pipeline(pipeline)) if parser and Path(pipeline).is_dir() else pipeline
    workspace = Workspace.drafted(root)
    names = _part_names(split.chunks, workspace)
    tasks = [
        Task.of(
            ParseTask(chunk=chunk.name, part=name, parser=parser),
            chunk.characters / CHARACTERS_A_SECOND["import" if chunk.parsed else "parse"],
        )
        for chunk, name in zip(split.chunks, names, strict=True)
    ]

    def prepare(done: set[str]) -> None:
        holders = workspace.holders(done)
        drafted = [n for n, t in zip(names, tasks, strict=True) if holders.get(t.key) == workspace]
        for name in set(names_in(root)) - {FOLDER, *drafted}:
            remove(root / name)

    def finalise(reports: list[Json]) -> corpus.Corpus:
        parts = [corpus.Part(**report["part"]) for report in reports]
        dropped = sum((Counter(report["dropped"]) for report in reports), Counter[str]())
        holders = workspace.holders(task.key for task in tasks)
        ids = np.concatenate([_read_ids(holders[task.key], task.key) for task in tasks])
        manifest = {
            **provenance(),
            "parser": parser,
            "articles": len(ids),
            "sentences": sum(part.sentences for part in parts),
            "tokens": sum(part.tokens for part in parts),
            "sentences_spaced_by_rule": sum(report["spaced_by_rule"] for report in reports),
            "dropped": dict(dropped.most_common()),
            "repeated_ids": len(ids) - len(np.unique(ids)),
            "grown_from": sorted(set(earlier) - {part.sha256 for part in parts}),
            **split.record,
        }
        return corpus.seal(root, parts, manifest)

    inputs = {"pipeline": where.encode()}  # not in the keys: where it lies changes no row
    needs = Needs(memory=1.5e9)
    return Stage("parse", workspace, tasks, parse_chunk, finalise, needs, inputs, prepare)


def _part_names(chunks: Sequence[Chunk], workspace: Workspace) -> list[str]:
    """A chunk keeps the part that it had, so that text added before it does not parse it again."""
    drafted, finished = (
        workspace.planned_tasks(),
        Workspace(published(workspace.root)).planned_tasks(),
    )
    wanted = {chunk.name for chunk in chunks}
    chunk_of = {
        task["part"]: task["chunk"] for task in finished + drafted if task["chunk"] in wanted
    }
    earlier = defaultdict[str, list[str]](list)
    for part, chunk in chunk_of.items():
        earlier[chunk].append(part)
    kept = [earlier[chunk.name].pop(0) if earlier[chunk.name] else None for chunk in chunks]
    taken = set(kept)
    free = (name for name in map(corpus.part_name, count()) if name not in taken)
    return [name or next(free) for name in kept]


def parse_chunk(workspace: Workspace, key: str, task: ParseTask) -> tuple[list[UPath], Json]:
    def parser(passages: Sequence[str]) -> Trees:
        where, planned = read_bytes(workspace.input("pipeline")).decode(), task.parser
        assert planned is not None
        if describe_pipeline(where)["sha256"] != planned["sha256"]:
            raise InputError(
                f"A worker has another version of '{where}'. "
                f"Install {planned['name']} {planned['version']} on every worker."
            )
        return load_parser(find_pipeline(where), planned["sha256"], planned["tags"])(passages)

    root = workspace.root.parent
    tokens, dropped, spaced_by_rule = tabulate(read_chunk(chunk_folder(root) / task.chunk), parser)
    workspace.check_planned(key)
    part = corpus.write_part(path := root / task.part, tokens)
    report = {"part": asdict(part), "dropped": dropped, "spaced_by_rule": spaced_by_rule}
    return [path, _write_ids(workspace, key, tokens)], report


def _write_ids(workspace: Workspace, key: str, tokens: pa.Table) -> UPath:
    """Eight bytes for each article that starts here, enough to find ids that are used twice."""
    first = pc.and_(pc.equal(tokens["sentence_id"], 1), pc.equal(tokens["position"], 1))
    ids = pd.util.hash_array(tokens["article_id"].filter(first).to_numpy())
    write_bytes(path := workspace.part(key) / "ids", ids.astype("<u8").tobytes())
    return path


def _read_ids(workspace: Workspace, key: str) -> np.ndarray:
    return np.frombuffer(read_bytes(workspace.part(key) / "ids"), "<u8")
