"""A table of stimuli, turned into words and roles. Rows that fail are collected, not raised."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from textwrap import indent

import pandas as pd

from cuebank.errors import InputError, listing
from cuebank.models.conventions import DEFAULT_CONVENTION, Convention
from cuebank.models.roles import ROLES, marked_roles, unmarked
from cuebank.models.sentence import Cell, Region, read_sentence
from cuebank.models.sentence import Sentence as Sentence
from cuebank.pipeline import text_columns
from cuebank.pipeline.fillers import NONE, Sheet
from cuebank.pipeline.problems import Problem, Problems, describe_problems
from cuebank.storage.files import Json
from cuebank.storage.tables.files import TableSource, read_table
from cuebank.storage.tables.header import Wanted
from cuebank.storage.tables.roles import columns_by_role
from cuebank.storage.tables.table import Table

COLUMN_ROLES = ("sentence", *ROLES, "context", "regions")


@dataclass(frozen=True)
class Stimuli:
    table: Table
    columns: Mapping[str, str]  # the table's own names for any of COLUMN_ROLES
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

    @cached_property
    def texts(self) -> list[str]:
        """Each row's sentence as typed. Regions stand in for one that is empty."""
        texts = self.table.texts(self.columns.get("sentence", "sentence"))
        if "regions" not in self.columns:
            return texts
        joined = (" ".join(filter(None, row)) for row in text_columns.region_cells(self.table))
        return [text or other for text, other in zip(texts, joined, strict=True)]

    @property
    def has_cues(self) -> bool:
        """Whether any column or mark gives them."""
        return "cue" in self._sheet.cells

    @cached_property
    def fillers(self) -> frozenset[int]:
        """Fillers and practice items, which no analysis counts. One may still have roles."""
        return self._sheet.cueless | self._sheet.labelled

    def gives(self, role: str) -> bool:
        """Whether any row names or marks it."""
        return any(role in self._sheet.given[row] for row in range(len(self.texts)))

    def is_labelled_filler(self, row: int) -> bool:
        return row in self._sheet.labelled

    def origin(self, row: int) -> int:
        """The row of the sheet, and so of its store, whose words this row has."""
        return row

    def marked(self, row: int, scored: Sentence) -> Sentence:
        """A row's sentence with the roles that its author gave, whatever is scored as its cue."""
        return scored

    def without(self, rows: Collection[int]) -> Table:
        """The table without some rows. The others keep their labels."""
        if not rows:
            return self.table
        left_out, frame = set(rows), self.table.frame
        return replace(self.table, frame=frame[[n not in left_out for n in range(len(frame))]])

    def sentences(self, roles: Collection[str] = ()) -> tuple[dict[int, Sentence], Problems]:
        """Each row's words and the places of `roles`. Other roles are not looked for.

        If `roles` has the cue, fillers without one are in neither result. A sentence lacks any
        other role that its row lacks by design.
        """
        if (key := frozenset(roles)) not in self._read:
            self._read[key] = self._read_sentences(roles)
        sentences, problems = self._read[key]
        return dict(sentences), dict(problems)

    @cached_property
    def _read(self) -> dict[frozenset[str], tuple[dict[int, Sentence], Problems]]:
        """A report asks for the same roles several times."""
        return {}

    @cached_property
    def _contexts(self) -> list[str]:
        if "context" not in self.columns:
            return [""] * len(self.texts)
        return text_columns.contexts(self.table, self.columns["context"])

    @cached_property
    def _sheet(self) -> Sheet:
        cells = {}
        for role in ROLES:
            with suppress(InputError):  # nothing marks it
                cells[role] = self._role_cells(role)
        texts = list(map(" ".join, zip(self._contexts, self.texts, strict=True)))
        names = [self.columns.get("context"), *(self.columns.get(r, r) for r in COLUMN_ROLES[:4])]
        of_text = [*self.table.regions, *(self.table.find(name) for name in names if name)]
        return Sheet(self.table, texts, cells, set(filter(None, of_text)))

    def _read_sentences(self, roles: Collection[str]) -> tuple[dict[int, Sentence], Problems]:
        given = {role: self._role_cells(role) for role in ROLES if role in roles}
        cueless = self._sheet.cueless if "cue" in roles else frozenset()
        sentences = {}
        problems: Problems = {}
        for row, (text, context) in enumerate(zip(self.texts, self._contexts, strict=True)):
            cells = {
                role: column[row]
                for role, column in given.items()
                if row not in cueless and not self._lacks_by_design(row, role, column[row])
            }
            try:
                if "cue" in cells and row in self._sheet.slips:
                    read_sentence(text, {}, self.convention)  # a broken mark is the better clue
                    problems[row] = self._sheet.slips[row]
                    continue
                sentence = read_sentence(text, cells, self.convention, context)
            except InputError as error:
                problems[row] = Problem.of(error)
                continue
            if row not in cueless:
                sentences[row] = sentence
        return sentences, problems

    def _lacks_by_design(self, row: int, role: str, cell: Cell) -> bool:
        if role == "cue" or role in self._sheet.given[row]:
            return False
        has_none = str(cell).casefold() in NONE or self._sheet.is_of_sites
        return (role == "distractor" and has_none) or self.is_labelled_filler(row)

    def given_roles(self) -> tuple[dict[int, Sentence], Problems]:
        """Each row that has a cue, with all its roles; and the rows that name a role in vain."""
        marked: dict[int, Sentence] = {}
        problems: Problems = {}
        for role in ROLES:
            try:
                found, failed = self.sentences({"cue", role})
            except InputError:  # nothing marks it
                continue
            for row, sentence in found.items():
                marked[row] = marked.get(row, sentence).with_roles_of(sentence)
            # A column that names a word in no row is a factor that shares the role's name.
            is_role_column = role in self.columns or any(role in s.roles for s in found.values())
            for row, problem in failed.items():
                is_named = is_role_column and role in self._sheet.given[row]
                if is_named or f"{{{role}:" in self.texts[row].lower().replace(" ", ""):
                    problems.setdefault(row, problem)
        return marked, problems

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

    def _role_cells(self, role: str) -> list[Cell]:
        """A role's cell in each row."""
        table = self.table
        name = self.columns.get(role) or (table.default_cue if role == "cue" else None)
        if name and name.isdigit() and 1 <= int(name) <= len(table.regions):
            name = table.regions[int(name) - 1]
        if role == "distractor" and len(several := _distractor_columns(table, name)) > 1:
            rows = zip(*map(table.texts, several), strict=True)
            return [
                "; ".join(c for c in row if c not in ("", "NA", *NONE)) or row[0] for row in rows
            ]
        column = table.column(name) if name else table.find(role)
        if column is not None and column in table.regions:
            return self._region_cells(table.regions.index(column))
        if column is not None and table.frame[column].dtype.kind in "iuf":
            return [int(c) if c.isdecimal() and c != "0" else c for c in table.texts(column)]
        if column is not None:
            return list(table.texts(column))
        if any("{" in text and role in text.lower() for text in (*self.texts, *self._contexts)):
            return [""] * len(self.texts)
        raise InputError(
            f"{table.source} has no column '{role}', and no sentence marks {{{role}:word}}. Name "
            f"the column with --column {role}=NAME. The table has these columns: "
            f"{listing(table.frame.columns)}."
        )

    def _region_cells(self, number: int) -> list[Cell]:
        """Where a row's regions are not its sentence word for word, the cell is plain text."""
        is_own = "regions" in self.columns
        return [
            Region(" ".join(cells[:number]), cells[number], is_own)
            if not is_own or " ".join(cells).split() == text.split()
            else cells[number]
            for cells, text in zip(text_columns.region_cells(self.table), self.texts, strict=True)
        ]


