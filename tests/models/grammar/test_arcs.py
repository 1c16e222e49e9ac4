"""The retrievals in trees. The sentences are model-written."""

import pandas as pd
import pytest
from public_data import public

from cuebank.models.grammar.accuracy import accuracy_by_group
from cuebank.models.grammar.arcs import Obstacles, find_arcs, obstacles
from cuebank.models.grammar.tree import Node
from cuebank.models.retrieval.sites import Site, subject_sites
from cuebank.pipeline.grammar.gold import trees_of
from cuebank.storage.files import locate
from cuebank.storage.sentences import read_sentences

HOSTESS = (
    "hostess 6 nsubj, who 3 nsubj, yelled 1 acl:relcl, at 5 case, toddlers 3 obl, forgot 0 root"
)


def tree(line):
    tokens = (token.split() for token in line.split(", "))
    return [Node(word, "", "", "", "", int(head), label) for word, head, label in tokens]


def retrievals(line, relation, relative_pronouns="antecedent"):
    nodes = tree(line)
    arcs = find_arcs(nodes, relation, relative_pronouns)
    return sorted(f"{nodes[cue].word} {nodes[target].word}" for cue, target in arcs)


def test_the_other_choice_keeps_the_pronoun():
    assert retrievals(HOSTESS, "nsubj") == ["forgot hostess", "yelled hostess"]
    assert retrievals(HOSTESS, "nsubj", "pronoun") == ["forgot hostess", "yelled who"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Who 2 nsubj, left 0 root", ["left Who"]),
        (
            "men 0 root, who 3 nsubj, sang 1 relcl, who 5 nsubj, left 3 conj",
            ["left men", "sang men"],
        ),
        (
            "man 0 root, who 5 nsubj, Ann 4 nsubj, said 1 relcl, left 4 ccomp",
            ["left man", "said Ann"],
        ),
        ("town 0 root, where 4 advmod, that 4 nsubj, happened 1 acl:relcl", ["happened that"]),
        (
            "man 0 root, who 3 nsubj, said 1 relcl, that 5 nsubj, hurt 3 ccomp",
            ["hurt that", "said man"],
        ),
        ("It 3 expl, was 3 cop, Ann 0 root, who 5 nsubj, sang 3 advcl:relcl", ["sang Ann"]),
        ("Go 0 root, which 3 nsubj, helps 1 advcl:relcl", ["helps which"]),
    ],
)
def test_only_a_relative_pronoun_stands_for_a_noun(line, expected):
    assert retrievals(line, "nsubj") == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("book 0 root, that 4 obj, he 4 nsubj, read 1 acl:relcl", ["read book"]),
        ("book 0 root, he 3 nsubj, read 1 acl:relcl", ["read book"]),
        ("book 0 root, he 3 nsubj, tried 1 acl:relcl, to 5 mark, read 3 xcomp", ["read book"]),
        ("What 4 obj, did 4 aux, he 4 nsubj, read 0 root", ["read What"]),
        ("day 0 root, he 3 nsubj, left 1 acl:relcl", []),
        ("bed 0 root, he 3 nsubj, slept 1 acl:relcl, in 3 obl", []),
        ("town 0 root, where 4 advmod, he 4 nsubj, lived 1 acl:relcl", []),
        ("He 2 nsubj, read 0 root, books 2 obj", []),
    ],
)
def test_object_gaps(line, expected):
    assert retrievals(line, "obj") == expected


def test_a_site_in_running_text_has_the_antecedent_as_its_target():
    assert sorted(subject_sites(tree(HOSTESS), range(6))) == [Site(2, 0, []), Site(5, 0, [])]


def test_what_lies_between_is_counted_and_grouped():
    nodes = tree(HOSTESS)
    found = [obstacles(nodes, arc) for arc in find_arcs(nodes, "nsubj", "antecedent")]
    assert found == [Obstacles(5, 1, 1, 1), Obstacles(2, 0, 0, 0)]
    groups = accuracy_by_group(pd.DataFrame({"credit": [0, 1, 0.5]}), [*found, found[0]])
    by_distance = [(g["distance"], g["accuracy"], g["arcs"]) for g in groups["by_distance"]]
    assert by_distance == [("2", 1, 1), ("5 to 8", 0.25, 2)]
    assert all(0 <= g["lower"] <= g["accuracy"] <= g["upper"] <= 1 for g in groups["by_clauses"])


@pytest.mark.parametrize(("relation", "least"), [("nsubj", 80), ("obj", 65)])
def test_antecedents_are_those_of_enhanced_ud(relation, least):
    file = read_sentences(locate(public("ud-english-ewt/en_ewt-ud-test.conllu.xz")))
    agreed = []
    for entry, nodes in zip(file.entries, trees_of(file), strict=True):
        basic = find_arcs(nodes, relation, "pronoun")
        for cue, target in set(find_arcs(nodes, relation, "antecedent")).difference(basic):
            agreed.append(f"|{cue + 1}:{relation}" in f"|{entry.cells[target][8]}")
    assert sum(agreed) >= max(least, 0.95 * len(agreed))
