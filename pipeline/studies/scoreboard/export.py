"""What a scoreboard against people gives to an export."""

import pandas as pd
from upath import UPath

from cuebank.pipeline.export.contents import Methods, Part, Tabular
from cuebank.pipeline.export.tables import blank_or, interval
from cuebank.pipeline.export.usage import Usage
from cuebank.pipeline.report import prose
from cuebank.pipeline.studies.scoreboard.figures import draw_scoreboard
from cuebank.pipeline.studies.scoreboard.report import on_designs, shared_results
from cuebank.storage.scoreboard.folder import ScoreboardFolder, Tables


def export_parts(root: UPath) -> list[Part]:
    folder = ScoreboardFolder(root)
    job, tables, record = folder.load()
    compared = [own for own in tables.people.to_dict("records") if own["stimuli"]]
    values = {
        "job": job,
        "record": record,
        "usage": Usage.of(list(record["sets"].values())),
        "people": tables.people.to_dict("records"),
        "cautions": [*shared_results(tables.people), *on_designs(record)],
        "has_sizes": tables.effects["ms"].notna().any(),
        "has_correlations": not tables.correlations.empty,
    }
    part = Part(
        job.report.title,
        Methods("studies/scoreboard/methods.txt", values),
        data={"effects": tables.effects, "effects by item": tables.items},
        tables=[
            _board_table(tables.scoreboard, shared_results(tables.people)),
            _people_table(tables.people),
            *(_effect_table(own["effect"], own["title"], tables) for own in compared),
        ],
        figures=draw_scoreboard(tables),
    )
    return [part]


def _board_table(board: pd.DataFrame, shared: list[str]) -> Tabular:
    return Tabular(
        "scoreboard",
        "Each predictor against people",
        "Counts of the effects whose direction in people is clear. The error is the root mean "
        "square over the effects that people have in ms; the next column is that of predicting "
        "no effect. Suites have no readers, so they are counted apart. " + " ".join(shared),
        ["Predictor", "Agrees", "Opposite", "Unclear", "Error (ms)", "Of zero", "Suites passed"],
        [
            [
                row["predictor"],
                *(str(row[count]) for count in ("agrees", "opposite", "no_clear_effect")),
                *(blank_or(prose.tenths, row[ms]) for ms in ("error_ms", "error_of_zero_ms")),
                f"{row['suites_passed']} of {row['suites']}" * bool(row["suites"]),
            ]
            for row in board.to_dict("records")
        ],
        labels=1,
    )


def _people_table(people: pd.DataFrame) -> Tabular:
    return Tabular(
        "people",
        "The effects in people",
        "The ceiling is the correlation over items that a perfect model would reach on average.",
        ["Effect", "Source", "Direction", "Slowdown (ms)", "95% interval", "Ceiling"],
        [
            [
                row["title"],
                row["source"],
                row["direction"] + f" ({row['basis']})" * (not row["n"]),
                blank_or(prose.tenths, row["ms"]),
                interval(row, show=prose.tenths),
                blank_or("{:.2f}".format, row["ceiling"]),
            ]
            for row in people.to_dict("records")
        ],
        labels=3,
    )


def _effect_table(effect: str, title: str, tables: Tables) -> Tabular:
    own, over_items = (
        table[table["effect"] == effect].to_dict("records")
        for table in (tables.effects, tables.correlations)
    )
    correlations = {
        row["predictor"]: [
            blank_or(prose.number, row["r"]),
            blank_or(prose.probability, row["p_holm"]),
        ]
        for row in over_items
    }
    return Tabular(
        f"effect-{effect}",
        title,
        "The mean contrast over items, in the measure's unit, signed so that positive is slower."
        + " The p of its correlation with people's effects has Holm's correction."
        * bool(correlations),
        ["Predictor", "Verdict", "Slowdown", "95% CI", "ms", *["r", "p"] * bool(correlations)],
        [
            [
                row["scored_as"],
                row["verdict"],
                blank_or(prose.number, row["slowdown"]),
                interval(row),
                blank_or(prose.tenths, row["ms"]),
                *correlations.get(row["predictor"], []),
            ]
            for row in own
        ],
        labels=2,
    )
