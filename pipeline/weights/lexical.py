"""Between a lexical model in memory and its file."""

from cuebank.models.lexical.model import LexicalModel
from cuebank.storage.files import Location, locate
from cuebank.storage.lexical.weights import Embedding, Precision, read_weights, write_weights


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
