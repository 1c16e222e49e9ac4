"""The settings of the three `cuebank evaluate` commands."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option
from cuebank.pipeline.settings.paths import InputPath, InputTable, OutputPath, SharedFolder

JsonOutput = Annotated[
    OutputPath | None,
    Option("Write the result to this .json file. By default it is printed.", "FILE", groups.OUTPUT),
]


def _grammar_by_default(weights: Any) -> Any:
    return weights if isinstance(weights, Mapping) else {"grammar": weights}


class EvaluateLexicalSettings(groups.TableSettings, groups.SeedSettings):
    """Test a lexical model against ratings, or for animacy.

    Example:
      cuebank evaluate lexical ratings.csv --relation nsubj -o result.json
    """

    data: Annotated[
        InputTable,
        Argument(
            "A table of rated word pairs, a table of nouns rated for animacy, or WordNet's folder."
        ),
    ]
    weights: Annotated[groups.OneModel, groups.of_kind("lexical")] = None
    output: JsonOutput = None
    relation: Annotated[
        str | None,
        Option(
            "Score each pair as a head and its dependent in this relation. The default is nsubj if "
            "there is a column `subject`. Otherwise pairs are scored by their similarity.",
            "NAME",
        ),
    ] = None
    details: Annotated[
        OutputPath | None, Option("Write a table with a row for each pair or noun.", "FILE")
    ] = None
    plot: Annotated[
        OutputPath | None, Option("Draw the animacy probe in this .svg, .png or .pdf file.", "FILE")
    ] = None


class EvaluateSupertaggerSettings(
    groups.TagsSettings, groups.TaggingSettings, groups.EncodingSettings, groups.ClusterSettings
):
    """Test a supertagger against gold tags or trees.

    A treebank's categories are derived from its trees by rule, unless --tags names a file of them.

    Example:
      cuebank evaluate supertagger test.conllu -o result.json
    """

    data: Annotated[InputPath, Argument("A treebank in CoNLL-U, or a file of tagged sentences.")]
    weights: Annotated[groups.OneModel, groups.of_kind("supertagger")] = None
    output: JsonOutput = None


class EvaluateGrammarSettings(
    groups.RelativePronounSettings,
    groups.TagsSettings,
    groups.TaggingSettings,
    groups.EncodingSettings,
    groups.ClusterSettings,
):
    """Test a grammar model against a treebank.

    Example:
      cuebank evaluate grammar test.conllu -o result.json
    """

    treebank: Annotated[InputPath, Argument("A treebank in CoNLL-U.")]
    weights: Annotated[
        dict[str, SharedFolder],
        BeforeValidator(_grammar_by_default),
        Option(
            "A grammar model that you trained, or a tagger that you trained, as in "
            "supertagger=MODEL.",
            "MODEL",
            default_name="grammar",
        ),
    ] = {}
    relation: Annotated[
        str | None,
        Option("Test the model of this relation. Models of nsubj and obj are bundled.", "NAME"),
    ] = None
    output: JsonOutput = None
