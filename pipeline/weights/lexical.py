"""Between a lexical model in memory and its file."""

from dataclasses import replace

from cuebank.errors import InputError
from cuebank.models.lexical.model import LexicalModel
from cuebank.models.lexical.prune import prune
from cuebank.storage.files import Location, locate
from cuebank.storage.lexical.weights import (
    Embedding,
    Precision,
    int8_row_bytes,
    read_weights,
    write_weights,
)

HEADER_BYTES = 4096  # more than the settings and the list of tensors take


def load_lexical(location: Location) -> LexicalModel:
    """From a model's file, or the folder that training wrote."""
    words, contexts, about = read_weights(locate(location))
    return LexicalModel(
        words.names,
        contexts.names,
        words.vectors,
        contexts.vectors,
        words.counts,
        contexts.counts,
        about,
    )


def save_lexical(model: LexicalModel, file: Location, precision: Precision = "float32") -> None:
    words = Embedding(model.words, model.word_vectors, model.word_counts)
    contexts = Embedding(model.contexts, model.context_vectors, model.context_counts)
    write_weights(locate(file), words, contexts, dict(model.about), precision)


def save_shrunk(model: LexicalModel, file: Location, size: int) -> LexicalModel:
    """In int8, with as many rows as fit in `size` bytes. Returns the pruned model."""
    costs = int8_row_bytes([*model.words, *model.contexts], model.word_vectors.shape[1])
    about = {key: value for key, value in model.about.items() if key != "history"}
    small = prune(replace(model, about={**about, "shrunk_to": size}), costs, size - HEADER_BYTES)
    if not small.contexts:
        raise InputError(f"No word fits in {size / 1e6:g} MB. Raise --megabytes.")
    save_lexical(small, file, "int8")
    return small