def _distractor_columns(table: Table, names: str | None) -> list[str]:
    if names:
        return text_columns.listed_columns(table, names) if "," in names else []
    return [] if table.find("distractor") else text_columns.numbered_columns(table, "distractor")


def skipped_rows(problems: Problems) -> list[Json]:
    """For a manifest, in which rows count from 1."""
    return [{"row": row + 1, "reason": str(problems[row])} for row in sorted(problems)]


def read_stimuli(
    source: TableSource,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    convention: Convention = DEFAULT_CONVENTION,
) -> Stimuli:
    named = column_names(columns)
    regions = [name.strip() for name in named.get("regions", "region1,region2").split(",")]
    wanted = Wanted([[named["sentence"]]] if "sentence" in named else [["sentence"], regions])
    table = read_table(source, wanted, encoding=encoding, sheet=sheet)
    return stimuli_of(table, named, convention)


def stimuli_of(
    table: Table, columns: Mapping[str, str] | None, convention: Convention = DEFAULT_CONVENTION
) -> Stimuli:
    named = column_names(columns)
    table, regions = text_columns.with_regions(table, named)
    table.column(named.get("sentence", "sentence"))
    for role, name in named.items():
        if role in ("distractor", "regions") and "," in name:
            text_columns.listed_columns(table, name)
        elif not (table.regions and name.isdigit()):
            table.column(name)
    for name in ("item", "condition", *COLUMN_ROLES):
        if name not in named:
            table.check_named_once(name)
    found = regions | text_columns.context_column(table, named)
    return Stimuli(table.with_decimal_points(), named | found, convention)


def one_stimulus(
    sentence: str, cue: str | int | None, convention: Convention
) -> tuple[Stimuli, Sentence]:
    """A table of the one sentence that `explain` is given, and that sentence with all its roles.

    A `cue` that is given takes the place of one that the sentence marks.
    """
    try:
        marked = marked_roles(sentence)
        if cue is None and "cue" not in marked:
            raise InputError("no cue is given. Name it with --cue, or mark it {cue:word}.")
        given = "" if cue is None else str(cue)
        text = sentence if cue is None else unmarked(sentence, "cue")
        read = read_sentence(text, {**dict.fromkeys(marked, ""), "cue": given}, convention)
        if not read.roles["cue"]:
            raise InputError("the cue is the first word, so there is nothing to retrieve.")
    except InputError as error:
        raise InputError(f"Cannot explain the sentence: {error}") from None
    frame = pd.DataFrame({"sentence": [text], "cue": [given]})
    return read_stimuli(frame, convention=convention), read


def column_names(columns: Mapping[str, str] | None) -> dict[str, str]:
    return columns_by_role(columns, COLUMN_ROLES)
