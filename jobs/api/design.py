"""`cuebank.check_design`."""

from collections.abc import Mapping, Sequence

import pandas as pd

from cuebank.errors import InputError
from cuebank.jobs.api.outputs import recorded, table_file
from cuebank.jobs.arguments import TableSource, several
from cuebank.jobs.cautions import warn
from cuebank.models.conventions import resolve_convention
from cuebank.pipeline.design.baselines import baseline_scores
from cuebank.pipeline.design.check import design_findings
from cuebank.pipeline.design.conditions import find_conditions
from cuebank.pipeline.design.faults import find_faults
from cuebank.pipeline.design.properties import count_properties
from cuebank.pipeline.design.roles import role_columns, with_every_role
from cuebank.pipeline.design.summary import summary
from cuebank.pipeline.design.unknown import count_unknown_roles
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.stimuli import Problems, Sentence, Stimuli, read_stimuli
from cuebank.pipeline.weights.trained import weights_by_kind
from cuebank.storage.files import Location
from cuebank.storage.outputs import Output
from cuebank.storage.tables.files import write_table

_USUAL = ("target@all", "relret@all", "entropy@all")


@recorded
def check_design(
    stimuli: TableSource,
    *,
    conditions: str | Sequence[str] = (),
    item: str | None = None,
    baseline: Mapping[str, str] | None = None,
    predictors: str | Sequence[str] = (),
    output: Location | None = None,
    model: Location | None = None,
    weights: Mapping[str, Location] | None = None,
    convention: str | None = None,
    choices: Mapping[str, str | float] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """What differs between conditions besides the manipulation, and slips in the table.

    `conditions` and `item` name columns, and are guessed if left out. `predictors` are those that
    you mean to score: each one's measure is shown on `uniform` and `recency`. Returns a row for
    each comparison and each fault, of which those that need attention are `flagged`.
    `attrs["summary"]` says it in words. No model is run.
    """
    chosen = resolve_convention(convention, choices)
    planned, trained = read_predictors(several(predictors) or _USUAL), weights_by_kind(weights)
    file = table_file(output)
    given = read_stimuli(stimuli, columns, encoding, sheet, chosen)
    sentences, problems = _sentences(given)
    taken = role_columns(given, sentences)
    design = find_conditions(given.table, several(conditions), item, baseline, taken)
    if not design.levels:
        warn("No column looks like a condition. Name it with --condition COLUMN.")
    elif design.item is None:
        warn("No column looks like the item, so rows are not paired. Name it with --item COLUMN.")

    encoded, unfit = PlannedModel(model, chosen).encode(sentences)
    pieces = {row: text.pieces for row, text in encoded.items()}
    values = count_properties(sentences, pieces, count_unknown_roles(planned, sentences, trained))
    for name, measure in {p.name.partition("@")[0]: p.measure for p in planned}.items():
        if measure is not None:
            values = values.join(baseline_scores(measure, sentences, chosen).add_prefix(f"{name}@"))
    findings = design_findings(values, design, find_faults(sentences, design, problems | unfit))
    if file is not None:
        with Output.file(file).claimed() as draft:
            write_table(findings, draft)
    findings.attrs = {
        "conditions": list(design.levels),
        "item": design.item,
        "summary": summary(findings),
    }
    return findings


def _sentences(stimuli: Stimuli) -> tuple[dict[int, Sentence], Problems]:
    """A row that cannot be aligned is one more finding, unless no row can."""
    try:
        sentences, problems = stimuli.sentences({"cue"})
    except InputError:
        sentences, problems = stimuli.sentences()
        warn("No cue is marked, so whole sentences are compared. Name it with --column cue=NAME.")
    if not sentences:
        raise stimuli.refuse(problems)
    sentences, misplaced = with_every_role(stimuli, sentences)
    return sentences, misplaced | problems
