"""Retrievers that weigh the whole words of the cue's sentence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from cuebank.errors import InputError
from cuebank.models.conventions import Convention
from cuebank.models.grammar.bilinear import GrammarModel
from cuebank.models.lexical.model import LexicalModel
from cuebank.models.retrieval.features import tagged_probe
from cuebank.models.retrieval.race import Probe, activations, run_race
from cuebank.models.retrieval.spread import Floats, Roles, Spread
from cuebank.models.words import host_token

COLUMNS = "columns"  # the variant of actr that takes its features from the stimuli


class Tags(NamedTuple):
    categories: Sequence[str]  # of the tokens up to and including the cue's
    hosts: Sequence[int]  # for each word, the place of the token that stands for it


class Stimulus(NamedTuple):
    """What is known of a cue besides its words."""

    target: int | None = None  # the place of the word that it should retrieve
    probe: Probe | None = None  # from the feature columns


UNMARKED = Stimulus()


@dataclass(frozen=True)
class Cue:
    """What a retriever is given."""

    words: Sequence[str]  # as written, up to and including the cue
    variant: str  # what follows the colon in the retriever's name
    models: Mapping[str, Any]  # the trained models that it registered for, by kind
    convention: Convention
    tags: Tags | None  # if it registered for the supertagger
    stimulus: Stimulus = UNMARKED


@dataclass(frozen=True)
class Retrieval:
    weights: Floats  # one for each word before the cue
    unknown: Sequence[int] = ()  # 0-based places of words outside the vocabulary
    latency: float = np.nan  # in ms, if it registered as timed
    fault: str = ""  # why the retriever does not model this cue's retrieval, if it does not


def word_spread(
    found: Retrieval, roles: Roles, convention: Convention, before: Spread | None = None
) -> Spread:
    """One head, no start token, and no weight on the cue."""
    return Spread.of_words(np.append(found.weights, 0.0), roles, convention, before, found.latency)


Retrieve = Callable[[Cue], Retrieval]


@dataclass(frozen=True)
class Retriever:
    name: str
    compute: Retrieve
    models: tuple[str, ...]
    variant: str  # empty if it has no variants
    has_vocabulary: bool
    timed: bool = False

    @property
    def reads_features(self) -> bool:
        return (self.name, self.variant) == ("actr", COLUMNS)

    @property
    def reads_english_spelling(self) -> bool:
        return self.name == "actr" and not self.reads_features

    @property
    def kinds(self) -> tuple[str, ...]:
        """The trained models that this variant needs."""
        return () if self.reads_features else self.models

    def retrieve(
        self,
        words: Sequence[str],
        models: Mapping[str, Any],
        convention: Convention,
        tags: Tags | None,
        stimulus: Stimulus = UNMARKED,
    ) -> Retrieval:
        needed = {kind: model for kind, model in models.items() if kind in self.models}
        found = self.compute(Cue(words, self.variant, needed, convention, tags, stimulus))
        if np.shape(found.weights) != (len(words) - 1,) or np.any(np.less(found.weights, 0)):
            raise InputError(
                f"The retriever '{self.name}' must give a weight of 0 or more to each of the "
                f"{len(words) - 1} words before the cue in '{' '.join(words)}'."
            )
        return found


RETRIEVERS: dict[str, Retriever] = {}


def retriever(
    *models: str, variant: str = "", has_vocabulary: bool = False, timed: bool = False
) -> Callable[[Retrieve], Retrieve]:
    """Register a function as the retriever of its name.

    `models` are the kinds of trained model that it needs, and `variant` is the default for one
    that is named as in `lexical:obj`. With `has_vocabulary`, its unknown words are reported.
    One that is `timed` also gives a latency.
    """

    def register(function: Retrieve) -> Retrieve:
        name = function.__name__.lower()
        RETRIEVERS[name] = Retriever(name, function, models, variant, has_vocabulary, timed)
        return function

    return register


@retriever()
def uniform(cue: Cue) -> Retrieval:
    """The same weight on every earlier word: 1 / n for each of n words.

    It knows only how many words there are, so it shows what length alone does to a measure.

    Args:
        cue: The sentence's words, up to the cue.

    Returns:
        A weight for each earlier word. They sum to 1.

    Example:
        >>> import cuebank, pandas
        >>> sentence = "The {target:key} to the {distractor:doors} {cue:was} lost."
        >>> scores = cuebank.score(pandas.DataFrame({"sentence": [sentence]}), "target@uniform")
        >>> scores["target@uniform"].round(2).tolist()
        [0.2]
    """
    return Retrieval(np.ones(len(cue.words) - 1) / max(len(cue.words) - 1, 1))


@retriever()
def recency(cue: Cue) -> Retrieval:
    """A weight in proportion to 1 / distance, counted in words.

    It shows what the words' places alone do to a measure.

    Args:
        cue: The sentence's words, up to the cue.

    Returns:
        A weight for each earlier word. They sum to 1.

    Example:
        >>> import cuebank, pandas
        >>> sentence = "The {target:key} to the {distractor:doors} {cue:was} lost."
        >>> scores = cuebank.score(pandas.DataFrame({"sentence": [sentence]}), "relret@recency")
        >>> scores["relret@recency"].round(2).tolist()
        [0.2]
    """
    nearness = 1 / np.arange(len(cue.words) - 1, 0, -1)
    return Retrieval(nearness / max(nearness.sum(), 1))


@retriever("supertagger", "grammar")
def grammar(cue: Cue) -> Retrieval:
    """Yue & Hale's grammar-bilinear model.

    A word's score is x' W y, where x codes the window of supertags that ends at the word, and y the
    window that ends at the cue. The weights are the softmax of the scores.

    Args:
        cue: The supertags up to the cue, and the trained grammar model.

    Returns:
        A weight for each earlier word. They sum to 1.

    Example:
        >>> import cuebank, pandas
        >>> sentence = "The {target:key} to the {distractor:doors} {cue:was} lost."
        >>> scores = cuebank.score(pandas.DataFrame({"sentence": [sentence]}), "correct@grammar")
        >>> scores["correct@grammar"].round(2).tolist()
        [1.0]
    """
    return Retrieval(_shares(_grammar_scores(cue)))


@retriever("supertagger", "grammar", "lexical", has_vocabulary=True)
def mixed(cue: Cue) -> Retrieval:
    """Yue & Hale's mixture of the grammar model and the lexical model.

    The weights are softmax(grammar_weight * grammar score + lexical_weight * lexical score).

    Args:
        cue: The words and supertags up to the cue, both trained models, and the convention.

    Returns:
        A weight for each earlier word. They sum to 1. Words outside the lexical model's vocabulary
        are listed.

    Example:
        >>> import cuebank, pandas
        >>> sentence = "The {target:key} to the {distractor:doors} {cue:was} lost."
        >>> scores = cuebank.score(pandas.DataFrame({"sentence": [sentence]}), "correct@mixed")
        >>> scores["correct@mixed"].round(2).tolist()
        [1.0]
    """
    relation = cue.models["grammar"].relation
    scores, unknown = lexical_scores(cue.models["lexical"], cue.words, relation)
    return Retrieval(_shares(mix(_grammar_scores(cue), scores, cue.convention)), unknown)


@retriever("lexical", variant="nsubj", has_vocabulary=True)
def lexical(cue: Cue) -> Retrieval:
    """Yue & Hale's lexical model, Asymw2v.

    A word's score is the dot product of the cue's vector and the word's vector as a dependent in
    one relation. The weights are the softmax of the scores.

    Args:
        cue: The words up to the cue, the trained lexical model, and the relation as the variant.

    Returns:
        A weight for each earlier word. They sum to 1. Words outside the vocabulary are listed.

    Example:
        >>> import cuebank, pandas
        >>> sentence = "The {target:key} to the {distractor:doors} {cue:was} lost."
        >>> scores = cuebank.score(pandas.DataFrame({"sentence": [sentence]}), "relret@lexical")
        >>> scores["relret@lexical"].round(2).tolist()
        [0.97]
    """
    scores, unknown = lexical_scores(cue.models["lexical"], cue.words, cue.variant)
    return Retrieval(_shares(scores), unknown)


@retriever("supertagger", variant="tags", timed=True)
def actr(cue: Cue) -> Retrieval:
    """Lewis & Vasishth's (2005) model: each noun's probability of winning a noisy race.

    A noun's activation is its base level, plus the activation that spreads from the features that
    it matches, less a penalty for each that it does not. `race.activations` has the formula.

    Args:
        cue: The words and supertags up to the cue, or with the variant `columns` the user's
            features; and the model's parameters, in the convention.

    Returns:
        A probability for each earlier word, which is 0 unless it is a noun, and the expected time
        in ms. Without columns, a cue that is no verb's retrieval of its subject has a `fault`.

    Example:
        >>> import cuebank, pandas
        >>> sentence = "The {target:key} to the {distractor:doors} {cue:was} lost."
        >>> scores = cuebank.score(pandas.DataFrame({"sentence": [sentence]}), "latency@actr")
        >>> scores["latency@actr"].round(2).tolist()
        [47.66]
    """
    if cue.variant == COLUMNS:
        probe, fault = cue.stimulus.probe or Probe((), ()), ""
    elif cue.variant == "tags":
        assert cue.tags is not None
        probe, fault = tagged_probe(cue.words, *cue.tags, cue.stimulus.target)
    else:
        raise InputError(f"There is no retriever 'actr:{cue.variant}'. Write actr or actr:columns.")
    weights, convention = np.zeros(len(cue.words) - 1), cue.convention
    # With nothing in memory, a retrieval fails at the threshold.
    time = 1000 * convention.actr_factor * np.exp(-convention.actr_threshold)
    if probe.chunks:
        shares, time = run_race(activations(probe, len(weights), convention), convention)
        weights[[chunk.place for chunk in probe.chunks]] = shares
    if fault:
        fault = (
            f"actr models only a verb's retrieval of its subject, but {fault}. Give the features "
            "yourself, with actr:columns."
        )
    return Retrieval(weights, latency=time if probe.cues else np.nan, fault=fault)


def lexical_scores(
    model: LexicalModel, words: Sequence[str], relation: str
) -> tuple[Floats, list[int]]:
    """Each earlier word's score for the last, and the places that took the unknown vector."""
    *candidates, head = map(host_token, words)
    known = np.append(model.context_rows(candidates, relation)[1], model.word_rows([head])[1])
    scores = model.scores(head, candidates, relation).astype(np.float64)
    return scores, np.flatnonzero(~known).tolist()


def mix(syntactic: Floats, lexical: Floats, convention: Convention) -> Floats:
    return convention.grammar_weight * syntactic + convention.lexical_weight * lexical


def _grammar_scores(cue: Cue) -> Floats:
    assert cue.tags is not None
    model: GrammarModel = cue.models["grammar"]
    *candidates, last = cue.tags.hosts
    return model.scores(cue.tags.categories, last)[candidates]


def _shares(scores: Floats) -> Floats:
    return softmax(scores) if len(scores) else scores
