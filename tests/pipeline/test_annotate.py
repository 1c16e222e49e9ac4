"""Running text, against published values and against plain transformers."""

import csv
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from corpus_sources import needs_pipeline
from hypothesis import given, settings
from hypothesis import strategies as st
from public_data import public
from toy_treebank import TREES, conllu

import cuebank
from cuebank.models.language.info import DEFAULT_MODEL

S = "The banker that the barber praised climbed the mountain."
CUE_ONLY = [
    "surprisal", "entropy@0", "delta_nae@1:residual", "step_emd@0.3:norm",
    "entropy@grammar", "manhattan@mixed", "nae@lexical",
]  # fmt: skip


def table_of(*texts):
    rows = [(n, at, w) for n, t in enumerate(texts, 1) for at, w in enumerate(t.split(), 1)]
    return pd.DataFrame(rows, columns=["text_id", "position", "word"])


def published(name, **options):
    return pd.read_csv(public(name), sep="\t", keep_default_na=False, na_values=[""], **options)


@cache
def gpt2():
    return (
        transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL),
        transformers.AutoModelForCausalLM.from_pretrained(
            DEFAULT_MODEL, attn_implementation="eager"
        ),
    )


def test_oh_and_schulers_twelve_columns_past_the_first_window():
    words = published("natural-stories/naturalstories_RTS/all_stories.tok", quoting=csv.QUOTE_NONE)
    file = public("oh-schuler-2022/naturalstories.gpt2_attn.itemmeasures")
    theirs = pd.read_csv(file, sep=" ", quoting=csv.QUOTE_NONE, keep_default_na=False)
    measures = {
        "norment": "nae",
        "deltaent": "delta_nae",
        "manhattan": "manhattan",
        "emd": "step_emd",
    }
    weightings = {"w": "", "n": ":norm", "r": ":residual"}
    names = {a + b: f"{m}@11{w}" for a, m in measures.items() for b, w in weightings.items()}
    story = words["item"] == 1
    columns = {"text_id": "item", "position": "zone"}
    ours = cuebank.annotate(
        words[story], [*names.values(), "context"], convention="oh-schuler", columns=columns
    )
    assert ours["context"].diff().min() < 0
    np.testing.assert_allclose(
        ours[list(names.values())], theirs.loc[story, list(names)], atol=1e-3
    )


def test_pimentel_and_meisters_corrected_surprisal():
    theirs = published("pimentel-meister-2024/merged_data/provo-gpt2-small.tsv").query(
        "text_id < 9"
    )
    options = {"convention": "pimentel-meister", "columns": {"position": "word_id"}}
    for choice, column in (("corrected", "surprisal"), ("plain", "surprisal_buggy")):
        ours = cuebank.annotate(theirs, "surprisal", choices={"surprisal": choice}, **options)
        np.testing.assert_allclose(ours["surprisal"], theirs[column], atol=5e-3)


def test_the_weightings_are_those_of_the_whole_tensor_of_contributions():
    (tokenizer, model), text = gpt2(), "The cat that the dog saw ran"
    block, seen = model.transformer.h[2], {}
    with (
        block.attn.c_attn.register_forward_hook(lambda *call: seen.update(qkv=call[2][0])),
        torch.no_grad(),
    ):
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text).input_ids]])
        output = model(ids, output_attentions=True, output_hidden_states=True)
        a, x = output.attentions[2][0], output.hidden_states[2][0]
        values = seen["qkv"][:, 1536:].reshape(-1, 12, 64).transpose(0, 1)
        sent = values @ block.attn.c_proj.weight.reshape(12, 64, 768) + block.attn.c_proj.bias / 12
        z = a[..., None] * sent[:, None]
        kept = z + torch.eye(len(x))[..., None] * x[:, None] / 12
        deviation = (kept.sum((0, 2)).var(-1, correction=0) + block.ln_2.eps).sqrt()[:, None, None]
        normed = (kept - kept.mean(-1, keepdim=True)) / deviation * block.ln_2.weight
        contributions = {"norm": z, "residual": normed + a[..., None] * block.ln_2.bias / 12}
    stimulus = pd.DataFrame({"sentence": [text], "cue": ["ran"]})
    for kind, whole in contributions.items():
        weights = whole.norm(dim=-1) / whole.norm(dim=-1).sum(-1, keepdim=True)
        name, expected = f"previous@2:{kind}", weights.diagonal(-1, 1, 2).mean(0)[1:]
        np.testing.assert_allclose(
            cuebank.annotate(table_of(text), name)[name][1:], expected, atol=1e-5
        )
        scored = cuebank.score(stimulus, name, choices={"start_token": True})
        assert scored[name][0] == pytest.approx(expected[-1].item(), abs=1e-5)


