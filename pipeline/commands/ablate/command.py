"""`cuebank ablate`: preparing it and executing it."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from cuebank.models.grammar.settings import Fitting
from cuebank.pipeline.commands.ablate.settings import AblateSettings
from cuebank.pipeline.commands.train.grammar_stages import ablate
from cuebank.pipeline.destinations import File
from cuebank.pipeline.grammar.tagged import read_treebank
from cuebank.pipeline.grammar.treebank import Treebank
from cuebank.pipeline.pictures import Picture, optional_picture
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.settings.groups import GrammarFittingSettings
from cuebank.pipeline.stage import Stage, provenance
from cuebank.storage.evaluations import ABLATION
from cuebank.storage.scores import write_scores
from cuebank.storage.workspace import Workspace


@dataclass(frozen=True)
class AblatePlan(Plan[pd.DataFrame]):
    file: File
    picture: Picture | None
    train: Treebank
    test: Treebank
    fittings: list[Fitting]

    def first_stages(self) -> list[Stage[Any]]:
        working = self.file.working.root
        stages = self.train.tagging_stages(Workspace(working / "train"))
        return stages + self.test.tagging_stages(Workspace(working / "test"))

    def execute(self, context: Context) -> pd.DataFrame:
        shared = {name: v for name, v in asdict(self.fittings[0]).items() if name != "window"}
        with self.file.claimed() as draft:
            working = self.file.working.root
            table = ablate(self.train, self.test, self.fittings, working, context.runner)
            data = {"train": self.train.record, "test": self.test.record}
            manifest = table.attrs["cuebank"] = {**provenance(), **shared, **data}
            if draft is not None:
                write_scores(table, manifest, draft, ABLATION)
        if self.picture:
            from cuebank.pipeline.report.figures.evaluations import draw_ablation

            self.picture.draw(draw_ablation, table)
        return table


def prepare(settings: AblateSettings) -> AblatePlan:
    file, picture = File.for_table(settings.output), optional_picture(settings.plot)
    shared = settings.group(GrammarFittingSettings)
    fittings = [Fitting(window, **shared) for window in sorted(set(settings.windows))]

    def read(treebank: str, tags: str | None) -> Treebank:
        return read_treebank(
            treebank, fittings[0], tags, settings.weights, settings.tagging, settings.encoding
        )

    train, test = read(settings.train, settings.train_tags), read(settings.test, settings.test_tags)
    return AblatePlan(file, picture, train, test, fittings)
