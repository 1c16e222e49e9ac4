"""What a manifest of scores says that their user must be warned of."""

from cuebank.storage.files import Json


def score_warnings(manifest: Json) -> list[str]:
    return [*skipped_row_notes(manifest), *unknown_word_notes(manifest)]


def skipped_row_notes(manifest: Json) -> list[str]:
    """The manifest's own notes, and a sentence on any rows that were not scored."""
    notes = list(manifest.get("notes", []))
    if skipped := manifest["skipped"]:
        notes.append(
            f"{len(skipped)} of {manifest['input']['rows']} rows were skipped. The first is row "
            f"{skipped[0]['row']}: {skipped[0]['reason']}"
        )
    return notes


def filler_notes(manifest: Json) -> list[str]:
    if not manifest["fillers"] or manifest.get("regions"):
        return []
    return [
        f"{len(manifest['fillers'])} of {manifest['input']['rows']} rows are fillers, in which a "
        "predictor is empty if its roles are not given. With --regions they get those that need "
        "no role."
    ]


def unknown_word_notes(manifest: Json) -> list[str]:
    """A sentence for each vocabulary that lacks a marked word. Retrievers may share one."""
    by_shares: dict[str, list[str]] = {}
    for retriever, known in manifest.get("coverage", {}).items():
        if known.get("all", 1) < 1:
            shares = ", ".join(f"{role} {known[role]:.1%}" for role in known if role != "all")
            by_shares.setdefault(shares, []).append(retriever)
    return [
        f"The retriever '{first}' has no trained vector for some of the marked words, and "
        f"estimated one from each word's other uses or its spelling. The shares that it knew are "
        f"{shares}. The column unknown_roles@{first} of the scores says which rows are affected."
        + "".join(f" The same holds for '{other}'." for other in others)
        for shares, (first, *others) in by_shares.items()
    ]
