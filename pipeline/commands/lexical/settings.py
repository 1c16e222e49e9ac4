"""The settings of the four `cuebank lexical` commands."""

from typing import Annotated

from pydantic import Field

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option, Settings, one_of
from cuebank.pipeline.settings.paths import InputPath, OutputPath

Top = Annotated[int, Field(ge=1), Option("How many words to list.", "N")]


class LexicalModelSettings(Settings):
    weights: Annotated[groups.OneModel, groups.of_kind("lexical")] = None


class SubjectsSettings(LexicalModelSettings):
    """List the likeliest subjects of a verb.

    Example:
      cuebank lexical subjects sailed --by score
    """

    verb: Annotated[str, Argument("The verb, inflected as it would be in a sentence.")]
    relation: Annotated[
        str, Option("The relation of the words to list, such as obj for objects.", "NAME")
    ] = "nsubj"
    by: Annotated[
        str,
        one_of("probability", "score"),
        Option(
            "How to rank the words. By probability, common words lead. By score, which the "
            "retriever uses, the words most typical of this verb do.",
            "probability|score",
        ),
    ] = "probability"
    top: Top = 20


class NeighboursSettings(LexicalModelSettings):
    """List the words that are used most like a word.

    Example:
      cuebank lexical neighbours sailor --top 5
    """

    word: Annotated[str, Argument("The word, inflected as it would be in a sentence.")]
    top: Top = 20


class ExportVectorsSettings(LexicalModelSettings):
    """Write vectors in word2vec's text format.

    Example:
      cuebank lexical export -o vectors.txt
    """

    output: Annotated[OutputPath, Option("The .txt or .vec file to write.", "FILE", groups.OUTPUT)]
    vectors: Annotated[
        str,
        one_of("words", "contexts"),
        Option(
            "Whether to write the vectors of words, or those of words in a relation (contexts).",
            "words|contexts",
        ),
    ] = "words"


class ShrinkSettings(Settings):
    """Write a small copy of a model, with its most useful words.

    Example:
      cuebank lexical shrink my-model -o small.safetensors --megabytes 10
    """

    model: Annotated[InputPath, Argument("A trained lexical model.")]
    output: Annotated[OutputPath, Option("The .safetensors file to write.", "FILE", groups.OUTPUT)]
    megabytes: Annotated[
        float, Field(gt=0, le=1e6), Option("The largest size that the copy may have.", "X")
    ] = 25
