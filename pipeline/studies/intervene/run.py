"""`cuebank intervene`: preparing it, and running its two stages."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cuebank.errors import InputError
from cuebank.models.conventions import Convention, resolve_convention
from cuebank.models.regression.designs.design import Specification
from cuebank.models.regression.sampling.settings import Sampling
from cuebank.models.retrieval.predictors import parse_predictors
from cuebank.pipeline.commands.fit.data import left_out_notes
from cuebank.pipeline.commands.fit.stage import FitRequest
from cuebank.pipeline.commands.score.cautions import unlabelled_filler_notes
from cuebank.pipeline.commands.score.cuts import RoleCut, read_role
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.commands.score.sources import ModelInput
from cuebank.pipeline.commands.score.stage import REASON_COLUMN, Alignment, align, plan_score
from cuebank.pipeline.destinations import Folder
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.settings.filters import row_filters
from cuebank.pipeline.stage import Runner, Stage, run_stage
from cuebank.pipeline.stimuli import Stimuli, read_stimuli
from cuebank.pipeline.studies.effect import Effect, whole_formula
from cuebank.pipeline.studies.intervene.estimates import SHARES, Contrasts
from cuebank.pipeline.studies.intervene.folder import InterventionFolder
from cuebank.pipeline.studies.intervene.settings import InterveneSettings
from cuebank.pipeline.studies.intervene.stage import Swept, plan_sweep
from cuebank.pipeline.studies.plan import StudyPlan
from cuebank.storage.files import Json
from cuebank.storage.tables.table import spelling
from cuebank.storage.workspace import Workspace

SURPRISAL = "surprisal"


@dataclass(frozen=True)
class InterventionPlan(StudyPlan[InterventionFolder]):
    attention: Stage[pd.DataFrame]
    sweep: Stage[Swept]
    contrasts: Contrasts
    rows: np.ndarray  # the numbers of those that are used, counted from 1 in the whole input
    attended: str  # the role whose weight at the cue is set beside the cuts
    per_nat: float
    record: Json

    def first_stages(self) -> list[Stage[Any]]:
        return [self.attention, self.sweep]

    def run(self, runner: Runner) -> None:
        scores, swept = run_stage(self.attention, runner), run_stage(self.sweep, runner)
        uncut, all_cut, one_cut = (nats * self.per_nat for nats in swept[:3])
        layer, head = np.indices(one_cut.shape[:2]).reshape(2, -1)
        heads = pd.DataFrame({"layer": layer, "head": head})
        one_cut = one_cut.reshape(len(heads), -1)
        by_head = self.contrasts.by_head(heads, uncut, one_cut)
        by_head.loc[by_head["term"].isin(self.record["unreached"]), SHARES] = np.nan
        tables = {
            "heads": by_head,
            "contrasts": self.contrasts.overall(uncut, all_cut),
            "attention": heads.assign(
                **{f"{self.attended}_at_cue": scores.mean().to_numpy()},
                role_before_cue=np.nanmean(swept.before_cue, axis=-1).ravel(),
            ),
        }
        values = heads.merge(pd.DataFrame({"row": self.rows, "uncut": uncut}), how="cross")
        manifest = scores.attrs["cuebank"]
        of_scores = ("cuebank", "created", "model", "weights", "convention", "paths")
        record = {key: manifest[key] for key in of_scores} | self.record
        self.draft.seal(tables, values.assign(cut=one_cut.ravel()), record)


def prepare(settings: InterveneSettings) -> InterventionPlan:
    role = _role(settings.cut)
    convention = resolve_convention(settings.convention, settings.choices)
    place = Folder.of(settings.output)
    draft = InterventionFolder(place.root).draft
    draft.check_destination([settings.stimuli])
    given = read_stimuli(
        settings.stimuli, settings.columns, settings.encoding, settings.sheet, convention
    )
    request = _request(settings)
    wanted = Effect.of(given.without(given.fillers), request, None)
    model = PlannedModel(settings.model, convention)
    attended = "target" if given.gives("target") else role
    at_cue = f"{attended}@each"
    scoring = Scoring(
        parse_predictors([SURPRISAL, at_cue]),
        convention,
        skip_bad_rows=settings.skip_bad_rows,
        cuts=[RoleCut(role, role, "all", _declines_start_token(settings.choices))],
    )
    aligned = align(_rows_to_score(given, wanted.table.frame.index), model, scoring)
    if not any(row.for_model and row.for_model.cuts for row in aligned.rows.values()):
        first = next(iter(aligned.problems.values()), "")
        raise InputError(f"{given.table.source}: no row that can be scored has a {role}. {first}")
    contrasts, inputs = _contrasts_and_inputs(wanted, aligned, role)
    scored, working = contrasts.effect.table.frame, draft.output.working

    uncut = Scoring(parse_predictors([at_cue]), convention)
    stage = plan_score(
        _rows_to_score(given, scored.index), model, uncut, Workspace(working / "uncut")
    )
    columns = uncut.predictors[0].columns(model.info)
    attention = replace(stage, finalise=lambda reports: stage.finalise(reports)[columns])
    fillers = {"the row is a filler": len(given.fillers)} if given.fillers else {}
    dropped = fillers | dict(wanted.dropped)
    notes = [*unlabelled_filler_notes(given), *aligned.notes, *left_out_notes(wanted.missing)]
    if adjacent := len(aligned.rows) - len(scored):
        dropped[_adjacent(role)] = adjacent
        notes.append(f"Rows left out: {adjacent:,}, because {_adjacent(role)}.")
    numbers = pd.Series(np.arange(len(given.table.frame)) + 1, given.table.frame.index)
    reached = [one.predicts_cue_after_cut for one in inputs]
    unreached = [bool(one.cuts) and not one.predicts_cue_after_cut for one in inputs]
    record = {
        "input": given.record(),
        "role": role,
        **asdict(request.specification),
        **contrasts.record(),
        "rows": len(scored),
        "changeable": sum(reached),
        "unreached": contrasts.resting_on(unreached, reached),
        "dropped": dropped,
        "skipped": [
            {"row": int(numbers[wanted.table.frame.index[row]]), "reason": reason}
            for row, reason in sorted(aligned.problems.items())
        ],
        "notes": notes,
    }
    sweep = plan_sweep(inputs, model, Workspace(working / "sweep"))
    rows = numbers.loc[scored.index].to_numpy()
    return InterventionPlan(
        place, draft, None, attention, sweep, contrasts, rows, attended, convention.per_nat, record
    )


def _contrasts_and_inputs(
    wanted: Effect, aligned: Alignment, role: str
) -> tuple[Contrasts, list[ModelInput]]:
    """Without the items whose cue no cut can reach, since their zeros would dilute every share.

    If that is all of them they stay, so that the report can give the uncut contrasts.
    """

    def contrasts_of(rows: list[int]) -> Contrasts:
        table = replace(wanted.table, frame=wanted.table.frame.iloc[rows])
        return Contrasts.of(Effect.of(table, wanted.request, None))

    inputs = {number: row.for_model for number, row in aligned.rows.items() if row.for_model}
    contrasts = contrasts_of(list(inputs))
    items = dict(zip(inputs, contrasts.items, strict=True))
    reached = {items[row] for row, one in inputs.items() if one.predicts_cue_after_cut}
    adjacent = {items[row] for row, one in inputs.items() if one.cuts} - reached
    if not (reached and adjacent):
        return contrasts, list(inputs.values())
    kept = [row for row in inputs if items[row] not in adjacent]
    try:
        return contrasts_of(kept), [inputs[row] for row in kept]
    except InputError as error:
        raise InputError(
            f"{len(inputs) - len(kept):,} of {len(inputs):,} rows cannot be used, because "
            f"{_adjacent(role)}. Put a word such as an adverb between them. The other rows are not "
            f"enough: {error}"
        ) from None


def _adjacent(role: str) -> str:
    return f"the item has no word between the {role} and the cue"


def _role(typed: str) -> str:
    if "@" in typed:
        raise InputError(
            "Every head is cut in turn, so give --cut only the role. To cut chosen heads together, "
            "use `cuebank score`."
        )
    if (role := read_role(typed)) == "cue":
        raise InputError(
            "Cutting the cue cannot change its surprisal. Cut the target or distractor."
        )
    return role


def _request(settings: InterveneSettings) -> FitRequest:
    if any(spelling(one.column) == SURPRISAL for one in row_filters(settings.where)):
        raise InputError(
            "--where cannot choose rows by surprisal, which differs from one cut to the next. "
            "Choose them by a column of the stimuli."
        )
    formula = whole_formula(settings.formula, SURPRISAL)
    model = Specification(formula, "gaussian", settings.baseline, settings.coding, settings.levels)
    return FitRequest(model, Sampling(), settings.where)


def _rows_to_score(given: Stimuli, labels: pd.Index) -> Stimuli:
    """Without any earlier scores, whose columns would be in the way of the new ones."""
    frame = given.table.frame.loc[labels]
    earlier = [n for n in frame.columns if n in (SURPRISAL, REASON_COLUMN) or "@" in n]
    return replace(given, table=replace(given.table, frame=frame.drop(columns=earlier)))


def _declines_start_token(choices: Mapping[str, str]) -> bool:
    """Whether the user set start_token=no, rather than leaving it to the convention."""
    return not resolve_convention(None, choices, Convention("", start_token=True)).start_token
