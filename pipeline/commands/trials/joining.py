"""Several files' results as one table, in which no two people share a reader's number."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cuebank.errors import listing
from cuebank.pipeline.commands.trials.exclusions import Exclusion, Selection, size_of
from cuebank.pipeline.commands.trials.parts import with_parts_joined
from cuebank.storage.trials.results import COLUMNS, Results


def joined(files: Sequence[Results]) -> Selection:
    notes = list(dict.fromkeys(note for results in files for note in results.notes))
    kept, copies = _without_copies(files)
    frames, identities = _with_distinct_readers(with_parts_joined(kept, notes), notes)
    frame = pd.concat(frames, ignore_index=True)
    others = frame.columns.difference([*COLUMNS], sort=False)
    frame[others] = frame[others].fillna("")
    selection = Selection(frame, copies, notes)
    _note_copies(selection)
    _number_sessions(selection, identities)
    return selection


def _digests(frame: pd.DataFrame) -> "pd.Series[int]":
    """Of each reader's words and times, if these vary so much that two cannot match by chance."""
    rows = pd.util.hash_pandas_object(frame[["trial", "position", "word", "rt"]], index=False)
    has_variety = frame.groupby("reader", sort=False)["rt"].nunique() > 5
    return rows.groupby(frame["reader"], sort=False).sum()[has_variety]


def _without_copies(files: Sequence[Results]) -> tuple[list[Results], list[Exclusion]]:
    """A later download holds the sessions of an earlier one again."""
    if len(files) == 1:
        return list(files), []
    kept, seen, lost = [], set[tuple[str, int]](), np.zeros(3, int)
    for results in files:
        keys = {
            str(reader): (results.identities.get(str(reader), str(reader)), digest)
            for reader, digest in _digests(results.frame).items()
        }
        copies = {reader for reader, key in keys.items() if key in seen}
        seen.update(keys.values())
        is_copy = results.frame["reader"].isin(copies)
        lost += size_of(results.frame[is_copy])
        identities = {old: who for old, who in results.identities.items() if old not in copies}
        if not is_copy.all():
            kept.append(replace(results, frame=results.frame[~is_copy], identities=identities))
    reason = "an earlier file holds the same session"
    return kept, [Exclusion(reason, *lost.tolist())] if lost.any() else []


def _with_distinct_readers(
    files: Sequence[Results], notes: list[str]
) -> tuple[list[pd.DataFrame], dict[str, str]]:
    """Readers whom cuebank numbers are counted on from file to file. Others keep their names."""
    frames, identities = [], dict[str, str]()
    for results in files:
        numbers = {old: str(new) for new, old in enumerate(results.identities, len(identities) + 1)}
        identities |= {numbers[old]: identity for old, identity in results.identities.items()}
        readers = results.frame["reader"]
        frames.append(results.frame.assign(reader=readers.map(numbers) if numbers else readers))
    counts = Counter(reader for frame in frames for reader in frame["reader"].unique())
    if shared := [reader for reader, count in counts.items() if count > 1]:
        notes.append(
            f"Several files have a reader of the same name ({listing(shared, 5)}). They are taken "
            "for different people, so each name now begins with its file's number, as in 2_1."
        )
        for number, (frame, results) in enumerate(zip(frames, files, strict=True), 1):
            if not results.identities:
                frame["reader"] = f"{number}_" + frame["reader"]
    return frames, identities


def _note_copies(selection: Selection) -> None:
    digests = _digests(selection.frame)
    if sent := digests.index[digests.duplicated()].tolist():
        selection.notes.append(
            f"These readers have exactly the words and times of an earlier one, so their results "
            f"were probably sent twice: {listing(sent, 10)}. Leave them out with --drop "
            f"reader={','.join(sent[:10])}."
        )


def _number_sessions(selection: Selection, identities: dict[str, str]) -> None:
    """Only where an address comes again, as a laboratory's computer does."""
    readers = selection.frame["reader"]
    present = pd.Series(identities, dtype="str").reindex(readers.unique()).dropna()
    sessions = present.groupby(present).cumcount() + 1
    if later := int((sessions > 1).sum()):
        # A reader who is known by an id may have several sessions in each file.
        logged = selection.frame.reindex(columns=["session"])["session"]
        in_file = pd.to_numeric(logged, errors="coerce").fillna(1).astype(int)
        counts = in_file.groupby(readers).max()[present.index]
        earlier = readers.map(counts.groupby(present).cumsum() - counts).astype("Int64")
        selection.frame["session"] = (earlier + in_file).astype("str").fillna("")
        selection.notes.append(
            f"{later:,} of {len(sessions):,} sessions come from the address of an earlier one. "
            "Each session counts as a reader, since people may share a computer. The column "
            "'session' numbers them, and --first-session keeps only the first."
        )
