"""The report on which heads carry each contrast in surprisal."""

import pandas as pd
from upath import UPath

from cuebank.pipeline.report import common, prose
from cuebank.pipeline.report.model import FINDINGS, Definitions, Notes, Report, Section, Table
from cuebank.pipeline.report.result import StudyResult, publish
from cuebank.pipeline.studies.intervene.estimates import LEVEL
from cuebank.pipeline.studies.intervene.figures import attention_maps, term_figures
from cuebank.pipeline.studies.intervene.folder import InterventionFolder
from cuebank.pipeline.studies.intervene.results import Results
from cuebank.storage.files import Json

MOST_NAMED, MOST_LISTED = 3, 6
_NOTES = (
    "A percentage after a head is the share of the contrast that it carries. A head opposes a "
    "contrast if cutting it makes the contrast larger, and its share is then negative.",
    "Heads were cut one at a time. Another head can stand in for one that is cut, so a head that "
    "carries nothing alone may still take part, and the shares need not add up to the whole.",
    "A cut hides a word in one head only. Other heads may already have copied it into later words, "
    "and the head that is cut spreads the freed weight over the words that remain.",
    "The model has no noise of its own, so even a tiny part can be clear. The intervals say how "
    "far a result would hold for other items like these. They say nothing about people.",
)


def write_report(root: UPath) -> StudyResult:
    results = Results.of(folder := InterventionFolder(root))
    results.heads.attrs["cuebank"] = results.record
    return publish(report_of(results), folder, results.heads)


def report_of(results: Results) -> Report:
    record, role = results.record, results.record["role"]
    terms = list(record["terms"])
    findings = [(term.replace("]:", "] × "), " ".join(_finding(results, term))) for term in terms]
    by_term = [
        Section(
            f"The contrast {term}",
            [*term_figures(results, term, number), _heads_table(results, term, number)],
            f"contrast-{number}",
        )
        for number, term in enumerate(terms, 1)
        if results.is_reached(term)
    ]
    inputs: list[common.Entry] = [
        ("Stimuli", common.source(record["input"]["source"], record["input"]["sha256"])),
        *(
            ("Left out", f"{prose.counted(count, 'row')}, because {why}")
            for why, count in record["dropped"].items()
        ),
    ]
    sections = [
        common.predictors_section(["surprisal"], results.convention, _on_method(results)),
        Section(
            "Findings", [Definitions(findings), _contrasts_table(results), Notes(_NOTES)], FINDINGS
        ),
        *by_term,
        Section("Where the heads attend", attention_maps(results), "attention"),
        common.provenance_section(inputs, record, record),
    ]
    formula, rows = record["formula"].replace("`", ""), prose.counted(record["rows"], "sentence")
    return Report(
        f"Through which heads does the {role} affect surprisal?",
        sections,
        f"{formula} · {rows} · {record['created'][:10]}",
        f"How much of each contrast in surprisal at the cue is lost when one attention head cannot "
        f"see the {role}, and are the heads that matter those that attend to the "
        f"{results.attended}?",
        common.language_models([record["model"]]),
        _answer(results),
        warnings=_warnings(record),
    )


def on_intervals(results: Results) -> str:
    items = results.record["items"]
    units = f"each of the {items['count']} items" if items else "each sentence"
    return (
        f"The 95% intervals come from leaving out {units} in turn. A contrast's degrees of freedom "
        "allow for its resting on only some of them, and the interval of a share is Fieller's. A "
        f"head's part is called clear if p < {LEVEL} after Holm's correction over "
        f"the {len(results.attention)} heads, within each contrast."
    )


def _on_method(results: Results) -> str:
    role = results.record["role"]
    return (
        f"The cue is the word at which retrieval happens, such as a verb. {common.ON_ROLES} An "
        "attention head is a part of the language model that spreads weight over earlier words, "
        f"and 4.3 is head 3 of layer 4, counted from 0. To cut the {role} in a head is to make "
        "every later token give it no weight there. What the head carries is the contrast in "
        f"surprisal without the cut, minus the contrast with it. {on_intervals(results)}"
    )


def _answer(results: Results) -> list[str]:
    """It is about the contrasts that are clear in the uncut model."""
    record = results.record
    if not record["changeable"]:
        return [
            f"These items cannot say. No word stands between the {record['role']} and the cue, so "
            "no cut can change how well the cue's first token is predicted."
        ]
    terms = [term for term in record["terms"] if results.whole(term)["p"] < LEVEL]
    if not terms:
        return ["The uncut model shows no clear contrast, so there is none to be carried."]
    lines = [_on_leading_head(results, term) for term in terms]
    if len(terms) == 1:
        return lines
    carried = sum(len(_carriers(results, term)) > 0 for term in filter(results.is_reached, terms))
    return [
        f"The uncut model shows {len(terms)} clear contrasts, and single heads carry a clear part "
        f"of {carried or 'none'} of them.",
        *lines,
    ]


def _carriers(results: Results, term: str) -> pd.DataFrame:
    return results.of_term(term).query("is_clear and along > 0")


