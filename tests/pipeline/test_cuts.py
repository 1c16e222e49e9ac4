"""`score --cut`, against the same mask in plain transformers."""

import json
import math

import pandas as pd
import pytest
import transformers
from oracle import at_cue, load, masked
from tiny_models import GROUPED, TINY, tiny_model, tiny_pair

import cuebank
from cuebank.models.conventions import DEFAULT_CONVENTION
from cuebank.models.retrieval.predictors import parse_predictors
from cuebank.pipeline.commands.score.cuts import RoleCut
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.commands.score.sliced import score_work
from cuebank.pipeline.commands.score.sources import ModelInput
from cuebank.pipeline.stage import Task

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.errors.CuebankWarning")

# The rows begin alike but cut different words. Each has the words that its distractors span.
ROWS = {
    "The {target:hostess} near the {distractor:kiosks,} by the door {cue:grumbled}": [(4, 5)],
    "The {target:hostess} near the kiosks, by {distractor:the door} {cue:grumbled}": [(6, 8)],
    "{distractor:The} {target:hostess} near {distractor:the kiosks,} by it {cue:was}": [
        (0, 1),
        (3, 5),
    ],
}
ITEMS = pd.DataFrame({"sentence": list(ROWS)})
DISTRACTOR_HEADS, TARGET_HEADS = {(0, 1), (1, 2)}, {(0, head) for head in range(12)}
CUTS = ["distractor@0.1,1.2", "Target@0"]


@pytest.fixture
def model(tmp_path_factory):
    return tiny_pair(tmp_path_factory)[0]


def words_of(sentence):
    return [word.split(":")[-1].rstrip("}") for word in sentence.split()]


def under_cuts(model, words, cuts, start=False):
    """`cuts` are spans of words, each with its heads."""

    def tokens_before(word):
        text = " ".join(words[:word])
        return start + len(load(model)[0](text, add_special_tokens=False).input_ids)

    spans = [(tokens_before(first), tokens_before(stop), heads) for (first, stop), heads in cuts]

    def term(layer, head, query, key):
        is_cut = any(a <= key < b <= query and (layer, head) in heads for a, b, heads in spans)
        return -math.inf if is_cut else 0

    with masked(model, term):
        return at_cue(words, model, start)


def assert_cuts_match(model, path, start=False):
    predictors = ["surprisal", "target@1.2", "target@1.3", "target@0"]
    options = {"cut": CUTS, "model": model, "choices": {"start_token": start}, "workers": 0}
    scores = cuebank.score(ITEMS, predictors, **options)
    assert scores.attrs["cuebank"]["paths"] == [path]
    for row, (sentence, spans) in enumerate(ROWS.items()):
        cuts = [((1, 2), TARGET_HEADS), *((span, DISTRACTOR_HEADS) for span in spans)]
        attention, surprisal = under_cuts(model, words_of(sentence), cuts, start)
        expected = [surprisal, attention[1, 2, 1], attention[1, 3, 1], 0]
        assert scores.loc[row, predictors].tolist() == pytest.approx(expected, abs=1e-4)
        assert abs(surprisal - at_cue(words_of(sentence), model, start)[1]) > 1e-3


@pytest.mark.parametrize(("family", "start"), [(0, False), (1, True)], ids=["gpt2", "llama"])
def test_a_cut_equals_the_same_mask_in_transformers(tmp_path_factory, family, start):
    assert_cuts_match(tiny_pair(tmp_path_factory)[family], "tuned", start)


@pytest.mark.slow
def test_cuts_in_gpt2():
    assert_cuts_match("openai-community/gpt2", "tuned")


@pytest.mark.slow
@pytest.mark.parametrize(
    "config",
    [
        transformers.BloomConfig(**TINY),
        transformers.Gemma2Config(**TINY, **GROUPED, head_dim=8),
        transformers.MistralConfig(**TINY, **GROUPED, sliding_window=7),
    ],
    ids=["linear biases", "capped scores", "sliding window"],
)
def test_a_model_on_the_plain_path_is_cut_too(tmp_path, config):
    assert_cuts_match(tiny_model(tmp_path, config), "plain")


def test_regions_after_the_role_are_cut(model):
    sentence = "The {target:key} to the door {cue:was} lost again"
    options = {"regions": True, "cut": "cue@all", "model": model, "workers": 0}
    scores = cuebank.score(pd.DataFrame({"sentence": [sentence]}), "surprisal", **options)
    words, every = words_of(sentence), {(layer, head) for layer in (0, 1) for head in range(4)}
    expected = [under_cuts(model, words[:n], [((5, 6), every)])[1] for n in (6, 7, 8)]
    assert scores["surprisal"][5:].tolist() == pytest.approx(expected, abs=1e-4)
    assert abs(expected[-1] - at_cue(words, model)[1]) > 1e-2


