"""Both stages into one corpus, which gives way to another only if the user says so."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import pyarrow as pa
from upath import UPath

from cuebank.errors import listing
from cuebank.pipeline.commands.parse.split import CHUNK_CHARACTERS, Split, chunk_folder, plan_split
from cuebank.pipeline.commands.parse.stage import describe_parser, plan_parse
from cuebank.pipeline.stage import Runner, Stage, run_stage
from cuebank.storage import corpus
from cuebank.storage.decoding import codec_named
from cuebank.storage.files import Json, names_in, remove
from cuebank.storage.outputs import Output, differences
from cuebank.storage.sources.chunks import read_chunk
from cuebank.storage.sources.listing import SourceFile, list_source
from cuebank.storage.sources.treebank import word_lines
from cuebank.storage.workspace import Workspace


@dataclass(frozen=True)
class Parsing:
    output: Output
    split: Stage[Split]
    pipeline: str
    tags: bool

    @classmethod
    def prepare(
        cls,
        source: UPath,
        root: UPath,
        pipeline: str,
        tags: bool = False,
        encoding: str | None = None,
        skip_bad_files: bool = False,
        overwrite: bool = False,
        chunk_characters: int = CHUNK_CHARACTERS,
    ) -> "Parsing":
        """Check all that can be known without reading the source. It writes nothing."""
        encoding, (files, passed_over) = codec_named(encoding), list_source(source, root)
        sizes = _sizes(files)
        output = Output(
            root, corpus.KIND, partial(_differences, root, sizes, pipeline, tags), overwrite
        )
        output.check()
        split = plan_split(
            source, files, passed_over, root, encoding, skip_bad_files, chunk_characters
        )
        return cls(output, split, pipeline, tags)

    def run(self, runner: Runner) -> Json:
        """Returns the corpus's manifest."""
        root = self.output.path
        with self.output.claimed() as draft:
            split = run_stage(self.split, runner)
            lost_text = cache(partial(_lost_text, root, split))
            replace(self.output, differences=lost_text).check()
            earlier = []
            with suppress(pa.ArrowException):  # --overwrite must get past a damaged chunk
                if not (self.output.differences() or lost_text()):
                    earlier = _earlier_parts(root)
            stage = plan_parse(split, draft, self.pipeline, self.tags, earlier)
            manifest = run_stage(stage, runner).manifest
        # Not before it is published, since the earlier corpus is compared through its chunks.
        for name in set(names_in(chunk_folder(root))) - {chunk.name for chunk in split.chunks}:
            if not name.startswith("."):  # a second copy of a task may still be writing
                remove(chunk_folder(root) / name)
        return manifest


def _earlier_parts(root: UPath) -> list[str]:
    """The checksums of the finished corpus's parts, and of those that it grew from."""
    if (manifest := corpus.finished_manifest(root)) is None:
        return []
    earlier = corpus.Corpus(root, manifest)
    # Version 1 is parsed anew, and its text then has other spacing.
    return earlier.grown_from + [part.sha256 for part in earlier.parts] if earlier.has_tags else []


def _sizes(files: Iterable[SourceFile]) -> dict[str, int]:
    """By every name that a file may have had, since its name depends on the source's folder."""
    sizes: dict[str, int] = {}
    for file in files:
        parts = file.url.replace("\\", "/").split("/")
        for name in (file.name, *("/".join(parts[start:]) for start in range(len(parts)))):
            sizes[name] = max(file.size, sizes.get(name, 0))
    return sizes


def _differences(root: UPath, sizes: dict[str, int], pipeline: str, tags: bool) -> list[str]:
    """A source that has only grown, by files or within them, is no difference."""
    if (earlier := corpus.finished_manifest(root)) is None:
        return []
    damaged = tuple(bad["file"] for bad in earlier["damaged_files"])
    lost = [
        file["name"]
        for file in earlier["source"]["files"]
        if sizes.get(file["name"], -1) < file["bytes"]
        and not any(url.endswith(f"/{file['name']}") for url in damaged)
    ]
    found = []
    if lost:
        found.append(
            f"its {earlier['tokens']:,} tokens came from {earlier['source']['location']}, and the "
            f"source now lacks all or part of {listing(lost, 3)}"
        )
    if earlier["parser"]:
        found += differences(*map(_settings, (earlier["parser"], describe_parser(pipeline, tags))))
    return found


def _settings(parser: Json) -> Json:
    name = f"{parser['name']} {parser['version']} (digest {parser['sha256'][:8]})"
    return {"the pipeline": name, "--pos": "on" if parser["tags"] else "off"}


def _lost_text(root: UPath, split: Split) -> list[str]:
    """Whether the finished corpus has articles that the source no longer has as they were."""
    earlier = corpus.finished_manifest(root)
    if earlier is None or earlier["source"]["text_sha256"] == split.record["source"]["text_sha256"]:
        return []
    origin = f"its {earlier['tokens']:,} tokens came from {earlier['source']['location']}"
    before = [task["chunk"] for task in Workspace.inside(root).planned_tasks()]
    if len(before) != len(earlier["parts"]) or set(before) - set(names_in(chunk_folder(root))):
        return [f"{origin}, and the source's text is not the same"]
    now = {chunk.name for chunk in split.chunks}
    lost = dict.fromkeys(_articles(root, [name for name in before if name not in now]))
    texts, moved = {text for text, _ in lost}, dict[int, str]()
    for text, name in _articles(root, sorted(now.difference(before)) if lost else []):
        if (text, name) in lost:
            del lost[text, name]
        elif text in texts:
            moved.setdefault(text, name)
    if not lost:
        return []
    if gone := dict.fromkeys(name for text, name in lost if text not in moved):
        names = listing(gone, 3)
        return [f"{origin}, and some of that text is now changed or missing (articles {names})"]
    text, name = next(iter(lost))
    return [
        f"{origin}, and the source still has that text, but the ids of its articles would change "
        f"(as from '{name}' to '{moved[text]}')"
    ]


def _articles(root: UPath, chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The hash of each article's text, and its id. The texts themselves may not fit in memory."""
    for name in chunks:
        for article in read_chunk(chunk_folder(root) / name):
            lines = article.text.split("\n")
            # A treebank's comments are no part of its text, and version 1 did not keep them.
            yield hash(tuple(word_lines(lines) if article.kind == "conllu" else lines)), article.id
