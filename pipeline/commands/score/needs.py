"""What a worker needs to compute all the predictors of a slice."""

from collections.abc import Sequence

from cuebank.models.gpu import count_gpu_workers
from cuebank.pipeline import trees
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.grammar import tagging
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.stage import Needs


def needs_of(scoring: Scoring, models: Sequence[PlannedModel]) -> Needs:
    each = [model.needs for model in models] + ([tagging.needs()] if scoring.uses_tags else [])
    each += [trees.NEEDS] if scoring.uses_trees else []
    if not each:
        return Needs()
    memory = sum(needs.memory for needs in each)
    on_gpus = count_gpu_workers(memory) if any(needs.gpu_workers for needs in each) else 0
    return Needs(memory, on_gpus, any(needs.uses_gpu for needs in each))
