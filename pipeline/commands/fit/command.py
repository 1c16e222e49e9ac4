"""`cuebank fit`: preparing it and executing it."""

from dataclasses import dataclass

import pandas as pd

from cuebank.errors import warn_caller
from cuebank.models.regression.priors.one_sided import why_untested
from cuebank.models.regression.results.evidence import size_cautions
from cuebank.pipeline.commands.fit.data import columns_needed, left_out_notes
from cuebank.pipeline.commands.fit.equivalence import add_equivalence
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.commands.fit.settings import FitSettings
from cuebank.pipeline.commands.fit.stage import FitRequest, plan_fits
from cuebank.pipeline.destinations import Folder
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.stage import Stage, run_stage
from cuebank.storage.fits import KIND, StoredFit
from cuebank.storage.outputs import Output
from cuebank.storage.tables.files import read_table
from cuebank.storage.workspace import Workspace

_LEAVES_RANGE = (
    "The estimate of a proportion, or its interval, passes 0 or 1, because this family does not "
    "keep to that range. Read it as cut off there, or choose the family beta."
)


@dataclass(frozen=True)
class FitPlan(Plan[pd.DataFrame]):
    place: Folder
    output: Output
    stage: Stage[None]
    smallest_effect: float | None

    def first_stages(self) -> list[Stage[None]]:
        return [self.stage]

    def execute(self, context: Context) -> pd.DataFrame:
        with self.place.in_use(), self.output.claimed() as draft:
            run_stage(self.stage, context.runner)
            fit = StoredFit(draft)
            summary, manifest = fit.table("summary"), fit.manifest
            tested = (
                fit.table("bayes-factors").to_dict("records") if manifest["bayes_factors"] else []
            )
            if self.smallest_effect is not None:
                summary = add_equivalence(fit, self.smallest_effect)
                if terms := summary["term"][summary["p_positive"].isna()].tolist():
                    context.warn_of([f"{why_untested(terms)} It gets no test of equivalence."])
            result = FitResult("the fit", fit)
            if not self.place.is_scratch:
                from cuebank.pipeline.commands.fit.figures import add_figures

                add_figures(result)
            elif not result.bounded_summary().equals(result.summary):
                context.warn_of([_LEAVES_RANGE])
        summary.attrs["cuebank"] = manifest
        summary.attrs["bayes_factors"] = tested
        context.warn_of(left_out_notes(manifest["missing"]))
        context.warn_of([*manifest["notes"], *manifest["diagnostics"]["problems"]])
        return summary


def prepare(settings: FitSettings) -> FitPlan:
    request = FitRequest.of(settings, settings.seed)
    for caution in size_cautions(settings.smallest_effect, request.specification.family):
        warn_caller(caution)
    wanted = columns_needed(settings.formula, settings.where)
    table = read_table(settings.table, wanted, encoding=settings.encoding, sheet=settings.sheet)
    place = Folder.of(settings.output)
    output = Output(place.root, KIND)
    output.check([settings.table])
    stage = plan_fits(table, {output.draft: request}, Workspace.inside(place.root))
    return FitPlan(place, output, stage, settings.smallest_effect)
