"""Several language models in one run, and the heads that are found for each."""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from items import parker_items
from oracle import GPT2
from tiny_models import TINY, tiny_model, tiny_pair
from transformers import GPT2Config

import cuebank
from cuebank import CuebankWarning, InputError
from cuebank.jobs.job_files import read_study
from cuebank.models.language.hub import describe_model
from cuebank.models.retrieval.heads import counterpart
from cuebank.pipeline.commands.attend import command as attend
from cuebank.pipeline.commands.attend.settings import AttendSettings
from cuebank.pipeline.commands.heads.search import TREES, HeadSearch
from cuebank.pipeline.commands.query import command as query
from cuebank.pipeline.commands.query.settings import QuerySettings
from cuebank.pipeline.settings.model import with_values
from cuebank.pipeline.stage import in_this_process
from cuebank.pipeline.studies.reading import run as reading
from cuebank.pipeline.studies.robustness import run as robustness
from cuebank.pipeline.studies.robustness.settings import RobustnessSettings
from cuebank.pipeline.studies.stimuli.each_model import for_each_model
from cuebank.storage.files import locate

pytestmark = pytest.mark.filterwarnings("ignore:.*It was found for this model")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """By short name."""
    return {Path(folder).name: folder for folder in tiny_pair(tmp_path_factory)}


def score(predictors, model, **options):
    return cuebank.score(parker_items(1)[:4], predictors, model=model, workers=0, **options)


@pytest.mark.parametrize("regions", [False, True])
def test_each_model_gives_what_it_gives_alone(models, regions):
    names = ["surprisal", "target@recency", "entropy@1:norm"]
    both = score(names, list(models.values()), regions=regions)
    one, other = models
    assert list(both)[-5:] == [
        *(f"surprisal[{one}]", f"surprisal[{other}]", "target@recency"),
        *(f"entropy@1:norm[{one}]", f"entropy@1:norm[{other}]"),
    ]
    assert [model["name"] for model in both.attrs["cuebank"]["models"]] == list(models.values())
    for short, folder in models.items():
        alone = score(names, folder, regions=regions)
        for name in names[::2]:
            assert both[f"{name}[{short}]"].equals(alone[name])


def test_a_predictor_may_name_its_model(models):
    one, other = models
    found = score([f"target@0.1[{one}]", f"target@1.2[{other}]"], list(models.values()))
    assert found.iloc[:, -1].tolist() == score("target@1.2", models[other]).iloc[:, -1].tolist()
    with pytest.raises(InputError, match="not given with --model"):
        score(f"surprisal[{other}]", models[one])
    with pytest.raises(InputError, match="uses no language model"):
        score(f"length[{one}]", models[one])
    with pytest.raises(InputError, match="names a model in brackets"):
        cuebank.annotate(parker_items(1), f"surprisal[{one}]")


def test_heads_are_found_as_heads_finds_them_and_only_once(models, tmp_path, monkeypatch):
    monkeypatch.setenv("CUEBANK_CACHE", str(tmp_path))
    folder = next(iter(models.values()))
    with pytest.warns(CuebankWarning, match="subject_head is .* found for this model"):
        found = score(["target@subject_head", "entropy@syntactic:norm"], folder)
    best = cuebank.heads(TREES, model=folder, workers=0).nlargest(1, "accuracy").iloc[0]
    head, saved = f"{best['layer']:.0f}.{best['head']:.0f}", found.attrs["cuebank"]["saved_heads"]
    assert saved["subject_head"] == head
    listed = score([f"target@{head}", f"entropy@{saved['syntactic']}:norm"], folder)
    assert found.iloc[:, -2:].to_numpy().tolist() == listed.iloc[:, -2:].to_numpy().tolist()
    search, working = HeadSearch(describe_model(folder)), locate(tmp_path / "work")
    assert not search.first_stages(working)
    next(tmp_path.glob("heads/*.json")).write_text("damaged")
    assert search.first_stages(working)


@pytest.fixture
def found_afresh(models, tmp_path, monkeypatch):
    """A model whose heads are not in the cache, and a function that then names its subject head."""
    monkeypatch.setenv("CUEBANK_CACHE", str(tmp_path / "cache"))
    folder = next(iter(models.values()))

    def head():
        return str(HeadSearch(describe_model(folder)).cached().selection("subject_head"))

    return folder, head


def test_annotate_finds_heads(found_afresh):
    (folder, head), items = found_afresh, parker_items(1)[:2]
    found = cuebank.annotate(items, "entropy@subject_head", model=folder, workers=0)
    listed = cuebank.annotate(items, f"entropy@{head()}", model=folder, workers=0)
    assert found.iloc[:, -1].equals(listed.iloc[:, -1])
    assert found.attrs["cuebank"]["found_heads"][0]["model"] == folder


