"""`cuebank check`: preparing it and executing it."""

from dataclasses import dataclass

import pandas as pd

from cuebank.errors import InputError, warn_caller
from cuebank.models.conventions import resolve_convention
from cuebank.pipeline.commands.check.baselines import baseline_scores
from cuebank.pipeline.commands.check.conditions import find_conditions
from cuebank.pipeline.commands.check.faults import find_faults
from cuebank.pipeline.commands.check.findings import design_findings
from cuebank.pipeline.commands.check.properties import count_properties
from cuebank.pipeline.commands.check.roles import role_columns, with_every_role
from cuebank.pipeline.commands.check.settings import CheckSettings
from cuebank.pipeline.commands.check.summary import summary
from cuebank.pipeline.commands.check.unknown import count_unknown_roles
from cuebank.pipeline.commands.score.cautions import unlabelled_filler_notes
from cuebank.pipeline.destinations import File
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.problems import Problems
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.stimuli import Sentence, Stimuli, read_stimuli
from cuebank.pipeline.weights.trained import weights_by_kind
from cuebank.storage.tables.files import write_table

_USUAL_PREDICTORS = ("target@all", "relret@all", "entropy@all")


@dataclass(frozen=True)
class CheckPlan(Plan[pd.DataFrame]):
    file: File
    findings: pd.DataFrame

    def execute(self, context: Context) -> pd.DataFrame:
        with self.file.claimed() as draft:
            if draft is not None:
                write_table(self.findings, draft)
        return self.findings


def prepare(settings: CheckSettings) -> CheckPlan:
    convention = resolve_convention(settings.convention, settings.choices)
    predictors = read_predictors(settings.predictors or _USUAL_PREDICTORS, settings)
    weights, file = weights_by_kind(settings.weights), File.for_table(settings.output)
    stimuli = read_stimuli(
        settings.stimuli, settings.columns, settings.encoding, settings.sheet, convention
    )
    sentences, problems = _sentences(stimuli)
    fillers = stimuli.fillers
    sentences = {row: sentence for row, sentence in sentences.items() if row not in fillers}
    roles = role_columns(stimuli, sentences)
    design = find_conditions(
        stimuli.without(fillers), settings.conditions, settings.item, settings.baseline, roles
    ).numbered([row for row in range(len(stimuli.table.frame)) if row not in fillers])
    for note in unlabelled_filler_notes(stimuli):
        warn_caller(note)
    if not design.levels:
        warn_caller("No column looks like a condition. Name the column with --condition.")
    elif design.item is None:
        warn_caller("No column looks like the item, so rows are not paired. Name it with --item.")

    encoded, unfit = PlannedModel(settings.model, convention).encode(sentences)
    tokens = {row: text.pieces for row, text in encoded.items()}
    values = count_properties(
        sentences, tokens, count_unknown_roles(predictors, sentences, weights)
    )
    measures = {p.name.partition("@")[0]: p.measure for p in predictors if p.measure}
    for name, measure in measures.items():
        values = values.join(baseline_scores(measure, sentences, convention).add_prefix(f"{name}@"))
    faults = find_faults(sentences, design, problems | unfit, stimuli.table.frame.index.tolist())
    findings = design_findings(values, design, faults)
    findings.attrs = {
        "conditions": list(design.levels),
        "item": design.item,
        "summary": summary(findings),
    }
    return CheckPlan(file, findings)


def _sentences(stimuli: Stimuli) -> tuple[dict[int, Sentence], Problems]:
    """A row that cannot be aligned is one more finding, unless no row can."""
    try:
        sentences, problems = stimuli.sentences({"cue"})
    except InputError:
        sentences, problems = stimuli.sentences()
        warn_caller(
            "No cue is marked, so whole sentences are compared. Name it with --column cue=NAME."
        )
    if not sentences:
        raise stimuli.refuse(problems)
    sentences, misplaced = with_every_role(stimuli, sentences)
    return sentences, misplaced | problems