@pytest.mark.parametrize("convention", ["running-text", "oh-schuler"])
def test_a_cue_in_a_stimulus_gets_what_it_gets_in_running_text(convention):
    names = [*CUE_ONLY, "manhattan@each", "length", "frequency", "pieces"]
    text = "The hostess who scolded the toddler grumbled loudly"
    stimuli = pd.DataFrame({"sentence": text, "cue": range(1, 9)})
    scored = cuebank.score(stimuli, names, convention=convention, choices={"tagging": "prefix"})
    words = cuebank.annotate(table_of(text), names, convention=convention).iloc[:, 3:]
    np.testing.assert_allclose(scored[words.columns], words, atol=2e-4)
    assert words["pieces"].tolist() == [1, 2, 1, 2, 1, 1, 2, 1]


@pytest.mark.parametrize("count", [1023, 1024, 1025, 2500])
def test_every_word_of_a_long_text_is_scored_once_with_its_context(count):
    words = np.random.default_rng(0).choice(["the", "dog", "saw", "a", "cat"], count)
    found = cuebank.annotate(table_of(" ".join(words)), ["previous@0.1", "context"])
    first = np.where(np.arange(count) < 1023, 0, (np.arange(count) - 511) // 512 * 512)
    assert found["context"].tolist() == (np.arange(count) - first).tolist()
    assert found["previous@0.1"][1:].notna().all()
    tokenizer, model = gpt2()
    ids = tokenizer(" ".join(words)).input_ids[first[-1] :]
    block = model.transformer
    with torch.no_grad():
        states = (
            block.wte(torch.tensor([[tokenizer.bos_token_id, *ids]]))
            + block.wpe.weight[: len(ids) + 1]
        )
        query, key, _ = block.h[0].attn.c_attn(block.h[0].ln_1(states))[0].split(768, -1)
        expected = (key[:, 64:128] @ query[-1, 64:128] / 8).softmax(0)[-2]
    assert found["previous@0.1"].iloc[-1] == pytest.approx(expected.item(), rel=1e-3)


WORDS = st.lists(
    st.sampled_from(
        ["The", "nurse's", "dog", "that", "didn't", "sang.", "Dr.", "“odd”,", "🙂", "—"]
    ),
    min_size=1,
    max_size=7,
)


@settings(max_examples=8)
@given(WORDS, WORDS, WORDS)
def test_later_words_never_change_a_cue_only_predictor(shared, one, other):
    first, second = (
        cuebank.annotate(table_of(" ".join(shared + rest)), CUE_ONLY)[CUE_ONLY][: len(shared)]
        for rest in (one, other)
    )
    np.testing.assert_allclose(first, second, atol=2e-4)


def test_ryu_and_lewis_look_at_the_last_thirty_pieces_and_take_a_words_greatest():
    text, names = " ".join([S] * 5) + " Hostesses", ["entropy@0.0", "nae@0.0"]
    choices = {"nae_over": "pieces", "word_value": "cue"}
    found = cuebank.annotate(table_of(text), names, convention="ryu-lewis-2025", choices=choices)
    assert found["entropy@0.0"].iloc[-1] == pytest.approx(found["nae@0.0"].iloc[-1] * np.log2(30))
    greatest = cuebank.annotate(table_of(text), names, convention="ryu-lewis-2025")
    assert (greatest["entropy@0.0"][1:] >= found["entropy@0.0"][1:]).all()
    assert (greatest["entropy@0.0"][1:] > found["entropy@0.0"][1:]).any()


def test_the_transparent_models_stay_within_the_sentence():
    found = cuebank.annotate(table_of("Dr. Lee left. “Why?” She slept"), "entropy@uniform")
    assert (2 ** found["entropy@uniform"]).fillna(0).round().tolist() == [0, 1, 2, 0, 0, 1]


@pytest.mark.parametrize("parse", ["trees.conllu", pytest.param(None, marks=needs_pipeline)])
def test_sites_get_the_scores_of_marked_stimuli_and_other_words_are_empty(cli, parse):
    Path("trees.conllu").write_text(conllu([TREES[0], TREES[7]]))
    names, first = ["relret@4.3", "target@mixed", "correct@recency"], "The nurse slept."
    text = "The {target:nurse} near the {distractor:dog} {cue:slept}"
    words = table_of(first, "The nurse near the dog slept")
    found = cuebank.annotate(words, [*names, "site"], parse=parse)
    assert found["site"].tolist() == [0, 0, 1, 0, 0, 0, 0, 0, 1]
    assert found.loc[found["site"] == 0, names].isna().all(axis=None)
    assert found["relret@4.3"][2] == 1
    choices = {"start_token": True, "tagging": "prefix"}
    marked = cuebank.score(pd.DataFrame({"sentence": [text]}), names, choices=choices)
    np.testing.assert_allclose(found[names][-1:], marked[names], atol=1e-5)


def test_a_parse_of_other_words_is_refused_at_the_first_mismatch(cli):
    Path("trees.conllu").write_text(conllu(TREES[:1]))
    Path("text.txt").write_text("The nurse sang.")
    message = cli("annotate", "text.txt", "-p", "site", "--parse", "trees.conllu").refusal()
    assert "at word 3 of text 1, 'sang.', it goes on 'slept'" in message


def test_lines_and_word_rows_in_any_order_give_the_same_table_and_words_stay_text(cli):
    texts = ["NA None null true 007", "Zoë said “naïve” 🙂 twice. <|endoftext|>"]
    Path("texts.txt").write_text(
        f"\n {texts[0]}  \n\n{texts[1]}".replace("d “", "d\xa0“"), "utf-8-sig"
    )
    table_of(*texts).sample(frac=1, random_state=1).to_csv("words.csv", index=False, sep=";")
    options = ["-p", "pieces", "-p", "surprisal"]
    printed = cli("annotate", "texts.txt", *options).out
    assert cli("annotate", "words.csv", *options).out == printed
    cli("annotate", "words.csv", *options, "-o", "out.parquet", "--workers", 1)
    found = pd.read_parquet("out.parquet")
    assert " ".join(found["word"]) == " ".join(texts)
    assert found["pieces"].tolist()[5:10] == [3, 1, 4, 1, 2]
    assert found["pieces"].iloc[-1] > 1


def test_prose_is_not_taken_for_a_table_nor_a_table_for_prose(cli):
    Path("prose.txt").write_text("Pick a word, sentence, or page.\nSentence\nThen, read it, aloud.")
    assert len(cuebank.annotate("prose.txt", "length")) == 11
    Path("words.tok").write_text("word\tzone\titem\nIf\t1\t1\n")
    assert "has no column 'text_id'" in cli("annotate", "words.tok", "-p", "length").refusal()
    Path("items.txt").write_text("My items\nitem\tSentence\n7\tIt {cue:left}.\n")
    assert cuebank.annotate("items.txt", "length")["word"].tolist() == ["It", "left."]


def test_without_a_start_token_a_first_word_has_no_surprisal():
    found = cuebank.annotate(table_of("Hostesses left", "Go"), "surprisal", convention="parker")
    assert found["surprisal"].isna().tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("rows", "predictor", "message"),
    [
        (
            "1,1,a\n1,2,b\n1,1,c",
            "length",
            "row 3 (line 4): text_id 1, position 1 is repeated from row 1",
        ),
        ("1,1,a\n1,3,c", "length", "row 2 (line 3): text 1 has no word 2"),
        ("1,1,a\n1,1.5,c", "length", "row 2 (line 3): 'position' is not a whole number"),
        ("1,1,a b", "length", "'word' holds more than one word"),
        ("1,1,a", "emd@4.3", "use step_emd"),
        ("1,1,a", "nae@11:nrom", "Did you mean 'norm'"),
    ],
)
def test_bad_input_gets_one_message(cli, rows, predictor, message):
    Path("words.csv").write_text(f"text_id,position,word\n{rows}\n")
    assert message in cli("annotate", "words.csv", "-p", predictor).refusal()