def test_a_store_keeps_and_shows_the_heads_that_are_found(found_afresh, tmp_path):
    (folder, head), store = found_afresh, tmp_path / "store.zarr"
    with pytest.warns(CuebankWarning, match="subject_head is"):
        cuebank.attend(parker_items(1)[:2], store, model=folder, heads="subject_head", workers=0)
    shown = cuebank.query(store, 1, head())
    assert head() != "0.0"
    for use in (
        lambda: cuebank.query(store, 1, "subject_head").equals(shown),
        lambda: cuebank.score(store, "target@subject_head", workers=0).iloc[:, -1].notna().all(),
    ):
        shutil.rmtree(tmp_path / "cache")
        assert use()


def test_all_else_is_checked_before_heads_are_found(found_afresh, tmp_path):
    (folder, _), store = found_afresh, str(tmp_path / "store.zarr")
    parker_items(2).to_csv(items := str(tmp_path / "items.csv"), index=False)
    cuebank.attend(items, store, model=folder, heads="1.1", workers=0)
    storing = {"stimuli": items, "output": store, "model": folder, "heads": "subject_head"}
    querying = {"store": store, "text": "1", "heads": "subject_head"}
    curve = {"stimuli": items, "predictor": ["target@subject_head"], "model": [folder]}
    curve |= {"formula": "~ structure + (1|item)"}
    for command, kind, sound, fault, message in (
        (attend, AttendSettings, storing, {"dtype": "float16"}, "float16"),
        (query, QuerySettings, querying, {"text": "99"}, "no text '99'"),
        (robustness, RobustnessSettings, curve, {"formula": "~ absent"}, "absent"),
    ):
        assert command.prepare(kind(**sound)).prepared is None
        with pytest.raises(InputError, match=message):
            command.prepare(kind(**sound | fault))
    assert not HeadSearch(describe_model(folder)).cached()


def test_a_store_of_cues_is_scored_with_found_heads(models, tmp_path):
    folder, store = next(iter(models.values())), tmp_path / "cues.zarr"
    cuebank.attend(parker_items(1)[:4], store, model=folder, at_cues=True, workers=0)
    stored = cuebank.score(store, "target@subject_head", workers=0)
    direct = score("target@subject_head", folder)
    assert stored.iloc[:, -1].tolist() == pytest.approx(direct.iloc[:, -1].tolist(), abs=1e-3)


def test_heads_are_not_found_for_a_model_that_has_changed(found_afresh, tmp_path):
    earlier = replace(describe_model(found_afresh[0]), revision="earlier")
    with pytest.raises(InputError, match="has changed since"):
        HeadSearch(earlier).first_stages(locate(tmp_path))


def test_a_curve_takes_each_models_own_heads(models, tmp_path):
    parker_items(2).to_csv(items := tmp_path / "items.csv", index=False)
    settings = {"stimuli": str(items), "predictor": ["target@subject_head"], "heads": ["syntactic"]}
    settings |= {"formula": "~ structure + (1|item)", "model": list(models.values())}
    plan = robustness.prepare(RobustnessSettings(**settings))
    found = {one.info.name: one.run(locate(tmp_path), in_this_process) for one in plan.searches}
    ways = {(c.way.model.name, c.way.selection) for c in plan.prepare(found).curve.combinations}
    assert ways == {
        (folder, found[folder].selection(name))
        for folder in models.values()
        for name in ("subject_head", "syntactic")
    }


def test_a_model_of_gpt2s_shape_is_not_taken_for_it(tmp_path):
    shape = {"hidden_size": 12, "num_hidden_layers": 12, "num_attention_heads": 12}
    other = describe_model(tiny_model(tmp_path, GPT2Config(**TINY | shape)))
    assert counterpart("4.3", other) == "subject_head"
    assert HeadSearch.needed(["syntactic"], other)
    assert describe_model(GPT2).is_gpt2_small


def test_the_bundled_reading_job_uses_the_models_own_heads(narrow, tmp_path):
    (tmp_path / "times.csv").write_text(
        "text_id,position,word,rt\n"
        + "".join(f"{n // 40},{n % 40 + 1},word{'s' * (n % 5)},{200 + n}\n" for n in range(400))
    )
    job = read_study("reading")[0]
    corpus = job.corpus[1].model_copy(update={"path": str(tmp_path / "times.csv")})
    values = {"model": narrow, "mixed_model": ["nae@11:norm"]}
    job = with_values(job.model_copy(update={"corpus": [job.corpus[0], corpus]}), values)
    plan = reading.prepare_job(job, locate(tmp_path / "out"), "")
    annotation = plan.corpora[corpus.name].annotation
    of_heads = {p.retriever for p in annotation.scoring.predictors if p.uses_heads}
    assert of_heads == {"5:norm", "syntactic", "subject_head", "each"}
    assert annotation.search
    assert "nae@5:norm" in plan.job.reading.mixed_model


