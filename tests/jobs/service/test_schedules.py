import json
import os
import re
import subprocess
from datetime import UTC, date, datetime, timedelta
from itertools import islice, takewhile
from pathlib import Path

import pandas as pd
import pytest
import yaml
from cronsim import CronSim
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from servers import program
from toy_job import toy_items

import cuebank
from cuebank.jobs.service import kubernetes, timers
from cuebank.jobs.service.cron import as_numeric_lists, read_cron
from cuebank.jobs.service.watch import Watch
from cuebank.storage.files import locate
from cuebank.storage.service.attempts import Order
from cuebank.storage.service.history import History
from cuebank.storage.service.profiles import find_profile

JOB = '[stimuli]\npath = "items.csv"\n[score]\npredictors = ["target@recency"]\n'
FIT = '[[fit]]\nname = "f"\nformula = "target@recency ~ item"\nchains = 2\ndraws = 200\ntune = 200'
# Keeps its table in a file, as crontab does, so that the user's own is never touched.
CRONTAB = """#!/bin/sh
if [ "$1" = - ]; then cat > "$0.table"
elif [ -e "$0.table" ]; then cat "$0.table"
else echo "no crontab for you" >&2; exit 1; fi
"""


@pytest.fixture
def job(tmp_path):
    (home := tmp_path / "100% 'mine' $(touch x) <b>").mkdir()
    toy_items(20).to_csv(home / "items.csv", index=False)
    (home / "job.toml").write_text(JOB)
    return home / "job.toml"


@pytest.fixture
def table(tmp_path, monkeypatch):
    (tmp_path / "crontab").write_text(CRONTAB)
    (tmp_path / "crontab").chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return tmp_path / "crontab.table"


def test_the_index_shows_each_firing_and_how_the_estimates_moved(job, tmp_path):
    job.write_text(JOB + FIT)
    then = f'echo "$CUEBANK_STATE" >> {tmp_path / "said"}'
    first = cuebank.fire(job, then=then, workers=0)
    (job.parent / "items.csv").write_text("sentence\n<script>x</script>\n")
    failed = cuebank.fire(job, then=then, workers=0)
    history = History(locate(first["run"]))
    assert "The last run failed" in history.index.read_text()
    assert cuebank.status(job)["state"] == "failed"
    assert "<b>" in failed["error"]
    assert "<b>" not in history.index.read_text()
    toy_items(40).to_csv(job.parent / "items.csv", index=False)
    last = cuebank.fire(job, then=then, workers=0)

    assert (tmp_path / "said").read_text().split() == ["finished", "failed", "finished"]
    links = set(re.findall(r'href="\./([^"]+)"', history.index.read_text()))
    assert {str(history.root / link) for link in links} == {first["report"], last["report"]}
    assert Path(first["report"]).read_text() != Path(last["report"]).read_text()
    means = [
        pd.read_csv(Path(one["report"]).with_name("estimates.csv"))["mean"] for one in (first, last)
    ]
    assert means[0].item() != means[1].item()
    assert "How the estimates moved" in history.index.read_text()


def test_a_firing_never_overlaps_the_last_and_a_killed_one_is_marked(job):
    history = History(run := locate(job.parent / "runs/job"))
    history.begin({"state": "running", "started": "2026-01-01T00:00:00Z", "driver": None})
    (history.root / "2026-01-02T000000Z").mkdir()  # as a full disk leaves it
    watch = Watch(run, Order("job", "", "", ""))
    watch.begin()
    assert cuebank.fire(job)["state"] == "skipped"
    watch.end("finished")
    assert not (run / "scores.csv").exists()
    assert "ended without an error message" in history.index.read_text()


