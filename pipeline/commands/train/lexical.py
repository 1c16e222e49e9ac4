"""`cuebank train lexical`: preparing it and executing it."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from cuebank.models.lexical.settings import Training
from cuebank.pipeline.commands.train.pairs import plan_count, prepare_pairs
from cuebank.pipeline.commands.train.rounds import Parallel, Trainer, lexical_output
from cuebank.pipeline.commands.train.settings import TrainLexicalSettings
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.stage import Batch, Stage
from cuebank.storage.corpus import Corpus, open_corpus
from cuebank.storage.files import locate
from cuebank.storage.lexical.training import TrainingFolder
from cuebank.storage.outputs import Output


@dataclass(frozen=True)
class TrainLexicalPlan(Plan[pd.DataFrame]):
    corpus: Corpus
    training: Training
    parallel: Parallel
    output: Output

    def first_stages(self) -> list[Stage[Any]]:
        return [plan_count(self.corpus, self.training, TrainingFolder(self.output.working))]

    def execute(self, context: Context) -> pd.DataFrame:
        def run_round(batch: Batch) -> None:
            context.runner(replace(batch, quiet=True))  # each round prints one line of its own

        corpus, folder, say = self.corpus, TrainingFolder(self.output.working), context.log.say
        with self.output.claimed() as draft:
            pairs = prepare_pairs(corpus, self.training, folder, context.runner)
            trainer = Trainer(
                corpus, pairs, self.training, self.parallel, folder, draft, run_round, say
            )
            about = trainer.train(context.count_workers)
        history = pd.DataFrame(about.pop("history"))
        history.attrs["cuebank"] = about
        return history


def prepare(settings: TrainLexicalSettings) -> TrainLexicalPlan:
    training, parallel = settings.as_dataclass(Training), settings.as_dataclass(Parallel)
    corpus = open_corpus(settings.corpus)
    output = lexical_output(corpus, training, parallel, locate(settings.output), settings.overwrite)
    output.check()
    return TrainLexicalPlan(corpus, training, parallel, output)
