"""The search of all heads in each corpus, and the test of its choices in the other corpora."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.errors import InputError, suggestion
from cuebank.models.arrays import Floats
from cuebank.models.reading import search
from cuebank.models.reading.gain import FOLDS
from cuebank.models.reading.selection import HeadSearch, Sample
from cuebank.models.retrieval.measures import MEASURES
from cuebank.pipeline.commands.annotate.annotation import Annotation
from cuebank.pipeline.stage import Needs, Partition, Runner, Stage, Task, run_stage
from cuebank.pipeline.studies.reading.analysis import Annotated, Findings
from cuebank.pipeline.studies.reading.design import Candidate, Design
from cuebank.pipeline.studies.reading.gain import LEVEL, SHARED, bounds_of
from cuebank.pipeline.studies.reading.overlap import sentences_of, shared_share
from cuebank.pipeline.studies.reading.settings import ReadingJob
from cuebank.storage.files import Json
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.workspace import Workspace, input_name

REVISION = 2  # raise it when a change alters results, so that no earlier part is reused
MOST_COLUMNS = 5000  # heads times lags. GPT-2 XL has 4,800 by default


@dataclass(frozen=True)
class Carried:
    """A head or a mix that was chosen on the whole of another corpus."""

    measure: str
    weights: list[list[float]]  # heads x lags


@dataclass(frozen=True)
class SearchTask:
    words: str  # the name of an input file of the workspace
    columns: dict[str, list[str]]  # each measure's, in the order of the heads
    controls: tuple[str, ...]
    lags: int
    with_position: bool
    seed: int
    carried: tuple[Carried, ...] = ()  # to test, in place of a search
    revision: int = REVISION


def searched_predictors(measures: Iterable[str]) -> dict[str, str]:
    """Each measure, and the predictor that gives it at every head.

    >>> searched_predictors(["NAE", "manhattan:norm", "nae@each"])
    {'nae': 'nae@each', 'manhattan:norm': 'manhattan@each:norm'}
    """
    predictors = {}
    for typed in measures:
        name = "".join(typed.lower().split()).replace("@each", "")
        measure, colon, weighting = name.partition(":")
        if measure not in MEASURES:
            hint = suggestion(measure.partition("@")[0], MEASURES)
            raise InputError(
                f"--search takes a measure of attention without any heads, such as nae or "
                f"nae:norm, and '{typed}' is not one. {hint}"
            )
        predictors[name] = f"{measure}@each{colon}{weighting}"
    return predictors


def searched_columns(job: ReadingJob, annotation: Annotation) -> dict[str, list[str]]:
    by_name = {predictor.name: predictor for predictor in annotation.scoring.predictors}
    return {
        measure: by_name[name].columns(annotation.model.info if annotation.model else None)
        for measure, name in searched_predictors(job.reading.search).items()
    }


def only_searched(job: ReadingJob, annotation: Annotation, tested: list[Candidate]) -> list[str]:
    """Columns that are not stored, since they would be many times the size of all the others."""
    kept = {one.name for one in tested}
    columns = searched_columns(job, annotation).values()
    return [name for names in columns for name in names if name not in kept]


def check_search(job: ReadingJob, annotation: Annotation, design: Design, source: str) -> None:
    for columns in searched_columns(job, annotation).values():
        if (count := len(columns) * (design.lags + 1)) > MOST_COLUMNS:
            raise InputError(
                f"A search of {len(columns):,} heads at {design.lags + 1} lags has {count:,} "
                f"columns, and the limit is {MOST_COLUMNS:,}. Try fewer --lags."
            )
        if design.words["sentence"].iloc[design.rows].nunique() < FOLDS:
            raise InputError(
                f"{source} is too small for --search, which needs times in {FOLDS} sentences."
            )
        if clashing := [name for name in columns if name in design.words]:
            raise InputError(
                f"{source} has a column '{clashing[0]}', which --search computes too. Rename it."
            )


def search_all_heads(job: ReadingJob, corpora: list[Annotated], runner: Runner) -> Findings:
    if not job.reading.search:
        return Findings()
    searches = {one.name: _run(job, one, search_corpus, (), runner) for one in corpora}
    found = {one.name: _tables(one, searches[one.name]) for one in corpora}
    sentences = {one.name: sentences_of(one.design.words, one.design.rows) for one in corpora}
    for target in corpora:
        sources = [one for one in corpora if one is not target]
        if not sources:
            continue
        labels, carried = [], []
        for source in sources:
            shared = shared_share(sentences[target.name], sentences[source.name])
            for row in searches[source.name]["tests"]:
                label = {key: row[key] for key in ("measure", "kind", "predictor")}
                labels.append({"source": source.name, **label, "shared": shared})
                carried.append(Carried(row["measure"], row["weights"]))
        tests = _run(job, target, assess_carried, carried, runner)["tests"]
        found[target.name]["search-carried"] = pd.DataFrame(labels).join(pd.DataFrame(tests))
    findings = Findings.by_corpus(found)
    for table in (findings.tables.get(name) for name in ("search", "search-carried")):
        if table is not None:
            table["p_all_corpora"] = (table["p"] * len(corpora)).clip(upper=1)
    return Findings(findings.tables, {"search": {"permutations": search.PERMUTATIONS}})


def _run(
    job: ReadingJob,
    corpus: Annotated,
    partition: Partition,
    carried: Sequence[Carried],
    runner: Runner,
) -> Json:
    design, columns = corpus.design, searched_columns(job, corpus.annotation)
    controls = ("pieces",) if corpus.annotation.scoring.convention.word_value == "sum" else ()
    shared = design.words[[name for name in (*SHARED, *controls) if name in design.words]]
    heads = [name for names in columns.values() for name in names]
    content = to_parquet(shared.join(design.words[heads].astype(np.float32)))
    name, stage = input_name(content), "carry" if carried else "search"
    options = design.lags, design.with_position, job.seed, tuple(carried)
    width = len(heads) * (design.lags + 1)
    seconds = 1e-6 * width * len(design.rows) + (0 if carried else 2e-5 * width**2)
    memory = 1e9 + 14 * width * len(design.rows) + 400 * width**2 / len(columns)
    return run_stage(
        Stage(
            stage,
            Workspace(corpus.working / stage),
            [Task.of(SearchTask(name, columns, controls, *options), seconds)],
            partition,
            lambda reports: reports[0],
            Needs(memory),
            {name: content},
        ),
        runner,
    )


def _tables(corpus: Annotated, report: Json) -> dict[str, pd.DataFrame]:
    assert corpus.annotation.model is not None
    heads = pd.DataFrame(report["heads"])
    layers, numbers = np.divmod(heads.pop("number"), corpus.annotation.model.info.heads)
    heads.insert(2, "layer", layers)
    heads.insert(3, "head", numbers)
    return {"search": pd.DataFrame(report["tests"]).drop(columns="weights"), "search-heads": heads}


def search_corpus(workspace: Workspace, key: str, task: SearchTask) -> tuple[list[UPath], Json]:
    design, sample, held_out = _read(workspace, task)
    times, selections, at_word = design.times, [], []
    for names in task.columns.values():
        selections.append(HeadSearch(sample, heads := _stacked(design, names)))
        at_word.append(heads[:, :, 0].copy())
        del heads  # it is as large as the search's own copy
    detectable = {
        kind: search.detectable_by_search(selections, at_word, times, kind, LEVEL, task.seed)
        for kind in search.KINDS
    }
    tests, by_head = [], []
    searched = search.search_heads(selections, times, task.seed)
    for measure, selection, values, found in zip(
        task.columns, selections, at_word, searched, strict=True
    ):
        names, (*by_fold, whole) = task.columns[measure], found.choices
        best, gain = int(whole.head[0]), found.tests["mix"].delta_ll
        bounds = list(map(bounds_of, search.slopes_of_each(sample, _heads(design, names), times)))
        chosen = np.bincount([choice.head[0] for choice in by_fold], minlength=len(names))
        mix, alone = whole.mix.reshape(selection.shape), np.zeros(selection.shape)
        alone[best] = whole.slopes[best, :, 0]
        particulars: dict[str, Json] = {
            "head": {
                "predictor": names[best],
                **bounds[best],
                "folds_chosen": int(chosen[best]),
                "weights": alone.tolist(),
            },
            "mix": {
                "predictor": "",
                "bound": search.mix_bound(selection, values, times, gain, task.seed),
                "penalty": float(whole.penalty[0]),
                "weights": mix.tolist(),
            },
        }
        tests += [
            {"measure": measure, "kind": kind, **test._asdict(), **particulars[kind]}
            | {"detectable": detectable[kind], "held_out": held_out, "units": sample.count}
            for kind, test in found.tests.items()
        ]
        by_head += [
            {"measure": measure, "predictor": name, "number": at}
            | dict(zip(("delta_ll", "lower", "upper"), found.each[at].tolist(), strict=True))
            | {**bounds[at], "folds_chosen": int(chosen[at])}
            | {f"mix_lag_{lag}": weight for lag, weight in enumerate(mix[at].tolist())}
            for at, name in enumerate(names)
        ]
    return [], {"tests": tests, "heads": by_head}


def assess_carried(workspace: Workspace, key: str, task: SearchTask) -> tuple[list[UPath], Json]:
    design, sample, _ = _read(workspace, task)
    times, heads = design.times, {one: _stacked(design, task.columns[one]) for one in task.columns}
    by_lag = np.stack(
        [np.einsum("whl,hl->wl", heads[one.measure], one.weights) for one in task.carried], axis=1
    )
    # Each choice's columns add up to what it predicts with the slopes of its own corpus.
    agrees = sample.beyond_baseline(times) @ by_lag.sum(axis=2) > 0
    tests = search.assess_carried(sample, by_lag, times, task.seed)
    spreads = by_lag.std(axis=0)
    in_deviations = (by_lag / np.where(spreads > 0, spreads, 1)).swapaxes(0, 1)
    slopes = search.slopes_of_each(sample, in_deviations, times)
    return [], {
        "tests": [
            {**test._asdict(), "same_direction": same, **bounds_of(one)}
            | {"detectable": one.detectable(LEVEL / len(tests))}
            for test, same, one in zip(tests, agrees.tolist(), slopes, strict=True)
        ]
    }


def _read(workspace: Workspace, task: SearchTask) -> tuple[Design, Sample, str]:
    """The last is the name of the sample's units."""
    words = read_stored_parquet(workspace.input(task.words))
    design = Design(words, task.lags, True, task.with_position)
    baseline = design.named_controls()
    for measure, names in task.columns.items():
        baseline |= design.own_controls(Candidate(names[0], task.controls), measure)
    columns = list(baseline.values())
    texts, sentences = pd.factorize(words["text_id"].iloc[design.rows])[0], design.clusters.units
    units = search.held_out_units(texts, sentences)
    if units is not texts:
        # What the words of a text share would otherwise tie its units together.
        columns += [(texts == text).astype(float) for text in range(1, texts.max() + 1)]
    if units.max() == sentences.max():
        held_out = "sentences"
    else:
        held_out = "texts" if units is texts else "passages"
    sample = Sample.of(np.column_stack(columns), replace(design.clusters, units=units), task.seed)
    return design, sample, held_out


def _heads(design: Design, names: list[str]) -> Iterator[Floats]:
    return (design.predictor(Candidate(name)) for name in names)


def _stacked(design: Design, names: list[str]) -> Floats:
    """Words x heads x lags, without holding a second copy."""
    stacked = np.empty((len(design.rows), len(names), design.lags + 1))
    for at, head in enumerate(_heads(design, names)):
        stacked[:, at] = head
    return stacked
