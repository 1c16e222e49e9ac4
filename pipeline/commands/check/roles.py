"""Every role that a table marks, whether or not a predictor needs it."""

from collections.abc import Mapping
from dataclasses import replace

from cuebank.errors import InputError
from cuebank.models.roles import ROLES
from cuebank.pipeline.problems import Problems
from cuebank.pipeline.stimuli import Sentence, Stimuli

_ENOUGH_ROWS, _RARELY = 8, 0.05  # a role that so few rows lack was forgotten there


def with_every_role(
    stimuli: Stimuli, sentences: Mapping[int, Sentence]
) -> tuple[dict[int, Sentence], Problems]:
    """The sentences, and the rows that name a role in vain. Many may lack a role by design."""
    roles = {row: dict(sentence.roles) for row, sentence in sentences.items()}
    problems: Problems = {}
    for role in ROLES[1:]:
        try:
            found, failed = stimuli.sentences({"cue", role})
        except InputError:  # nothing marks it
            continue
        if not found and role not in stimuli.columns:  # a factor that shares the role's name
            continue
        for row, places in roles.items():
            if row in found:
                places[role] = found[row].roles[role]
            elif not failed[row].startswith(f"no {role} is given"):
                problems[row] = failed[row]
        lacking = [row for row in roles if row not in found and row not in problems]
        if len(roles) >= _ENOUGH_ROWS and len(lacking) <= max(1, _RARELY * len(roles)):
            problems |= dict.fromkeys(lacking, f"no {role} is given, unlike in the other rows.")
    return {row: replace(sentences[row], roles=places) for row, places in roles.items()}, problems


def role_columns(stimuli: Stimuli, sentences: Mapping[int, Sentence]) -> list[str]:
    """The columns that hold the sentences and their role words."""
    table = stimuli.table
    roles = {role for sentence in sentences.values() for role in sentence.roles}
    names = (table.find(stimuli.columns.get(role, role)) for role in ("sentence", *roles))
    return [*filter(None, names), *table.regions]
