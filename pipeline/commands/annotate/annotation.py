"""The stages of `annotate`, and the table that their results make."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.retrieval.locality import OwnedTree
from cuebank.models.retrieval.predictors import check_heads_exist, saved_heads
from cuebank.models.retrieval.properties import OF_SPELLING
from cuebank.models.retrieval.sites import Site, retrieval_spans
from cuebank.pipeline.commands.annotate.joining import JoinedText
from cuebank.pipeline.commands.annotate.languages import foreign_words
from cuebank.pipeline.commands.annotate.locality import Measured, measure_given, plan_locality
from cuebank.pipeline.commands.annotate.marks import Marks
from cuebank.pipeline.commands.annotate.sentences import TextSentence, plan_sentences
from cuebank.pipeline.commands.annotate.sites import (
    corpus_trees,
    given_trees,
    plan_sites,
    refuse_other_relations,
    sites_in,
)
from cuebank.pipeline.commands.annotate.windows import plan_windows
from cuebank.pipeline.commands.heads.search import FoundHeads, HeadSearch, found_head_notes
from cuebank.pipeline.commands.score.cautions import cautions, head_number_cautions
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.language import Encoded, PlannedModel
from cuebank.pipeline.stage import Runner, Stage, provenance, run_stage
from cuebank.pipeline.streaming.corpora import CorpusTexts
from cuebank.pipeline.texts import as_read
from cuebank.storage.files import Json
from cuebank.storage.reading.texts import Texts
from cuebank.storage.sentences import SentenceFile
from cuebank.storage.workspace import Workspace

Sites = list[list[Site]]  # of each text


@dataclass(frozen=True)
class Annotation:
    """Whatever can be refused without running a model is refused when it is made."""

    texts: Texts
    words: list[list[str]]
    marks: Marks
    spans: list[list[range]]  # each text's sentences, if a predictor needs them
    foreign: list[int]  # words of sentences that are not English, counted over all the texts
    scoring: Scoring
    model: PlannedModel | None
    encoded: list[Encoded]
    parse: Json | None  # the source of trees that were given
    parsed_sites: Sites | None  # from those
    locality: Measured | None  # from those too, if a predictor needs it
    notes: list[str]
    search: HeadSearch | None  # if the predictors name heads that must be found in this model

    @classmethod
    def of(
        cls,
        texts: Texts,
        scoring: Scoring,
        model: PlannedModel | None,
        parse: SentenceFile | None,
        may_be_foreign: bool = False,
    ) -> "Annotation":
        """A late slice of a corpus `may_be_foreign` for the most part, without being refused."""
        check_scoring(scoring, model)
        trees, source, on_trees = _own_trees(texts, parse, scoring)
        scoring = replace(scoring, has_own_trees=trees is not None)
        by_id, encoded = as_read(texts, scoring.convention), []
        words, marks = list(by_id.values()), Marks.of(texts, scoring)
        if any(marks.needs_parse(number) for number in range(len(words))):
            refuse_other_relations(scoring)
        if model is not None:
            encoded = _encoded(model, by_id, texts.source)
        spans = []
        if scoring.retrievers or scoring.english_only:
            spans = [retrieval_spans(text, marks.places(n)) for n, text in enumerate(words)]
        if scoring.uses_tags:
            marks.check_can_be_tagged(words, spans)
        foreign, notes = foreign_words(by_id, spans, marks, scoring, texts.source, may_be_foreign)
        notes, search = notes + cautions(scoring), None
        if model is not None:
            notes += head_number_cautions(scoring.predictors, model.info)
            selections = [predictor.selection for predictor in scoring.predictors]
            search = HeadSearch.needed(selections, model.info, scoring.found_heads)
        given = sites = locality = None
        if trees is not None and (parse or any(p.needs_site for p in scoring.predictors)):
            given, sites = {"source": source}, sites_in(texts, trees)
        if trees is not None and scoring.uses_trees:
            locality = measure_given(trees, words, source, scoring)
        return cls(
            texts,
            words,
            marks,
            spans,
            foreign,
            scoring,
            model,
            encoded,
            given,
            sites,
            locality,
            notes + on_trees,
            search,
        )

    def first_stages(self, working: UPath) -> list[Stage[Any]]:
        """Any search for heads or parse, since the other stages are planned from their results."""
        if self.search:
            searching = self.search.first_stages(working)
            return searching or self._with_heads(self.search.so_far()).first_stages(working)
        stages: list[Stage[Any]] = []
        if self.scoring.uses_trees and not self.locality:
            stages.append(self._plan_locality(working))
        if self._to_parse:
            return [*stages, self._plan_parse(working)]
        sites = self._with_marks(dict(enumerate(self.parsed_sites or ())))
        if self.scoring.retrievers:
            stages.append(self._plan_retrieval(self._sentences(sites)[0], working))
        if self.model is not None:
            stages.append(self._plan_windows(self.model, sites, working))
        return stages

    def run(self, working: UPath, runner: Runner) -> pd.DataFrame:
        """The result carries its manifest in `attrs["cuebank"]`."""
        if self.search:
            found = self.search.run(working, runner)
            table = self._with_heads(found).run(working, runner)
            used = found.entries(predictor.selection for predictor in self.scoring.predictors)
            notes = self.notes + found_head_notes(used)
            table.attrs["cuebank"] |= {"found_heads": used, "notes": notes}
            return table
        scoring, model, words = self.scoring, self.model, self.words
        sites, parser = self._sites(working, runner)
        columns: dict[str, np.ndarray] = {}
        known_words: dict[str, float] = {}
        if scoring.retrievers:  # first, since they may yet refuse a marked cue
            columns, known_words = self._retrieved(sites, working, runner)
        if model is not None:
            columns |= run_stage(self._plan_windows(model, sites, working), runner)
        trees = None
        if scoring.uses_trees:
            of_trees, trees = self._of_trees(working, runner)
            columns |= of_trees
        for predictor in scoring.predictors:
            if of_spelling := OF_SPELLING.get(predictor.of_word):
                columns[predictor.name] = np.array([of_spelling(w) for text in words for w in text])
            elif predictor.of_word == "site":
                cues = [
                    np.isin(range(len(text)), [site.cue for site in of_text])
                    for text, of_text in zip(words, sites, strict=True)
                ]
                columns[predictor.name] = np.concatenate(cues).astype(int)

        info = model.info if model else None
        order = dict.fromkeys(name for p in scoring.predictors for name in p.columns(info))
        table = self.texts.words.join(pd.DataFrame({name: columns[name] for name in order}))
        table.attrs["cuebank"] = {
            **provenance(),
            "input": {
                "source": self.texts.source,
                "sha256": self.texts.sha256,
                "texts": len(words),
            },
            "model": info and asdict(info),
            "weights": list(map(asdict, scoring.trained)),
            "convention": scoring.choices,
            "predictors": [predictor.name for predictor in scoring.predictors],
            **saved_heads(scoring.predictors),
            "parse": parser,
            **({"trees": trees} if trees else {}),
            "sites": sum(map(len, sites)),
            "known_words": known_words,
            "notes": self.notes,
        }
        return table

    def _with_heads(self, found: FoundHeads) -> "Annotation":
        scoring = replace(self.scoring, predictors=found.put_into(self.scoring.predictors))
        return replace(self, scoring=scoring, search=None)

    @property
    def _to_parse(self) -> list[int]:
        """The texts whose retrieval sites neither the user's marks nor a given parse supply."""
        if self.parse or not any(predictor.needs_site for predictor in self.scoring.predictors):
            return []
        return [number for number in range(len(self.words)) if self.marks.needs_parse(number)]

    def _plan_parse(self, working: UPath) -> Stage[Any]:
        return plan_sites([self.words[n] for n in self._to_parse], Workspace(working / "sites"))

    def _plan_locality(self, working: UPath) -> Stage[Measured]:
        return plan_locality(self.words, self.scoring.convention, Workspace(working / "locality"))

    def _of_trees(self, working: UPath, runner: Runner) -> tuple[dict[str, np.ndarray], Json]:
        """The columns of the predictors that need a tree, and the source of the trees."""
        found, source = self.locality or run_stage(self._plan_locality(working), runner)
        columns = {}
        for predictor in (p for p in self.scoring.predictors if p.needs_tree):
            columns[predictor.name] = found[predictor.of_word].astype(float)
            if predictor in self.scoring.english_only:
                columns[predictor.name][self.foreign] = np.nan
        return columns, source

    def _plan_windows(self, model: PlannedModel, sites: Sites, working: UPath) -> Stage[Any]:
        workspace = Workspace(working / "windows")
        return plan_windows(self.encoded, sites, model, self.scoring, workspace)

    def _plan_retrieval(self, sentences: list[TextSentence], working: UPath) -> Stage[Any]:
        return plan_sentences(sentences, self.scoring, Workspace(working / "sentences"))

    def _sites(self, working: UPath, runner: Runner) -> tuple[Sites, Json | None]:
        """Each text's retrieval sites, and the source of the parse."""
        parser = self.parse
        parsed = dict(enumerate(self.parsed_sites or ()))
        if self._to_parse:
            found, parser = run_stage(self._plan_parse(working), runner)
            parsed = dict(zip(self._to_parse, found, strict=True))
        return self._with_marks(parsed), parser

    def _with_marks(self, parsed: Mapping[int, list[Site]]) -> Sites:
        """The user's marks where there are any, and a parse's sites elsewhere."""
        return [self.marks.sites(n, parsed.get(n, [])) for n in range(len(self.words))]

    def _sentences(self, sites: Sites) -> tuple[list[TextSentence], list[int], list[int]]:
        """The sentences that retrievers read, each one's text, and the row of each value."""
        sentences: list[TextSentence] = []
        texts, rows, first = [], [], 0
        for number, (words, spans) in enumerate(zip(self.words, self.spans, strict=True)):
            by_cue, cue = {site.cue: site for site in sites[number]}, self.marks.cue(number)
            for span in spans:
                marked = cue - span.start if cue is not None and cue in span else None
                joined = JoinedText.of(
                    words[span.start : span.stop], marked, self.scoring.convention
                )
                inside = [joined.site(by_cue[at].moved(-span.start)) for at in span if at in by_cue]
                marked = None if marked is None else joined.places[marked]
                sentences.append(TextSentence(joined.words, inside, marked))
                texts.append(number)
                rows += [first + span.start + row for row in joined.rows]
            first += len(words)
        return sentences, texts, rows

    def _retrieved(
        self, sites: Sites, working: UPath, runner: Runner
    ) -> tuple[dict[str, np.ndarray], dict[str, float]]:
        """The columns of the retrievers of whole words, and the share of words that each knows."""
        sentences, texts, rows = self._sentences(sites)
        found = run_stage(self._plan_retrieval(sentences, working), runner)
        self.marks.refuse({texts[number]: fault for number, fault in found.faults.items()})
        columns = {name: np.full(len(self.texts.words), np.nan) for name in found.columns}
        for name, values in found.columns.items():
            columns[name][rows] = values
        for predictor in (p for p in self.scoring.english_only if p.word_retriever):
            columns[predictor.name][self.foreign] = np.nan
        return columns, found.known_words