@pytest.mark.slow
def test_the_search_finds_the_papers_subject_heads_in_gpt2(tmp_path):
    found = HeadSearch(describe_model(GPT2)).run(locate(tmp_path), in_this_process)
    heads = [found.of(name)[0] for name in ("subject_head", "second_subject_head")]
    assert [(head["layer"], head["head"]) for head in heads] == [(4, 3), (3, 6)]


def test_gpt2s_head_in_another_model_is_warned_of(narrow):
    with pytest.warns(CuebankWarning, match="write subject_head in place of 4.3"):
        score("target@4.3", narrow)
    with pytest.warns(CuebankWarning, match="write subject_head in place of 4.3"):
        cuebank.annotate(parker_items(1)[:1], "entropy@4.3", model=narrow, workers=0)


def test_layers_keep_their_depth_and_other_heads_have_no_counterpart(narrow):
    info = describe_model(narrow)
    for layers in range(1, 50):
        other = replace(info, layers=layers, family="llama")
        assert counterpart("11", other) == str(layers - 1)
        assert counterpart("8-11", other).split("-")[0] == str(2 * layers // 3)
    with pytest.raises(InputError, match="no counterpart"):
        counterpart("2.9", info)


def test_a_bundled_job_keeps_no_head_number_of_gpt2_for_another_model(narrow):
    job, short = read_study("yue-hale")[0], Path(narrow).name
    assert for_each_model(with_values(job, {"model": [GPT2]})).fit == job.fit
    alone = for_each_model(with_values(job, {"model": [narrow]}))
    assert "@4.3" not in alone.model_dump_json()
    assert alone.report.regions[0].retrievers == ["subject_head", "second_subject_head", "mixed"]
    both = for_each_model(with_values(job, {"model": [GPT2, narrow]}))
    against = {claim.text: claim.against for claim in both.claim}
    said = "The mixed model is more accurate than"
    assert against[f"{said} head 4.3 (gpt2)"] == ["correct@4.3[gpt2]"]
    counterpart_claim = f"{said} the counterpart of GPT-2's head 4.3 ({short})"
    assert against[counterpart_claim] == [f"correct@subject_head[{short}]"]
    assert [fit.name for fit in both.fit].count("grammar") == 1


def test_a_scoreboard_ranks_each_models_own_heads(models, tmp_path, cli):
    items = parker_items(3).query("referent == 'name'")
    items = items.assign(sentence=items["sentence"].str.replace(r"\{\w+:|\}", "", regex=True))
    items.to_csv(tmp_path / "items.csv", index=False)
    (tmp_path / "board.toml").write_text("""
        [scoreboard]
        gpt2_heads = true
        predictors = ["surprisal", "target@4.3", "target@11:norm"]
        [[link]]
        measure = "surprisal"
        higher = "slower"
        assumption = "Surprise is slow."
        [[link]]
        measure = "target"
        higher = "faster"
        assumption = "Weight is quick."
        [[stimuli]]
        name = "toy"
        path = "items.csv"
        condition = "structure"
        places = [{ name = "noun", word = 2 }, { name = "cue", word = 5 }]
        retrieves = { cue = "noun" }
        [[effect]]
        name = "relatives"
        title = "Relatives"
        stimuli = "toy"
        contrast = { ORC = 1, SRC = -1 }
        reported = "slower"
    """)
    options = [part for folder in models.values() for part in ("--model", folder)]
    assert cli("run", "board.toml", *options, "-o", "out", "--workers", 0).status == 0
    plain = ["surprisal", "target@subject_head", "target@1:norm"]
    board = pd.read_csv("out/scoreboard.csv")
    assert set(board["predictor"]) == {f"{name}[{short}]" for name in plain for short in models}
    page = Path("out/report.html").read_text("utf-8")
    assert all(f"In {folder}, subject_head is" in page for folder in models.values())


@pytest.mark.slow
def test_a_job_fits_and_judges_each_model_without_its_fillers(models, tmp_path, cli):
    assert cli("init", "study").status == 0
    with open("study/items.csv", "a") as sheet:
        sheet.write("1,filler,A storm closed the harbour.,model-written\n")
    options = [part for folder in models.values() for part in ("--model", folder)]
    done = cli("run", "study/study.toml", *options, "-o", "out", "--workers", 0)
    assert done.status == 0, done.err
    verdicts = pd.read_csv("out/verdicts.csv")
    assert verdicts["fit"].tolist() == [
        f"{fit}-{short}" for fit in ("attention", "surprisal") for short in models
    ]
    assert "Rows left out" not in done.err
    assert cli("export", "out", "-o", "paper").status == 0
    methods = " ".join(next(Path("paper").glob("methods.*")).read_text("utf-8").split())
    assert "The language models were" in methods
    assert "1 row of fillers" in methods
