"""Texts that participants saw in slightly different versions, aligned into one text each.

OneStop broke a hyphenated word over two lines on some screens only, which makes two interest areas
of it and moves every later position. Some participants also saw a typing error.
"""

import re
from collections import Counter
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from cuebank.storage.reading.texts import WORD_COLUMNS
from cuebank.storage.tables.codes import codes_of, distinct_rows
from cuebank.storage.tables.table import recoded

LEAST_ALIKE = 0.5  # versions that share fewer of their words are different texts

Version = tuple[tuple[int, str], ...]  # each interest area's position and label

_BROKEN = re.compile(r"\w-$")
_AFTER_SUSPENDED_HYPHEN = ("and", "or", "to")  # as in "pre- and post-war"


def align_versions(rows: pd.DataFrame, word_columns: list[str]) -> pd.DataFrame:
    """The rows, placed in the commonest version of their text, with broken words joined.

    The new column `is_unmatched` marks half words, and words that only another version has.
    `word_columns` describe a word in its context, and are kept from the commonest version only.
    """
    _, firsts = distinct_rows([codes_of(rows[name]) for name in WORD_COLUMNS])
    spellings = rows.iloc[firsts]
    varied = spellings.loc[spellings.duplicated(["text_id", "position"]), "text_id"]
    positions, words = (codes_of(rows[name]).astype(np.int32) for name in ("position", "word"))
    known = {word: code for code, word in enumerate(rows["word"].cat.categories)}
    is_unmatched, is_other_version = np.zeros((2, len(rows)), bool)
    for text_id in varied.unique():
        text = rows.iloc[np.flatnonzero(rows["text_id"] == text_id)]
        text = text.astype({"word": object}).sort_values("position")
        trials = [
            (trial.index, tuple(zip(trial["position"], trial["word"], strict=True)))
            for _, trial in text.groupby("reader")
        ]
        counts = Counter(version for _, version in trials)
        commonest = max(counts, key=lambda version: (_is_whole(version), counts[version]))
        if not _is_whole(commonest):
            continue
        whole_words = [word for word, _ in _joined(commonest)]
        codes = np.array([known.setdefault(word, len(known)) for word in whole_words])
        matches = {version: _matches(version, whole_words) for version in counts}
        for numbers, version in trials:
            if (places := matches[version]) is not None:
                at = np.array([place for place, _ in places])
                positions[numbers] = commonest[0][0] + at
                words[numbers] = codes[at]
                is_unmatched[numbers] = [not is_match for _, is_match in places]
                is_other_version[numbers] = version != commonest
    aligned = rows.assign(position=positions, word=recoded(words, list(known)))
    aligned.loc[is_other_version | is_unmatched, word_columns] = np.nan
    return aligned.assign(is_unmatched=is_unmatched)


def _is_whole(version: Version) -> bool:
    return version[0][0] <= 1 and version[-1][0] - version[0][0] == len(version) - 1


def _joined(version: Version) -> list[tuple[str, int]]:
    """Each word, and the number of interest areas that showed it."""
    words: list[tuple[str, int]] = []
    for _, label in version:
        if words and _BROKEN.search(words[-1][0]) and label not in _AFTER_SUSPENDED_HYPHEN:
            start, areas = words.pop()
            words.append((start + label, areas + 1))
        else:
            words.append((label, 1))
    return words


def _matches(version: Version, whole_words: list[str]) -> list[tuple[int, bool]] | None:
    """For each interest area, a place among the words, and whether it showed just that word."""
    shown = _joined(version)
    matcher = SequenceMatcher(None, [word for word, _ in shown], whole_words, autojunk=False)
    if matcher.ratio() < LEAST_ALIKE:
        return None
    places = []
    for change, start, stop, place, _ in matcher.get_opcodes():
        for offset, (_, areas) in enumerate(shown[start:stop]):
            at = min(place + offset, len(whole_words) - 1)
            places += [(at, change == "equal" and areas == 1)] * areas
    return places
