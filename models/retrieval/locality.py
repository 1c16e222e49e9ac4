"""The classical measures of memory load, which need only a sentence's dependency tree.

The examples are for Gibson's "The reporter who the senator attacked disliked the editor".
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuebank.models.grammar.tree import Tree
from cuebank.models.retrieval.arcs import Structure

Counts = NDArray[np.int64]
OwnedTree = tuple[Tree, Sequence[int]]  # with the word that holds each of its tokens

_EXAMPLE = (
    "The/DT/2/det reporter/NN/7/nsubj who/WP/6/obj the/DT/5/det senator/NN/6/nsubj "
    "attacked/VBD/2/acl:relcl disliked/VBD/0/root the/DT/9/det editor/NN/7/obj"
)


def dependency_length(sentence: Structure) -> Counts:
    """The summed length, in words, of the dependencies that a word completes.

        dependency_length(i) = sum of (i - j) over the dependencies between i and an earlier word j

    Neighbours are 1 apart, and punctuation is not counted (Futrell, Mahowald & Gibson 2015).

    Args:
        sentence: The sentence's dependencies.

    Returns:
        For each word, a length in words.

    Example:
        >>> dependency_length(Structure.written(_EXAMPLE)).tolist()
        [0, 1, 1, 0, 1, 4, 5, 0, 3]
    """
    so_far, lengths = _marked(sentence.spoken, sentence).cumsum(), _marked((), sentence)
    for earlier, later, _ in sentence.integrations:
        lengths[later] += so_far[later] - so_far[earlier]
    return lengths


def integration_cost(sentence: Structure) -> Counts:
    """The integration cost of Dependency Locality Theory (Gibson 2000), in energy units.

        integration_cost(i) = r(i) + sum of (r(j + 1) + ... + r(i - 1)) over the same dependencies

    r is 1 at a word that brings in a discourse referent, and otherwise 0. An extracted object is
    integrated at the gap after its verb, so that dependency passes over the verb too.

    Args:
        sentence: The sentence's dependencies.

    Returns:
        For each word, a cost in energy units.

    Example:
        >>> integration_cost(Structure.written(_EXAMPLE)).tolist()
        [0, 1, 0, 0, 1, 3, 3, 0, 1]
    """
    costs = _marked(sentence.referents, sentence)
    so_far = costs.cumsum()
    for earlier, later, ends_in_gap in sentence.integrations:
        costs[later] += so_far[later if ends_in_gap else later - 1] - so_far[earlier]
    return costs


def storage_cost(sentence: Structure) -> Counts:
    """The storage cost of Dependency Locality Theory: how many words are still awaited.

        storage_cost(i) = the number of words after i that have a dependency with a word up to i

    This is the form that Kajikawa, Isono & Wilcox (2026) give Gibson's (2000) count of predicted
    heads.

    Args:
        sentence: The sentence's dependencies.

    Returns:
        For each word, a number of awaited words.

    Example:
        >>> storage_cost(Structure.written(_EXAMPLE)).tolist()
        [1, 2, 2, 3, 2, 1, 1, 1, 0]
    """
    arcs = sorted(sentence.dependencies, reverse=True)
    awaited_since = {later: earlier for earlier, later, _ in arcs}
    return _covering((range(since, word) for word, since in awaited_since.items()), sentence)


def embedding_depth(sentence: Structure) -> Counts:
    """How many centre-embedded clauses hold the word (Miller & Chomsky 1963).

        embedding_depth(i) = the number of subordinate clauses around i that a dependency spans

    A clause at the start or the end of the one above it interrupts nothing, and adds no depth.

    Args:
        sentence: The sentence's dependencies.

    Returns:
        For each word, a number of clauses.

    Example:
        >>> embedding_depth(Structure.written(_EXAMPLE)).tolist()
        [0, 0, 1, 1, 1, 1, 0, 0, 0]
    """
    return _covering(sentence.nested_clauses, sentence)


class Locality(NamedTuple):
    of_words: Callable[[Structure], Counts]
    of_phrase: Callable[[Counts], int]  # from the values of its words


OF_TREES = {
    "dependency_length": Locality(dependency_length, sum),
    "integration_cost": Locality(integration_cost, sum),
    "storage_cost": Locality(storage_cost, lambda values: values[-1]),
    "embedding_depth": Locality(embedding_depth, max),
}


def measure_trees(trees: Iterable[OwnedTree], words: int) -> Mapping[str, Counts]:
    """Each measure at each of so many words."""
    columns = {name: np.zeros(words, np.int64) for name in OF_TREES}
    for tree, owners in trees:
        first = min(owners)
        sentence = Structure.of(tree, [owner - first for owner in owners])
        for name, measure in OF_TREES.items():
            columns[name][first : first + sentence.size] += measure.of_words(sentence)
    return columns


def _marked(words: Iterable[int], sentence: Structure) -> Counts:
    marks = np.zeros(sentence.size, np.int64)
    marks[list(words)] = 1
    return marks


def _covering(spans: Iterable[range], sentence: Structure) -> Counts:
    """How many of the spans hold each word."""
    changes = np.zeros(sentence.size + 1, np.int64)
    for span in spans:
        changes[span.start] += 1
        changes[span.stop] -= 1
    return changes.cumsum()[:-1]
