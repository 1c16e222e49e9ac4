"""Reading data frames from R's own files: .rds, .rda and .RData."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from rdata.parser import RObject, RObjectType

from cuebank.errors import InputError, listing, suggestion
from cuebank.storage.inputs import InputFile, check_unpacked
from cuebank.storage.tables.header import Wanted
from cuebank.storage.tables.limits import check_extent
from cuebank.storage.tables.r_objects import RFile, Value, numbers_of
from cuebank.storage.tables.table import spelling

_WORKSPACE_OPENINGS = (b"RDX2\n", b"RDX3\n")
_BINARY = b"X\n"
# What rdata and numpy raise where a file is not as its format says.
_DAMAGE = (
    *(ArithmeticError, AssertionError, AttributeError, EOFError, LookupError, TypeError),
    *(UnboundLocalError, ValueError),
)
_SAVE_ALONE = 'Save the table by itself, with saveRDS(table, "table.rds").'


def parse_r_table(
    file: InputFile, wanted: Wanted, encoding: str | None, sheet: str | None
) -> pd.DataFrame:
    """The data frame that `sheet` names, or else the only one that has the wanted columns."""
    content, source = memoryview(file.content()), file.source
    size = len(content)

    def count_bytes(more: int) -> None:
        nonlocal size
        check_unpacked(size := size + more, file.stored_bytes, source)

    is_workspace = file.opening.startswith(_WORKSPACE_OPENINGS)
    if is_workspace:
        content = content[len(_WORKSPACE_OPENINGS[0]) :]
    if content[: len(_BINARY)] != _BINARY:
        raise InputError(
            f"{source} is not in the format that R saves by default, or is compressed twice. "
            f"{_SAVE_ALONE}"
        )
    try:
        saved = RFile(content[len(_BINARY) :], encoding, count_bytes)
        objects = saved.named(saved.root) if is_workspace else {"": saved.root}
        frames = dict(_frames(saved, objects))
        return _frame(saved, _chosen(saved, frames, wanted, sheet, source), source)
    except InputError:
        raise
    except UnicodeError:
        raise InputError(
            f"{source} holds text in an encoding that it does not state. Name that with "
            "--encoding (R on Windows wrote cp1252)."
        ) from None
    except (NotImplementedError, RecursionError):
        raise InputError(
            f"{source} holds objects that cuebank cannot read. {_SAVE_ALONE}"
        ) from None
    except _DAMAGE:
        raise InputError(f"{source} is damaged or cut short. {_SAVE_ALONE}") from None


def arranged_factors(frame: pd.DataFrame) -> tuple[str, ...]:
    """Those whose levels someone put in order. By itself, R sorts them as text."""
    arranged = []
    for name, kind in frame.dtypes.items():
        levels = list(kind.categories) if isinstance(kind, pd.CategoricalDtype) else []
        if levels != sorted(levels, key=str.casefold):
            arranged.append(str(name))
    return tuple(arranged)


def _frames(saved: RFile, objects: dict[str, RObject]) -> Iterator[tuple[str, RObject]]:
    """Each data frame by its name, also from a named list, as `study$trials`."""

    def is_frame(stored: RObject) -> bool:
        return "data.frame" in saved.texts(saved.attributes(stored).get("class"))

    for name, stored in objects.items():
        if is_frame(stored):
            yield name, stored
        elif stored.info.type is RObjectType.VEC and "class" not in saved.attributes(stored):
            names = saved.texts(saved.attributes(stored).get("names"))
            for inner, item in zip(names, stored.value, strict=False):
                if inner and is_frame(item):
                    yield f"{name}${inner}".removeprefix("$"), item


def _chosen(
    saved: RFile, frames: dict[str, RObject], wanted: Wanted, sheet: str | None, source: str
) -> RObject:
    if not frames:
        raise InputError(f"{source} holds no data frame. {_SAVE_ALONE}")
    if sheet is not None and "" not in frames:
        fitting = [name for name in frames if name == sheet]
        fitting = fitting or [name for name in frames if spelling(name) == spelling(sheet)]
        if not fitting:
            raise InputError(f"{source} has no table '{sheet}'. {suggestion(sheet, frames)}")
    else:
        ranks = {n: wanted.header_at(0, _names(saved, f)).rank[:2] for n, f in frames.items()}
        best = max(ranks.values())
        fitting = [name for name, rank in ranks.items() if rank == best or rank[0]]
    if len(fitting) > 1:
        raise InputError(
            f"{source} has several tables that could be meant: {listing(fitting)}. Choose one "
            "with --sheet."
        )
    return frames[fitting[0]]


def _names(saved: RFile, frame: RObject) -> list[str]:
    return [name or "" for name in saved.texts(saved.attributes(frame).get("names"))]


def _frame(saved: RFile, stored: RObject, source: str) -> pd.DataFrame:
    names = _names(saved, stored)
    check_extent(0, len(names), 0, source)
    columns = []
    for name, item in zip(names, saved.value(stored).items, strict=True):
        value = saved.value(item)
        if "data.frame" in saved.texts(value.attributes.get("class")):
            columns += [c for _, c in _frame(saved, item, source).add_prefix(f"{name}.").items()]
            continue
        cells, shape = _cells(saved, item, value), value.attributes.get("dim")
        width = int(np.prod(saved.value(shape).items[1:])) if shape else 1
        check_extent(0, len(columns) + width, 0, source)
        # A matrix, as scale() and poly() make, is split as write.csv does.
        for at in range(width):
            part = cells[at * len(cells) // width : (at + 1) * len(cells) // width]
            columns.append(pd.Series(part, name=f"{name}.{at + 1}" if width > 1 else name))
    if len({len(column) for column in columns}) > 1:
        raise ValueError("The columns differ in length.")
    return pd.concat(columns, axis=1) if columns else pd.DataFrame()


def _cells(saved: RFile, stored: RObject, value: Value) -> Any:
    """Numbers and factors stay what they are, and all else is the text that write.csv writes."""
    classes = saved.texts(value.attributes.get("class"))
    if value.kind is RObjectType.STR or value.is_text:
        return pd.array(saved.texts(stored), dtype="str")
    if value.kind not in (RObjectType.LGL, RObjectType.INT, RObjectType.REAL):
        return pd.array(["<list>"] * len(value.items), dtype="str")
    if "integer64" in classes:
        whole = np.asarray(value.items).view(np.int64)
        return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)
    numbers = numbers_of(value)
    if "factor" in classes:
        levels = pd.Series(saved.texts(value.attributes["levels"]), dtype="str")
        codes, distinct = pd.factorize(levels.fillna("NA"))  # addNA() makes NA a level
        places = np.append(codes, -1)[np.nan_to_num(numbers).astype(int) - 1]
        return pd.Categorical.from_codes(places, distinct, "ordered" in classes)
    if "Date" in classes or "POSIXct" in classes:
        unit, form = ("D", "%Y-%m-%d") if "Date" in classes else ("s", "%Y-%m-%dT%H:%M:%S.%fZ")
        seconds = np.where(abs(numbers) < 1e10, numbers, np.nan) * (86_400 if unit == "D" else 1)
        times = pd.to_datetime(seconds.round(6), unit="s", errors="coerce").round("us")
        return times.strftime(form).str.replace(".000000", "").array
    if value.kind is RObjectType.LGL:
        return pd.Series(numbers).map({0: "FALSE", 1: "TRUE"}).astype("str").array
    return pd.Series(numbers).astype("Int64").array if value.kind is RObjectType.INT else numbers
