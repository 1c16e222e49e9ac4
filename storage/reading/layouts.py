"""The columns of published reading-time corpora, and of a plain table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from cuebank.storage.tables.table import spelling

SELF_PACED, AS_GIVEN = "self-paced", "rt"
FIRST_PASS, GO_PAST, REGRESSIONS = "first-pass", "go-past", "regressions-out"
OF_FIRST_PASS = ("first-fixation", FIRST_PASS, "right-bounded", GO_PAST)  # a skip has none
MEASURES = (*OF_FIRST_PASS, "total", SELF_PACED, AS_GIVEN, REGRESSIONS)
GECO_COPY, UCL_COPY = "geco-copy", "ucl-self-paced-copy"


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
    REGRESSIONS: "IA_REGRESSION_OUT",
}
_GECO = {
    "first-pass": "WORD_GAZE_DURATION",
    "first-fixation": "WORD_FIRST_FIXATION_DURATION",
    "go-past": "WORD_GO_PAST_TIME",
    "total": "WORD_TOTAL_READING_TIME",
}
_POPEYE = {  # which wrote MECO's trial files
    "first-pass": "firstrun.dur",
    "first-fixation": "firstfix.dur",
    "go-past": "firstrun.gopast",
    REGRESSIONS: "firstrun.reg.out",
}
_PROGRAMS = {"IA_SKIP": _EYELINK, "WORD_SKIP": _GECO, "firstrun.skip": _POPEYE}
# These programs also time a word that was passed over at first, and read only on return. Such a
# time is no first-pass time, and the column named here marks it.
SKIP_COLUMNS = {
    column: flag
    for flag, columns in _PROGRAMS.items()
    for measure, column in columns.items()
    if measure != "total"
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

COPIES = (
    Layout(
        GECO_COPY,
        ("word_id_orig",), "word_id", "word", {"total": "TRT"}, "subject",
        {"sentence": "sentence_id"}, marks=("TRT", "sentence_id"),
    ),
    Layout(
        UCL_COPY,
        ("sent_nr",), "word_pos", "word", {SELF_PACED: "RT"}, "subject", marks=("RT", "sentence"),
    ),
)  # fmt: skip

PLAIN_ROLES = ("text_id", "position", "word", "rt", "reader", "frequency", "length", "correct")
# In a table of one's own. Without `rt`, the first that it has is the default.
MEASURE_ROLES = {
    measure.replace("-", "_"): measure for measure in (FIRST_PASS, *MEASURES) if measure != AS_GIVEN
}
MEASURE_COLUMNS = [
    *((measure, role) for role, measure in MEASURE_ROLES.items()),
    *(pair for columns in _PROGRAMS.values() for pair in columns.items()),
]


def renamed(layout: Layout, names: Mapping[str, str], measure: str | None) -> Layout:
    """A published layout with other columns for its times, or with further ones."""
    given = {role: name for role, name in names.items() if role in ("frequency", "length")}
    times = {**layout.times, **_named_measures(names)}
    if "rt" in names:
        known = {spelling(column): name for name, column in times.items()}
        fallback = SELF_PACED if SELF_PACED in times else AS_GIVEN
        label = known.get(spelling(names["rt"]), measure if measure in times else fallback)
        times = _first(label or fallback, names["rt"], times)
    return replace(
        layout, times=times, given={**layout.given, **given}, marks=(*layout.marks, *names.values())
    )


def plain_layout(names: Mapping[str, str], header: Iterable[str] = ()) -> Layout:
    """`names` gives the table's column for any of the roles, and `header` offers measures."""
    text, position, word, rt, *others = (names.get(role, role) for role in PLAIN_ROLES)
    given = dict(zip(PLAIN_ROLES[4:], others, strict=True))
    named = [names[role] for role in (*given, *MEASURE_ROLES) if role in names]
    present = set(map(spelling, header))
    free = present - {spelling(name) for role, name in names.items() if role != "rt"}
    times: dict[str, str] = {}
    for measure, column in MEASURE_COLUMNS:
        if spelling(column) in free:
            times.setdefault(measure, column)
    times |= _named_measures(names)
    times = {measure: times[measure] for measure in MEASURE_ROLES.values() if measure in times}
    if "rt" in names or spelling(rt) in present or not times.keys() - {REGRESSIONS}:
        known = {spelling(column): name for name, column in times.items() if name != REGRESSIONS}
        times = _first(known.get(spelling(rt), AS_GIVEN), rt, times)
    marks = (next(iter(times.values())), *named)
    return Layout("table", (text,), position, word, times, given=given, marks=marks)


def _named_measures(names: Mapping[str, str]) -> dict[str, str]:
    return {measure: names[role] for role, measure in MEASURE_ROLES.items() if role in names}


def _first(measure: str, column: str, times: Mapping[str, str]) -> dict[str, str]:
    return {measure: column} | {name: one for name, one in times.items() if name != measure}
