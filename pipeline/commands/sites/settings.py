"""The settings of `cuebank sites`."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from cuebank.errors import suggestion
from cuebank.models.sites.settings import OBJECT, RELATIONS, SUBJECT
from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.filters import as_filters
from cuebank.pipeline.settings.model import Argument, Option, between
from cuebank.pipeline.settings.paths import CorpusPath, OutputPath
from cuebank.storage.settings.schema import Texts

_SYNONYMS = {"subject": SUBJECT, "object": OBJECT, "dobj": OBJECT}


def _known_relations(given: list[str]) -> list[str]:
    typed = [name.strip().lower() for name in given]
    named = [_SYNONYMS.get(name, name) for name in typed]
    if unknown := [name for name in named if name not in RELATIONS]:
        name = unknown[0]
        raise ValueError(f"There are no sites of the kind '{name}'. {suggestion(name, RELATIONS)}")
    return [name for name in RELATIONS if name in named]


class SitesSettings(
    groups.RelativePronounSettings,
    groups.SeedSettings,
    groups.OverwriteSettings,
    groups.ClusterSettings,
):
    """Find retrieval sites in a parsed corpus, as stimuli.

    A site is a word where retrieval happens, such as a verb, together with the word that it
    retrieves, such as its subject. Each row also describes the nouns between the two.

    Example:
      cuebank sites corpus --where nouns=1 --match any_animate --sample 2000 -o sites
    """

    corpus: Annotated[CorpusPath, Argument("A corpus made by `cuebank parse`.")]
    output: Annotated[OutputPath, Option("The folder for the sites.", "SITES", groups.OUTPUT)]
    relation: Annotated[
        Texts,
        Field(min_length=1),
        AfterValidator(_known_relations),
        Option(
            "The kinds of site: nsubj for a verb and its subject, obj for an object gap and its "
            "filler, and reflexive for a reflexive and its antecedent.",
            "NAME,...",
            commas=True,
        ),
    ] = [SUBJECT]
    where: Annotated[
        dict[str, Texts],
        BeforeValidator(as_filters),
        Option(
            "Keep only the sites that meet a condition, such as 'nouns=1', 'distance<=10' or "
            "'distractor_class=name,pronoun'.",
            "CONDITION",
            as_typed=True,
        ),
    ] = {}
    sample: Annotated[
        int | None,
        between(1, 10**9),
        Option("Draw this many sites at random, or as many whole matched sets as fit.", "N"),
    ] = None
    share: Annotated[
        float,
        Field(gt=0, le=1),
        Option(
            "Keep each site with this probability. Unlike a sample of fixed size, the sites that "
            "are kept stay the same when the corpus grows.",
            "P",
        ),
    ] = 1.0
    match: Annotated[
        Texts,
        Option(
            "The columns that define conditions. Only sets with one site of each condition are "
            "kept, and the sites of a set agree in the columns of --match-on.",
            "COLUMN,...",
            commas=True,
        ),
    ] = []
    match_on: Annotated[
        Texts,
        Option("The columns in which matched sites agree exactly.", "COLUMN,...", commas=True),
    ] = ["distance", "sentence_length"]
