"""Other ways to score a verb's subjects with the bundled lexical model, against the one in use.

Their settings were chosen on the treebank. DTFit's ratings only decide which are kept.
"""

from collections import defaultdict
from functools import cache

import numpy as np
from scipy import stats

from benchmarks.harness import PUBLIC_DATA, figure, heading
from benchmarks.starter import RATINGS, Scorer, attested_pairs, rare_people_win, true_subject_wins
from cuebank.models.lexical.backoff import Vectors
from cuebank.models.lexical.linear import unit
from cuebank.models.lexical.spelling import lemmas
from cuebank.pipeline.weights.trained import find_trained
from cuebank.storage.lexical.ratings import read_ratings

LEMMA_SHARE, PROTOTYPE_WEIGHT, USUAL_SUBJECTS = 0.5, 3, 5000


def without_back_off(vectors: Vectors) -> Scorer:
    model = vectors.model

    def scores(verb: str, nouns: list[str], relation: str) -> np.ndarray:
        pooled = model.context_index[f"<UNK>/{relation}"]
        rows = [model.context_index.get(f"{noun.lower()}/{relation}", pooled) for noun in nouns]
        return model.context_vectors[rows] @ model.word_vectors[model.word_rows([verb])[0][0]]

    return scores


def with_lemmas(vectors: Vectors) -> Scorer:
    """A verb's vector is mixed with the mean of all its regular forms."""
    model, forms = vectors.model, defaultdict(list)

    def lemma(word: str) -> str:
        return next((form for form in lemmas(word) if form in model.word_index), word)

    for word, row in model.word_index.items():
        forms[lemma(word)].append(row)

    def scores(verb: str, nouns: list[str], relation: str) -> np.ndarray:
        cue = vectors.cue(verb).vector
        if rows := forms.get(lemma(verb.lower())):
            mean = np.average(model.word_vectors[rows], axis=0, weights=model.word_counts[rows])
            cue = (1 - LEMMA_SHARE) * cue + LEMMA_SHARE * mean
        return np.array([vectors.dependent(noun, relation).vector for noun in nouns]) @ cue

    return scores


def with_prototype(vectors: Vectors) -> Scorer:
    """Adds a noun's cosine with the mean of the verb's usual subjects."""
    usual = vectors.dependents("nsubj", USUAL_SUBJECTS)

    def directions(words: list[str]) -> np.ndarray:
        return np.array([vectors.direction(word) for word in words])

    subjects = directions(usual.words)

    @cache
    def prototype(verb: str) -> np.ndarray:
        return unit(usual.probabilities(vectors.cue(verb).vector) @ subjects)

    def scores(verb: str, nouns: list[str], relation: str) -> np.ndarray:
        similarity = directions(nouns) @ prototype(verb)
        return vectors.scores(verb, nouns, relation) + PROTOTYPE_WEIGHT * similarity

    return scores


def main() -> None:
    vectors = find_trained("lexical", None).load()
    ratings, pairs = read_ratings(PUBLIC_DATA / RATINGS["DTFit"]), attested_pairs("train")
    scorers = {
        "back-off, as used": vectors.scores,
        "no back-off": without_back_off(vectors),
        "back-off and lemmas": with_lemmas(vectors),
        "back-off and a prototype": with_prototype(vectors),
    }
    rated = list(zip(ratings.first, ratings.second, strict=True))
    fits = {
        name: np.array([scorer(verb, [noun], "nsubj").item() for verb, noun in rated])
        for name, scorer in scorers.items()
    }
    samples = np.random.default_rng(0).integers(len(rated), size=(1000, len(rated)))

    def rho(scores: np.ndarray, rows: np.ndarray | slice) -> float:
        return stats.spearmanr(scores[rows], ratings.values[rows]).statistic

    for name, scorer in scorers.items():
        heading(f"Plausibility with {name}")
        gains = [rho(fits[name], rows) - rho(fits["back-off, as used"], rows) for rows in samples]
        lower, upper = np.quantile(gains, [0.025, 0.975])
        figure(f"DTFit, rho on all {len(rated)} pairs", f"{rho(fits[name], slice(None)):.3f}")
        figure("its gain over the one in use, 95% interval", f"{lower:.3f} to {upper:.3f}")
        figure("true subject wins, EWT train", f"{true_subject_wins(scorer, pairs):.3f}")
        figure("a rare person beats a common thing", f"{rare_people_win(scorer, vectors):.3f}")


if __name__ == "__main__":
    if PUBLIC_DATA.exists():
        main()
    else:
        figure("skipped", f"the public data is not in {PUBLIC_DATA}")
