"""A small report of every kind, in which the user's words look like HTML, quotes and maths."""

import json
import shutil
from unittest.mock import patch

from experiments import agreement_items, simulated_trials
from items import yue_hale_items
from reading_times import GIVEN, simulated_means
from toy_scoreboard import JOB, write_toy_scoreboard

import cuebank
from cuebank.pipeline.overview.history import keep_results, write_index
from cuebank.pipeline.stage import provenance
from cuebank.storage.files import locate
from cuebank.storage.service.history import History
from cuebank.storage.service.stages import StagesFolder

MARKUP = "</script><s>\"'&lt;$^$"  # <s> strikes out whatever follows
COLUMN = "<s>\"'&lt;$^$"
FILE = f"{COLUMN}.csv"
STUDY = f"""
[stimuli]
path = {json.dumps(FILE)}
skip_bad_rows = true
[score]
predictors = ["target@1", "relret@mixed"]
set = {{ markup = "keep" }}
[[fit]]
name = "main"
formula = {json.dumps(f"target@1 ~ `{COLUMN}`")}
chains = 2
draws = 200
tune = 200
[report]
title = {json.dumps(MARKUP)}
"""


def _items(folder):
    items = yue_hale_items(2)[["item", "syntactic", "sentence"]]
    items["sentence"] = items["sentence"].str.replace("The", MARKUP, n=1)
    items = items.replace("high", MARKUP).rename(columns={"syntactic": COLUMN})
    items.loc[7, "sentence"] = f"{MARKUP} unmarked"
    items.to_csv(folder / FILE, index=False)
    return folder / FILE


def study(folder, model):
    _items(folder)
    (folder / "job.toml").write_text(STUDY)
    cuebank.run(folder / "job.toml", output=folder / "study", model=model, workers=0)
    return folder / "study/report.html"


def reading(folder):
    times = simulated_means(texts=2).rename(columns={"planted": COLUMN})
    times.loc[2, "word"] = MARKUP
    times.to_csv(file := folder / f"times {FILE}", index=False)
    cuebank.reading(file, COLUMN, columns=GIVEN, output=folder / "reading", workers=0)
    return folder / "reading/report.html"


def compare(folder):
    items = agreement_items(4).rename(columns={"planted": COLUMN})
    items = items.replace({"ungram": MARKUP}).assign(planted=items[COLUMN])
    items["sentence"] = items["sentence"].str.replace("clearly", "<s>&lt;$^$")
    options = {"mixed_model": False, "choices": {"markup": "keep"}, "output": folder / "compare"}
    cuebank.compare(simulated_trials(items, 8), items, COLUMN, **options)
    return folder / "compare/report.html"


def robustness(folder, model):
    held = {"case": "keep", "weighting": "raw", "start_token": "no"}
    with patch("cuebank.pipeline.studies.robustness.curve._check", return_value=None):
        cuebank.robustness(
            _items(folder),
            "target@1",
            f"~ `{COLUMN}`",
            vary=held,
            heads="0",
            model=model,
            skip_bad_rows=True,
            output=folder / "robustness",
            workers=0,
        )
    return folder / "robustness/report.html"


def intervene(folder, model):
    items = yue_hale_items(3).replace("high", MARKUP).rename(columns={"syntactic": COLUMN})
    options = {"model": model, "output": folder / "intervene", "workers": 0}
    cuebank.intervene(items, "distractor", f"~ `{COLUMN}` + (1|item)", **options)
    return folder / "intervene/report.html"


def scoreboard(folder):
    write_toy_scoreboard(folder)
    (folder / "job.toml").write_text(JOB.replace('"Long nouns"', json.dumps(MARKUP)))
    cuebank.run(folder / "job.toml", output=folder / "scoreboard", workers=0)
    return folder / "scoreboard/report.html"


def overview(folder):
    """The study, as if it had been swept, beside stages that did not finish."""
    stage = {"command": "run", "state": "finished", "file": "", "warnings": [], "after": []}
    stages = [stage | {"stage": f"study/seed-{seed}"} for seed in (1, 2)]
    for swept in stages:
        shutil.copytree(folder / "study", folder / "overview" / swept["stage"])
    stages += [
        stage | {"stage": "scores", "state": "failed", "error": MARKUP, "warnings": [MARKUP]},
        stage | {"stage": "fit", "state": "blocked", "after": ["scores"]},
    ]
    StagesFolder(locate(folder / "overview")).record(MARKUP, stages, provenance())
    cuebank.report(folder / "overview")
    return folder / "overview/report.html"


def history(folder):
    """The study, as if a schedule had run it twice and then failed."""
    history = History(locate(folder / "study"))
    firing = {"started": "2026-01-01T02:00:00Z", "driver": None}
    for _ in range(2):
        keep_results(history.run, history.root / history.begin(firing | {"state": "finished"}))
    history.begin(firing | {"state": "failed", "error": MARKUP})
    write_index(history)
    return folder / "study/history/index.html"


def write_reports(folder, model):
    return {
        "study": study(folder, model),
        "reading": reading(folder),
        "compare": compare(folder),
        "robustness": robustness(folder, model),
        "intervene": intervene(folder, model),
        "scoreboard": scoreboard(folder),
        "overview": overview(folder),
        "history": history(folder),
    }
