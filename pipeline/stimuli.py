"""A table of stimuli, turned into words and roles. Rows that fail are collected, not raised."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from textwrap import indent

import pandas as pd

from cuebank.errors import InputError, listing
from cuebank.models.conventions import DEFAULT_CONVENTION, Convention
from cuebank.models.roles import ROLES, marked_roles, unmarked
from cuebank.models.sentence import Region, read_sentence
from cuebank.pipeline.problems import Problem, Problems, describe_problems
from cuebank.storage.files import Json, Location
from cuebank.storage.tables.files import read_table
from cuebank.storage.tables.roles import columns_by_role
from cuebank.storage.tables.table import Table

COLUMN_ROLES = ("sentence", *ROLES)


@dataclass(frozen=True)
class Sentence:
    words: list[str]
    roles: dict[str, int]  # 0-based places
    # The words before punctuation and clitics that stood apart were joined to them; empty if none
    # were. A store knows no roles, and so counts these.
    parts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Stimuli:
    table: Table
    columns: Mapping[str, str]  # the table's own names for `sentence` and the roles
    convention: Convention = DEFAULT_CONVENTION  # its text choices decide how a sentence is read

    def under(self, convention: Convention) -> "Stimuli":
        return replace(self, convention=convention)

    def record(self) -> Json:
        return {
            "source": self.table.source,
            "sha256": self.table.sha256,
            "rows": len(self.table.frame),
            "columns": dict(self.columns),
            "regions": list(self.table.regions),
            "default_cue": self.table.default_cue,
        }

    def sentences(self, roles: Collection[str] = ()) -> tuple[dict[int, Sentence], Problems]:
        """Each row's words and the places of `roles`. Other role columns are never looked at."""
        if (key := frozenset(roles)) not in self._read:
            self._read[key] = self._read_sentences(roles)
        sentences, problems = self._read[key]
        return dict(sentences), dict(problems)

    @cached_property
    def _read(self) -> dict[frozenset[str], tuple[dict[int, Sentence], Problems]]:
        """A report asks for the same roles several times."""
        return {}

    def _read_sentences(self, roles: Collection[str]) -> tuple[dict[int, Sentence], Problems]:
        texts = self.table.texts(self.columns.get("sentence", "sentence"))
        given = {role: self._role_cells(role, texts) for role in ROLES if role in roles}
        sentences = {}
        problems: Problems = {}
        for row, text in enumerate(texts):
            try:
                cells = {role: column[row] for role, column in given.items()}
                sentences[row] = Sentence(*read_sentence(text, cells, self.convention))
            except InputError as error:
                problems[row] = Problem.of(error)
        return sentences, problems

    def given_roles(self) -> tuple[dict[int, dict[str, int]], Problems]:
        """Every role that each row with a cue gives, and the rows that name one in vain."""
        texts = self.table.texts(self.columns.get("sentence", "sentence"))
        roles: dict[int, dict[str, int]] = {}
        problems: Problems = {}
        for role in ROLES:
            try:
                cells, (found, failed) = (
                    self._role_cells(role, texts),
                    self.sentences({"cue", role}),
                )
            except InputError:  # nothing marks it
                continue
            for row, sentence in found.items():
                roles[row] = roles.get(row, {}) | sentence.roles
            # A column that names a word in no row is a factor that shares the role's name.
            is_role_column = bool(found) or role in self.columns
            for row, problem in failed.items():
                cell = cells[row]
                is_named = is_role_column and (cell.text if isinstance(cell, Region) else cell)
                if is_named or f"{{{role}:" in texts[row].lower().replace(" ", ""):
                    problems.setdefault(row, problem)
        return roles, problems

    def refuse(self, problems: Problems, *, can_skip: bool = True) -> InputError:
        """One error that names each fault once, with its rows."""
        labels = self.table.frame.index
        lines = [
            f"{self.table.source}: {len(problems)} of {len(labels)} rows cannot be used.",
            *(indent(fault, "  ") for fault in describe_problems(problems, labels.tolist())),
        ]
        if can_skip and len(problems) < len(labels):
            lines.append(
                "Correct these rows, or go on without their results by adding --skip-bad-rows."
            )
        return InputError("\n".join(lines))

    def _role_cells(self, role: str, texts: list[str]) -> list[str | Region]:
        """A role's cell in each row: text as typed, or a region of the sentence."""
        table = self.table
        name = self.columns.get(role) or (table.default_cue if role == "cue" else None)
        if name and name.isdigit() and 1 <= int(name) <= len(table.regions):
            name = table.regions[int(name) - 1]
        column = table.column(name) if name else table.find(role)
        if column is not None and column in table.regions:
            regions = table.regions[: table.regions.index(column) + 1]
            return [
                Region(" ".join(cells[:-1]), cells[-1])
                for cells in zip(*map(table.texts, regions), strict=True)
            ]
        if column is not None:
            return list(table.texts(column))
        if any("{" in text and role in text.lower() for text in texts):
            return [""] * len(texts)
        raise InputError(
            f"{table.source} has no column '{role}', and no sentence marks {{{role}:word}}. Name "
            f"the column with --column {role}=NAME. The table has these columns: "
            f"{listing(table.frame.columns)}."
        )


def skipped_rows(problems: Problems) -> list[Json]:
    """For a manifest, in which rows count from 1."""
    return [{"row": row + 1, "reason": str(problems[row])} for row in sorted(problems)]


def read_stimuli(
    source: Location | pd.DataFrame,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    convention: Convention = DEFAULT_CONVENTION,
) -> Stimuli:
    named = column_names(columns)
    table = read_table(source, [named.get("sentence", "sentence")], encoding=encoding, sheet=sheet)
    for name in named.values():
        if not (table.regions and name.isdigit()):
            table.column(name)
    for name in ("item", "condition", *COLUMN_ROLES):
        if name not in named:
            table.check_named_once(name)
    return Stimuli(table.with_decimal_points(), named, convention)


def one_stimulus(
    sentence: str, cue: str | int | None, convention: Convention
) -> tuple[Stimuli, dict[str, int]]:
    """A table of the one sentence that `explain` is given, and the places of its roles.

    A `cue` that is given takes the place of one that the sentence marks.
    """
    try:
        marked = marked_roles(sentence)
        if cue is None and "cue" not in marked:
            raise InputError("no cue is given. Name it with --cue, or mark it {cue:word}.")
        given = "" if cue is None else str(cue)
        text = sentence if cue is None else unmarked(sentence, "cue")
        _, roles, _ = read_sentence(text, {**dict.fromkeys(marked, ""), "cue": given}, convention)
        if not roles["cue"]:
            raise InputError("the cue is the first word, so there is nothing to retrieve.")
    except InputError as error:
        raise InputError(f"Cannot explain the sentence: {error}") from None
    frame = pd.DataFrame({"sentence": [text], "cue": [given]})
    return read_stimuli(frame, convention=convention), roles


def column_names(columns: Mapping[str, str] | None) -> dict[str, str]:
    return columns_by_role(columns, COLUMN_ROLES)
