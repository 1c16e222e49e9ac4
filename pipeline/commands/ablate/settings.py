"""The settings of `cuebank ablate`."""

from typing import Annotated

from pydantic import Field

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option
from cuebank.pipeline.settings.paths import InputPath


class AblateSettings(
    groups.GrammarFittingSettings,
    groups.WeightsSettings,
    groups.TaggingSettings,
    groups.EncodingSettings,
    groups.ClusterSettings,
):
    """Train and test the grammar model with each size of window.

    The window is the number of earlier supertags that the model sees besides a word's own.

    Example:
      cuebank ablate train.conllu test.conllu -o windows.csv --plot windows.svg
    """

    train: Annotated[InputPath, Argument("The treebank to train on, in CoNLL-U.")]
    test: Annotated[InputPath, Argument("The treebank to test on, in CoNLL-U.")]
    windows: Annotated[
        list[groups.Window],
        Field(min_length=1),
        Option("The numbers of earlier supertags to try.", "N,...", commas=True),
    ] = [0, 1, 2, 3, 4, 5, 6]
    output: groups.TableOutput = None
    plot: groups.Plot = None
    train_tags: Annotated[
        InputPath | None, Option("Another tagger's supertags for the training sentences.", "FILE")
    ] = None
    test_tags: Annotated[
        InputPath | None, Option("The same tagger's supertags for the test sentences.", "FILE")
    ] = None

    def faults(self) -> list[str]:
        if (self.train_tags is None) != (self.test_tags is None):
            return ["Give both --train-tags and --test-tags, from the same tagger."]
        return []
