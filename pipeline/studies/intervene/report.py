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
        for number, term in enumerate(terms if record["changeable"] else (), 1)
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
        f"see the {role}, and are the heads that matter those that attend to the target?",
        common.language_models([record["model"]]),
        _answer(results),
        warnings=_warnings(record),
    )


def on_intervals(results: Results) -> str:
    items = results.record["items"]
    units = f"each of the {items['count']} items" if items else "each sentence"
    return (
        f"The 95% intervals come from leaving out {units} in turn. A head's part is called clear "
        f"if p < {LEVEL} after Holm's correction over the {len(results.attention)} heads, within "
        "each contrast."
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
            "no cut can change the cue's surprisal."
        ]
    terms = [term for term in record["terms"] if results.whole(term)["p"] < LEVEL]
    if not terms:
        return ["The uncut model shows no clear contrast, so there is none to be carried."]
    heads = pd.concat(map(results.of_term, terms))
    carriers = heads[heads["is_clear"] & (heads["along"] > 0)]
    if carriers.empty:
        return ["No single head carries a clear part of any contrast."]
    best = carriers.nlargest(1, "share").iloc[0]
    rank = (results.attention["target_at_cue"] >= best["target_at_cue"]).sum()
    return [
        f"The largest clear share is that of head {best['name']}, which carries "
        f"{_percent(best['share'])} of {record['terms'][best['term']]}.",
        f"In attention to the target at the cue, it ranks {rank} of {len(results.attention)}.",
    ]


def _finding(results: Results, term: str) -> list[str]:
    whole, heads, unit = results.whole(term), results.of_term(term), results.unit
    size = prose.bracketed(whole["estimate"], whole["lower"], whole["upper"], unit=unit)
    said = [f"In the uncut model, {results.record['terms'][term]} is {size}."]
    if not results.record["changeable"]:
        return said
    clear = heads[heads["is_clear"]]
    if whole["p"] >= LEVEL:
        moving = f"A cut clearly moves it in {prose.counted(len(clear), 'head')}."
        return [*said, "That is not clear, so it has no shares.", moving]

    def named(some: pd.DataFrame) -> str:
        first = some[["name", "share"]].to_numpy()[:MOST_NAMED]
        return prose.joined(f"{name} ({_percent(share)})" for name, share in first)

    def counted(some: pd.DataFrame) -> str:
        return f"{prose.counted(len(some), 'head')}, led by {named(some)}"

    together = _percent(whole["all_carried"] / whole["estimate"])
    carriers, opposed = clear[clear["along"] > 0], clear[clear["along"] < 0][::-1]
    attending = heads.nlargest(MOST_NAMED, "target_at_cue")
    return [
        *said,
        f"All heads together carry {together} of it.",
        f"A clear part is carried by {counted(carriers) if len(carriers) else 'no single head'}.",
        *([f"It is clearly opposed by {counted(opposed)}."] if len(opposed) else []),
        f"The shares of the heads that attend most to the target are: {named(attending)}.",
    ]


def _percent(share: float) -> str:
    form = "z.1%" if abs(share) < 0.0995 else ".0%"
    return "" if pd.isna(share) else format(share, form).replace("-", "−")


def _contrasts_table(results: Results) -> Table:
    contrasts = results.contrasts
    return Table(
        f"The contrasts in surprisal at the cue, in {results.unit}",
        {"Contrast": contrasts["term"].tolist()},
        {
            "Uncut": prose.cells(contrasts["estimate"]),
            "95% interval": prose.intervals(contrasts),
            "Carried by all heads": prose.cells(contrasts["all_carried"]),
            "Its 95% interval": prose.intervals(contrasts, columns="all_{}"),
        },
        f"What all heads carry is what is lost when the {results.record['role']} is cut in all of "
        "them at once.",
        name="contrasts",
        file="contrasts.csv",
    )


def _heads_table(results: Results, term: str, number: int) -> Table:
    heads, role = results.of_term(term), results.record["role"]
    changing = heads.loc[heads["carried"].abs().nlargest(MOST_LISTED).index]
    attending = heads.nlargest(MOST_LISTED, "target_at_cue")
    shown = pd.concat([changing, attending])
    groups = ["Changes it most"] * len(changing) + ["Attends most"] * len(attending)
    return Table(
        f"The heads that change {term} most, and those that attend most to the target",
        {"Chosen because it": prose.first_of_each(groups), "Head": shown["name"].tolist()},
        {
            f"Carried ({results.unit})": prose.cells(shown["carried"], _thousandths),
            "95% interval": prose.intervals(shown, _thousandths),
            "Share": prose.cells(shown["share"], _percent),
            "Corrected p": prose.cells(shown["p_holm"], prose.probability),
            "On target": prose.cells(shown["target_at_cue"], prose.hundredths),
            "Before cue": prose.cells(shown["role_before_cue"], prose.hundredths),
        },
        "Share is the part of the uncut contrast. On target is the cue's mean weight on the "
        f"target, and Before cue the mean weight on the {role} from the token before the cue. The "
        "intervals are not corrected, and the largest of many estimates tend to be too large.",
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
