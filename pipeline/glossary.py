"""What each predictor means: in words, its unit, and what in a sentence can move it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from cuebank.models.conventions import Convention
from cuebank.models.language.masks import UNLIMITED, Memory
from cuebank.models.retrieval.heads import is_selection, split_files
from cuebank.models.retrieval.locality import OF_TREES
from cuebank.models.retrieval.memory import named_memory
from cuebank.models.retrieval.predictors import split_model
from cuebank.pipeline.commands.check.properties import DISTANCE, LENGTH, ROLE_WORDS, Property
from cuebank.storage.files import Json

PROPORTION, INFORMATION = "proportion", "information"
LENGTH_IS_HARMLESS = "The conditions differ in length, but what is tested does not depend on it."


class Meaning(NamedTuple):
    phrase: str  # can be the subject of a sentence
    definition: str
    unit: str = ""


MEASURES = {
    "target": Meaning("the weight on the target", "It runs from 0 to 1.", PROPORTION),
    "distractor": Meaning("the weight on the distractor", "It runs from 0 to 1.", PROPORTION),
    "relret": Meaning(
        "the target's share of retrieval",
        "This is the target's weight divided by that of the target and the distractor together. "
        "At 0.5 they tie, and lower values mean more interference.",
        PROPORTION,
    ),
    "correct": Meaning(
        "the accuracy of retrieval",
        "It is 1 when the target has more weight than any other earlier word, and otherwise 0. A "
        "tie shares the credit.",
        PROPORTION,
    ),
    "misled": Meaning(
        "the rate of retrieving the distractor",
        "It is 1 when the distractor has the most weight.",
        PROPORTION,
    ),
    "astray": Meaning(
        "the rate of retrieving some other word",
        "It is 1 when a word that is neither target nor distractor has the most weight.",
        PROPORTION,
    ),
    "first": Meaning("the weight on the first word", "It runs from 0 to 1.", PROPORTION),
    "previous": Meaning("the weight on the previous word", "It runs from 0 to 1.", PROPORTION),
    "entropy": Meaning(
        "the entropy of the weights",
        "It is low when one word gets nearly all the weight, and high when many words compete.",
        INFORMATION,
    ),
    "nae": Meaning(
        "the normalised entropy of the weights",
        "It is 0 when one earlier word gets all the weight, and 1 when all get the same.",
        PROPORTION,
    ),
    "delta_nae": Meaning(
        "the change in normalised entropy",
        "It says how much more or less evenly the weight is spread than one step earlier.",
        PROPORTION,
    ),
    "manhattan": Meaning(
        "the shift of the weights",
        "This Manhattan distance adds up how much each weight differs from one step earlier.",
    ),
    "step_emd": Meaning(
        "the distance that the weights move",
        "This earth mover's distance says how much weight has moved since the step before, and "
        "how far.",
    ),
    "emd": Meaning(
        "the earth mover's distance between paired sentences",
        "It says how much weight must be moved, and across how many words, to turn the cue's "
        "weights in one sentence of a pair into those in the other.",
        "words",
    ),
    "latency": Meaning(
        "the retrieval time", "It is the time that a retrieval takes on average.", "ms"
    ),
}
OF_WORDS = {
    "surprisal": Meaning(
        "the word's surprisal",
        "It says how unexpected the word is after the words before it: the negative logarithm of "
        "its probability.",
        INFORMATION,
    ),
    "length": Meaning("the word's length", "", "characters"),
    "frequency": Meaning("the word's frequency", "One step up is ten times as common.", "Zipf"),
    "pieces": Meaning(
        "the word's number of tokens", "A language model may split a word.", "tokens"
    ),
    "context": Meaning("the length of the word's context", "It counts the earlier tokens."),
    "site": Meaning("the marker of retrieval sites", "It is 1 at a verb with an earlier subject."),
    "dependency_length": Meaning(
        "the word's dependency length",
        "It adds up the distances to the earlier words that the word depends on or governs.",
        "words",
    ),
    "integration_cost": Meaning(
        "the word's integration cost",
        "In Dependency Locality Theory (Gibson 2000), a noun or a verb costs 1, and linking a word "
        "to an earlier one costs 1 for each noun or verb on the way.",
    ),
    "storage_cost": Meaning(
        "the storage cost at the word",
        "It counts the later words that are still awaited, because they depend on or govern a word "
        "that has been read.",
    ),
    "embedding_depth": Meaning(
        "the word's depth of embedding",
        "It counts the clauses around the word that interrupt another clause.",
    ),
    "key_distance": Meaning(
        "the distance between the two nouns' keys",
        "A key is the vector by which an attention head finds a word.",
    ),
    "key_cosine": Meaning("the cosine of the two nouns' keys", "It is 1 when they point one way."),
    "split": Meaning(
        "the split of attention between the two nouns",
        "It is 1 when the target and the distractor get the same, and 0 when one gets it all.",
        "bits",
    ),
}
RETRIEVERS = {
    "grammar": Meaning(
        "Yue & Hale's grammar model",
        "That model weighs each word by how well its syntactic category, or supertag, suits the "
        "cue's.",
    ),
    "lexical": Meaning(
        "Yue & Hale's lexical model",
        "That model weighs each word by how plausible it is with the cue, from word vectors alone.",
    ),
    "mixed": Meaning(
        "Yue & Hale's mixed model",
        "That model weighs each word by both its syntactic category and its plausibility.",
    ),
    "agreement": Meaning(
        "the agreement model",
        "That model weighs each noun by how well it matches the cue in person, number and gender.",
    ),
    "actr": Meaning(
        "ACT-R",
        "In that model of memory (Lewis & Vasishth 2005), nouns that match the features which the "
        "cue seeks race to be retrieved.",
    ),
    "uniform": Meaning("the uniform baseline", "That baseline weighs all earlier words alike."),
    "recency": Meaning("the recency baseline", "That baseline weighs a word by 1 / its distance."),
}
_HEADS = (
    "An attention head is a part of the language model that spreads weight over earlier words. "
    "Layers and heads count from 0."
)
_WEIGHTINGS = {
    "norm": "With :norm, each weight is scaled by the length of the vector that it passes on.",
    "residual": "With :residual, each weight is scaled by its part in the layer's whole output.",
}
_OF_NOUNS_ALONE = (
    "target",
    "distractor",
    "relret",
    "correct",
    "misled",
    "astray",
    "entropy",
    "latency",
)


@dataclass(frozen=True)
class Named:
    """A predictor known by its name alone, since the script that defined it may be gone.

    >>> Named.of("relret@4.3").phrase
    "the target's share of retrieval in head 3 of layer 4"
    """

    name: str
    measure: str  # or the property of a word, or a column of the user's
    retriever: str  # without its variant; empty if it has none
    variant: str
    model: str = ""  # the language model's short name, in a run of several
    memory: Memory = UNLIMITED  # of surprisal

    @classmethod
    def of(cls, name: str) -> "Named":
        plain, model = split_model(name)
        measure, _, retriever = (part.strip() for part in plain.partition("@"))
        if measure.lower() == "surprisal" and (memory := named_memory(retriever.lower())):
            return cls(name, "surprisal", "", "", model, memory)
        files, rest = split_files(retriever)
        base, _, variant = rest.lower().partition(":")
        return cls(name, measure.lower(), files or base, variant, model)

    @property
    def uses_heads(self) -> bool:
        return bool(split_files(self.retriever)[0]) or is_selection(self.retriever)

    @property
    def meaning(self) -> Meaning | None:
        return (MEASURES if self.retriever else OF_WORDS).get(self.measure)

    @property
    def phrase(self) -> str:
        if not (self.model and (self.meaning or self.retriever)):
            return self._phrase
        return f"{self._phrase} {'of' if self.uses_heads else 'in'} {self.model}"

    @property
    def _phrase(self) -> str:
        if any(self.memory):
            return f"surprisal with {memory_in_words(self.memory)}"
        if not self.retriever:
            return self.meaning.phrase if self.meaning else self.name
        measure = self.meaning.phrase if self.meaning else f"the measure {self.measure}"
        if self.uses_heads:
            return f"{measure} in {heads_in_words(self.retriever)}"
        known = RETRIEVERS.get(self.retriever)
        phrase = f"{measure} in {known.phrase if known else f'the retriever {self.retriever}'}"
        return f"{phrase} of objects" if self.variant in ("obj", "dobj") else phrase

    def labelled(self, label: str = "") -> str:
        """The phrase, and then the name under which tables and figures show it."""
        label = label or self.name
        return self.phrase if label in self.phrase else f"{self.phrase} ({label})"

    def is_summed(self, convention: Convention) -> bool:
        """Whether it adds up heads or tokens, so that a proportion may exceed 1."""
        adds_heads = convention.head_pooling == "sum" and not is_one_head(self.retriever)
        return self.uses_heads and (adds_heads or convention.word_value == "sum")

    def unit(self, convention: Convention) -> str:
        """Empty if it has none that it shares with other measures."""
        unit = self.meaning.unit if self.meaning else ""
        if unit == PROPORTION and self.is_summed(convention):
            return ""
        return convention.logarithm if unit == INFORMATION else unit

    def is_moved_by(self, trait: Property, convention: Convention) -> bool:
        """Whether a difference that the design check finds could change this predictor."""
        counts_tokens, is_place = "pieces" in trait.name, trait.kind in (LENGTH, DISTANCE)
        if not self.retriever and self.measure in ("length", "frequency", "pieces"):
            return trait.kind == ROLE_WORDS
        if not self.retriever and self.measure in OF_TREES:
            return is_place and not counts_tokens
        if self.retriever in RETRIEVERS and counts_tokens:  # these weigh whole words
            return False
        if self.retriever == "actr":  # without a pace, all chunks are equally old
            return is_place and (convention.actr_pace > 0 or self.measure not in _OF_NOUNS_ALONE)
        if self.retriever in ("uniform", "recency"):
            return is_place
        if (self.measure, self.retriever) == ("relret", "lexical"):  # it sees three words alone
            return not is_place
        return "lexical" not in trait.name or self.retriever in ("lexical", "mixed")


def property_label(name: str) -> str:
    """The design check stores its properties under names that call a token a piece."""
    return name.replace("pieces", "tokens")


def is_one_head(selection: str) -> bool:
    return bool(re.fullmatch(r"each|(second_)?subject_head|\d+\.\d+", selection))


def heads_in_words(selection: str) -> str:
    named = {
        "all": "all heads",
        "each": "each head",
        "syntactic": "the syntactic heads",
        "subject_head": "the subject head",
        "second_subject_head": "the second subject head",
    }
    if selection in named:
        return named[selection]
    if split_files(selection)[0]:
        return f"the heads saved in {selection}"
    if "," in selection:
        return f"the layers or heads {selection.replace(',', ', ')}"
    if "." in selection:
        return "head {1} of layer {0}".format(*selection.split("."))
    layers = "layers" if "-" in selection else "layer"
    return f"the heads of {layers} {selection.replace('-', ' to ')}"


def memory_in_words(memory: Memory) -> str:
    size = memory.window or memory.half_life
    tokens = f"{size:g} token{'' if size == 1 else 's'}"
    return f"a window of {tokens}" if memory.window else f"a decay whose half-life is {tokens}"


def define_memory(memory: Memory) -> list[str]:
    """Sentences on a limited memory, for a report's definitions and for the methods."""
    if memory.window:
        return [
            "With a window, each token attends in every head of the language model only to that "
            "many of the latest tokens, itself included, and to a start token before the text.",
            "Each layer passes on what the one below it saw, so earlier words can still have an "
            "indirect effect.",
        ]
    return [
        "With a decay, the attention that a token gives to an earlier one is halved for each "
        "half-life between them, in every head of the language model, and the weights are rescaled "
        "to sum to 1. The text is read after a start token, which does not decay."
    ]


