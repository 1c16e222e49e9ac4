"""A schedule under the system's own cron. It adds a line to your crontab, and takes it out."""

import subprocess

import psutil
import pytest
from servers import program, until
from toy_job import toy_items

import cuebank
from cuebank.storage.files import locate
from cuebank.storage.service.history import History

JOB = """
[stimuli]
path = "items.csv"
[score]
predictors = ["target@recency"]
[[fit]]
name = "gap"
formula = "target@recency ~ item"
chains = 2
"""


def test_a_schedule_fires_twice_with_new_input_between(tmp_path):
    crontab = [program("crontab"), "-l"]
    if not any(process.name() in ("cron", "crond") for process in psutil.process_iter()):
        pytest.skip("cron is not running")
    (home := tmp_path / "100% 'mine' $HOME").mkdir()
    (home / "job.toml").write_text(JOB)
    toy_items(20).to_csv(home / "items.csv", index=False)
    before = subprocess.run(crontab, capture_output=True, text=True).stdout
    said = tmp_path / "said.txt"
    made = cuebank.schedule(home / "job.toml", "* * * * *", then=f'echo "$CUEBANK_STATE" >> {said}')
    try:
        until(lambda: said.exists() and "finished" in said.read_text(), 600)
        toy_items(40).to_csv(home / "items.csv", index=False)
        until(lambda: said.read_text().count("finished") == 2, 600)
    finally:
        cuebank.unschedule(made["id"])
    assert subprocess.run(crontab, capture_output=True, text=True).stdout == before

    history = History(locate(made["run"]))
    names = [name for name, firing in history.firings().items() if firing["state"] == "finished"]
    assert all(f"{name}/report.html" in history.index.read_text() for name in names)
    assert len({(history.root / name / "estimates.csv").read_text() for name in names}) == 2
