"""The terms of the baseline model, and how reports describe those that a study used."""

from collections.abc import Iterable
from itertools import chain

from cuebank.pipeline.report import prose
from cuebank.storage.files import Json

WORD_TERMS = {
    "length": "length",
    "frequency": "frequency",
    "length_by_frequency": "the product of length and frequency",
}
POSITION_TERMS = {
    "sentence_position": "a natural cubic spline of log position in the sentence",
    "text_position": "a natural cubic spline of log position in the text",
    "sentence_final": "a marker of sentence-final words",
    "before_comma": "a marker of words before a comma",
}
SMOOTHED = ("length", "frequency", "surprisal")
LOCALITY = ("dependency_length", "integration_cost", "storage_cost", "embedding_depth")
# The ladder of baselines. Each step holds the terms of those before it.
STEPS = {
    "words": "length and frequency",
    "position": "position and wrap-up",
    "surprisal": "surprisal",
    "smooth": "smooth terms",
    "locality": "locality",
}


def baseline_terms(corpus: Json) -> list[str]:
    """From a corpus's stored record. One that names no terms had only length and frequency."""
    return corpus.get("baseline", list(WORD_TERMS))


def controlled(steps: Iterable[str]) -> str:
    """What a model with these steps holds, for a sentence."""
    had = set(steps)
    labels = (label.split(" and ") for step, label in STEPS.items() if step in had)
    return prose.joined(chain.from_iterable(labels))


def describe_ladder(record: Json, steps: Iterable[str]) -> str:
    """Whole sentences, on the `steps` that were climbed and on any that a corpus lacked."""
    had = set(steps)
    labels = [label for step, label in STEPS.items() if step in had]
    listed = "; ".join(f"({number}) {label}" for number, label in enumerate(labels, 1))
    said = [f"The baseline is a ladder, in which each step keeps the terms before it: {listed}."]
    if "smooth" in had:
        said.append("The smooth terms let the effects of length, frequency and surprisal curve.")
    if "locality" in had:
        said.append(
            "Locality is dependency length, integration cost, storage cost and depth of embedding."
        )
    said.append("A predictor's top step is the highest one that does not hold it.")
    reasons: dict[str, list[str]] = {}
    for name, corpus in record["corpora"].items():
        for step, why in corpus.get("missing_steps", {}).items():
            reasons.setdefault(f"step of {STEPS[step]} is left out, since {why}", []).append(name)
    for reason, names in reasons.items():
        is_everywhere = len(names) == len(record["corpora"])
        said.append(
            f"The {reason}." if is_everywhere else f"In {prose.joined(names)}, the {reason}."
        )
    return " ".join(said)


def describe_baseline(record: Json, lags: int) -> str:
    """Whole sentences for a methods section, from a study's stored record."""
    earlier = f" and the {'one' if lags == 1 else lags} before it in its text" if lags else ""
    sentences = [f"The baseline had length, frequency and their product for the word{earlier}."]
    terms = WORD_TERMS
    if has_position(record):
        terms = WORD_TERMS | POSITION_TERMS
        sentences.append(
            "For word position and wrap-up, it had natural cubic splines of log position in the "
            "sentence and in the text, and markers of a sentence-final word and of a word before "
            "a comma, each marker for the word and for the one before it."
        )
    else:
        sentences.append("It had no term for word position or wrap-up.")
    had = {step for corpus in record["corpora"].values() for step in corpus.get("ladder", ())}
    if "smooth" in had:
        sentences.append(
            "The smooth terms were natural cubic splines with up to five knots at quantiles. They "
            f"and the other terms of the higher steps entered for the word{earlier}."
        )
    for name, corpus in record["corpora"].items():
        where = f"In {name}, these" if len(record["corpora"]) > 1 else "These"
        if unused := [text for term, text in terms.items() if term not in baseline_terms(corpus)]:
            sentences.append(
                f"{where} terms were constant or collinear with others, and were left out: "
                f"{'; '.join(unused)}."
            )
    return " ".join(sentences)


def has_position(record: Json) -> bool:
    used = {term for corpus in record["corpora"].values() for term in baseline_terms(corpus)}
    return not used.isdisjoint(POSITION_TERMS)
