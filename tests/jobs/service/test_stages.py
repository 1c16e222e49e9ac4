import json
import re
import shutil
import warnings
from pathlib import Path

import pandas as pd
import pytest
from toy_job import JOB, results, write_toy_job
from toy_treebank import TREES, conllu

import cuebank
from cuebank.jobs.orders import read_order
from cuebank.jobs.service.planning import plan_steps
from cuebank.jobs.service.stage_keys import STAGE_COMMANDS
from cuebank.jobs.settings import RunSettings

SCORE = """
[[stage]]
name = "{}"
command = "score"
stimuli = "items.csv"
predictors = "entropy@uniform"
"""
FIT = '[[stage]]\nname="f"\ncommand="fit"\ntable="stage:scores"\nformula="relret@lexical~{}"'
STUDY = """
[stimuli]
path = "items.csv"
[score]
predictors = ["relret@lexical"]
weights = { lexical = "stage:lexical" }
"""


def records(run):
    """When each partition was done."""
    return {file: file.stat().st_mtime_ns for file in run.rglob("done/*.json")}


def redone(run, before):
    changed = (file for file, moment in records(run).items() if before.get(file) != moment)
    return {file.relative_to(run).parts[0] for file in changed}


def snapshot(folder):
    return {file: file.stat().st_mtime_ns for file in folder.rglob("*")}


def steps(folder, text):
    job = write_toy_job(folder, text, rows=4)
    order, root = read_order(RunSettings(job=job, output=folder / "run"))
    return {step.name: step for step in plan_steps(order, root).steps}


@pytest.mark.filterwarnings("error::cuebank.CuebankWarning")
def test_a_changed_setting_reruns_only_what_depends_on_it(tmp_path):
    job, run = write_toy_job(tmp_path, rows=40), tmp_path / "runs" / "job"
    table = cuebank.run(job, workers=0)
    assert table["state"].tolist() == ["finished"] * 4
    assert "4 of 4 stages finished" in (run / "report.html").read_text()
    first, before = results(run), records(run)
    cuebank.run(job, workers=0)
    assert (redone(run, before), results(run)) == (set(), first)

    job.write_text(JOB.replace("dimensions = 8", "dimensions = 4"))
    foreseen = cuebank.run(job, dry_run=True).set_index("stage")["state"].to_dict()
    assert foreseen == {
        "corpus": "done",
        "baseline": "done",
        "lexical": "would run",
        "scores": "waits",
    }
    cuebank.run(job, workers=0)
    assert redone(run, before) == {"lexical", "scores"}
    assert results(run)[0] != first[0]
    assert cuebank.report(run).equals(table)
    assert cuebank.verify(run).empty


def test_a_dry_run_writes_nothing_and_says_what_would_run(cli, tmp_path):
    job = write_toy_job(tmp_path, rows=2000)
    before = snapshot(tmp_path)
    said = cli("run", job, "--dry-run").out
    assert re.search(r"baseline +would run +\d MB +score: 4 of 4 partitions", said)
    assert re.search(r"lexical +waits .* after corpus", said)
    assert snapshot(tmp_path) == before

    cli("run", job, "--workers", 0)
    next((tmp_path / "runs/job/baseline").rglob("done/*.json")).unlink()
    before = snapshot(tmp_path)
    found = {row["stage"]: row for row in json.loads(cli("run", job, "--dry-run", "--json").out)}
    assert (found["baseline"]["done"], found["baseline"]["partitions"]) == (3, 4)
    assert [found[name]["state"] for name in ("corpus", "lexical", "scores")] == ["done"] * 3
    assert snapshot(tmp_path) == before


def test_a_dry_run_knows_the_size_of_a_store(tmp_path):
    stage = SCORE.format("a").replace('"score"', '"attend"').partition("predictors")[0]
    stage += 'model = "distilbert/distilgpt2"'
    job = write_toy_job(tmp_path, stage, rows=200)
    [expected] = cuebank.run(job, dry_run=True)["bytes"]
    cuebank.run(job, workers=0)
    stored = sum(f.stat().st_size for f in tmp_path.glob("runs/job/a/*/attention/c/*/*/*/*"))
    assert 0.3 * expected < stored < 1.5 * expected
    assert cuebank.run(job, dry_run=True)["state"].tolist() == ["done"]


