"""The public functions that look inside a lexical model, or export it."""

import pandas as pd

from cuebank.jobs.api.calls import call, documented
from cuebank.storage.files import Location


@documented("lexical subjects")
def subjects(
    verb: str,
    *,
    relation: str = "nsubj",
    by: str = "probability",
    top: int = 20,
    weights: Location | None = None,
) -> pd.DataFrame:
    """List the likeliest subjects of a verb, or a word's likeliest dependents in any relation.

    Returns
    -------
    A row for each word, with its `score` and its `probability`, the best first.

    Examples
    --------
    >>> len(subjects("sailed", top=3))
    3
    """
    return call("lexical subjects", locals())


@documented("lexical neighbours")
def neighbours(word: str, *, top: int = 20, weights: Location | None = None) -> pd.DataFrame:
    """List the words whose vectors are nearest to a word's.

    Returns
    -------
    A row for each word, with the cosine of the two vectors, the nearest first.

    Examples
    --------
    >>> len(neighbours("sailor", top=5))
    5
    """
    return call("lexical neighbours", locals())


@documented("lexical export")
def export_vectors(
    output: Location, *, vectors: str = "words", weights: Location | None = None
) -> None:
    """Write a lexical model's vectors in word2vec's text format.

    Returns
    -------
    Nothing.

    Examples
    --------
    >>> export_vectors("vectors.txt", weights="my-model")  # doctest: +SKIP
    """
    call("lexical export", locals())


@documented("lexical shrink")
def shrink_lexical(model: Location, output: Location, *, megabytes: float = 25) -> None:
    """Write a small copy of a lexical model, with its most useful words.

    Returns
    -------
    Nothing.

    Examples
    --------
    >>> shrink_lexical("my-model", "small.safetensors", megabytes=10)  # doctest: +SKIP
    """
    call("lexical shrink", locals())
