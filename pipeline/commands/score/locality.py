"""The measures of a dependency tree at a stimulus's cue."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from cuebank.models.retrieval.locality import OF_TREES, measure_trees
from cuebank.models.texts import sentence_spans
from cuebank.pipeline.stimuli import Sentence
from cuebank.pipeline.trees import parse_words
from cuebank.storage.files import Json


@dataclass(frozen=True)
class ParserInput:
    """Unlike a language model, the parser also reads what follows the cue."""

    words: list[str]  # of the stimulus, without its context
    cue: list[int]  # the places of its words

    @classmethod
    def of(cls, sentence: Sentence) -> "ParserInput":
        cue = [place - sentence.start for place in sentence.words_of("cue")]
        return cls(sentence.words[sentence.start :], cue)


def measure_cues(inputs: Sequence[ParserInput], parser: Json) -> dict[str, list[int]]:
    """A stimulus is parsed once, however many of its regions are cues."""
    texts = list(dict.fromkeys(tuple(one.words) for one in inputs))
    *firsts, count = accumulate(map(len, texts), initial=0)
    first_of = dict(zip(texts, firsts, strict=True))
    sentences = [words[span.start : span.stop] for words in texts for span in sentence_spans(words)]
    columns = measure_trees(parse_words(sentences, parser), count)
    cues = [[first_of[tuple(one.words)] + place for place in one.cue] for one in inputs]
    return {
        name: [int(measure.of_phrase(columns[name][cue])) for cue in cues]
        for name, measure in OF_TREES.items()
    }