def test_a_schedule_is_set_listed_run_and_removed_beside_the_users_own_lines(
    job, table, cli, monkeypatch
):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "0123456789abcdef")
    then = "printf '%s' \"$CUEBANK_STATE\" > said"
    assert "0 2 * * *" in cli("schedule", job, "--dry-run").out
    assert not table.exists()
    cli("schedule", job)
    table.write_text(users_lines := "MAILTO=me\n5 4 * * * backup\n")
    for every in ("weekly", "30 2 * * mon-fri"):
        assert cli("schedule", job, "--every", every, "--then", then).status == 0
    [listed] = json.loads(cli("schedule", "--list", "--json").out)
    [line] = re.findall(r"^30 2 \* \* mon-fri (.*)", table.read_text(), re.MULTILINE)
    assert "0 2 * * 1" not in table.read_text()
    assert "0123456789abcdef" not in Path(line).read_text()

    subprocess.run(["/bin/sh", "-c", line], env={"PATH": "/usr/bin:/bin"}, cwd="/", check=True)
    assert Path("said").read_text() == "finished"
    assert Path(listed["index"]).exists()
    assert not Path("x").exists()
    assert cli("schedule", "--remove", listed["id"]).status == 0
    assert (table.read_text(), cuebank.list_schedules().empty) == (users_lines, True)


def test_the_users_lines_survive_between_our_marks_and_after_a_lost_one(table):
    entry = timers.Timer("a", "0 2 * * *", Path("/my state/a.sh"), ["--mem=1M"]).table_entry()
    users_lines = "#SCRON --mem=2M\n5 4 * * * backup\n"
    for rest_of_entry in ("# end of cuebank a\n", entry):
        table.write_text(entry.replace("# end of cuebank a\n", users_lines) + rest_of_entry)
        timers.set_in_table("crontab", "a", "")
        assert table.read_text() == users_lines


def test_a_table_that_cannot_be_read_is_not_replaced(job, table, cli):
    table.with_suffix("").write_text(
        '#!/bin/sh\n[ "$1" = - ] && touch "$0.table"; echo denied; exit 1'
    )
    assert "denied" in cli("schedule", job).refusal()
    assert not table.exists()


@pytest.mark.parametrize(
    "when", ["often", "* * * *", "61 * * * *", "0 0 31 2 *", "* * * * *\nx", "0 0 L * *"]
)
def test_a_time_that_is_none_is_refused(job, cli, when):
    assert "Cannot schedule" in cli("schedule", job, "--every", when, "--dry-run").refusal()


@pytest.mark.parametrize(
    "cron", ["30 2 * * mon-fri", "*/20 */6 1,15 * *", "0 0 13 feb 5", "0 9 * * 7", "0 0 */2 * 1"]
)
def test_systemd_fires_when_cron_would(cron, tmp_path):
    (script := tmp_path / "a script").touch(0o700)
    units = timers.Timer("a", cron, script).units()
    for name, text in units.items():
        (tmp_path / name).write_text(text)
    analyse = program("systemd-analyze")
    subprocess.run([analyse, "verify", *(tmp_path / name for name in units)], check=True)
    moments = re.findall(r"OnCalendar=(.*)", units["cuebank-a.timer"])
    command = [analyse, "calendar", "--iterations=8", "--base-time=2030-01-01 00:00:01", *moments]
    shown = subprocess.check_output(command, text=True, env={"TZ": "UTC"})
    found = sorted(set(re.findall(r"(\d{4}-\d\d-\d\d \d\d:\d\d):00 UTC", shown)))
    wanted = islice(CronSim(cron, datetime(2030, 1, 1, 0, 0, 1, tzinfo=UTC)), 8)
    assert found[:8] == [f"{moment:%Y-%m-%d %H:%M}" for moment in wanted]


@st.composite
def cron_field(draw, first, last, names=""):
    def spelt(number):
        name = dict(enumerate(names.split(), first)).get(number)
        return name if name and draw(st.booleans()) else str(number)

    def term():
        low, high = sorted(draw(st.tuples(*[st.integers(first, last)] * 2)))
        span, step = f"{spelt(low)}-{spelt(high)}", draw(st.integers(1, last))
        forms = [spelt(low), span, f"{span}/{step}", f"*/{step}", f"{first}-{last}"]
        return draw(st.sampled_from(forms))

    return ",".join(term() for _ in range(draw(st.integers(0, 2)))) or "*"


