"""The terms of the baseline model, and how reports describe those that a study used."""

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


def baseline_label(record: Json) -> str:
    """A few words for a heading, from a study's stored record."""
    if _has_position(record):
        return "length, frequency, position and wrap-up"
    return "length and frequency"


def describe_baseline(record: Json, lags: int) -> str:
    """Whole sentences for a methods section, from a study's stored record."""
    earlier = f" and the {lags} before it in its text" if lags else ""
    sentences = [f"The baseline had length, frequency and their product for the word{earlier}."]
    terms = WORD_TERMS
    if _has_position(record):
        terms = WORD_TERMS | POSITION_TERMS
        sentences.append(
            "For word position and wrap-up, it had natural cubic splines of log position in the "
            "sentence and in the text, and markers of a sentence-final word and of a word before "
            "a comma, each marker for the word and for the one before it."
        )
    else:
        sentences.append("It had no term for word position or wrap-up.")
    for name, corpus in record["corpora"].items():
        where = f"In {name}, these" if len(record["corpora"]) > 1 else "These"
        if unused := [text for term, text in terms.items() if term not in baseline_terms(corpus)]:
            sentences.append(
                f"{where} terms were constant or collinear with others, and were left out: "
                f"{'; '.join(unused)}."
            )
    return " ".join(sentences)


def _has_position(record: Json) -> bool:
    used = {term for corpus in record["corpora"].values() for term in baseline_terms(corpus)}
    return not used.isdisjoint(POSITION_TERMS)
