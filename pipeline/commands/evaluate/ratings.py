"""A lexical model against a list of ratings, or against WordNet's animacy."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.lexical.lookup import pair_scores
from cuebank.models.lexical.model import LexicalModel
from cuebank.storage.files import Json, Location, locate
from cuebank.storage.lexical.ratings import Ratings, read_ratings
from cuebank.storage.lexical.wordnet import find_nouns, read_animacy


@dataclass(frozen=True)
class Evaluation:
    summary: Json  # flat, `score` first
    items: pd.DataFrame  # a row for each pair or word


def wordnet_in(data: Location | pd.DataFrame) -> UPath | None:
    """The file of nouns, if the data is WordNet and not a list of ratings."""
    if isinstance(data, pd.DataFrame):
        return None
    path = locate(data)
    if (nouns := find_nouns(path)) is None and path.is_dir():
        raise InputError(
            f"{data} is a folder without WordNet's data.noun. Name one file of ratings in it."
        )
    return nouns


def evaluate_lexical(
    model: LexicalModel,
    data: Location | pd.DataFrame,
    *,
    relation: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    seed: int = 0,
) -> Evaluation:
    if (nouns := wordnet_in(data)) is None:
        return _against_ratings(model, read_ratings(data, relation, columns, encoding, sheet))
    if relation or columns:
        raise InputError("The animacy probe takes neither --relation nor --column.")
    return _against_wordnet(model, nouns, str(data), seed)


def _against_ratings(model: LexicalModel, ratings: Ratings) -> Evaluation:
    relation = model.relation(ratings.relation) if ratings.relation else None
    scores = pair_scores(model, ratings.first, ratings.second, relation)
    rated = ~np.isnan(ratings.values)
    used = rated & ~np.isnan(scores)
    count = int(used.sum())
    if count < 3:
        raise InputError(
            f"{ratings.source}: the model knows both words of {count} of the {rated.sum()} rated "
            "pairs, and a correlation needs at least 3. Words are looked up as given, with no "
            "inflection."
        )
    if np.ptp(ratings.values[used]) == 0 or np.ptp(scores[used]) == 0:
        raise InputError(
            f"{ratings.source}: the {count} known pairs all have the same rating or the same "
            "score, so there is no correlation."
        )
    rho, p = map(float, stats.spearmanr(ratings.values[used], scores[used]))
    lower, upper = _rho_interval(rho, count)
    summary = {
        "score": rho,
        "metric": "spearman",
        "task": "plausibility" if relation else "similarity",
        "lower": lower,
        "upper": upper,
        "p": p,
        "coverage": count / int(rated.sum()),
        "pairs": int(rated.sum()),
        "pairs_scored": count,
        "pairs_unrated": int((~rated).sum()),
        "relation": relation,
        "columns": ", ".join(ratings.columns),
        "data": ratings.source,
        "data_sha256": ratings.sha256,
    }
    first, second = ("head", "dependent") if relation else ("word1", "word2")
    items = {
        first: ratings.first,
        second: ratings.second,
        "rating": ratings.values,
        "model": scores,
    }
    return Evaluation(summary, pd.DataFrame(items))


def _rho_interval(rho: float, count: int) -> tuple[float, float]:
    """95%, by Fisher's transformation with Bonett & Wright's variance for ranks."""
    if count <= 3:
        return -1.0, 1.0
    reach = stats.norm.ppf(0.975) * np.sqrt((1 + rho**2 / 2) / (count - 3))
    with np.errstate(divide="ignore"):
        lower, upper = np.tanh(np.arctanh(rho) + np.array([-reach, reach]))
    return float(lower), float(upper)


def _against_wordnet(model: LexicalModel, nouns: UPath, source: str, seed: int) -> Evaluation:
    from cuebank.models.lexical.probe import probe_animacy  # scikit-learn is slow to import

    labels, sha256 = read_animacy(nouns)
    probe = probe_animacy(model, labels, seed)
    scores, count = probe.scores(), len(probe.words)
    interval = stats.binomtest(round(scores["accuracy"] * count), count).proportion_ci()
    summary = {
        "score": scores["accuracy"],
        "metric": "accuracy",
        "task": "animacy",
        "lower": float(interval.low),
        "upper": float(interval.high),
        "coverage": probe.known / len(labels),
        "nouns": len(labels),
        "nouns_scored": count,
        **scores,
        "seed": seed,
        "data": source,
        "data_sha256": sha256,
    }
    items = {"word": probe.words, "animate": probe.animate, "projection": probe.projections}
    return Evaluation(summary, pd.DataFrame(items))