CRON_EXPRESSIONS = st.tuples(
    cron_field(0, 59),
    cron_field(0, 23),
    cron_field(1, 31),
    cron_field(1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    cron_field(0, 7, "sun mon tue wed thu fri sat"),
).map(" ".join)


def slurm_fires_on(day, days, months, weekdays):
    """SLURM's rule: a bare star is ignored, and of two restricted day fields either is enough."""
    given = [(days, day.day), (weekdays, day.isoweekday() % 7)]
    matches = [str(value) in field.split(",") for field, value in given if field != "*"]
    return (months == "*" or str(day.month) in months.split(",")) and (not matches or any(matches))


@settings(max_examples=100)
@given(CRON_EXPRESSIONS)
@example("5-59/20 2 * * mon-fri")
@example("0 0 13 * fri")
@example("0 0 1-31 * mon")
@example("0 0 13 * 0-6")
@example("0 0 */1 * 7")
@example("0 0 31 feb mon")
def test_scrontab_fires_when_cron_would(cron):
    try:
        rewritten = as_numeric_lists(read_cron(cron))
    except cuebank.InputError as error:
        # Only a day that never comes, or two day fields that must both match, may be refused.
        days, _, weekdays = cron.split()[2:]
        both_restricted = "*" not in (days, weekdays) and "*" in (days[0], weekdays[0])
        if "with this timer" in str(error) and not both_restricted:
            raise
        assume(False)
    assert re.fullmatch(r"((\*|\d+(,\d+)*)( |$)){5}", rewritten)
    minutes, hours, *day_fields = rewritten.split()

    eve = datetime(2031, 12, 31, 23, 59)  # of a leap year
    at_midnight = CronSim(f"0 0 {cron.split(maxsplit=2)[2]}", eve)
    expected = [moment.date() for moment in takewhile(lambda m: m.year == 2032, at_midnight)]
    year = [date(2032, 1, 1) + timedelta(days) for days in range(366)]
    assert [day for day in year if slurm_fires_on(day, *day_fields)] == expected
    for field, size, wanted in [(minutes, 60, "minutes"), (hours, 24, "hours")]:
        found = range(size) if field == "*" else map(int, field.split(","))
        assert set(found) == getattr(CronSim(cron, eve), wanted)


def test_scrontab_and_kubernetes_are_given_numbers(job, cli, clusters):
    clusters.write_text('[k8s]\nkind = "kubernetes"\nimage = "cuebank:cpu"')
    manifest = kubernetes.cron_job(find_profile(None, "k8s"), [], "n", "0 9 * * 7")
    assert manifest["spec"]["schedule"] == "0 9 * * 0"
    command = ["schedule", job, "--via", "scrontab", "--dry-run", "--every"]
    assert "\n30 1,9,17 * * 1,2,3,4,5 " in cli(*command, "30 1-23/8 * * mon-fri").out
    assert "match both" in cli(*command, "0 0 */2 * mon").refusal()


def test_compose_builds_each_image_once_and_pulls_none_of_ours():
    file = Path(__file__).parents[3] / "deploy/compose.yaml"
    services = yaml.safe_load(file.read_text())["services"].values()
    ours = [service for service in services if service["image"].startswith("cuebank:")]
    built = [service["image"] for service in ours if "build" in service]
    assert sorted(built) == ["cuebank:cpu", "cuebank:gpu"]
    assert all("build" in service or service["pull_policy"] == "never" for service in ours)


def test_the_example_profiles_load_and_pods_get_their_groups(clusters):
    clusters.write_text((Path(__file__).parents[3] / "deploy/clusters.toml").read_text())
    kinds = [find_profile(None, name).kind for name in ("laptop", "compose", "hpc", "k8s")]
    assert kinds == ["local", "scheduler", "slurm", "kubernetes"]
    job, gpus = kubernetes.job_manifests(
        find_profile(None, "k8s"), ["drive", "s3://a/$(B)", "1"], "n"
    )
    assert "s3://a/$$(B)" in job["spec"]["job"]["spec"]["containers"][0]["args"]
    [worker] = gpus["spec"]["worker"]["spec"]["containers"]
    assert "GPU=1" in worker["args"]
    assert (worker["image"], worker["resources"]["limits"]["nvidia.com/gpu"]) == (
        "cuebank:gpu",
        "1",
    )