def test_a_dry_run_sees_a_change_that_only_a_later_piece_of_work_depends_on(tmp_path):
    fit = '[[fit]]\nname = "f"\nformula = "target@recency ~ gap"\nchains = 2\ndraws = 50\n'
    study = STUDY.replace("relret@lexical", "target@recency").partition("weights")[0]
    job = write_toy_job(tmp_path, study + fit, rows=12)

    def foreseen():
        return cuebank.run(job, dry_run=True)["state"].item()

    cuebank.run(job, workers=0)
    assert foreseen() == "done"
    job.write_text(study + fit.replace("50", "60"))
    assert foreseen() == "would run"
    job.write_text(study + fit)
    assert foreseen() == "done"
    (items := tmp_path / "items.csv").write_text(items.read_text().replace("short", "near"))
    assert foreseen() == "would run"


def test_a_dry_run_counts_the_partitions_of_running_text(tmp_path):
    stage = '[[stage]]\nname = "a"\ncommand = "annotate"\ntexts = "items.csv"\n'
    job = write_toy_job(tmp_path, stage + 'predictors = "entropy@uniform"', rows=4)
    [foreseen] = cuebank.run(job, dry_run=True).to_dict("records")
    assert (foreseen["next"], foreseen["partitions"], foreseen["done"]) == ("retrieve", 1, 0)
    cuebank.run(job, workers=0)
    assert cuebank.run(job, dry_run=True)["state"].item() == "done"


def test_a_sweep_repeats_the_stages_that_take_it_and_those_after_them(tmp_path):
    sweep = '[sweep]\nseed = [1, 2]\nconvention = ["parker", "timkey-linzen"]\n'
    found = steps(tmp_path, JOB + sweep)
    assert sorted(found) == [
        "baseline/convention-parker",
        "baseline/convention-timkey-linzen",
        "corpus",
        "lexical/seed-1",
        "lexical/seed-2",
        *(f"scores/convention-{c}_seed-{s}" for c in ("parker", "timkey-linzen") for s in (1, 2)),
    ]
    last = found["scores/convention-parker_seed-2"]
    assert last.settings.weights == {"lexical": str(tmp_path / "run/lexical/seed-2")}
    assert (last.after, found["lexical/seed-2"].settings.seed) == (("lexical/seed-2",), 2)


def test_swept_values_that_look_alike_get_folders_of_their_own(tmp_path):
    found = steps(tmp_path, SCORE.format("s") + 'sweep = { model = ["a/gpt2", "b/GPT2", "c/x"] }')
    assert len({name.lower() for name in found}) == 3
    assert "s/model-x" in found


def test_a_study_in_the_same_file_is_the_last_stage_and_its_estimates_are_compared(tmp_path):
    fit = '[[fit]]\nname = "f"\nformula = "relret@lexical ~ gap"\nchains = 2\ndraws = 200\n'
    text = JOB.partition('[[stage]]\nname = "scores"')[0] + "sweep = { seed = [1, 2] }\n"
    job, run = write_toy_job(tmp_path, text + STUDY + fit, rows=24), tmp_path / "runs/job"
    cuebank.run(job, workers=0)
    estimates = pd.read_csv(run / "estimates.csv")
    assert estimates["stage"].tolist() == ["study/seed-1", "study/seed-2"]
    summary = pd.read_csv(run / "study/seed-2/fits/f/summary.csv").set_index("term")
    assert estimates["mean"][1] == pytest.approx(summary["mean"][estimates["term"][1]])
    assert 'href="./study/seed-1/report.html"' in (run / "report.html").read_text()
    assert (run / "figures/sweep.svg").exists()


def test_a_stage_that_fails_stops_only_those_that_need_it(cli, tmp_path):
    job = write_toy_job(tmp_path, JOB.replace("min_count = 2", "min_count = 999999"), rows=4)
    assert "Stage 'lexical'" in cli("run", job, "--workers", 0).refusal()
    status = cuebank.status(tmp_path / "runs/job")
    states = {stage["stage"]: stage["state"] for stage in status["stages"]}
    assert states == {
        "corpus": "finished",
        "baseline": "finished",
        "lexical": "failed",
        "scores": "blocked",
    }
    assert status["state"] == "failed"
    assert "Lower `min_count`" in status["error"]
    assert "Lower `min_count`" in (tmp_path / "runs/job/report.html").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("dimensions", "dimension", "Did you mean 'dimensions'"),
        ("dimensions = 8", 'dimensions = "many"', "'dimensions' is 'many'"),
        ("train lexical", "train lexicon", "Did you mean 'train lexical'"),
        ("stage:corpus", "stage:corpse", "Did you mean 'corpus'"),
        ('source = "trees"', "", "'source' is missing"),
        ('source = "trees"', 'source = "tres"', "Found nothing to parse"),
        ('source = "trees"', "source = 3", "'source' is 3"),
        ('source = "trees"', 'source = "stage:scores"', "need each other"),
        ('name = "baseline"', 'name = "Scores"', "two stages are named"),
        ('name = "baseline"', 'name = "../up"', "names a file"),
        ("relret@lexical", "relret@lexica", "Stage 'scores'"),
        ("epochs = 3", "workers = 3", "sets that for all"),
        ("epochs = 3", "epochs = 3\nsweep = { epochs = [1] }", "both set and swept"),
        ("epochs = 3", f"sweep = {{ seed = {list(range(2000))} }}", "more than 1,000"),
        ("epochs = 3", "resources = { TPU = 1 }", "TPU=1, and this cluster can have none"),
        ("stage:corpus", "corpus", "Did you mean 'stage:corpus'"),
        ('study"', f'study"\n{FIT.format("gaps")}', "has no column 'gaps'"),
        ("title", "titel", "Did you mean 'title'"),
        ('study"', 'study"\n[sweep]\nmodels = ["a"]', "Did you mean 'model'"),
        ('"trees"', '"s3://key:hunter2@lab/trees"', "holds a password"),
    ],
    ids=lambda text: text[:24],
)
def test_a_slip_in_any_stage_is_refused_before_the_first_runs(cli, tmp_path, old, new, message):
    job = write_toy_job(tmp_path, JOB.replace(old, new), rows=4)
    refusal = cli("run", job, "--workers", 0).refusal()
    assert message in refusal
    assert "hunter2" not in refusal
    assert not (tmp_path / "runs").exists()


