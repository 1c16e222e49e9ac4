from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.dataset
import pytest
from corpus_sources import needs_pipeline, saved
from hypothesis import given
from hypothesis import strategies as st
from public_data import public
from toy_sites import parsed, write_varied

import cuebank
from cuebank.models.grammar.tree import Node
from cuebank.models.retrieval.sites import subject_sites
from cuebank.models.sites.sampling import shared_out
from cuebank.pipeline.commands.sites import command, selection
from cuebank.pipeline.parsed import read_parsed
from cuebank.storage.corpus import open_corpus

EVERY = ["nsubj", "obj", "reflexive"]
CLEAR = (
    "The/DT/2/det keys/NNS/9/nsubj that/WDT/7/dobj the/DT/6/det ship/NN/6/compound "
    "captain/NN/7/nsubj lost/VBD/2/relcl ,/,/9/punct are/VBP/0/ROOT n't/RB/9/neg old/JJ/9/acomp"
)
UD = (
    "The/DT/2/det keys/NNS/11/nsubj that/WDT/7/obj the/DT/6/det ship/NN/6/compound "
    "captain/NN/7/nsubj lost/VBD/2/acl:relcl ,/,/11/punct are/VBP/11/cop n't/RB/11/advmod "
    "old/JJ/0/root"
)


def sites(corpus, output=None, **options):
    output = output or corpus.parent / "sites"
    cuebank.sites(corpus, output, workers=0, **options)
    return pyarrow.dataset.dataset(output).to_table().to_pandas()


def rows(table, columns):
    return [tuple(row) for row in table[columns.split()].fillna(0).to_numpy().tolist()]


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    folder = tmp_path_factory.mktemp("varied")
    write_varied(folder / "source", range(3))
    cuebank.parse(folder / "source", folder / "corpus", workers=0)
    assert len(open_corpus(folder / "corpus").parts) == 3
    return folder / "corpus"


@pytest.mark.parametrize("tree", [CLEAR, UD])
def test_either_style_of_tree_gives_the_same_sites_and_features(tmp_path, tree):
    found = sites(parsed(tmp_path, tree), relation=EVERY)
    assert set(found["sentence"]) == {"The keys that the ship captain lost, aren't old"}
    assert rows(found, "relation cue target distractor distance nouns relative") == [
        ("obj", 7, 2, 6, 5, 1, True),
        ("nsubj", 7, 6, 0, 1, 0, False),
        ("nsubj", 8, 2, 6, 6, 1, False),
    ]
    last = found.iloc[-1]
    assert (last.any_subject, last.any_animate, last.any_number_match) == (True, True, False)
    assert (last.target_number, last.target_animacy) == ("plural", "inanimate")
    assert (last.distractor_word, last.distractor_class) == ("captain", "description")
    assert (last.site, last.sentence_length, last.distractor_distance) == ("doc:1:2:9", 9, 2)


