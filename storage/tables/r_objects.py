"""The objects in a file that R saved, parsed by rdata within limits. None is ever run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from rdata.parser import CharFlags, RObject, RObjectType
from rdata.parser._xdr import ParserXDR

from cuebank.storage.decoding import codec_named

OBJECT_BYTES = 200  # what each R object and each distinct text counts as, against the limit

CountBytes = Callable[[int], None]  # is told of memory before it is taken, and may refuse


class _Parser(ParserXDR):
    """Counts what it makes, and makes a text that is repeated only once, which is far faster."""

    def __init__(self, data: memoryview, count_bytes: CountBytes) -> None:
        super().__init__(data, expand_altrep=False, altrep_constructor_dict={})
        self._data, self._count_bytes = data, count_bytes
        self._texts: dict[bytes, RObject] = {}

    def parse_int(self) -> int:
        if len(word := self.file.read(4)) < 4:
            raise EOFError
        return int.from_bytes(word, signed=True)

    def parse_R_object(self, *arguments: Any, **options: Any) -> RObject:
        at = self.file.tell()
        is_text = self._data[at + 3] == RObjectType.CHAR.value and not options.get("info_int")
        if is_text:
            end = at + 8 + max(0, int.from_bytes(self._data[at + 4 : at + 8], signed=True))
            if known := self._texts.get(stored := bytes(self._data[at:end])):
                self.file.seek(end)
                return known
        self._count_bytes(OBJECT_BYTES)
        parsed = super().parse_R_object(*arguments, **options)
        if is_text:
            self._texts[stored] = parsed
        return parsed

    def _parse_bytecode(self, reference_list: Any, bytecode_rep_list: Any = None) -> Any:
        if bytecode_rep_list is None:  # it begins with the length of a list that is made at once
            at = self.file.tell()
            self._count_bytes(8 * int.from_bytes(self._data[at : at + 4]))
        return super()._parse_bytecode(reference_list, bytecode_rep_list)


@dataclass(frozen=True)
class Value:
    """An R vector or list, with what R keeps in a compact form spelt out."""

    kind: RObjectType
    items: Any  # an array of numbers, or a list of objects
    attributes: dict[str, RObject]
    is_text: bool = False  # as.character() of its numbers


class RFile:
    def __init__(self, data: memoryview, encoding: str | None, count_bytes: CountBytes) -> None:
        """`data` is in R's usual binary format, from after the line that says so."""
        parsed = _Parser(data, count_bytes).parse_all()
        self.root, self._count_bytes = parsed.object, count_bytes
        native = parsed.extra.encoding
        is_stated = native and not native.upper().startswith(("ANSI", "US-ASCII", "UNKNOWN"))
        self._encoding = codec_named(encoding or (native if is_stated else None))

    def named(self, pairs: RObject | None) -> dict[str, RObject]:
        """The objects of a saved workspace, or the attributes of an object."""
        found = {}
        while pairs is not None and pairs.info.type is RObjectType.LIST and pairs.tag:
            found[self._symbol(pairs.tag)], pairs = pairs.value
        return found

    def attributes(self, stored: RObject) -> dict[str, RObject]:
        is_compact = stored.info.type is RObjectType.ALTREP
        return self.named(stored.value[2] if is_compact else stored.attributes)

    def value(self, stored: RObject) -> Value:
        attributes = self.attributes(stored)
        if stored.info.type is not RObjectType.ALTREP:
            return Value(stored.info.type, stored.value, attributes)
        form, state = self._symbol(stored.value[0].value[0]), stored.value[1]
        if form in ("compact_intseq", "compact_realseq"):
            length, start, step = state.value
            self._count_bytes(8 * abs(int(length)))
            kind = RObjectType.INT if form == "compact_intseq" else RObjectType.REAL
            return Value(kind, start + step * np.arange(int(length)), attributes)
        if form != "deferred_string" and not form.startswith("wrap_"):
            raise NotImplementedError(form)
        inner = self.value(state.value[0])
        return Value(
            inner.kind, inner.items, attributes, inner.is_text or form == "deferred_string"
        )

    def texts(self, stored: RObject | None) -> list[str | None]:
        """Of a character vector. NA is None."""
        if stored is None:
            return []
        if (value := self.value(stored)).kind is RObjectType.STR:
            distinct = {id(item): item for item in value.items}
            decoded = {key: self._text(item) for key, item in distinct.items()}
            return [decoded[id(item)] for item in value.items]
        self._count_bytes(OBJECT_BYTES * len(value.items))
        return [None if np.isnan(number) else f"{number:.15g}" for number in numbers_of(value)]

    def _symbol(self, stored: RObject) -> str:
        return self._text((stored.referenced_object or stored).value) or ""

    def _text(self, stored: RObject) -> str | None:
        if stored.value is None:
            return None
        if stored.info.gp & CharFlags.LATIN1:  # which R takes to mean Windows' variant
            return stored.value.decode("cp1252")
        return stored.value.decode("utf-8" if stored.info.gp & CharFlags.UTF8 else self._encoding)


def numbers_of(value: Value) -> np.ndarray:
    """NA is NaN."""
    return np.ma.filled(np.ma.asarray(value.items).astype(float), np.nan)