def test_only_a_new_file_is_parsed_wherever_its_name_sorts(tmp_path, monkeypatch):
    monkeypatch.setattr("cuebank.pipeline.commands.parse.split.TASK_BYTES", 1000)
    write_toy_job(tmp_path, rows=4)
    cuebank.parse(tmp_path / "trees", corpus := tmp_path / "corpus", workers=0)
    before = (corpus / "part-00000.parquet").stat().st_mtime_ns
    (tmp_path / "trees/first.conllu").write_text(
        (tmp_path / "trees/toy.conllu").read_text()[:40000].rpartition("\n\n")[0]
    )
    manifest = cuebank.parse(tmp_path / "trees", corpus, workers=0).attrs["cuebank"]
    assert (corpus / "part-00000.parquet").stat().st_mtime_ns == before
    fresh = cuebank.parse(tmp_path / "trees", tmp_path / "fresh", workers=0).attrs["cuebank"]
    assert [p["sha256"] for p in manifest["parts"]] == [p["sha256"] for p in fresh["parts"]]


def test_saved_heads_are_found_in_an_earlier_stage_and_beside_the_job(tmp_path, monkeypatch):
    model = 'model = "distilbert/distilgpt2"\n'
    text = '[[stage]]\nname = "h"\ncommand = "heads"\ntreebank = "few.conllu"\nsave = "top.json"\n'
    predictors = ["target@stage:h/top.json", "target@runs/job/h/top.json"]
    text += model + SCORE.format("s").replace('"entropy@uniform"', json.dumps(predictors)) + model
    job = write_toy_job(tmp_path, text, rows=4)
    (tmp_path / "few.conllu").write_text(conllu(TREES[:8]))
    monkeypatch.chdir("/")
    cuebank.run(job, workers=0)
    scores = pd.read_csv(tmp_path / "runs/job/s/scores.csv")
    assert scores[predictors[0]].tolist() == scores[predictors[1]].tolist()
    shutil.rmtree(tmp_path / "runs/job/s")
    assert "is missing" in cuebank.verify(tmp_path / "runs/job")["problem"].item()


@pytest.mark.parametrize(
    "url",
    [
        "https://hunter2@127.0.0.1:9/a",
        "https://127.0.0.1:9/a?sv=1&sig=hunter2",
        "s3://k:hunter2/x@b/a",
    ],
)
def test_a_url_with_a_secret_is_refused_without_repeating_it(cli, url):
    refusal = cli("score", url, "-p", "length").refusal()
    assert ("holds a password" in refusal, "hunter2" in refusal) == (True, False)


@pytest.mark.parametrize("name", STAGE_COMMANDS)
def test_the_docs_list_every_command_that_can_be_a_stage(name):
    assert f"`{name}`" in (Path(__file__).parents[3] / "docs/how-to/stages.md").read_text("utf-8")


def test_values_reach_a_command_as_they_were_typed(tmp_path):
    stage = SCORE.format("s") + "set = { start_token = true, lexical_weight = 0.5 }"
    cuebank.run(write_toy_job(tmp_path, stage, rows=4), workers=0)
    manifest = json.loads((tmp_path / "runs/job/s/scores.csv.cuebank/manifest.json").read_text())
    assert (manifest["convention"]["start_token"], manifest["convention"]["lexical_weight"]) == (
        True,
        0.5,
    )