def cuts_in_words(manifest: Json) -> list[str]:
    """Sentences on the cuts that a manifest of scores records."""
    said = []
    for cut in manifest.get("cuts", ()):
        selection = cut["name"].partition("@")[2].strip()
        where = heads_in_words(selection if split_files(selection)[0] else selection.lower())
        said.append(f"The {cut['role']} was cut in {where}.")
    meaning = (
        "In a head that is cut, every later token gives the role's tokens no weight, and the "
        "softmax is taken over the rest. This holds for surprisal and for all measures of "
        "attention heads."
    )
    return [*dict.fromkeys(said), meaning] if said else []


def define(
    names: Iterable[str], convention: Convention, given: Collection[str] = ()
) -> dict[str, list[str]]:
    """Sentences on each predictor. What several have in common is said for the first alone.

    Those that were `given` with the data are in a unit that we do not know.
    """
    definitions: dict[str, list[str]] = {}
    said: set[str] = set()
    for predictor in map(Named.of, dict.fromkeys(names)):
        unit, meaning = predictor.unit(convention), predictor.meaning
        measured = f", measured in {unit}" if unit not in ("", PROPORTION) else ""
        if predictor.name in given:
            measured = ", as given in the data"
        phrase = f"{predictor.phrase}{measured}."
        if predictor.phrase == predictor.name:
            phrase = "a column of the data."
        more = [meaning.definition if meaning else "", *_on_retriever(predictor, convention)]
        definitions[predictor.name] = [phrase, *(new for new in more if new and new not in said)]
        said.update(more)
    return definitions


def _on_retriever(predictor: Named, convention: Convention) -> list[str]:
    if any(predictor.memory):
        return define_memory(predictor.memory)
    if not predictor.uses_heads:
        known = RETRIEVERS.get(predictor.retriever)
        return [known.definition] if known else []
    said = [_HEADS, _WEIGHTINGS.get(predictor.variant, "")]
    if not is_one_head(predictor.retriever) and predictor.measure != "emd":
        said.append(f"For several heads, the value is the {convention.head_pooling} of theirs.")
    if convention.word_value == "sum":
        said.append("For a word of several tokens, the value is the sum of theirs.")
    return said
