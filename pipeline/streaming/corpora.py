"""A parsed corpus cut into slices of whole articles, and a source that is parsed on the way."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from cuebank.errors import InputError, listing
from cuebank.limits import LONGEST_WORD
from cuebank.models.conventions import Convention
from cuebank.models.parsing.settings import DEFAULT_PIPELINE
from cuebank.models.typography import plain_form
from cuebank.models.words import CONTROL, clean_word
from cuebank.pipeline.parsed import Parsed, Rows
from cuebank.pipeline.plan import Context
from cuebank.pipeline.stage import Stage, Task, run_stage
from cuebank.pipeline.streaming.slices import SLICE_WORDS, Sliced
from cuebank.storage.corpus import Corpus, Part, open_corpus, read_part
from cuebank.storage.files import Json, digest_of, locate
from cuebank.storage.reading.texts import Texts
from cuebank.storage.tables.table import Table
from cuebank.storage.workspace import Workspace

REVISION = 1  # raise it when a change alters a survey, so that no earlier one is reused
SECONDS_PER_TOKEN = 1e-7
TOKENS_PER_WORD = 1.2


@dataclass(frozen=True)
class CorpusTexts(Texts):
    """A text for each article."""

    parsed: Parsed
    owners: Rows  # each token's row among the words


@dataclass(frozen=True)
class Span:
    part: Part
    start: int  # among its tokens
    stop: int


@dataclass(frozen=True)
class ArticleSlice:
    corpus: str
    spans: list[Span]  # several if a treebank's document goes on in the next part
    count: int  # of its articles, no two of which have the same id

    @property
    def words(self) -> int:
        return int(sum(span.stop - span.start for span in self.spans) / TOKENS_PER_WORD)

    @property
    def columns(self) -> dict[str, str]:
        return {}

    def table(self, dropped: Counter[str] | None = None) -> Table:
        """Its sites, as `cuebank sites` finds them by default. `dropped` counts the unusable."""
        from cuebank.pipeline.commands.sites.table import site_table

        sites = site_table(self._parsed(), dropped=dropped)
        types = {pa.int32(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
        frame = sites.to_pandas(types_mapper=types.get)
        return Table(frame.set_axis(frame["site"].tolist()), self.corpus, self._sha256)

    def texts(self, convention: Convention) -> CorpusTexts | None:
        """A word that no reader can see is left out, and an endless one is cut short."""
        parsed = self._parsed()
        split = pc.split_pattern(parsed.texts(), " ")
        firsts, typed = split.offsets.to_numpy(), split.flatten().to_pylist()
        words = [word if word.isascii() and word.isprintable() else _seen(word) for word in typed]
        articles = parsed.tokens["article_id"].take(parsed.starts[:-1]).to_pandas()
        frame = pd.DataFrame({"text_id": articles.repeat(np.diff(firsts)), "word": words})
        is_seen = (frame["word"] != "").to_numpy()
        if not len(frame := frame[is_seen].reset_index(drop=True)):
            return None
        frame["word"] = frame["word"].str[:LONGEST_WORD]
        frame.insert(1, "position", frame.groupby("text_id", sort=False).cumcount() + 1)
        owners = (np.cumsum(is_seen) - 1).clip(0)[firsts[parsed.sentence] + parsed.word]
        return CorpusTexts(frame, self.corpus, self._sha256, parsed, owners)

    @property
    def _sha256(self) -> str:
        return digest_of([span.part.sha256 for span in self.spans])

    def _parsed(self) -> Parsed:
        runs = [_tokens(self.corpus, s.part).slice(s.start, s.stop - s.start) for s in self.spans]
        return Parsed.of(pa.concat_tables(runs))


def _seen(word: str) -> str:
    return CONTROL.sub("", word) if plain_form(clean_word(word)) else ""


@lru_cache(maxsize=1)  # the slices of a part come one after another
def _tokens(corpus: str, part: Part) -> pa.Table:
    return pa.concat_tables(read_part(locate(corpus), part))


@dataclass(frozen=True)
class SurveyTask:
    corpus: str
    part: Part
    tokens: int  # in a slice, roughly
    revision: int = REVISION


@dataclass(frozen=True)
class CorpusInput:
    # Its bars and underscores are text, and no marks of experiment software.
    choices: ClassVar[dict[str, str]] = {"markup": "keep"}

    corpus: Corpus

    def first_stages(self, working: UPath) -> list[Stage[Any]]:
        root, size = str(self.corpus.root), int(SLICE_WORDS * TOKENS_PER_WORD)
        tasks = [
            Task.of(SurveyTask(root, part, size), SECONDS_PER_TOKEN * part.tokens)
            for part in self._parts
        ]
        return [Stage("survey", Workspace(working / "survey"), tasks, survey_part, list)]

    def cut(self, working: UPath, context: Context) -> Sliced:
        root = str(self.corpus.root)
        if not self._parts:
            raise InputError(f"{root} has no sentences. Parse some text first.")
        if not self.corpus.has_tags:
            context.log.warn(
                f"An earlier cuebank parsed {root}, and did not keep its spacing. It is restored "
                "by rule, which errs in a few sentences in a hundred. Run `cuebank parse` again "
                "for the exact text."
            )
        reports = run_stage(self.first_stages(working)[0], context.runner)
        slices: list[ArticleSlice] = []
        last = None
        for part, report in zip(self._parts, reports, strict=True):
            for start, stop, count in report["runs"]:
                spans = [Span(part, start, stop)]
                if not start and report["continues"] == last and last is not None:
                    earlier = slices.pop()
                    spans, count = earlier.spans + spans, earlier.count + count - 1
                slices.append(ArticleSlice(root, spans, count))
            last = report["last"]
        digests = [part.sha256 for part in self._parts]
        about = {"spacing": self.corpus.spacing}
        return Sliced(slices, root, digests, True, about, self.corpus.grown_from)

    @property
    def _parts(self) -> list[Part]:
        return [part for part in self.corpus.parts if part.tokens]


def survey_part(workspace: Workspace, key: str, task: SurveyTask) -> tuple[list[UPath], Json]:
    columns = ["article_id", "sentence_id", "position"]
    tokens = pa.concat_tables(read_part(locate(task.corpus), task.part, columns))
    rows = np.flatnonzero(tokens["position"].to_numpy() == 1)
    sentences = tokens.take(rows).to_pandas(use_threads=False)
    ids, numbers = sentences["article_id"], sentences["sentence_id"]
    is_new = ((ids != ids.shift()) | (numbers <= numbers.shift())).to_numpy()
    starts, names = [*rows[is_new].tolist(), len(tokens)], ids[is_new].tolist()
    continues = names[0] if numbers.iloc[0] > 1 else None
    runs = list(_runs(starts, names, task.tokens, continues is not None))
    return [], {"runs": runs, "continues": continues, "last": names[-1]}


def _runs(
    starts: Sequence[int], names: Sequence[str], size: int, continues: bool
) -> Iterator[tuple[int, int, int]]:
    """The first token, the end and the number of articles. The rest of an article stands alone."""
    first, seen = 0, set[str]()
    for start, name in zip(starts, names, strict=False):
        if seen and (start - first >= size or name in seen or (continues and not first)):
            yield first, start, len(seen)
            first, seen = start, set()
        seen.add(name)
    yield first, starts[-1], len(seen)


@dataclass(frozen=True)
class SourceInput:
    """What `parse` takes. Its corpus is kept among the working files."""

    choices: ClassVar[dict[str, str]] = CorpusInput.choices

    source: UPath
    encoding: str | None

    def first_stages(self, working: UPath) -> list[Stage[Any]]:
        return [self._parsing(working).split]

    def cut(self, working: UPath, context: Context) -> Sliced:
        manifest = self._parsing(working).run(context.runner)
        left_out = manifest["dropped"] | manifest["skipped_articles"]
        if counts := [f"{reason}: {count:,}" for reason, count in left_out.items()]:
            context.log.warn(f"Parsing {self.source} left out some text ({listing(counts)}).")
        if names := manifest["source"]["passed_over"]:
            context.log.warn(f"These files in {self.source} were not read: {listing(names, 5)}.")
        sliced = CorpusInput(open_corpus(working / "corpus")).cut(working, context)
        about = sliced.about | {"parser": manifest["parser"], "left_out": left_out}
        return replace(sliced, source=str(self.source), about=about)

    def _parsing(self, working: UPath) -> Any:
        from cuebank.pipeline.commands.parse.corpus import Parsing  # slow to import

        corpus, encoding = working / "corpus", self.encoding
        return Parsing.prepare(
            self.source, corpus, DEFAULT_PIPELINE, encoding=encoding, overwrite=True
        )
