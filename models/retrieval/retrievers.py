"""Retrievers that weigh the whole words of the cue's sentence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from cuebank.errors import InputError
from cuebank.models.arrays import Floats
from cuebank.models.conventions import Convention
from cuebank.models.grammar.bilinear import GrammarModel
from cuebank.models.grammar.settings import grammar_kind
from cuebank.models.lexical.backoff import Vectors
from cuebank.models.retrieval.agreement import Agreement, match_agreement
from cuebank.models.retrieval.features import Retrievals, tagged_retrievals
from cuebank.models.retrieval.race import Probe, activations, run_race
from cuebank.models.retrieval.spread import Roles, Spread
from cuebank.models.retrieval.tagged import TaggedSentence, Tags
from cuebank.models.words import host_token

COLUMNS = "columns"  # the variant of actr that takes its features from the stimuli


class Stimulus(NamedTuple):
    """What is known of a cue besides its words."""

    target: Sequence[int] = ()  # the places of the word or phrase that it should retrieve
    probe: Probe | None = None  # from the feature columns
    is_marked: bool = False  # the user chose this word as a cue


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
    unknown: Sequence[int] = ()  # 0-based places of words whose vectors were backed off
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
    variant: str | None  # None if it has no variants
    has_vocabulary: bool
    timed: bool = False

    @property
    def reads_features(self) -> bool:
        return (self.name, self.variant) == ("actr", COLUMNS)

    def kinds(self, convention: Convention) -> list[str]:
        """The trained models that this variant needs."""
        if self.reads_features:
            return []
        kinds = [grammar_kind(self.variant or "") if k == "grammar" else k for k in self.models]
        if self.name == "mixed" and convention.agreement_weight:
            kinds.append("animacy")
        return kinds

    def retrieve(
        self,
        words: Sequence[str],
        models: Mapping[str, Any],
        convention: Convention,
        tags: Tags | None,
        stimulus: Stimulus = UNMARKED,
    ) -> Retrieval:
        kinds = (kind for kind in self.kinds(convention) if kind in models)
        needed = {kind.partition(":")[0]: models[kind] for kind in kinds}
        found = self.compute(Cue(words, self.variant or "", needed, convention, tags, stimulus))
        if np.shape(found.weights) != (len(words) - 1,) or np.less(found.weights, 0).any():
            raise InputError(
                f"The retriever '{self.name}' must give a weight of 0 or more to each of the "
                f"{len(words) - 1} words before the cue in '{' '.join(words)}'."
            )
        return found


RETRIEVERS: dict[str, Retriever] = {}


def retriever(
    *models: str, variant: str | None = None, has_vocabulary: bool = False, timed: bool = False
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


@retriever("supertagger", "grammar", variant="")
def grammar(cue: Cue) -> Retrieval:
    """Yue & Hale's grammar-bilinear model.

    A word's score is x' W y, where x codes the window of supertags that ends at the word, and y the
    window that ends at the cue. The weights are the softmax of the scores.

    Args:
        cue: The supertags up to the cue, and the trained grammar model. The variant is the relation
            to retrieve, as in `grammar:obj`.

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


@retriever("supertagger", "grammar", "lexical", variant="", has_vocabulary=True)
def mixed(cue: Cue) -> Retrieval:
    """Yue & Hale's mixture of the grammar model and the lexical model.

    The weights are softmax(grammar_weight * grammar score + lexical_weight * lexical score). An
    `agreement_weight` above 0 adds that many times the agreement score, which the paper lacks.

    Args:
        cue: The words and supertags up to the cue, both trained models, and the convention. The
            variant is the relation to retrieve, as in `mixed:obj`.

    Returns:
        A weight for each earlier word. They sum to 1. Words whose vectors were backed off are
        listed.

    Example:
        >>> import cuebank, pandas
        >>> sentence = "The {target:key} to the {distractor:doors} {cue:was} lost."
        >>> scores = cuebank.score(pandas.DataFrame({"sentence": [sentence]}), "correct@mixed")
        >>> scores["correct@mixed"].round(2).tolist()
        [1.0]
    """
    relation = cue.models["grammar"].relation
    if cue.convention.agreement_weight and not relation.lower().startswith("nsubj"):
        raise InputError(
            f"A verb agrees with its subject, so agreement_weight cannot be used to retrieve its "
            f"{relation}. Score this predictor in a run of its own, without agreement_weight."
        )
    scores, unknown = lexical_scores(cue.models["lexical"], cue.words, relation)
    matches = _agreement(cue).scores if cue.convention.agreement_weight else np.zeros_like(scores)
    return Retrieval(_shares(mix(_grammar_scores(cue), scores, matches, cue.convention)), unknown)


@retriever("lexical", variant="nsubj", has_vocabulary=True)
def lexical(cue: Cue) -> Retrieval:
    """Yue & Hale's lexical model, Asymw2v.

    A word's score is the dot product of the cue's vector and the word's vector as a dependent in
    one relation. The weights are the softmax of the scores.

    Args:
        cue: The words up to the cue, the trained lexical model, and the relation as the variant.

    Returns:
        A weight for each earlier word. They sum to 1. Words whose vectors were backed off are
        listed.

    Example:
        >>> import cuebank, pandas
        >>> sentence = "The {target:key} to the {distractor:doors} {cue:was} lost."
        >>> scores = cuebank.score(pandas.DataFrame({"sentence": [sentence]}), "relret@lexical")
        >>> scores["relret@lexical"].round(2).tolist()
        [0.92]
    """
    scores, unknown = lexical_scores(cue.models["lexical"], cue.words, cue.variant)
    return Retrieval(_shares(scores), unknown)