@pytest.mark.parametrize(
    ("tree", "options", "columns", "expected"),
    [
        ("It/PRP/2/nsubj 's/VBZ/0/ROOT", {}, "cue", []),
        ("Men/NNS/3/nsubj dogs/NNS/3/nsubj ran/VBD/0/ROOT", {}, "target_word", [("dogs",)]),
        (
            "It/PRP/4/nsubj:outer is/VBZ/4/cop he/PRP/4/nsubj left/VBD/0/root",
            {},
            "target cue",
            [(1, 2), (3, 4)],
        ),
        (
            "It/PRP/5/nsubj:outer is/VBZ/5/cop he/PRP/5/nsubj is/VBZ/5/cop sick/JJ/0/root",
            {},
            "target cue",
            [(1, 2), (3, 4)],
        ),
        (
            "Losing/VBG/4/csubj:outer is/VBZ/4/cop he/PRP/4/nsubj left/VBD/0/root",
            {},
            "target cue",
            [(3, 4)],
        ),
        ("Said/VBD/0/ROOT Tom/NNP/1/nsubj", {}, "cue", []),
        ("men/NNS/0/ROOT who/WP/3/nsubj sang/VBD/1/relcl", {}, "target relative", [(1, True)]),
        (
            "men/NNS/0/ROOT who/WP/3/nsubj sang/VBD/1/relcl",
            {"relative_pronouns": "pronoun"},
            "target",
            [(2,)],
        ),
        (
            "books/NNS/0/ROOT everyone/NN/3/nsubj read/VBD/1/relcl",
            {"relation": "obj"},
            "target distractor_class",
            [(1, "quantifier")],
        ),
        (
            "Tom/NNP/6/nsubj and/CC/1/cc Ann/NNP/1/conj of/IN/3/prep Oz/NNP/4/pobj left/VBD/0/ROOT",
            {},
            "nouns target_number distractor_class",
            [(1, "plural", "name")],
        ),
        (
            "books/NNS/0/ROOT he/PRP/5/nsubj from/IN/2/prep Rome/NNP/3/pobj read/VBD/1/relcl",
            {"relation": "obj"},
            "nouns distractor_word distractor_class",
            [(2, "he", "pronoun")],
        ),
        (
            "Ann/NNP/2/nsubj told/VBD/0/root men/NNS/2/obj wash/VB/2/xcomp themselves/PRP/4/obj",
            {"relation": "reflexive"},
            "target_word",
            [("men",)],
        ),
        (
            "Ann/NNP/3/nsubj herself/PRP/1/appos hurt/VBD/0/ROOT themselves/PRP/3/dobj",
            {"relation": "reflexive"},
            "cue",
            [],
        ),
        (
            "keys/-/4/nsubj to/-/1/prep doors/-/2/pobj fell/-/0/ROOT",
            {},
            "nouns any_number_match",
            [(1, True)],
        ),
    ],
)
def test_particular_constructions(tmp_path, tree, options, columns, expected):
    corpus = parsed(tmp_path, tree)
    with pytest.warns(match="no such site") if not expected else nullcontext():
        assert rows(sites(corpus, **options), columns) == expected


def test_subjects_are_those_that_a_plain_walk_over_gold_trees_finds(tmp_path):
    cuebank.parse(public("ud-english-pud") / "en_pud-ud-test.conllu.xz", tmp_path / "pud")
    corpus, expected = open_corpus(tmp_path / "pud"), set()
    [batch] = read_parsed(corpus.root, corpus.parts[0])
    tokens = batch.tokens.to_pandas().assign(place=batch.word)
    for text, (_, one) in zip(
        batch.texts().to_pylist(), tokens.groupby(batch.sentence), strict=True
    ):
        tree = [Node(t.word, "", t.pos, t.tag, "", t.head, t.relation) for t in one.itertuples()]
        nearest = {s.cue: s.target for s in sorted(subject_sites(tree, list(one["place"])))}
        expected |= {(text, cue + 1, target + 1) for cue, target in nearest.items()}
    found = set(rows(sites(tmp_path / "pud"), "sentence cue target"))
    assert found == expected
    assert len(found) > 1400


@needs_pipeline
def test_a_sentence_that_score_would_refuse_is_dropped_and_counted(tmp_path):
    text = "The dog barked.\nThe cat/NN slept.\nThe pipe | is a sign.\nThe road runs north/south.\n"
    cuebank.parse(saved(tmp_path, "a.txt", text), tmp_path / "corpus")
    counts = cuebank.sites(tmp_path / "corpus", tmp_path / "sites")
    table = pd.read_parquet(tmp_path / "sites")
    assert table["cue_word"].tolist() == ["barked", "runs"]
    assert counts["count"].iloc[-1] >= 1
    assert cuebank.score(table, "target@uniform")["target@uniform"].tolist() == [0.5, 0.5]


def test_filters_take_values_and_comparisons_however_they_are_spelt(varied, tmp_path):
    every = sites(varied, tmp_path / "all")
    where = ["3 <= Distance < 7 & distance != 5", "any animate=TRUE", "distractor_class=Name"]
    wanted = "distance in [3, 4, 6] and any_animate and distractor_class == 'name'"
    found = sites(varied, tmp_path / "some", where=where)
    assert found["site"].tolist() == every.query(wanted)["site"].tolist() != []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--where distanse=3", "distance"),
        ("--where distance=3-5", "Write a range"),
        ("--where target_class>3", "no numbers"),
        ("--where target_class=nmae", "name"),
        ("--where any_animate=maybe", "never has"),
        ("--relation iobj", "Did you mean"),
        ("--match distance", "both differ and agree"),
        ("--match-on nouns", "needs --match"),
        ("--match relation", "from 2 to 64 conditions"),
        ("--match any_subject --sample 1", "at least"),
        ("--match any_subject --match-on distractor_distance,distance", "No sites of all 2"),
        ("--sample 5 --where nouns=9", "no such site"),
    ],
)
def test_a_request_that_cannot_be_met_names_its_cause(cli, varied, arguments, message):
    assert message in cli("sites", varied, "-o", "out", *arguments.split()).refusal()


