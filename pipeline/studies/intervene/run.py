"""`cuebank intervene`: preparing it, and running its two stages."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cuebank.errors import InputError
from cuebank.models.conventions import resolve_convention
from cuebank.models.regression.designs.design import Specification
from cuebank.models.regression.sampling.settings import Sampling
from cuebank.models.retrieval.predictors import parse_predictors
from cuebank.pipeline.commands.fit.data import left_out_notes
from cuebank.pipeline.commands.fit.stage import FitRequest
from cuebank.pipeline.commands.score.cautions import unlabelled_filler_notes
from cuebank.pipeline.commands.score.cuts import RoleCut, read_role
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.commands.score.stage import REASON_COLUMN, align, plan_score
from cuebank.pipeline.destinations import Folder
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.settings.filters import row_filters
from cuebank.pipeline.stage import Runner, Stage, run_stage
from cuebank.pipeline.stimuli import Stimuli, read_stimuli
from cuebank.pipeline.studies.intervene.estimates import Contrasts
from cuebank.pipeline.studies.intervene.folder import InterventionFolder
from cuebank.pipeline.studies.intervene.settings import InterveneSettings
from cuebank.pipeline.studies.intervene.stage import Swept, plan_sweep
from cuebank.pipeline.studies.plan import StudyPlan
from cuebank.pipeline.studies.robustness.estimates import Effect, whole_formula
from cuebank.storage.files import Json
from cuebank.storage.tables.table import spelling
from cuebank.storage.workspace import Workspace

SURPRISAL, ON_TARGET = "surprisal", "target@each"


@dataclass(frozen=True)
class InterventionPlan(StudyPlan[InterventionFolder]):
    attention: Stage[pd.DataFrame]
    sweep: Stage[Swept]
    contrasts: Contrasts
    rows: np.ndarray  # the numbers of those that are used, counted from 1 in the whole input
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
        tables = {
            "heads": self.contrasts.by_head(heads, uncut, one_cut),
            "contrasts": self.contrasts.overall(uncut, all_cut),
            "attention": heads.assign(
                target_at_cue=scores.mean().to_numpy(),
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
    scoring = Scoring(
        parse_predictors([SURPRISAL, ON_TARGET]),
        convention,
        skip_bad_rows=settings.skip_bad_rows,
        cuts=[RoleCut(role, role, "all")],
    )
    aligned = align(_rows_to_score(given, wanted.table.frame.index), model, scoring)
    inputs = [row.for_model for row in aligned.rows.values() if row.for_model]
    if not any(one.cuts for one in inputs):
        first = next(iter(aligned.problems.values()), "")
        raise InputError(f"{given.table.source}: no row that can be scored has a {role}. {first}")
    scored = wanted.table.frame.iloc[list(aligned.rows)]
    effect = Effect.of(replace(wanted.table, frame=scored), wanted.request, None)
    contrasts, working = Contrasts.of(effect), draft.output.working

    uncut = Scoring(parse_predictors([ON_TARGET]), convention)
    stage = plan_score(
        _rows_to_score(given, scored.index), model, uncut, Workspace(working / "uncut")
    )
    columns = uncut.predictors[0].columns(model.info)
    attention = replace(stage, finalise=lambda reports: stage.finalise(reports)[columns])
    fillers = {"the row is a filler": len(given.fillers)} if given.fillers else {}
    record = {
        "input": given.record(),
        "role": role,
        **asdict(request.specification),
        **contrasts.record(),
        "rows": len(scored),
        "changeable": sum(one.is_changed_by_cuts for one in inputs),
        "dropped": fillers | dict(wanted.dropped),
        "skipped": [
            {"row": wanted.table.frame.index[row], "reason": reason}
            for row, reason in sorted(aligned.problems.items())
        ],
        "notes": [*unlabelled_filler_notes(given), *aligned.notes, *left_out_notes(wanted.missing)],
    }
    sweep = plan_sweep(inputs, model, Workspace(working / "sweep"))
    rows = given.table.frame.index.get_indexer(scored.index) + 1
    return InterventionPlan(
        place, draft, None, attention, sweep, contrasts, rows, convention.per_nat, record
    )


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
    earlier = [n for n in frame.columns if n in (SURPRISAL, REASON_COLUMN) or "target@" in n]
    return replace(given, table=replace(given.table, frame=frame.drop(columns=earlier)))