def check_scoring(scoring: Scoring, model: PlannedModel | None) -> None:
    """What can be refused whatever the texts are."""
    if scoring.reads_features:
        raise InputError(
            "The retriever actr:columns needs a table of stimuli. On running text, use plain actr."
        )
    if model is not None:
        check_heads_exist(scoring.predictors, model.info)
        model.check_weightings(scoring.predictors)
    models = {trained.kind: trained.load() for trained in scoring.trained}
    scoring.try_retrievers(["a", "b"], models)


def _own_trees(
    texts: Texts, parse: SentenceFile | None, scoring: Scoring
) -> tuple[list[OwnedTree] | None, str, list[str]]:
    """The trees that come with the texts, if any are of use, with their source and notes."""
    if parse is not None:
        given, slips = given_trees(texts, parse)
        return given, parse.source, slips
    is_needed = any(p.needs_site or p.needs_tree for p in scoring.predictors)
    if not (isinstance(texts, CorpusTexts) and is_needed):
        return None, "", []
    if (trees := corpus_trees(texts)) is None:
        return None, "", ["The corpus has no word classes, so spaCy parsed it again."]
    return trees, texts.source, []


def _encoded(model: PlannedModel, words: Mapping[str, list[str]], source: str) -> list[Encoded]:
    encoded, problems = model.encode_texts(dict(enumerate(words.values())))
    if problems:
        number, problem = next(iter(problems.items()))
        raise InputError(f"{source}, text {list(words)[number]}: {problem}")
    return list(encoded.values())