def test_a_number_without_quotes_is_as_it_was_written_where_text_is_wanted(tmp_path):
    stage = '[[stage]]\nname = "a"\ncommand = "{}"\n{}'
    [one] = steps(tmp_path, stage.format("attend", 'stimuli = "b"\nheads = 4.10')).values()
    assert one.settings.heads == "4.10"
    both = steps(
        tmp_path, stage.format("attend", 'stimuli = "b"\nsweep.heads = [4.1, 4.10]')
    ).values()
    assert {step.name: step.settings.heads for step in both} == {
        "a/heads-4.1": "4.1",
        "a/heads-4.10": "4.10",
    }
    fit = 'table = "b"\nformula = "y ~ c"\nwhere = { c = [1.10, 2], d = 0.50 }\n'
    fit += "baseline = { c = 1.10 }\nsweep.target_accept = [0.90]"
    [one] = steps(tmp_path, stage.format("fit", fit)).values()
    assert (one.name, one.settings.target_accept) == ("a/target_accept-0.9", 0.9)
    assert one.settings.where == {"c": ["1.10", "2"], "d": ["0.50"]}
    assert one.settings.baseline == {"c": "1.10"}


def test_an_output_that_is_gone_shows_in_a_dry_run_and_when_the_report_is_drawn(tmp_path):
    job = write_toy_job(tmp_path, SCORE.format("a") + SCORE.format("b"), rows=4)
    cuebank.run(job, workers=0)
    (tmp_path / "runs/job/a/scores.csv").unlink()
    assert cuebank.run(job, dry_run=True)["state"].tolist() == ["would run", "done"]
    shutil.rmtree(tmp_path / "runs/job/b")
    with pytest.warns(cuebank.CuebankWarning) as caught:
        cuebank.report(tmp_path / "runs/job")
    assert [str(found.message) for found in caught] == [
        f"The stage '{name}' has lost its output. Run the job again." for name in "ab"
    ]


def test_a_copied_project_is_not_resumed_on_the_originals_input(tmp_path, monkeypatch):
    launched = []
    monkeypatch.setattr(
        "cuebank.jobs.api.service.launch", lambda *given, **_: launched.append(given)
    )
    cuebank.run(write_toy_job(tmp_path / "first", SCORE.format("a"), rows=4), workers=0)
    copy = shutil.copytree(tmp_path / "first", tmp_path / "copy")
    assert cuebank.status(copy / "job.toml")["report"] == str(copy / "runs/job/report.html")
    with pytest.raises(cuebank.InputError, match=r"copied or moved from .*first"):
        cuebank.resume(copy / "job.toml")

    (tmp_path / "link").symlink_to(tmp_path / "first")
    cuebank.resume(tmp_path / "link/job.toml")
    cuebank.resume(shutil.copytree(copy / "runs", tmp_path / "archive/runs") / "job")
    assert [order.home for order, _ in launched] == [str(tmp_path / "first")] * 2


def test_a_dated_report_links_only_to_what_is_kept_with_it(tmp_path):
    study = STUDY.replace("@lexical", "@recency").partition("weights")[0]
    job = write_toy_job(tmp_path, SCORE.format("a") + study, rows=4)
    report = Path(cuebank.fire(job, workers=0)["report"])
    assert re.findall(r'href="\./([^"]*)"', report.read_text()) == ["study/report.html"]
    assert (report.parent / "study/report.html").is_file()


def test_a_warning_is_logged_once(tmp_path, cli):
    job = write_toy_job(tmp_path, SCORE.format("a") + "skip_bad_rows = true\n", rows=4)
    (tmp_path / "items.csv").write_text("sentence,cue\nThe dog ran,3\nThe dog ran,4\n")
    cli("run", job, "--workers", 0)
    assert cli("logs", job).out.count("rows were skipped") == 1


def test_stages_that_run_side_by_side_give_every_warning_and_leave_the_filters_alone(tmp_path):
    stage = SCORE.replace("entropy@uniform", "relret@lexical")
    job = write_toy_job(tmp_path, "".join(stage.format(f"s{n}") for n in range(6)), rows=4)
    (tmp_path / "items.csv").write_text(
        "sentence\nThe {target:blorf} by a {distractor:dog} {cue:ran}."
    )

    def run_and_warn():
        cuebank.run(job, workers=1)
        warnings.warn("mine", cuebank.CuebankWarning, stacklevel=1)

    with pytest.warns(cuebank.CuebankWarning) as caught:
        run_and_warn()
    said = [str(found.message)[:4] for found in caught if found.category is cuebank.CuebankWarning]
    assert sorted(said) == [*(f"[s{n}]" for n in range(6)), "mine"]
