"""Reading the treebanks and the supertags that a command is given."""

from collections.abc import Mapping

from cuebank.errors import InputError, listing
from cuebank.models.grammar.settings import Fitting
from cuebank.pipeline.grammar.gold import Gold, describe_gold, gold_tags
from cuebank.pipeline.grammar.treebank import Treebank
from cuebank.pipeline.weights.trained import find_trained, weights_by_kind
from cuebank.storage.files import Json, Location, locate
from cuebank.storage.sentences import SentenceFile, check_lengths, read_sentences, read_tags


def optional_tags(tags: Location | None, encoding: str | None) -> SentenceFile | None:
    return None if tags is None else read_tags(locate(tags), encoding)


def read_gold(data: Location, tags: Location | None, encoding: str | None) -> tuple[Gold, Json]:
    """The tags to learn or to test against, and a record of where they came from."""
    file, imported = read_sentences(locate(data), encoding), optional_tags(tags, encoding)
    check_lengths(file)
    return gold_tags(file, imported), describe_gold(file, imported)


def read_treebank(
    file: Location,
    fitting: Fitting,
    tags: Location | None,
    weights: Mapping[str, Location] | None,
    tagging: str,
    encoding: str | None,
) -> Treebank:
    tagger = weights_by_kind(weights).get("supertagger")
    if tags is not None and tagger is not None:
        raise InputError("--tags replaces the supertagger. Give either tags or its weights.")
    source = optional_tags(tags, encoding) or find_trained("supertagger", tagger)
    return Treebank.of(read_sentences(locate(file), encoding), fitting, source, tagging)


def refused_tree_notes(gold: Gold) -> list[str]:
    if not gold.refused:
        return []
    reasons = listing(f"{reason} ({count:,})" for reason, count in gold.refused.items())
    return [f"{sum(gold.refused.values()):,} trees could not be turned into categories: {reasons}."]