def test_an_output_records_its_cut_and_is_not_reused_for_another(model, cli, tmp_path):
    ITEMS.to_csv("items.csv", index=False)

    def score(*cut):
        given = ["-p", "surprisal", "--model", model, "--workers", 0, "-o", "out.csv", *cut]
        assert cli("score", "items.csv", *given).status == 0
        manifest = json.loads((tmp_path / "out.csv.cuebank/manifest.json").read_text())
        return pd.read_csv("out.csv")["surprisal"], manifest

    (uncut, before), (cut, manifest) = score(), score("--cut", "target@0.1,0.2")
    assert "cuts" not in before
    assert manifest["cuts"] == [
        {"name": "target@0.1,0.2", "role": "target", "model": model, "heads": ["0.1", "0.2"]}
    ]
    assert (cut != uncut).all()
    assert score()[0].equals(uncut)


def test_without_a_cut_a_task_has_no_word_of_one():
    """So that what was cached before cuts existed keeps its key."""
    assert b"cuts" not in Task.of(ModelInput([5], [0], []), 0).content


def test_rows_in_which_a_cut_misleads_are_counted(model):
    sentences = ["The key to the door was", "Doors hid the key that was", "The old key was"]
    items = pd.DataFrame({"sentence": sentences, "cue": "was"})
    items["distractor"] = ["door", "Doors", "none"]
    options = {"cut": "distractor@all", "model": model, "workers": 0}
    cut = cuebank.score(items, "surprisal", choices={"start_token": "no"}, **options)
    uncut = cuebank.score(items, "surprisal", model=model, workers=0)
    assert ((cut["surprisal"] - uncut["surprisal"]).abs() > 1e-4).tolist() == [False, True, False]
    notes = " ".join(cut.attrs["cuebank"]["notes"])
    for said in ("there is no distractor", "the distractor stands", "the distractor includes"):
        assert f"In 1 of 3 rows {said}" in notes


def test_a_cut_of_the_first_word_is_scored_and_told_of(model):
    scores = cuebank.score(ITEMS, "surprisal", cut="distractor@0", model=model, workers=0)
    assert scores["surprisal"].notna().all()
    assert any("includes the first word" in note for note in scores.attrs["cuebank"]["notes"])


def test_a_role_directly_before_a_cue_is_told_of_whatever_follows_its_first_token(model):
    items = pd.DataFrame({"sentence": ["The {target:key} {cue:was}", "A {target:dog} {cue:yelps}"]})
    options = {"cut": "target@0", "convention": "running-text", "model": model, "workers": 0}
    (note,) = cuebank.score(items, "surprisal", **options).attrs["cuebank"]["notes"]
    assert note.startswith("In 2 of 2 rows the target stands directly before the cue.")


def test_the_heads_of_a_cut_are_searched_for_before_any_slice(model):
    cuts = [RoleCut("target@subject_head", "target", "subject_head")]
    scoring = Scoring(parse_predictors(["surprisal"]), DEFAULT_CONVENTION, cuts=cuts)
    assert [search.info.name for search in score_work(scoring, [model]).searches] == [model]


def test_a_cut_in_gpt2s_subject_head_of_another_model_gets_a_caution(tmp_path):
    config = transformers.GPT2Config(**TINY | {"num_hidden_layers": 5, "hidden_size": 8})
    options = {"cut": "target@4.3", "model": tiny_model(tmp_path, config), "workers": 0}
    (note,) = cuebank.score(ITEMS, "surprisal", **options).attrs["cuebank"]["notes"]
    assert "write subject_head in place of 4.3" in note


@pytest.mark.parametrize(
    ("cut", "predictor", "message"),
    [
        ("distracter@0.1", "surprisal", "Did you mean 'distractor'"),
        ("target", "surprisal", "needs heads, as in target@4.3"),
        ("target@each", "surprisal", "cuebank intervene"),
        ("target@0:norm", "surprisal", "is not a head"),
        ("target@7.0", "surprisal", "has no heads '7.0'"),
        ("cue@0", "surprisal", "only the words after it"),
        ("target@0", "target@recency", "no such predictor"),
        ("distractor@0", "surprisal", "distractor"),
    ],
)
def test_a_cut_that_cannot_be_made_is_refused(model, cut, predictor, message):
    items = pd.DataFrame({"sentence": ["The {target:key} there {cue:was}"]})
    with pytest.raises(cuebank.InputError, match=message):
        cuebank.score(items, predictor, cut=cut, model=model, workers=0)


@pytest.mark.slow
def test_a_study_scores_with_its_cut_and_its_store_cannot_be_cut(model, tmp_path):
    ITEMS.to_csv(tmp_path / "items.csv", index=False)
    (job := tmp_path / "job.toml").write_text(
        f"[stimuli]\npath = 'items.csv'\n[score]\npredictors = ['surprisal']\nmodel = '{model}'\n"
        f"cut = {CUTS}\nset = {{ start_token = 'yes' }}\n"
    )
    cuebank.run(job, output=(run := tmp_path / "run"), workers=0)
    options = {"cut": CUTS, "model": model, "choices": {"start_token": True}, "workers": 0}
    expected = cuebank.score(ITEMS, "surprisal", **options)["surprisal"]
    assert pd.read_csv(run / "scores.csv")["surprisal"].tolist() == pytest.approx(list(expected))
    assert "The target was cut in the heads of layer 0." in (run / "report.html").read_text()
    with pytest.raises(cuebank.InputError, match="holds only what it gave uncut"):
        cuebank.score(run / "attention.zarr", "surprisal", cut=CUTS)