@retriever("supertagger", "animacy")
def agreement(cue: Cue) -> Retrieval:
    """How well each noun agrees with a verb, an auxiliary or a reflexive.

    A word scores +1 for each of the cue's person, number and gender that it matches, and -1 for
    each that it does not. A word that is no noun matches none. The weights are the softmax of the
    scores.

    Args:
        cue: The words and supertags up to the cue, and the lexicon.

    Returns:
        A weight for each earlier word. They sum to 1. A cue that agrees with nothing has a `fault`.

    Example:
        >>> import cuebank, pandas
        >>> sentence = "The {target:key} to the {distractor:doors} {cue:were} lost."
        >>> scores = cuebank.score(pandas.DataFrame({"sentence": [sentence]}), "relret@agreement")
        >>> scores["relret@agreement"].round(2).tolist()
        [0.12]
    """
    found, fault = _agreement(cue), ""
    if not found.forms:
        fault = (
            "agreement models verbs and reflexives, but the cue is not tagged as either. "
            "`cuebank supertag` shows the tags, and --tags takes corrected ones."
        )
    return Retrieval(_shares(found.scores), fault=fault)


@retriever("supertagger", "animacy", variant="tags", timed=True)
def actr(cue: Cue) -> Retrieval:
    """Lewis & Vasishth's (2005) model: each noun's probability of winning a noisy race.

    A noun's activation is its base level, plus the activation that spreads from the features that
    it matches, less a penalty for each that it does not. `race.activations` has the formula.

    Args:
        cue: The words and supertags up to the cue, or with the variant `columns` the user's
            features; and the model's parameters, in the convention.

    Returns:
        A probability for each earlier word, which is 0 unless it is a noun, and the expected time
        in ms of all the cue's retrievals. Without columns, there is a `fault` unless the cue
        retrieves a verb's subject, the filler of its object gap, or a reflexive's antecedent.

    Example:
        >>> import cuebank, pandas
        >>> sentence = "The {target:key} to the {distractor:doors} {cue:was} lost."
        >>> scores = cuebank.score(pandas.DataFrame({"sentence": [sentence]}), "latency@actr")
        >>> scores["latency@actr"].round(2).tolist()
        [47.66]
    """
    if cue.variant == COLUMNS:
        probe, others, fault = Retrievals(cue.stimulus.probe or Probe((), ()))
    elif cue.variant == "tags":
        lexicon, target = cue.models["animacy"], cue.stimulus.target
        probe, others, fault = tagged_retrievals(_tagged(cue), lexicon, target)
    else:
        raise InputError(f"There is no retriever 'actr:{cue.variant}'. Write actr or actr:columns.")
    weights, time = _race(probe, cue)
    time += sum(_race(other, cue)[1] for other in others)
    if fault:
        fault = (
            "actr models the retrieval of subjects, of objects at gaps and of the antecedents of "
            f"reflexives, but {fault}. Give the features yourself, with actr:columns."
        )
    return Retrieval(weights, latency=time if probe.cues else np.nan, fault=fault)


def lexical_scores(
    vectors: Vectors, words: Sequence[str], relation: str
) -> tuple[Floats, list[int]]:
    """Each earlier word's score for the last, and the places of words that were backed off."""
    *candidates, head = map(host_token, words)
    found = [*(vectors.dependent(word, relation) for word in candidates), vectors.cue(head)]
    scores = vectors.scores(head, candidates, relation).astype(np.float64)
    return scores, [place for place, word in enumerate(found) if not word.is_known]


def mix(syntactic: Floats, lexical: Floats, agreement: Floats, convention: Convention) -> Floats:
    return (
        convention.grammar_weight * syntactic
        + convention.lexical_weight * lexical
        + convention.agreement_weight * agreement
    )


def _race(probe: Probe, cue: Cue) -> tuple[Floats, float]:
    weights, convention = np.zeros(len(cue.words) - 1), cue.convention
    if not probe.chunks:  # with nothing in memory, a retrieval fails at the threshold
        return weights, 1000 * convention.actr_factor * np.exp(-convention.actr_threshold)
    shares, time = run_race(activations(probe, len(weights), convention), convention)
    weights[[chunk.place for chunk in probe.chunks]] = shares
    return weights, time


def _tagged(cue: Cue) -> TaggedSentence:
    assert cue.tags is not None
    return TaggedSentence.of(cue.words, cue.tags, cue.models["animacy"], cue.stimulus.is_marked)


def _agreement(cue: Cue) -> Agreement:
    return match_agreement(_tagged(cue), cue.models["animacy"])


def _grammar_scores(cue: Cue) -> Floats:
    assert cue.tags is not None
    model: GrammarModel = cue.models["grammar"]
    *candidates, last = cue.tags.hosts
    return model.scores(cue.tags.categories, last)[candidates]


def _shares(scores: Floats) -> Floats:
    return softmax(scores) if len(scores) else scores