def _on_leading_head(results: Results, term: str) -> str:
    heads, contrast = results.of_term(term), results.record["terms"][term]
    if not results.is_reached(term):
        return (
            f"These items cannot say which heads carry {contrast}. In the rows that it compares, "
            f"no word stands between the {results.record['role']} and the cue."
        )
    carriers = _carriers(results, term)
    best = (carriers if len(carriers) else heads).iloc[0]
    ends = prose.bounds(best["share_lower"], best["share_upper"], _percent)
    share = f"{_percent(best['share'])} {ends}".strip()
    if carriers.empty:
        return (
            f"No single head carries a clear part of {contrast}. The largest estimate is that of "
            f"head {best['name']}, {share}, but that is not clear after correction for "
            f"{len(heads)} heads."
        )
    rank = (heads[results.at_cue] >= best[results.at_cue]).sum()
    return (
        f"Head {best['name']} carries the largest clear share of {contrast}: {share}. In attention "
        f"to the {results.attended} at the cue, it ranks {rank} of {len(heads)}."
    )


def _finding(results: Results, term: str) -> list[str]:
    whole, heads, unit = results.whole(term), results.of_term(term), results.unit
    size = prose.bracketed(whole["estimate"], whole["lower"], whole["upper"], unit=unit)
    said = [f"In the uncut model, {results.record['terms'][term]} is {size}."]
    if not results.is_reached(term):
        return [*said, "No cut can reach the cue in the rows that it compares."]
    clear = heads[heads["is_clear"]]
    if whole["p"] >= LEVEL:
        moving = prose.counted(len(clear), "head") if len(clear) else "no head"
        return [
            *said,
            "This may be zero, so no shares of it are given.",
            f"It is clearly changed by a cut in {moving}.",
        ]

    def named(some: pd.DataFrame) -> str:
        first = some[["name", "share"]].to_numpy()[:MOST_NAMED]
        return prose.joined(f"{name} ({_percent(share)})" for name, share in first)

    def counted(some: pd.DataFrame) -> str:
        return f"{prose.counted(len(some), 'head')}, led by {named(some)}"

    carriers, opposed = _carriers(results, term), clear[clear["along"] < 0][::-1]
    attending = named(heads.nlargest(MOST_NAMED, results.at_cue))
    return [
        *said,
        f"A clear part of it is carried by {counted(carriers)}."
        if len(carriers)
        else "No single head carries a clear part of it.",
        *([f"It is clearly opposed by {counted(opposed)}."] if len(opposed) else []),
        f"The heads that attend most to the {results.attended} are {attending}.",
    ]


def _percent(share: float) -> str:
    form = "z.1%" if abs(share) < 0.0995 else ".0%"
    return "" if pd.isna(share) else format(share, form).replace("-", "−")


def _contrasts_table(results: Results) -> Table:
    contrasts, role, note = results.contrasts, results.record["role"], ""
    columns = {
        "Uncut": prose.cells(contrasts["estimate"]),
        "95% interval": prose.intervals(contrasts),
    }
    if results.record["changeable"]:
        columns["Lost with all heads cut"] = prose.cells(contrasts["all_carried"])
        columns["Its 95% interval"] = prose.intervals(contrasts, columns="all_{}")
        note = (
            f"Cutting the {role} in all heads at once is a check on the items, and no finding "
            f"about the model. If two conditions differ only in the {role}, it makes them the same "
            "input, so the whole contrast must be lost. What remains comes from other words, or "
            f"from a difference in the {role}'s number of tokens."
        )
    return Table(
        f"The contrasts in surprisal at the cue, in {results.unit}",
        {"Contrast": contrasts["term"].tolist()},
        columns,
        note,
        name="contrasts",
        file="contrasts.csv",
    )


def _heads_table(results: Results, term: str, number: int) -> Table:
    heads, role = results.of_term(term), results.record["role"]
    changing = heads.loc[heads["carried"].abs().nlargest(MOST_LISTED).index]
    attending = heads.nlargest(MOST_LISTED, results.at_cue)
    shown = pd.concat([changing, attending])
    groups = ["Changes it most"] * len(changing) + ["Attends most"] * len(attending)
    return Table(
        f"The heads that change {term} most, and those that attend most to the {results.attended}",
        {"Chosen because it": prose.first_of_each(groups), "Head": shown["name"].tolist()},
        {
            f"Carried ({results.unit})": prose.cells(shown["carried"], _thousandths),
            "95% interval": prose.intervals(shown, _thousandths),
            "Share": prose.cells(shown["share"], _percent),
            "Its 95% interval": prose.intervals(shown, _percent, "share_{}"),
            "Corrected p": prose.cells(shown["p_holm"], prose.probability),
            f"Weight on {results.attended} at cue": prose.cells(
                shown[results.at_cue], prose.hundredths
            ),
            f"Weight on {role} before cue": prose.cells(shown["role_before_cue"], prose.hundredths),
        },
        "Share is the part of the uncut contrast. The weights are means in the uncut model, from "
        "the cue and from the token before it. The intervals are not corrected, and the largest of "
        "many estimates tend to be too large.",
        name=f"heads-{number}",
        file="heads.csv",
    )


def _thousandths(value: float) -> str:
    return f"{value:z.3f}".replace("-", "−")


def _warnings(record: Json) -> list[str]:
    said = list(record["notes"])
    if not record["items"]:
        said.append(
            "The formula names no items, so the intervals treat all sentences as independent. If "
            "some are versions of one item, add + (1|item)."
        )
    if skipped := record["skipped"]:
        first = skipped[0]
        said.append(
            f"Rows skipped: {len(skipped)}. The first is row {first['row']}: {first['reason']}"
        )
    return said
