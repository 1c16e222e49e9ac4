"""The report of a scoreboard. Its statistics were computed by the run, and are only read here."""

import pandas as pd
from upath import UPath

from cuebank.models.conventions import Convention
from cuebank.pipeline.glossary import LENGTH_IS_HARMLESS
from cuebank.pipeline.report import common, prose
from cuebank.pipeline.report.model import (
    FINDINGS,
    Block,
    Bullets,
    Definitions,
    Notes,
    Paragraph,
    Report,
    Section,
    Span,
    Table,
)
from cuebank.pipeline.report.result import StudyResult, publish
from cuebank.pipeline.studies.scoreboard import narrative
from cuebank.pipeline.studies.scoreboard.figures import draw_figures
from cuebank.pipeline.studies.scoreboard.folder import ScoreboardFolder, Tables
from cuebank.pipeline.studies.scoreboard.settings import ScoreboardJob
from cuebank.storage.files import Json

_QUESTION = (
    "Which predictors show the slowdowns and speed-ups that people show on the same sentences?"
)
_ON_LINKS = (
    "A link says how a measure bears on reading time. It is set in the job, and holds for every "
    "retriever and effect, so the results cannot reverse it."
)
_ON_TRIALS = (
    "Where there are trials, a predictor explains an effect if it has the right direction and also "
    "a clear gain: in the contrasted conditions, it predicts the times of new items and readers "
    "better than a baseline does, after Holm's correction and with the slope that its link states. "
    "A small experiment may fail to show the gain of a predictor that is right."
)
_NOTES = (
    "The effects are few and share sentences, so neighbouring rows do not differ reliably.",
    "A direction is clear when its 95% interval excludes zero. An effect whose direction in people "
    "is unclear counts in the size only.",
)
_BY_BASIS = {
    "studies": "Studies are pooled with random effects (Paule and Mandel's estimate) and a t "
    "interval. Comparisons from one paper are taken as independent.",
    "trials": "An effect from trials is a difference between geometric means, after each reader's "
    "own speed is taken out. Its interval allows for variation among both items and readers. The "
    "ceiling is the root of the reliability of its effects by item, between random halves of the "
    "readers.",
}
_BY_ESTIMATES = {
    "plain": "Plain differences by item include sampling error, whose variance comes from each "
    "one's interval. Their reliability is the share of their variance that is not error, and the "
    "ceiling is its square root.",
    "shrunken": "Shrunken effects by item are posterior means of a hierarchical model. Each one's "
    "variance comes from its interval. The true effects' variance is then the means' variance plus "
    "the mean posterior variance. Reliability is the first part's share, and the ceiling is its "
    "square root. The interval of the overall effect is an approximation from the same total.",
}


def write_report(root: UPath) -> StudyResult:
    job, tables, record = (folder := ScoreboardFolder(root)).load()
    report = report_of(job, tables, record)
    tables.scoreboard.attrs["cuebank"] = record
    return publish(report, folder, tables.scoreboard)


def report_of(job: ScoreboardJob, tables: Tables, record: Json) -> Report:
    sets, people = record["sets"], tables.people
    first = next(iter(sets.values()))
    on_trials: list[Block] = []
    if explained := narrative.on_trials(tables):
        on_trials = [Paragraph(_ON_TRIALS), Bullets(explained)]
    findings: list[Block] = [
        *map(Paragraph, narrative.findings(tables)),
        _board_table(tables.scoreboard, narrative.cautions(people, record)),
        *on_trials,
        Notes([*_NOTES, *job.report.notes]),
    ]
    links = [
        (link.measure, f"A higher value means {link.higher} reading. {link.assumption}")
        for link in job.link
    ]
    methods = [said for basis, said in _BY_BASIS.items() if basis in set(people["basis"])]
    # The first release recorded no kind, and took all effects by item to be shrunken.
    kinds = {
        row.get("estimates", "shrunken") for _, row in people.query("basis == 'items'").iterrows()
    }
    methods += [said for kind, said in _BY_ESTIMATES.items() if kind in kinds]
    compared = people.loc[people["stimuli"] != "", ["effect", "title"]].to_numpy()
    sections = [
        common.predictors_section(job.predictors, Convention.from_record(first["convention"])),
        Section("Findings", findings, FINDINGS),
        Section("Linking assumptions", [Paragraph(_ON_LINKS), Definitions(links)], "links"),
        Section("Figures", draw_figures(tables), "figures"),
        Section("What people do", [_people_table(people), Notes(methods)], "people"),
        Section(
            "Each predictor's effects",
            [_effect_table(effect, title, tables) for effect, title in compared],
            "effects",
        ),
        Section("Design check", _designs(record), "design"),
        common.provenance_section(_inputs(job, record), first, record),
    ]
    counts = prose.counted(len(job.predictors), "predictor"), prose.counted(len(sets), "set")
    about = "{} · {} of stimuli".format(*counts)
    absent = [
        f"{name} is left out, with the effects that need it: there is no {path}."
        for name, path in record["absent"].items()
    ]
    return Report(
        job.report.title,
        sections,
        common.byline(about, first, bool(job.scoreboard.choices), record),
        job.report.question or _QUESTION,
        common.language_models(
            model for manifest in sets.values() for model in common.models_of(manifest)
        ),
        narrative.answer(tables.scoreboard),
        job.report.introduction,
        absent + record["notes"],
    )