def test_a_store_of_long_texts_keeps_chosen_heads_and_lags_and_says_its_size(cli, narrow):
    long = " ".join(np.random.default_rng(0).choice(["the", "dog", "saw", "a", "cat"], 2100))
    words = table_of(S, long).replace({"text_id": {1: "intro", 2: "story"}}).astype(str)
    words.to_csv("words.csv", index=False)
    options = ["--model", narrow, "--heads", "1.2,1.5", "--max-lag", 70]
    done = cli("attend", "words.csv", "-o", "store", *options, "--workers", 0)
    assert "The store will take about 1 MB." in done.err
    store = cuebank.attend("words.csv", "store", model=narrow, heads=options[3], max_lag=70)
    assert (store["head"].values.tolist(), store.sizes["lag"]) == ([2, 5], 71)

    found = cuebank.query("store", "story", "1.5")
    expected = cuebank.annotate("words.csv", "previous@1.5", model=narrow).query(
        "text_id == 'story'"
    )
    previous = found.query("key == query - 1 > 0")["attention"]
    np.testing.assert_allclose(previous, expected["previous@1.5"][1:], atol=1e-5)
    assert found.query("query == 2100")["key"].tolist() == [0, *range(2030, 2101)]
    assert (
        "does not keep head 1.3"
        in cli("query", "store", "--text", "intro", "--heads", "1.3").refusal()
    )
