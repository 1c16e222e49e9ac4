"""ACT-R's features where the stimuli give them in columns, for `actr:columns`."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from cuebank.errors import InputError, RowError, listing
from cuebank.models.retrieval.race import Chunk, Probe
from cuebank.models.roles import ROLES
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.problems import Problem, Problems
from cuebank.pipeline.stimuli import Sentence, Stimuli

FEATURE_COLUMNS = {role: f"{role}_features" for role in ROLES}
NOUNS = ("target", "distractor")
_SECONDS = re.compile(r"[0-9]{0,6}[.,]?[0-9]{1,20}")

Noun = tuple[int, list[str], list[float]]  # words from its end to the cue, features, and ages


@dataclass(frozen=True)
class Features:
    """One row's cells. The target and each distractor are one chunk, however many their words."""

    cues: list[str]
    nouns: list[Noun]

    def probe(self, place: int, cue: int) -> Probe:
        """At the word in `place`. Measures of change also need the word before the cue."""
        chunks = [Chunk(cue - back, names, ages) for back, names, ages in self.nouns]
        return Probe(self.cues if place == cue else [], [c for c in chunks if c.place < place])


def plan_features(
    stimuli: Stimuli, sentences: Mapping[int, Sentence], scoring: Scoring
) -> tuple[dict[int, Features], Problems]:
    if not scoring.reads_features:
        return {}, {}
    table = stimuli.table
    if absent := [name for name in FEATURE_COLUMNS.values() if table.find(name) is None]:
        raise InputError(
            f"{table.source} has no column {listing(absent)}. The retriever actr:columns needs "
            "these columns, with cells such as 'subject plural'. Plain actr reads the features "
            "from the sentence."
        )
    features = {role: table.texts(name) for role, name in FEATURE_COLUMNS.items()}
    ages = {role: table.texts(f"{role}_age") for role in NOUNS if table.find(f"{role}_age")}
    rows = {}
    problems: Problems = {}
    for row, sentence in sentences.items():
        try:
            if not (cues := _features(features["cue"][row])):
                if stimuli.is_labelled_filler(row):
                    continue
                raise InputError(
                    "cue_features is empty. Name the features that the cue searches for."
                )
            nouns: list[Noun] = []
            for role in (role for role in NOUNS if role in sentence.roles):
                ends = [sentence.roles["cue"] - span[-1] for span in sentence.spans(role)]
                named = _for_each(features[role][row], len(ends), FEATURE_COLUMNS[role])
                used = _for_each(ages[role][row] if role in ages else "", len(ends), f"{role}_age")
                nouns += zip(
                    ends, map(_features, named), (_ages(c, role) for c in used), strict=True
                )
            rows[row] = Features(cues, nouns)
        except InputError as error:
            problems[row] = Problem.of(error)
    return rows, problems


def _for_each(cell: str, count: int, column: str) -> list[str]:
    """Several distractors share a cell, or divide it with slashes."""
    parts = cell.split("/") if count > 1 else [cell]
    if len(parts) not in (1, count):
        raise RowError(
            f"{column} has {len(parts)} parts between slashes, for {count} distractors.",
            kind=f"{column} does not have a part for each distractor",
        )
    return parts * (count // len(parts))


def _features(cell: str) -> list[str]:
    """+plural is plural, and -plural is a feature of its own."""
    names = re.split(r"[\s,;|+]+", cell.casefold().replace("−", "-"))
    return sorted({name.strip("[]{}") for name in names} - {""})


def _ages(cell: str, role: str) -> list[float]:
    parts = cell.replace(";", " ").split()
    ages = [float(part.replace(",", ".")) if _SECONDS.fullmatch(part) else 0 for part in parts]
    if not all(ages):
        raise RowError(
            f"{role}_age is '{cell}'. Give seconds above 0, with spaces between several uses.",
            kind=f"{role}_age is not a number of seconds above 0",
        )
    return ages


def feature_notes(stimuli: Stimuli, rows: Collection[Features], scoring: Scoring) -> list[str]:
    if not scoring.reads_features:
        if scoring.uses_actr and stimuli.table.find(FEATURE_COLUMNS["cue"]):
            return [
                "The retriever actr reads features from the sentence. To use your columns of "
                "features, write actr:columns."
            ]
        return []
    asked = {name for row in rows for name in row.cues}
    held = Counter(name for row in rows for _, names, _ in row.nouns for name in names)
    notes: list[str] = [
        Problem(
            f"The feature '{name}' occurs once, and no cue asks for it. Does it mean '{meant}'?",
            "a feature occurs once",
        )
        for name, count in held.items()
        if count == 1 and name not in asked and not name.startswith("-")
        for meant in get_close_matches(name, sorted(asked), n=1, cutoff=0.8)
    ]
    if not (lacking := sorted(asked - held.keys())):
        return notes
    return [
        *notes,
        f"No target or distractor in any row has the feature {listing(lacking)}, "
        "which cue_features asks for. Check that both are spelt alike.",
    ]
