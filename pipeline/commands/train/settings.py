"""The settings of the three `cuebank train` commands."""

from typing import Annotated

from pydantic import Field

from cuebank.models.grammar.settings import MOST_SENTENCES, CorpusSampling, Fitting
from cuebank.models.lexical.settings import ENGINES, MOST_REPLICAS, MOST_THREADS, Training
from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option, between, one_of
from cuebank.pipeline.settings.paths import CorpusPath, InputPath, OutputPath, TreebankOrCorpus

ModelFolder = Annotated[OutputPath, Option("The folder for the model.", "DIR", groups.OUTPUT)]


class TrainLexicalSettings(
    groups.RelativePronounSettings,
    groups.TrainingSeedSettings,
    groups.OverwriteSettings,
    groups.ClusterSettings,
):
    """Train Yue & Hale's lexical model, Asymw2v.

    If it is stopped, the same command continues from the last checkpoint. The defaults are the
    paper's.

    Example:
      cuebank train lexical corpus -o model --workers 2
    """

    corpus: Annotated[CorpusPath, Argument("The folder that `cuebank parse` wrote.")]
    output: ModelFolder
    dimensions: Annotated[int, between(1, 2048), Option("The length of each vector.", "N")] = (
        Training.dimensions
    )
    min_count: Annotated[
        int,
        between(1, 10**12),
        Option("Words and contexts that occur less often than this are treated as unknown.", "N"),
    ] = Training.min_count
    epochs: groups.Epochs = Training.epochs
    negatives: Annotated[
        int, between(1, 32), Option("How many negative samples to draw for each pair.", "N")
    ] = Training.negatives
    rate: Annotated[
        float | None,
        Field(gt=0, allow_inf_nan=False),
        Option(
            "The learning rate at the start. The default is 0.05, or 0.005 with the engine torch.",
            "X",
        ),
    ] = None
    engine: Annotated[
        str,
        one_of(*ENGINES),
        Option(
            "The code that trains: cpu, gpu, torch (the paper's own recipe, which is slow), or "
            "auto, which takes a GPU if one works.",
            "NAME",
        ),
    ] = Training.engine
    threads: Annotated[
        int,
        between(1, MOST_THREADS),
        Option(
            "How many threads each replica uses on a CPU. Only with 1 does a seed always give the "
            "same model.",
            "N",
        ),
    ] = 1
    replicas: Annotated[
        int | None,
        between(1, MOST_REPLICAS),
        Option(
            "How many copies of the model train side by side and are then merged. By default "
            "there is one for each worker.",
            "N",
        ),
    ] = None
    merge_every: Annotated[
        int | None,
        between(1, 10**12),
        Option(
            "How many pairs a replica trains on between two checkpoints. By default there are "
            "about 16 checkpoints.",
            "PAIRS",
        ),
    ] = None


class TrainSupertaggerSettings(
    groups.TagsSettings,
    groups.EncodingSettings,
    groups.TrainingSeedSettings,
    groups.OverwriteSettings,
    groups.ClusterSettings,
):
    """Train a CCG supertagger.

    A treebank's categories are derived from its trees by rule, unless --tags names a file of them.

    Example:
      cuebank train supertagger train.conllu -o tagger
    """

    data: Annotated[InputPath, Argument("A treebank in CoNLL-U, or a file of tagged sentences.")]
    output: ModelFolder
    layer: Annotated[
        int, between(1, 11), Option("The layer of GPT-2 whose states the tagger reads.", "N")
    ] = 6
    epochs: groups.Epochs = 8


class TrainGrammarSettings(
    groups.GrammarFittingSettings,
    groups.TagsSettings,
    groups.WeightsSettings,
    groups.TaggingSettings,
    groups.EncodingSettings,
    groups.OverwriteSettings,
    groups.ClusterSettings,
):
    """Train Yue & Hale's grammar model.

    Its supertags come from --tags, from --weights supertagger=MODEL, or from the bundled tagger.

    Example:
      cuebank train grammar train.conllu --corpus corpus -o grammar
    """

    treebank: Annotated[
        TreebankOrCorpus,
        Argument("A treebank in CoNLL-U, or the folder that `cuebank parse` wrote."),
    ]
    output: ModelFolder
    corpus: Annotated[
        CorpusPath | None, Option("A parsed corpus to learn from, as well as the treebank.", "DIR")
    ] = None
    sentences: Annotated[
        int,
        between(1, MOST_SENTENCES),
        Option("How many sentences to draw from a corpus and tag.", "N"),
    ] = CorpusSampling.sentences
    hard_weight: Annotated[
        float,
        between(1, 1000),
        Option(
            "A sentence of the corpus is this many times as likely to be drawn if a clause stands "
            "between a verb and its dependent.",
            "X",
        ),
    ] = CorpusSampling.hard_weight
    window: Annotated[
        groups.Window,
        Option("How many earlier supertags describe a token, besides its own.", "N"),
    ] = Fitting.window
