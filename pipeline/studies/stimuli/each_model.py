"""A job as it is run: what it says of a language model, it says of each of its models."""

import re
from collections.abc import Sequence
from typing import TypeVar

from cuebank.errors import InputError
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.studies.renaming import Renaming, renamings, side_by_side
from cuebank.pipeline.studies.stimuli.settings import (
    BoxesSection,
    ClaimSection,
    FigureSection,
    FitSection,
    Job,
)
from cuebank.storage.settings.schema import Schema

Repeated = TypeVar("Repeated", FitSection, ClaimSection, FigureSection, BoxesSection)


def for_each_model(job: Job) -> Job:
    """Fits, claims and figures are repeated, and tables get a column for each model."""
    score, report = job.score, job.report
    each = renamings(read_predictors(score.predictors, score), score.model, score.gpt2_heads)
    for one in each:
        if any(one.retriever(heads := cut.partition("@")[2]) != heads for cut in score.cut):
            raise InputError(
                f"gpt2_heads does not carry a cut over to '{one.info.name}'. Cut subject_head, "
                "syntactic or all, or set gpt2_heads = false and name that model's own heads."
            )
    if not any(one.names for one in each):
        return job
    first = each[0]
    fits = {fit.name for fit in job.fit if any(one.changes(fit) for one in each)}

    def widened(section: Schema) -> Schema:
        predictors = side_by_side(dict(section)["predictors"], each)
        return first.of(section).model_copy(update={"predictors": predictors})

    notes = [one.note for one in each if one.note]
    if len(each) > 1:
        notes.append(
            f"Where this report shows attention itself, in the explorer, the figures of weights "
            f"and any comparison of keys, it is that of {first.info.name}."
        )
    figures = {
        "figure": [f for one in report.figure for f in _repeated(one, each, one.fit in fits)],
        "boxes": [b for one in report.boxes for b in _repeated(one, each, _names_any(one, each))],
        "regions": [
            _with(first.of(one), retrievers=list(map(first.retriever, one.retrievers)))
            for one in report.regions
        ],
        "positions": [
            _with(first.of(one), retriever=first.retriever(one.retriever))
            for one in report.positions
        ],
    }
    repeated = _with(
        job,
        score=_with(score, predictors=side_by_side(score.predictors, each), gpt2_heads=False),
        fit=[fit for one in job.fit for fit in _repeated(one, each, one.name in fits)],
        claim=[claim for one in job.claim for claim in _repeated(one, each, one.fit in fits)],
        factorial=job.factorial and widened(job.factorial),
        keys=job.keys and _with(job.keys, heads=first.retriever(job.keys.heads)),
        report=_with(
            report,
            **figures,
            table=list(map(widened, report.table)),
            introduction=" ".join(filter(None, [report.introduction, *notes])),
        ),
    )
    if fault := next(repeated.faults(), None):
        raise InputError(f"Once each model has its own fits and figures, {fault}")
    return repeated


def _names_any(section: BoxesSection, each: Sequence[Renaming]) -> bool:
    return any(one.changes(section) for one in each)


def _repeated(section: Repeated, each: Sequence[Renaming], uses_model: bool) -> list[Repeated]:
    if not uses_model:
        return [section]
    if len(each) == 1:
        return [each[0].of(section)]
    copies = []
    for one in each:
        copy = one.of(section)
        values, ending = dict(copy), re.sub(r"[^\w.-]", "_", one.short_name)[-30:]
        named = {key: f"{values[key][:33]}-{ending}" for key in ("name", "fit") if key in values}
        said = {k: f"{values[k]} ({one.short_name})" for k in ("text", "title") if values.get(k)}
        copies.append(_with(copy, **named, **said))
    return copies


def _with(section: Schema, **values: object) -> Schema:
    return section.model_copy(update=values)
