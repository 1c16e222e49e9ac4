"""Yue & Hale's animacy probe: can a straight cut through the word vectors find the living?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_predict

from cuebank.errors import InputError
from cuebank.models.lexical.backoff import Vectors
from cuebank.models.lexical.model import LexicalModel

MOST_PER_CLASS = 5000  # the paper's count of inanimate nouns
FOLDS = 5  # each is the paper's split of 80 to 20; all five leave less to the luck of one
CLASSES = ("inanimate", "animate")


@dataclass(frozen=True)
class Probe:
    words: list[str]
    animate: NDArray[np.bool_]
    projections: NDArray[np.float64]  # w . x + b, by a classifier that had not seen the word
    known: int  # how many labelled nouns the model has, before classes are cut to size

    def scores(self) -> dict[str, float]:
        """The paper's Table 3, and what guessing the larger class would score."""
        guessed = self.projections > 0
        by_class = metrics.precision_recall_fscore_support(self.animate, guessed, zero_division=0)
        return {
            "accuracy": float(np.mean(guessed == self.animate)),
            "auc": float(metrics.roc_auc_score(self.animate, self.projections)),
            "balanced_accuracy": float(metrics.balanced_accuracy_score(self.animate, guessed)),
            "majority_accuracy": float(max(self.animate.mean(), 1 - self.animate.mean())),
            **{
                f"{name}_{metric}": values[place].item()
                for place, name in enumerate(CLASSES)
                for metric, values in zip(
                    ("precision", "recall", "f1", "support"), by_class, strict=True
                )
            },
        }


def probe_animacy(model: LexicalModel, labels: Mapping[str, bool], seed: int) -> Probe:
    known = sorted(word for word in labels if word in model.word_index)
    random = np.random.default_rng(seed)
    words: list[str] = []
    for is_animate, name in enumerate(CLASSES):
        members = [word for word in known if labels[word] == is_animate]
        if len(members) < FOLDS:
            raise InputError(
                f"The model knows {len(members)} {name} nouns, and the probe needs {FOLDS}. Train "
                "on more text, or with a lower --min-count."
            )
        words += [members[at] for at in sorted(random.permutation(len(members))[:MOST_PER_CLASS])]
    animate = np.array([labels[word] for word in words])
    vectors = model.word_vectors[model.word_rows(words)[0]].astype(np.float64)
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=int(random.integers(2**32)))
    classifier = LogisticRegression(max_iter=2000)
    held_out = cross_val_predict(classifier, vectors, animate, cv=folds, method="decision_function")
    return Probe(words, animate, held_out, len(known))


def predict_ratings(
    vectors: Vectors, nouns: Sequence[str], ratings: NDArray[np.float64], seed: int
) -> NDArray[np.float64]:
    """Each noun's rating by a ridge regression on the vectors, which had not seen that noun.

    It is NaN for a noun without a rating, or without a vector of its own or of its lemma.
    """
    forms = [vectors.known_form(noun) for noun in nouns]
    used = [at for at, form in enumerate(forms) if form and not np.isnan(ratings[at])]
    groups = [forms[at] for at in used]  # a noun that is listed twice stays within one fold
    if len(set(groups)) < 2 * FOLDS:
        raise InputError(
            f"The model knows {len(set(groups))} of the rated nouns, and the probe needs "
            f"{2 * FOLDS}."
        )
    inputs = np.array([vectors.direction(nouns[at]) for at in used])
    folds = GroupKFold(FOLDS, shuffle=True, random_state=seed)
    predicted = np.full(len(nouns), np.nan)
    predicted[used] = cross_val_predict(RidgeCV(), inputs, ratings[used], groups=groups, cv=folds)
    return predicted
