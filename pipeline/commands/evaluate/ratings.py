"""A lexical model against ratings of pairs or of animacy, or against WordNet's animacy."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.arrays import Floats
from cuebank.models.lexical.backoff import Vectors
from cuebank.models.lexical.lookup import plausibilities, similarities
from cuebank.models.lexical.model import LexicalModel
from cuebank.storage.files import Json, Location, locate
from cuebank.storage.lexical.ratings import AnimacyRatings, Ratings, read_ratings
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
    vectors: Vectors,
    data: Location | pd.DataFrame,
    *,
    relation: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    seed: int = 0,
) -> Evaluation:
    if (nouns := wordnet_in(data)) is None:
        ratings = read_ratings(data, relation, columns, encoding, sheet)
        if isinstance(ratings, AnimacyRatings):
            return _against_rated_animacy(vectors, ratings, seed)
        return _against_ratings(vectors, ratings)
    if relation or columns:
        raise InputError("The animacy probe takes neither --relation nor --column.")
    return _against_wordnet(vectors.model, nouns, str(data), seed)


def _against_ratings(vectors: Vectors, ratings: Ratings) -> Evaluation:
    relation = vectors.model.relation(ratings.relation) if ratings.relation else None
    if relation:
        scores = plausibilities(vectors, ratings.first, ratings.second, relation)
    else:
        scores = similarities(vectors.model, ratings.first, ratings.second)
    task = "plausibility" if relation else "similarity"
    summary = _correlation(ratings, scores, task, "pairs") | {"relation": relation}
    first, second = ("head", "dependent") if relation else ("word1", "word2")
    items = {
        first: ratings.first,
        second: ratings.second,
        "rating": ratings.values,
        "model": scores,
    }
    return Evaluation(summary, pd.DataFrame(items))


def _against_rated_animacy(vectors: Vectors, ratings: AnimacyRatings, seed: int) -> Evaluation:
    from cuebank.models.lexical.probe import predict_ratings  # scikit-learn is slow to import

    predicted = predict_ratings(vectors, ratings.nouns, ratings.values, seed)
    summary = _correlation(ratings, predicted, "rated animacy", "nouns") | {"seed": seed}
    items = {"word": ratings.nouns, "rating": ratings.values, "model": predicted}
    return Evaluation(summary, pd.DataFrame(items))


def _correlation(ratings: Ratings | AnimacyRatings, scores: Floats, task: str, unit: str) -> Json:
    rated = ~np.isnan(ratings.values)
    used = rated & ~np.isnan(scores)
    count = int(used.sum())
    if count < 3:
        raise InputError(
            f"{ratings.source}: the model knows the words of {count} of the {rated.sum()} rated "
            f"{unit}, and a correlation needs at least 3."
        )
    if np.ptp(ratings.values[used]) == 0 or np.ptp(scores[used]) == 0:
        raise InputError(
            f"{ratings.source}: the {count} known {unit} all have the same rating or the same "
            "score, so there is no correlation."
        )
    rho, p = map(float, stats.spearmanr(ratings.values[used], scores[used]))
    lower, upper = _rho_interval(rho, count)
    return {
        "score": rho,
        "metric": "spearman",
        "task": task,
        "lower": lower,
        "upper": upper,
        "p": p,
        "coverage": count / int(rated.sum()),
        unit: int(rated.sum()),
        f"{unit}_scored": count,
        f"{unit}_unrated": int((~rated).sum()),
        "columns": ", ".join(ratings.columns),
        "data": ratings.source,
        "data_sha256": ratings.sha256,
    }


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