def test_a_sample_has_its_size_and_depends_only_on_its_seed(varied, tmp_path):
    one, again, other = (
        sites(varied, tmp_path / name, sample=50, seed=seed)
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert one.equals(again)
    assert len(one) == len(other) == one["site"].nunique() == 50
    assert set(one["site"]) != set(other["site"])
    assert one["article_id"].str[0].nunique() == 3


def test_matched_sets_have_each_condition_once_and_agree(varied, tmp_path):
    options = {"where": {"nouns": 1}, "match_on": "distance"}
    conditions = ["any_subject", "any_animate"]
    every = sites(varied, tmp_path / "all", where={"nouns": 1})
    possible = (
        pd.crosstab(every["distance"], [every[name] for name in conditions]).min(axis=1).sum()
    )
    for name, sample, sets in (("most", None, possible), ("few", 40, 10)):
        found = sites(varied, tmp_path / name, match=conditions, sample=sample, **options)
        assert sorted(found["item"].unique()) == list(range(1, sets + 1))
        assert len(found.drop_duplicates(["item", *conditions])) == len(found) == 4 * sets
        assert (found.groupby("item")["distance"].nunique() == 1).all()


@given(st.lists(st.lists(st.integers(0, 9), min_size=2, max_size=2), min_size=1), st.floats(0, 1))
def test_quotas_are_met_and_no_part_gives_more_than_it_has(parts, share):
    counts = np.array(parts)
    quotas = (counts.sum(axis=0) * share).astype(int)
    drawn = shared_out(quotas, counts.sum(axis=0), counts, np.random.default_rng(0))
    takes = np.array([one for _, one in drawn])
    assert (takes <= counts).all()
    assert takes.sum(axis=0).tolist() == quotas.tolist()


def test_new_text_only_adds_parts_but_other_settings_need_overwrite(tmp_path):
    source, corpus, output = tmp_path / "source", tmp_path / "corpus", tmp_path / "sites"
    write_varied(source, [5])
    cuebank.parse(source, corpus, workers=0)
    before = sites(corpus, share=0.5)
    sites(corpus, tmp_path / "sample", sample=5)
    written = (output / "part-00000.parquet").stat().st_mtime_ns
    write_varied(source, [1])
    cuebank.parse(source, corpus, workers=0)
    after = sites(corpus, share=0.5)
    assert after[: len(before)].equals(before)
    assert 0.4 < len(after) / (2 * 216) < 0.6
    assert (output / "part-00000.parquet").stat().st_mtime_ns == written
    with pytest.raises(cuebank.InputError, match=r"share was 0\.5, and is now 1\.0"):
        sites(corpus)
    with pytest.raises(cuebank.InputError, match="another draw"):
        sites(corpus, tmp_path / "sample", sample=5)
    assert len(sites(corpus, sample=1, overwrite=True)) == 1
    assert cuebank.verify(output).empty


def test_an_upgrade_does_not_draw_a_finished_sample_anew(tmp_path, monkeypatch):
    corpus = parsed(tmp_path, CLEAR)
    assert sites(corpus, sample=1).equals(sites(corpus, sample=1))
    other = replace(selection.find_weights("animacy", None), sha256="0" * 64)
    monkeypatch.setattr(selection, "find_weights", lambda *_: other)
    with pytest.raises(cuebank.InputError, match="another model of animacy"):
        sites(corpus, sample=1)
    monkeypatch.undo()
    monkeypatch.setattr(command, "REVISION", command.REVISION + 1)
    with pytest.raises(cuebank.InputError, match="other rules"):
        sites(corpus, sample=1)
