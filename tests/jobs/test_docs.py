"""The manual's examples run, and its lists are true."""

import re
import tomllib
from pathlib import Path

import pytest
from code_blocks import ROOT, blocks, code
from items import parker_items

import cuebank


def examples(page, language):
    return code(ROOT / "docs" / page, language)


@pytest.fixture
def items(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parker_items(3).to_csv("items.csv", index=False)


def test_the_three_xarray_questions(items):
    cuebank.attend("items.csv", "runs/demo/parker/attention.zarr")
    names = {}
    exec(examples("reference/store.md", "python"), names)
    expected = cuebank.query("runs/demo/parker/attention.zarr", 1, "4.3").query("query == 6")[
        "attention"
    ]
    assert names["weights"].values[::-1].tolist() == pytest.approx(expected.tolist())
    assert names["on_first"].mean() > 0.4
    assert names["previous"].chunks is not None
    assert names["best"].index[0] == (4, 11)  # GPT-2's well-known previous-token head


def test_the_python_and_job_examples_agree(items):
    names = {}
    exec(examples("reference/python.md", "python"), names)
    Path("study.toml").write_text(examples("reference/jobs.md", "toml"))
    assert cuebank.run("study.toml")["mean"][0] == pytest.approx(
        -names["summary"]["mean"][1], abs=1e-3
    )


def test_the_examples_of_stages_make_sound_jobs(items):
    page = blocks(ROOT / "docs/how-to/stages.md")
    chained, bare, sweep = (text for language, text in page if language == "toml")
    Path("articles").mkdir()
    Path("articles/a.txt").write_text("The banker praised the barber.")
    Path("chained.toml").write_text(chained)
    assert len(cuebank.run("chained.toml", dry_run=True)) == 1 + 2 + 2
    Path("swept.toml").write_text(bare + sweep)
    assert len(cuebank.run("swept.toml", dry_run=True)) == 2 * 2 + 2 * 2 * 3


def test_the_page_of_claims_has_every_bundled_claim():
    jobs = [tomllib.loads(file.read_text("utf-8")) for file in ROOT.glob("jobs/bundled/*.toml")]
    claims = [claim["text"] for job in jobs for claim in job.get("claim", [])]
    page = (ROOT / "docs" / "claims.md").read_text("utf-8")
    assert claims
    assert [text for text in claims if f"| {text} |" not in page] == []


def test_the_architecture_guide_names_files_that_exist():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    paths = re.findall(r"`((?:cuebank|jobs|models|pipeline|storage|tests)/[\w./]*)`", page)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