def _board_table(board: pd.DataFrame, cautions: list[str]) -> Table:
    counts = {"Agrees": "agrees", "Opposite": "opposite", "No clear effect": "no_clear_effect"}
    suites = board[["suites_passed", "suites"]].to_numpy()
    caption = [
        "The counts are of effects whose direction in people is clear, and the rows are in the "
        "order of matches less opposites."
    ]
    if board["effects"].nunique() > 1:
        counts["Out of"] = "effects"
        caption.append("A predictor is not counted on an effect that its retriever cannot model.")
    if board["error_ms"].notna().any():
        caption.append(
            "The error is the root mean square over the effects that people have in ms, and beside "
            "it stands that of predicting no effect."
        )
    if board["suites"].any():
        caption.append(
            "Test suites have no participants, so they are counted apart. One is passed if the "
            "mean effect clearly goes its way, which is laxer than its own score by item."
        )
    return Table(
        "Each predictor against people",
        {"Predictor": board["predictor"].tolist()},
        {
            **{heading: list(map(str, board[name])) for heading, name in counts.items()},
            "Error (ms)": prose.cells(board["error_ms"], prose.tenths),
            "Error of zero": prose.cells(board["error_of_zero_ms"], prose.tenths),
            "Suites passed": [f"{passed} of {count}" if count else "" for passed, count in suites],
        },
        " ".join(caption),
        cautions,
        name="scoreboard",
        file="scoreboard.csv",
    )


def _people_table(people: pd.DataFrame) -> Table:
    titles, evidence = [], []
    for row in people.to_dict("records"):
        if not row["stimuli"]:
            titles.append(f"{row['title']} (no stimuli)")
        elif not row["counted"]:
            titles.append(f"{row['title']} (not counted)")
        else:
            titles.append(row["title"])
        unit = {"items": "item", "trials": "reader"}.get(row["basis"], "comparison")
        basis = (
            f"{prose.counted(row['n'], unit)} in" if row["n"] else f"{row['basis'].capitalize()} by"
        )
        evidence.append(f"{basis} {row['source']}")
    return Table(
        "The effects in people",
        {"Effect": titles, "Evidence": evidence, "Direction": people["direction"].tolist()},
        {
            "Slowdown (ms)": prose.cells(people["ms"], prose.tenths),
            "95% interval": prose.intervals(people, prose.tenths),
            "Ceiling": prose.cells(people["ceiling"], prose.hundredths),
        },
        "The ceiling is the correlation over items that a perfect model would reach on average."
        if people["ceiling"].notna().any()
        else "",
        name="people",
        file="people.csv",
    )


def _effect_table(effect: str, title: str, tables: Tables) -> Table:
    rows = tables.effects[tables.effects["effect"] == effect]
    correlations = tables.correlations[tables.correlations["effect"] == effect]
    over_items = correlations.set_index("predictor").reindex(rows["predictor"])
    caption = "The slowdown is the mean contrast over items, in the measure's own unit."
    if len(correlations):
        caption += (
            " r is its correlation with people's effects over items, and p has Holm's correction. "
            "“r less one” leaves out the one item that does most for r."
        )
    gains = {}
    if "gain" in rows and rows["gain"].notna().any():
        caption += (
            " The gain is in thousandths of a nat a trial, on held-out items and readers, over all "
            "the regions that are tested. Its p has Holm's correction."
        )
        gains = {
            "Gain": prose.cells(1000 * rows["gain"], prose.tenths),
            "p of gain": prose.cells(rows["gain_p"], prose.probability),
        }
    return Table(
        title,
        {"Predictor": rows["scored_as"].tolist(), "Verdict": rows["verdict"].tolist()},
        {
            "Slowdown": prose.cells(rows["slowdown"]),
            "95% CI": prose.intervals(rows),
            "ms": prose.cells(rows["ms"], prose.tenths),
            "r": prose.cells(over_items["r"], prose.hundredths),
            "p": prose.cells(over_items["p_holm"], prose.probability),
            "r less one": prose.cells(over_items["r_without_it"], prose.hundredths),
            **gains,
        },
        caption,
        name=f"effect-{effect}",
        file="effects.csv",
        layout="folded",
    )


def _designs(record: Json) -> list[Block]:
    blocks: list[Block] = []
    for name, design in record.get("design", {}).items():
        is_harmless = design["differs_in_length"] and not narrative.length_matters(
            record["sets"][name]
        )
        headline = LENGTH_IS_HARMLESS if is_harmless else design["headline"]
        title = prose.sentences(
            f"{name}: {headline}", "The table has faults." if design["faults"] else ""
        )
        found = design["faults"] + design["differences"] or ["Nothing is flagged."]
        blocks.append(Section(title, [Bullets(found)], is_folded=True))
    key = "In each set, every condition is compared with the first, within items and cue by cue."
    return [Paragraph(key), *blocks] if blocks else []


def _inputs(job: ScoreboardJob, record: Json) -> list[common.Entry]:
    entries: list[common.Entry] = []
    for section in (section for section in job.stimuli if section.name in record["sets"]):
        manifest = record["sets"][section.name]
        file = manifest["input"]
        details = [section.credit, f"SHA-256 {file['sha256']}"] + [
            f"The retriever {retriever} knows every role word at {prose.percent(known['all'])} of "
            "the cues."
            for retriever, known in manifest["coverage"].items()
            if known["all"] < 1
        ]
        entries.append(
            (section.name, Span(f"{file['rows']} cues from {file['source']}", details=details))
        )
    titles = {effect.name: effect.title for effect in job.effect}
    for effect, read in record.get("trials", {}).items():
        details = [f"SHA-256 {file['sha256']}" for file in read["inputs"]] + [
            f"Left out because {one['reason']}: {prose.counted(one['times'], 'time')}."
            for one in read["exclusions"]
        ]
        sources = prose.joined(file["source"] for file in read["inputs"])
        entries.append((titles[effect], Span(f"Trials from {sources}", details=details)))
    people = record["people"].items()
    return entries + [
        (name, common.source(file["source"], file["sha256"])) for name, file in people
    ]
