"""Supertags that no tagger of ours predicted: other people's, or derived from trees."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cuebank.errors import InputError, RowError, listing
from cuebank.models.grammar.categories import canonical_category
from cuebank.models.grammar.pmb import from_pmb
from cuebank.models.grammar.rules import Unconvertible, convert
from cuebank.models.grammar.tokens import plain
from cuebank.models.grammar.tree import Node, Tree
from cuebank.storage.files import Json
from cuebank.storage.sentences import Entry, SentenceFile


@dataclass(frozen=True)
class Gold:
    words: list[list[str]]
    tags: list[list[str]]  # empty for a tree that the rules refused
    refused: dict[str, int]  # by reason

    @property
    def tagged(self) -> list[int]:
        return [number for number, tags in enumerate(self.tags) if tags]


def trees_of(file: SentenceFile) -> list[Tree]:
    if file.kind != "conllu":
        raise InputError(f"{file.source} has no trees. Give a treebank in CoNLL-U.")
    return [[_node(cells) for cells in entry.cells] for entry in file.entries]


def _node(cells: list[str]) -> Node:
    lemma, upos, xpos, features = ("" if cell == "_" else cell for cell in cells[2:6])
    return Node(cells[1], lemma, upos, xpos, features, int(cells[6]), cells[7])


def gold_tags(file: SentenceFile, tags: SentenceFile | None) -> Gold:
    """From `tags` if it is given; otherwise the file's own, or those that its trees imply."""
    words = [entry.words for entry in file.entries]
    if tags is not None:
        return Gold(words, tags_for(file, tags), {})
    if file.kind == "conllu":
        return _converted(file)
    if file.kind == "lines":
        raise InputError(
            f"{file.source} has neither trees nor tagged words. Give a file in the format "
            "CoNLL-U, word|CATEGORY or AUTO. Or give a file of sentences, and name the file of "
            "their tags with --tags."
        )
    found = [categories_of(entry, file) for entry in file.entries]
    if file.kind == "pmb":
        words, found = map(list, zip(*map(from_pmb, words, found), strict=True))
    return Gold(words, found, {})


def describe_gold(file: SentenceFile, tags: SentenceFile | None) -> Json:
    origins = {"conllu": "derived from trees", "pmb": "mapped from the Parallel Meaning Bank's"}
    origin = tags.source if tags else origins.get(file.kind, "the file's own")
    return {"data": file.source, "data_sha256": file.sha256, "gold": origin}


def _converted(file: SentenceFile) -> Gold:
    tags: list[list[str]] = []
    refused: Counter[str] = Counter()
    for tree in trees_of(file):
        try:
            tags.append(convert(tree))
        except Unconvertible as refusal:
            tags.append([])
            refused[refusal.reason] += 1
    if not any(tags):
        reasons = listing(f"{reason} ({count})" for reason, count in refused.items())
        raise InputError(f"No tree in {file.source} can be turned into categories: {reasons}.")
    return Gold([entry.words for entry in file.entries], tags, dict(refused.most_common()))


def tags_for(file: SentenceFile, tags: SentenceFile) -> list[list[str]]:
    """A tag for each of the file's tokens, checked against them."""
    check_count(tags, len(file.entries), file.source)
    found = []
    for original, entry in zip(file.entries, tags.entries, strict=True):
        found.append(categories_of(entry, tags))
        if fault := _mismatch(original.words, entry):
            raise InputError(
                f"{tags.source}, line {entry.line}, does not line up with the sentence at line "
                f"{original.line} of {file.source}: {fault}. Tag that file's own tokens, in order."
            )
    return found


def _mismatch(words: Sequence[str], entry: Entry) -> str:
    for number, (word, theirs) in enumerate(zip(words, entry.words, strict=False), 1):
        if entry.tags and plain(word) != plain(theirs):
            return f"token {number} is '{theirs}', not '{word}'"
    if len(words) != len(entry.words):
        return f"it has {len(entry.words)} tags for {len(words)} tokens"
    return ""


def check_count(tags: SentenceFile, sentences: int, source: str) -> None:
    if tags.kind == "conllu":
        raise InputError(f"{tags.source} is a treebank, and --tags takes a file of supertags.")
    if len(tags.entries) != sentences:
        raise InputError(
            f"{tags.source} has tags for {len(tags.entries):,} sentences, and {source} has "
            f"{sentences:,}. Give a line for each, in the same order."
        )


def categories_of(entry: Entry, file: SentenceFile) -> list[str]:
    """In one spelling. In a file of tags alone, they are all that a line holds."""
    found = []
    for number, tag in enumerate(entry.tags or entry.words, 1):
        try:
            found.append(canonical_category(tag))
        except InputError as error:
            raise RowError(
                f"{file.source}, line {entry.line}, tag {number}: {error}",
                kind="a tag is not a CCG category",
            ) from None
    return found
