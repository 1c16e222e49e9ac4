"""The columns of published reading-time corpora, and of a plain table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from cuebank.storage.tables.table import spelling

SELF_PACED, AS_GIVEN = "self-paced", "rt"


@dataclass(frozen=True)
class Layout:
    name: str
    text: tuple[str, ...]
    position: str
    word: str
    times: Mapping[str, str]  # each measure's column, the default first
    reader: str | None = None
    given: Mapping[str, str] = field(default_factory=dict)  # optional columns, by role
    marks: tuple[str, ...] = ()  # further columns by which it is known
    only: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # rows that count
    first_position: int = 1
    shifted: bool = False  # it has Natural Stories' times from before their correction
    unused_positions: tuple[tuple[str, int], ...] = ()  # a text and a number that no word has
    has_versions: bool = False  # participants saw some texts in slightly different versions

    @property
    def needed(self) -> list[str]:
        names = (*self.text, self.position, self.word, self.reader, *self.marks)
        return list(filter(None, names))

    @property
    def columns(self) -> list[str]:
        return [*self.needed, *self.times.values(), *self.given.values(), *self.only]


_EYELINK = {
    "first-pass": "IA_FIRST_RUN_DWELL_TIME",
    "first-fixation": "IA_FIRST_FIXATION_DURATION",
    "go-past": "IA_REGRESSION_PATH_DURATION",
    "total": "IA_DWELL_TIME",
}
_GECO = {
    "first-pass": "WORD_GAZE_DURATION",
    "first-fixation": "WORD_FIRST_FIXATION_DURATION",
    "go-past": "WORD_GO_PAST_TIME",
    "total": "WORD_TOTAL_READING_TIME",
}
# These programs also time a word that was passed over at first, and read only on return. Such a
# time is no first-pass time, and the column named here marks it. popEye wrote MECO's trial files.
SKIP_COLUMNS = {
    **{column: "IA_SKIP" for measure, column in _EYELINK.items() if measure != "total"},
    **{column: "WORD_SKIP" for measure, column in _GECO.items() if measure != "total"},
    **dict.fromkeys(("firstrun.dur", "firstfix.dur", "firstrun.gopast"), "firstrun.skip"),
}
_NO = ("false", "0")
_MERGED = {"frequency": "freq", "length": "word_len"}

PUBLISHED = (
    # The file of trials repeats every column of the file of means, so it must be tried first.
    Layout(
        "natural-stories",
        ("item",), "zone", "word", {SELF_PACED: "RT"}, "WorkerId", {"correct": "correct"},
    ),
    Layout(
        "natural-stories-means",
        ("item",), "zone", "word", {SELF_PACED: "meanItemRT"}, marks=("meanItemRT",), shifted=True,
    ),
    Layout(
        "ucl",
        ("sent_nr",), "word_pos", "word",
        {
            "first-pass": "RTfirstpass",
            "first-fixation": "RTfirstfix",
            "right-bounded": "RTrightbound",
            "go-past": "RTgopast",
        },
        "subj_nr", {"correct": "correct"}, marks=("RTfirstpass",),
    ),
    Layout(
        "ucl-self-paced",
        ("sent_nr",), "word_pos", "word", {SELF_PACED: "RT"}, "subj_nr", {"correct": "correct"},
    ),
    Layout("provo", ("Text_ID",), "IA_ID", "IA_LABEL", _EYELINK, "Participant_ID"),
    Layout(
        "onestop",
        ("article_batch", "article_id", "paragraph_id", "difficulty_level"), "IA_ID", "IA_LABEL",
        _EYELINK, "participant_id",
        only={"practice_trial": _NO, "repeated_reading_trial": _NO}, has_versions=True,
    ),
    Layout("geco", ("PART", "TRIAL"), "WORD_ID_WITHIN_TRIAL", "WORD", _GECO, "PP_NR"),
    Layout(
        "meco",
        ("trialid",), "ianum", "ia",
        {"first-pass": "gaze_rt", "first-fixation": "firstfix_rt", "total": "total_rt"},
        marks=("gaze_rt",), only={"model": ("monot_all",)}, unused_positions=(("3", 149),),
    ),
    Layout(
        "pimentel-meister-natural-stories",
        ("text_id",), "word_id", "word", {SELF_PACED: "time"}, given=_MERGED,
        marks=("ref_token", "centered_time"), first_position=0, shifted=True,
    ),
    Layout(
        "pimentel-meister",
        ("text_id",), "word_id", "word", {AS_GIVEN: "time"}, given=_MERGED,
        marks=("ref_token", "surprisal_buggy"), first_position=0,
    ),
)  # fmt: skip

PLAIN_ROLES = ("text_id", "position", "word", "rt", "reader", "frequency", "length", "correct")


def renamed(layout: Layout, names: Mapping[str, str], measure: str | None) -> Layout:
    """A published layout with another column for its times, or with further ones."""
    given = {role: name for role, name in names.items() if role in ("frequency", "length")}
    times = layout.times
    if "rt" in names:
        known = {spelling(column): name for name, column in times.items()}
        fallback = SELF_PACED if SELF_PACED in times else AS_GIVEN
        label = known.get(spelling(names["rt"]), measure if measure in times else fallback)
        times = {label or fallback: names["rt"]}
    return replace(layout, times=times, given={**layout.given, **given}, marks=(*names.values(),))


def plain_layout(names: Mapping[str, str]) -> Layout:
    """`names` gives the table's column for any of the roles."""
    text, position, word, rt, *others = (names.get(role, role) for role in PLAIN_ROLES)
    given = dict(zip(PLAIN_ROLES[4:], others, strict=True))
    named = tuple(names[role] for role in given if role in names)
    return Layout("table", (text,), position, word, {AS_GIVEN: rt}, given=given, marks=(rt, *named))
