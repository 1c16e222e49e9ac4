"""Dependency length, the costs of Dependency Locality Theory and embedding depth, as users ask."""

import pandas as pd
import pytest
from experiments import agreement_items, simulated_trials
from public_data import public

import cuebank
from cuebank.errors import InputError
from cuebank.models.retrieval.locality import OF_TREES

ALL = list(OF_TREES)
OBJECT = "The reporter who the senator attacked disliked the editor."
SUBJECT = "The reporter who attacked the senator disliked the editor."
GERMAN = "Der Hund, den die Kinder nicht mögen, ist sehr müde."
GERMAN_TREE = (
    "Der/DET/2/det Hund/NOUN/12/nsubj ,/PUNCT/8/punct den/PRON/8/obj die/DET/6/det "
    "Kinder/NOUN/8/nsubj nicht/PART/8/advmod mögen/VERB/2/acl:relcl ,/PUNCT/8/punct "
    "ist/AUX/12/cop sehr/ADV/12/advmod müde/ADJ/0/root ./PUNCT/12/punct"
)


def annotated(*sentences, predictors=ALL, **options):
    texts = pd.DataFrame({"sentence": sentences})
    return cuebank.annotate(texts, predictors, workers=0, **options)


def treebank(folder, tokens, tags=True):
    rows = (
        f"{number}\t{word}\t_\t{tag if tags else '_'}\t_\t_\t{head}\t{relation}\t_\t_\n"
        for number, token in enumerate(tokens.split(), 1)
        for word, tag, head, relation in [token.split("/")]
    )
    (file := folder / "trees.conllu").write_text("".join(rows) + "\n", "utf-8")
    return file


def test_gibsons_relative_clauses_with_spacys_trees():
    table = annotated(f"{OBJECT} {SUBJECT}")
    of_object, of_subject = [0, 1, 0, 0, 1, 3, 3, 0, 1], [0, 1, 0, 1, 0, 1, 3, 0, 1]
    assert table["integration_cost"].tolist() == of_object + of_subject
    assert table["embedding_depth"].tolist() == 2 * [0, 0, 1, 1, 1, 1, 0, 0, 0]
    assert table.attrs["cuebank"]["trees"]["name"] == "en_core_web_sm"
    assert table.attrs["cuebank"]["parse"] is None


def test_score_gives_a_cue_the_values_of_annotate():
    stimuli = pd.DataFrame(
        {"sentence": [OBJECT, SUBJECT], "cue": "attacked", "context": "Nobody knew why"}
    )
    words = annotated(OBJECT, SUBJECT).query("word == 'attacked'")
    scores = cuebank.score(stimuli, ALL, workers=0)
    assert scores[ALL].to_numpy().tolist() == words[ALL].to_numpy().tolist()


def test_clitics_and_punctuation_in_rows_of_their_own_change_nothing():
    whole = annotated("The dog that we saw didn't bark.")
    apart = annotated("The dog that we saw did n't bark .")
    assert apart[ALL].drop(index=[6, 8]).to_numpy().tolist() == whole[ALL].to_numpy().tolist()
    assert apart[ALL].loc[6].tolist() == [0, 0, 1, 0]


def test_a_region_sums_its_costs_and_stores_what_its_last_word_does():
    sentence = "The reporter | who the senator attacked | disliked | the editor."
    regions = cuebank.score(pd.DataFrame({"sentence": [sentence]}), ALL, regions=True, workers=0)
    assert regions[ALL].to_dict("list") == {
        "dependency_length": [1, 6, 5, 3],
        "integration_cost": [1, 4, 3, 1],
        "storage_cost": [2, 1, 1, 0],
        "embedding_depth": [0, 1, 0, 0],
    }


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")
def test_a_comparison_defines_and_cites_them(tmp_path):
    items, folder = agreement_items(), tmp_path / "out"
    trials = simulated_trials(items)
    cuebank.compare(
        trials, stimuli=items, predictors=ALL, output=folder, mixed_model=False, workers=0
    )
    assert set(pd.read_csv(folder / "ranking.csv")["predictor"]) >= set(ALL)
    assert "Dependency Locality Theory" in (folder / "report.html").read_text("utf-8")
    cuebank.export(folder, output=tmp_path / "paper")
    methods = " ".join((tmp_path / "paper/methods.txt").read_text("utf-8").split())
    assert "Gibson, 2000; Kajikawa et al., 2026" in methods
    assert "Dependencies came from a parse by spaCy's en_core_web_sm" in methods


def test_another_language_needs_its_own_trees(tmp_path):
    with pytest.raises(InputError, match="annotate --parse"):
        annotated(GERMAN)
    table = annotated(GERMAN, parse=treebank(tmp_path, GERMAN_TREE))
    assert table["integration_cost"].tolist() == [0, 1, 0, 0, 1, 0, 3, 3, 0, 0]
    assert table["embedding_depth"].tolist() == [0, 0, 1, 1, 1, 1, 1, 0, 0, 0]


def test_a_foreign_sentence_in_an_english_text_has_no_values():
    with pytest.warns(UserWarning, match="no values in 1 of 3 sentences"):
        table = annotated(OBJECT, GERMAN, SUBJECT)
    assert table[ALL].isna().all(axis=1).tolist() == [False] * 9 + [True] * 10 + [False] * 9


def test_only_integration_cost_needs_word_classes(tmp_path):
    parse = treebank(tmp_path, GERMAN_TREE, tags=False)
    with pytest.raises(InputError, match="no word classes"):
        annotated(GERMAN, parse=parse)
    assert annotated(GERMAN, predictors=["Storage_Cost"], parse=parse)["Storage_Cost"].max() == 3


def test_a_parsed_corpus_gives_its_own_trees(tmp_path):
    file = treebank(tmp_path, GERMAN_TREE.replace("ist/AUX/12/cop", "ist/AUX/12/aux"))
    cuebank.parse(file, tmp_path / "corpus", workers=0)
    table = cuebank.annotate(tmp_path / "corpus", ALL, workers=0)
    given = annotated(" ".join(table["word"]), parse=file)
    assert table[ALL].to_numpy().tolist() == given[ALL].to_numpy().tolist()
    assert table["dependency_length"].iloc[-2:].max() == 11


@pytest.mark.filterwarnings("ignore:The parse spells")
@pytest.mark.parametrize(
    ("parse", "share"),
    [
        ("parses/ud/stories-aligned.conllx", 0.999),
        pytest.param(None, 0.78, marks=pytest.mark.slow),
    ],
)
def test_storage_cost_agrees_with_kajikawa_et_al(parse, share):
    """Theirs is summed over a word's tokens, so only words of letters alone are comparable."""
    stories = public("natural-stories")
    published = pd.read_csv(public("memory-predictors") / "ns_dlt.csv", keep_default_na=False)
    table = cuebank.annotate(
        pd.read_csv(stories / "naturalstories_RTS/all_stories.tok", sep="\t", quoting=3),
        ["storage_cost"],
        columns={"text_id": "item", "position": "zone"},
        parse=parse and stories / parse,
        workers=0,
    )
    agrees = table["storage_cost"] == published["dlt_stor"]
    assert agrees[table["word"].str.isalpha()].mean() > share
