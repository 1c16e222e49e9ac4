"""The public functions that compute predictors for stimuli and for running text."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from cuebank.jobs.api.calls import Choices, Names, Table, Weights, call, documented
from cuebank.storage.files import Location, locate

if TYPE_CHECKING:
    import xarray as xr


@documented("score")
def score(
    stimuli: Table,
    predictors: Names,
    *,
    output: Location | None = None,
    regions: bool = False,
    cut: Names = (),
    model: Location | Sequence[Location] | None = None,
    weights: Weights | None = None,
    tags: Location | None = None,
    convention: str | None = None,
    choices: Choices | None = None,
    columns: Mapping[str, str] | None = None,
    contrast: str | None = None,
    pair_by: Names = (),
    skip_bad_rows: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Add a column for each predictor to a table of stimuli.

    A predictor is `measure@retriever`. At the cue, which is the word where retrieval happens, the
    retriever spreads weight over the earlier words, and the measure turns that into a number.
    With an `output`, a second call does only what is missing.

    Returns
    -------
    The rows of `stimuli` with their scores, or with `regions` a row for each of their regions.
    `attrs["cuebank"]` records how they were made.
    For a corpus or a folder with an `output`, the rows stay there, and the result lists its files.

    Examples
    --------
    >>> items = pd.DataFrame({"sentence": ["The {target:key} to the doors {cue:fell}."]})
    >>> score(items, "target@uniform")["target@uniform"].tolist()
    [0.2]
    """
    return call("score", locals())


@documented("annotate")
def annotate(
    texts: Table,
    predictors: Names,
    *,
    output: Location | None = None,
    parse: Location | None = None,
    model: Location | None = None,
    weights: Weights | None = None,
    convention: str | None = None,
    choices: Choices | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Compute predictors for every word of running text.

    Returns
    -------
    A row for each word, with `text_id`, `position`, `word` and a column for each predictor. For a
    corpus or a folder with an `output`, the rows stay there, and the result lists its files.
    `attrs["cuebank"]` records how they were made.

    Examples
    --------
    >>> words = pd.DataFrame({"text_id": 1, "position": [1, 2], "word": ["Dogs", "sleep"]})
    >>> annotate(words, "length")["length"].tolist()
    [4, 5]
    """
    return call("annotate", locals())


@documented("attend")
def attend(
    stimuli: Table,
    output: Location,
    *,
    model: Location | None = None,
    convention: str | None = None,
    choices: Choices | None = None,
    columns: Mapping[str, str] | None = None,
    at_cues: bool = False,
    dtype: str = "float32",
    heads: str = "all",
    max_lag: int | None = None,
    skip_bad_rows: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "xr.Dataset":
    """Store a language model's attention to stimuli or running texts in Zarr.

    A second call does only what is missing, so rows added at the end are appended to the store.

    Returns
    -------
    The store, opened lazily with xarray.

    Examples
    --------
    >>> store = attend("items.csv", "attention.zarr")  # doctest: +SKIP
    """
    return call("attend", locals())


@documented("query")
def query(
    store: Location,
    text: int | str,
    heads: str,
    *,
    level: str = "word",
    convention: str | None = None,
    choices: Choices | None = None,
    output: Location | None = None,
    plot: Location | None = None,
) -> pd.DataFrame:
    """Read one text's attention from a store.

    Returns
    -------
    A row for each head, query position and key position, with the attention weight. If more
    than 20 million rows were written to `output`, it only names that file.

    Examples
    --------
    >>> weights = query("attention.zarr", 1, "4.3", plot="head.svg")  # doctest: +SKIP
    """
    table = call("query", locals())
    if table.fits or output is None:
        return table.whole()
    return pd.DataFrame({"file": [locate(output).name]})


@documented("heads")
def heads(
    treebank: Location,
    relation: str = "nsubj",
    *,
    output: Location | None = None,
    plot: Location | None = None,
    save: Location | None = None,
    top: int = 3,
    model: Location | None = None,
    convention: str | None = None,
    choices: Choices | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Find the attention heads that follow a dependency relation.

    A head is right on an arc if, at the governing word, it gives the dependent more weight than
    any other earlier word.

    Returns
    -------
    A row for each head, with `layer`, `head` and `accuracy`. `attrs["cuebank"]["baseline"]` is the
    accuracy of the best fixed offset.

    Examples
    --------
    >>> found = heads("en_ewt-ud-dev.conllu", "nsubj", save="subjects.json")  # doctest: +SKIP
    """
    return call("heads", locals())


@documented("check")
def check_design(
    stimuli: Table,
    *,
    conditions: Names = (),
    item: str | None = None,
    baseline: Mapping[str, str] | None = None,
    predictors: Names = (),
    output: Location | None = None,
    model: Location | None = None,
    weights: Weights | None = None,
    convention: str | None = None,
    choices: Choices | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Find what differs between conditions besides the manipulation, and slips in the table.

    The language model only divides words into tokens here, and is not run.

    Returns
    -------
    A row for each comparison and each fault. Those that need attention are `flagged`, and
    `attrs["summary"]` describes them in words.

    Examples
    --------
    >>> print(check_design("items.csv", conditions="number").attrs["summary"])  # doctest: +SKIP
    """
    return call("check", locals())


@documented("explain")
def explain(
    sentence: str,
    cue: str | int | None = None,
    *,
    relation: str | None = None,
    plot: Location | None = None,
    weights: Weights | None = None,
    choices: Choices | None = None,
    tags: Location | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Show why Yue & Hale's model retrieves what it does at one word.

    Returns
    -------
    A row for each word before the cue, with its supertags, its three scores, and its
    probability of being retrieved. The cue's own row comes last.

    Examples
    --------
    >>> workings = explain("The coach of the player was {cue:frustrated}")  # doctest: +SKIP
    """
    return call("explain", locals())
