"""A study of reading times: annotate each corpus, then test each predictor on it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from upath import UPath

from cuebank.errors import InputError, suggestion
from cuebank.models.conventions import resolve_convention
from cuebank.models.retrieval.measures import MEASURES
from cuebank.models.retrieval.predictors import PROPERTIES, Predictor
from cuebank.pipeline.commands.annotate.annotation import Annotation
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.destinations import Folder
from cuebank.pipeline.glossary import Named
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.settings.model import with_values
from cuebank.pipeline.settings.paths import NamedPath, table_name, with_paths
from cuebank.pipeline.stage import Runner, Stage, provenance
from cuebank.pipeline.studies.plan import StudyPlan
from cuebank.pipeline.studies.reading import search
from cuebank.pipeline.studies.reading.analysis import Annotated
from cuebank.pipeline.studies.reading.at_sites import at_sites
from cuebank.pipeline.studies.reading.baseline import LOCALITY, SMOOTHED, STEPS
from cuebank.pipeline.studies.reading.corpus import Corpus, read_corpus
from cuebank.pipeline.studies.reading.design import Candidate, Design
from cuebank.pipeline.studies.reading.folder import ReadingFolder
from cuebank.pipeline.studies.reading.gain import analyse_word_means
from cuebank.pipeline.studies.reading.given_predictors import predictors_of, with_further_columns
from cuebank.pipeline.studies.reading.mixed import fit_mixed_models
from cuebank.pipeline.studies.reading.settings import CorpusSection, ReadingJob, ReadingSettings
from cuebank.pipeline.studies.reading.shift import check_shift
from cuebank.pipeline.studies.reading.single_trials import on_single_trials
from cuebank.pipeline.studies.reading.steps import TOO_SMALL, missing_steps
from cuebank.pipeline.studies.renaming import renamings
from cuebank.storage.files import locate
from cuebank.storage.sentences import read_sentences

BASELINE = ("length", "frequency")
_RESERVED_COLUMNS = ("text_id", "position", "word", "sentence", "rt", "reader", "correct")


@dataclass(frozen=True)
class _Prepared:
    section: CorpusSection
    corpus: Corpus
    annotation: Annotation
    tested: list[Candidate]
    missing_steps: dict[str, str]  # of the ladder, with the reason for each


@dataclass(frozen=True)
class ReadingPlan(StudyPlan[ReadingFolder]):
    job: ReadingJob
    corpora: dict[str, _Prepared]  # those that are present, by name

    def first_stages(self) -> list[Stage[Any]]:
        return [
            stage
            for name, corpus in self.corpora.items()
            for stage in corpus.annotation.first_stages(self.draft.working(name))
        ]

    def run(self, runner: Runner) -> None:
        corpora = [_annotate(self.job, one, self.draft, runner) for one in self.corpora.values()]
        tables: dict[str, pd.DataFrame] = {}
        record = provenance()
        for analyse in (
            analyse_word_means,
            on_single_trials,
            at_sites,
            search.search_all_heads,
            fit_mixed_models,
        ):
            findings = analyse(self.job, corpora, runner)
            tables |= findings.tables
            record |= findings.record
        record["corpora"] = {one.name: one.record for one in corpora}
        record["absent"] = [one.name for one in self.job.corpus if one.name not in self.corpora]
        self.draft.seal(self.job, tables, record)


def prepare(settings: ReadingSettings) -> ReadingPlan:
    job = with_paths(settings.as_job(), _absolute_weights)
    return _plan(job, Folder.of(settings.output), None)


def prepare_job(job: ReadingJob, root: UPath, text: str) -> ReadingPlan:
    return _plan(job, Folder(root), text)


def _absolute_weights(named: NamedPath) -> str:
    """The folder records them, and its report may be drawn again from anywhere."""
    return str(locate(named.path)) if named.key == "weights" else named.path


def _plan(job: ReadingJob, place: Folder, text: str | None) -> ReadingPlan:
    draft = ReadingFolder(place.root).draft
    draft.check_destination(path for c in job.corpus for path in c.files)
    present = [c for c in job.corpus if not c.optional or locate(table_name(c.path)).exists()]
    if not present:
        raise InputError(
            f"None of the job's corpora was found. One of them is {job.corpus[0].path}. Name the "
            "folder that holds them with --data."
        )
    job = _for_its_model(job)
    corpora = {section.name: _prepare(job, section) for section in present}
    return ReadingPlan(place, draft, text, job, corpora)


def _of_heads(job: ReadingJob) -> list[Predictor]:
    """Other names may be columns of a corpus."""
    names = [name for name in job.reading.predictors if Named.of(name).uses_heads]
    return read_predictors(names, job.reading, texts=True) if names else []


def _for_its_model(job: ReadingJob) -> ReadingJob:
    wanted = job.reading
    if not (wanted.model and wanted.gpt2_heads):
        return job
    for one in renamings(_of_heads(job), [wanted.model], gpt2_heads=True):
        renamed = one.of(wanted).model_copy(update={"gpt2_heads": False})
        notes = [*job.report.notes, *filter(None, [one.note])]
        job = with_values(job.model_copy(update={"reading": renamed}), {"notes": notes})
    return job


def _prepare(job: ReadingJob, section: CorpusSection) -> _Prepared:
    wanted = job.reading
    convention = resolve_convention(wanted.convention, wanted.choices, texts=True)
    typed = (name.strip() for name in wanted.predictors)
    names = list(dict.fromkeys(n.lower() if n.lower() in PROPERTIES else n for n in typed))
    for name in names:
        if name in BASELINE:
            raise InputError(f"'{name}' is already in every model, so it cannot be a predictor.")
        if name.lower() in _RESERVED_COLUMNS:
            raise InputError(
                f"To test '{name}' as a predictor, copy it to a column of another name."
            )
    extra = [name for name in names if name != "surprisal"]
    corpus = read_corpus(section, section.path, extra, convention, wanted.lags)
    corpus = with_further_columns(corpus, section)
    names = predictors_of(corpus, names, job)
    for name in names:
        if "@" not in name and name not in (*PROPERTIES, *corpus.words):
            hint = suggestion(name, (one for one in PROPERTIES if one not in BASELINE))
            if name.lower() in MEASURES:
                hint = f"A measure needs a retriever, as in {name}@4.3 for layer 4, head 3."
            raise InputError(
                f"'{name}' is neither a predictor such as nae@11 nor a column of "
                f"{corpus.record['source']}. {hint}"
            )

    parse = (
        None if section.parse is None else read_sentences(locate(section.parse), section.encoding)
    )
    missing = missing_steps(corpus.texts, parse, convention)
    if wanted.at_sites and (reason := missing.get("locality")):
        raise InputError(f"{corpus.record['source']}: --at-sites finds no sites, since {reason}.")
    of_ladder = [*SMOOTHED, *(() if "locality" in missing else LOCALITY)]
    needed = [name for name in (*of_ladder, *names) if name not in corpus.words]
    needed += search.searched_predictors(wanted.search).values()
    sums = convention.word_value == "sum" and any("@" in name for name in needed)
    summed = [one.name for one in section.predictor if one.summed_over_tokens and one.name in names]
    controls = (
        ("pieces",) if sums or summed else ()
    )  # a sum over a word's tokens grows with their number
    predictors = read_predictors([*needed, *controls, "length"], wanted, texts=True)
    scoring = Scoring(predictors, convention, weights=wanted.weights)
    model = PlannedModel(wanted.model, convention) if scoring.uses_language_model else None
    annotation = Annotation.of(corpus.texts, scoring, model, parse)

    by_name: dict[str, Predictor] = {predictor.name: predictor for predictor in predictors}
    summed += [name for name, predictor in by_name.items() if sums and predictor.uses_heads]
    candidates = (
        Candidate(column, controls if name in summed else ())
        for name in names
        for column in (
            by_name[name].columns(model.info if model else None) if name in by_name else [name]
        )
    )
    tested = list(dict.fromkeys(candidates))  # nae@each has nae@4.3 too
    stand_ins = {name: 0.0 for name in BASELINE if name not in corpus.words}
    design = Design.of(corpus.words.assign(**stand_ins), wanted.lags, convention)
    design.check(corpus.record["source"])
    search.check_search(job, annotation, design, corpus.record["source"])
    return _Prepared(section, corpus, annotation, tested, missing)


def _annotate(
    job: ReadingJob, prepared: _Prepared, folder: ReadingFolder, runner: Runner
) -> Annotated:
    section, corpus, annotation = prepared.section, prepared.corpus, prepared.annotation
    root, working = folder.corpus(section.name), folder.working(section.name)
    annotated = annotation.run(working, runner)
    manifest = annotated.attrs.pop("cuebank")
    words = corpus.words.join(annotated.drop(columns=corpus.words.columns, errors="ignore"))
    only_searched = search.only_searched(job, annotation, prepared.tested)
    folder.write_words(section.name, words.drop(columns=only_searched))
    design = Design.of(words, job.reading.lags, annotation.scoring.convention)
    shift_notes = check_shift(design, corpus, section.repair)
    record = {
        **corpus.record,
        "words": len(words),
        "timed": int(words["rt"].count()),
        "compared": len(design.rows),
        "baseline": design.baseline_terms,
        "ladder": list(design.ladder),
        "missing_steps": {
            step: prepared.missing_steps.get(step, TOO_SMALL)
            for step in STEPS
            if step not in design.ladder
        },
        "notes": [*corpus.record["notes"], *manifest.pop("notes"), *shift_notes],
        "annotation": manifest,
    }
    return Annotated(section, corpus, annotation, prepared.tested, design, root, working, record)
