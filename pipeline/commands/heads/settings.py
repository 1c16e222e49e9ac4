"""The settings of `cuebank heads`."""

from typing import Annotated

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option, between
from cuebank.pipeline.settings.paths import InputPath, OutputPath


class HeadsSettings(groups.LanguageModelSettings, groups.EncodingSettings, groups.ClusterSettings):
    """Find the attention heads that track a grammatical relation.

    Example:
      cuebank heads en_ewt-ud-dev.conllu --relation nsubj -o heads.csv --save subjects.json
      cuebank score items.csv -p relret@subjects.json
    """

    treebank: Annotated[InputPath, Argument("A treebank in CoNLL-U.", "CONLLU")]
    relation: groups.Relation = "nsubj"
    output: groups.TableOutput = None
    plot: groups.Plot = None
    save: Annotated[
        OutputPath | None,
        Option(
            "Save the best heads in this file, which a predictor can then name, as in "
            "target@FILE.json.",
            "FILE.json",
        ),
    ] = None
    top: Annotated[
        int, between(1, 100_000), Option("How many of the best heads to name and save.", "N")
    ] = 3
