"""Whole sentences of a corpus to their rows in a table of sites."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cuebank.errors import InputError
from cuebank.models.arrays import Codes
from cuebank.models.conventions import DEFAULT_CONVENTION
from cuebank.models.dependencies import Coded, Mask
from cuebank.models.retrieval.lexicon import Lexicon
from cuebank.models.sentence import read_sentence
from cuebank.models.sites import nouns as features
from cuebank.models.sites.finding import FoundSites, find_sites, is_farther_subject
from cuebank.models.sites.nouns import InterveningNouns, Nouns
from cuebank.models.sites.settings import RELATIONS, SUBJECT
from cuebank.models.sites.tokens import Forms, Tokens
from cuebank.pipeline.parsed import Parsed
from cuebank.pipeline.weights.trained import find_weights
from cuebank.storage.sites import SCHEMA

MOST_WORDS = 200  # a longer "sentence" is a list, and may not fit in a language model
TOO_LONG = f"a sentence of over {MOST_WORDS} words"
SECOND_SUBJECT = "a parse that gives its verb a nearer subject"
MARKED_UP = "a sentence that would be read as markup"

# Only a sentence with one of these can be taken for a stimulus with marks in it.
_MAY_HOLD_MARKS = (
    r"[_|\\@#*^~<>{}\p{Cc}ÂÃâÕÑÒÓ\x{fffd}√¿]|&[#A-Za-z]\w+;|%[0-9A-Fa-f]|\?[a-z?]|\[[A-Z]{3}|nít"
    r"|(?:^| )/|/(?: |$)|[a-z]/[A-Za-z]{1,5}\b"
)


def site_table(
    parsed: Parsed,
    relations: Sequence[str] = (SUBJECT,),
    relative_pronouns: str = "antecedent",
    lexicon: Lexicon | None = None,
    dropped: Counter[str] | None = None,
) -> pa.Table:
    """Every site of these relations. Those that could not be scored are counted in `dropped`."""
    tokens, texts = _as_tokens(parsed), parsed.texts()
    nouns = Nouns(tokens, lexicon or find_weights("animacy", None).load())
    found = find_sites(tokens, relations, relative_pronouns)
    found = found.select(nouns.agree(found))
    lengths = parsed.word[parsed.starts[1:] - 1] + 1
    found = _usable(found, parsed, texts, lengths, Counter() if dropped is None else dropped)

    between = InterveningNouns.of(tokens, found, nouns)
    has_none = between.distractors < 0
    distractor = np.append(between.noun, 0)[between.distractors]
    numbers, animacies = nouns.numbers(between.noun), nouns.animacies(between.noun)
    target_numbers = nouns.numbers(found.target)
    matches = (numbers == target_numbers[between.site]) & (numbers != features.UNKNOWN)

    def of_distractor(values: Any) -> pa.Array:
        return pa.array(values, mask=has_none)

    def named(names: Sequence[str], codes: Codes | pa.Array) -> pa.Array:
        return pa.array(names).take(codes)

    def of_chosen(names: Sequence[str], codes: Codes) -> pa.Array:
        return named(names, of_distractor(np.append(codes, 0)[between.distractors]))

    source, place, sentence = parsed.tokens, parsed.word, parsed.sentence[found.cue]
    columns = {
        "sentence": texts.take(sentence),
        "cue": place[found.cue] + 1,
        "target": place[found.target] + 1,
        "distractor": of_distractor(place[distractor] + 1),
        "site": _ids(source, found),
        "relation": named(RELATIONS, found.relation),
        "article_id": source["article_id"].take(found.cue),
        "sentence_id": source["sentence_id"].take(found.cue),
        "cue_word": source["word"].take(found.cue),
        "target_word": source["word"].take(found.target),
        "distractor_word": source["word"].take(of_distractor(distractor)),
        "distance": place[found.cue] - place[found.target],
        "sentence_length": lengths[sentence],
        "nouns": between.how_many(np.ones(len(between.site), bool)),
        "relative": found.is_relative,
        "any_subject": between.how_many(nouns.is_subject[between.noun]) > 0,
        "any_animate": between.how_many(animacies == features.ANIMATE) > 0,
        "any_number_match": between.how_many(matches) > 0,
        "target_class": named(features.CLASSES, nouns.classes(found.target)),
        "target_number": named(features.NUMBERS, target_numbers),
        "target_animacy": named(features.ANIMACIES, nouns.animacies(found.target)),
        "distractor_class": of_chosen(features.CLASSES, nouns.classes(between.noun)),
        "distractor_number": of_chosen(features.NUMBERS, numbers),
        "distractor_animacy": of_chosen(features.ANIMACIES, animacies),
        "distractor_subject": of_distractor(nouns.is_subject[distractor]),
        "distractor_distance": of_distractor(place[found.cue] - place[distractor]),
    }
    return pa.table(columns).cast(SCHEMA)


def _as_tokens(parsed: Parsed) -> Tokens:
    table, nowhere = parsed.tokens, len(parsed.tokens)

    def coded(column: str) -> Coded:
        encoded = table[column].combine_chunks().dictionary_encode()
        names = encoded.dictionary.to_pylist()
        codes = encoded.indices.fill_null(len(names)).to_numpy()
        return Coded(np.append(codes, len(names)), [*names, ""])

    head, position = table["head"].to_numpy(), table["position"].to_numpy()
    heads = np.where(head > 0, np.arange(nowhere) + head - position, nowhere)
    written = table["word"].combine_chunks().dictionary_encode()
    which, lower = written.indices.to_numpy(), pc.utf8_lower(written.dictionary)
    differs = pc.not_equal(lower, written.dictionary).to_numpy(zero_copy_only=False)
    has_capital: Mask = differs[which] & (parsed.word > 0)
    words = parsed.word + parsed.sentence * (int(parsed.word.max(initial=0)) + 1)
    forms = lower.dictionary_encode()
    names = forms.dictionary.to_pylist()
    return Tokens(
        Forms(np.append(forms.indices.to_numpy()[which], len(names)), [*names, ""]),
        coded("relation").respelt(str.lower),
        coded("tag"),
        coded("pos"),
        np.append(has_capital, False),
        np.append(heads, nowhere),
        np.append(words, np.iinfo(np.int64).max),
        parsed.starts,
    )


def _usable(
    found: FoundSites, parsed: Parsed, texts: pa.Array, lengths: np.ndarray, dropped: Counter[str]
) -> FoundSites:
    is_long = lengths > MOST_WORDS
    is_marked = pc.match_substring_regex(texts, _MAY_HOLD_MARKS).to_numpy(zero_copy_only=False)
    sentences, is_kept = parsed.sentence[found.cue], np.ones(len(found.cue), bool)
    doubtful = np.unique(sentences[(is_marked & ~is_long)[sentences]])
    is_marked[doubtful] = [not _is_read_as_written(t) for t in texts.take(doubtful).to_pylist()]
    for reason, is_unfit in (
        (SECOND_SUBJECT, is_farther_subject(found)),
        (TOO_LONG, is_long[sentences]),
        (MARKED_UP, is_marked[sentences]),
    ):
        dropped[reason] += int((is_unfit & is_kept).sum())
        is_kept &= ~is_unfit
    return found.select(is_kept)


def _is_read_as_written(text: str) -> bool:
    """Whether a command would take the sentence, and find as many words in it as it has."""
    try:
        words = read_sentence(text, {}, DEFAULT_CONVENTION).words
    except InputError:
        return False
    return len(words) == text.count(" ") + 1


def _ids(tokens: pa.Table, found: FoundSites) -> pa.ChunkedArray:
    """The article, the sentence, and the positions of the target's token and the cue's."""
    columns = ("article_id", "sentence_id", "position", "position")
    rows = (found.cue, found.cue, found.target, found.cue)
    fields = (
        tokens[name].take(at).cast(pa.string()) for name, at in zip(columns, rows, strict=True)
    )
    return pc.binary_join_element_wise(*fields, ":")
