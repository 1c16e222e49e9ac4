"""Which steps of the ladder a corpus cannot have, and why."""

from itertools import compress

from cuebank.errors import InputError
from cuebank.models.conventions import Convention
from cuebank.models.english import not_english
from cuebank.models.parsing.installed import describe_pipeline
from cuebank.models.parsing.settings import DEFAULT_PIPELINE
from cuebank.models.texts import sentence_spans
from cuebank.pipeline.grammar.gold import trees_of
from cuebank.pipeline.texts import as_read
from cuebank.storage.reading.texts import Texts
from cuebank.storage.sentences import SentenceFile

TOO_SMALL = "there are too few words for its terms"
MOST_FOREIGN = 1 / 3  # of the words, that the English parser may leave without a value


def missing_steps(
    texts: Texts, parse: SentenceFile | None, convention: Convention
) -> dict[str, str]:
    """Those that are known before the texts are annotated. Each reason ends a sentence."""
    reasons = {
        "position": "" if convention.position_terms else "the convention has position_terms=no",
        "locality": _against_parser(texts, convention) if parse is None else _against(parse),
    }
    return {step: reason for step, reason in reasons.items() if reason}


def _against(parse: SentenceFile) -> str:
    has_classes = any(node.upos or node.xpos for tree in trees_of(parse) for node in tree)
    return "" if has_classes else "the parse has no word classes"


def _against_parser(texts: Texts, convention: Convention) -> str:
    sentences = [
        words[span.start : span.stop]
        for words in as_read(texts, convention).values()
        for span in sentence_spans(words)
    ]
    foreign = sum(map(len, compress(sentences, not_english(sentences))))
    if foreign > MOST_FOREIGN * len(texts.words):
        return "the texts are not English, and no parse was given with --parse"
    try:
        describe_pipeline(DEFAULT_PIPELINE)
    except InputError:
        return f"no parser is installed (python -m spacy download {DEFAULT_PIPELINE} adds one)"
    return ""
