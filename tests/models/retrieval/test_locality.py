import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuebank.models.grammar.tree import Node
from cuebank.models.retrieval.arcs import Structure
from cuebank.models.retrieval.locality import OF_TREES, measure_trees


def values(tokens, owners=None):
    tree = Structure.written(tokens).tree
    owners = owners or range(len(tree))
    found = measure_trees([(tree, owners)], max(owners) + 1)
    return {name: column.tolist() for name, column in found.items()}


SUBJECT_RELATIVE = (
    "The/DT/2/det reporter/NN/10/nsubj who/WP/4/nsubj sent/VBD/2/acl:relcl the/DT/6/det "
    "photographer/NN/4/obj to/IN/9/case the/DT/9/det editor/NN/4/obl hoped/VBD/0/root "
    "for/IN/14/case a/DT/14/det good/JJ/14/amod story/NN/10/obl"
)
OBJECT_RELATIVE = (
    "The/DT/2/det reporter/NN/10/nsubj who/WP/6/obj the/DT/5/det photographer/NN/6/nsubj "
    "sent/VBD/2/acl:relcl to/IN/9/case the/DT/9/det editor/NN/6/obl hoped/VBD/0/root "
    "for/IN/14/case a/DT/14/det good/JJ/14/amod story/NN/10/obl"
)
DOUBLY_NESTED = (
    "The/DT/2/det reporter/NN/10/nsubj who/WP/9/obj the/DT/5/det senator/NN/9/nsubj who/WP/8/obj "
    "John/NNP/8/nsubj met/VBD/5/acl:relcl attacked/VBD/2/acl:relcl disliked/VBD/0/root "
    "the/DT/12/det editor/NN/10/obj"
)


@pytest.mark.parametrize(
    ("tokens", "costs"),
    [
        (SUBJECT_RELATIVE, [0, 1, 0, 1, 0, 1, 1, 0, 1, 4, 0, 0, 0, 1]),
        (OBJECT_RELATIVE, [0, 1, 0, 0, 1, 3, 0, 0, 1, 4, 0, 0, 0, 1]),
        (DOUBLY_NESTED, [0, 1, 0, 0, 1, 0, 1, 3, 7, 5, 0, 1]),
    ],
)
def test_integration_costs_of_gibsons_sentences(tokens, costs):
    assert values(tokens)["integration_cost"] == costs


@pytest.mark.parametrize("pronoun", ["I/PRP", "everyone/NN"])
def test_a_pronoun_brings_in_no_referent(pronoun):
    with_pronoun = values(DOUBLY_NESTED.replace("John/NNP", pronoun))["integration_cost"]
    assert with_pronoun[6:10] == [0, 2, 5, 4]


def test_an_object_relative_costs_the_same_without_its_pronoun():
    bare = "books/NNS/4/nsubj girls/NNS/3/nsubj read/VBD/1/acl:relcl fell/VBD/0/root"
    assert values(bare)["integration_cost"] == [1, 1, 3, 3]


def test_only_a_clause_that_interrupts_adds_depth():
    assert values(DOUBLY_NESTED)["embedding_depth"] == [0, 0, 1, 1, 1, 2, 2, 2, 1, 0, 0, 0]
    to_the_right = (
        "I/PRP/2/nsubj met/VBD/0/root men/NNS/2/obj who/WP/5/nsubj sang/VBD/3/acl:relcl "
        "and/CC/7/cc left/VBD/2/conj"
    )
    assert values(to_the_right)["embedding_depth"] == [0] * 7


@pytest.mark.parametrize(
    ("universal", "clear"),
    [
        (
            "keys/NNS/5/nsubj to/IN/3/case doors/NNS/1/nmod were/VBD/5/cop rusty/JJ/0/root",
            "keys/NNS/4/nsubj to/IN/1/prep doors/NNS/2/pobj were/VBD/0/ROOT rusty/JJ/4/acomp",
        ),
        (
            "it/PRP/5/nsubj has/VBZ/5/aux been/VBN/5/cop in/IN/5/case town/NN/0/root",
            "it/PRP/3/nsubj has/VBZ/3/aux been/VBN/0/ROOT in/IN/3/prep town/NN/4/pobj",
        ),
        (
            "ran/VBD/0/root from/IN/4/case under/IN/4/case beds/NNS/1/obl",
            "ran/VBD/0/ROOT from/IN/1/prep under/IN/2/pcomp beds/NNS/3/pobj",
        ),
        (
            "ran/VBD/0/root from/IN/4/case under/IN/4/case beds/NNS/1/obl",
            "ran/VBD/0/ROOT from/IN/1/prep under/IN/2/prep beds/NNS/3/pobj",
        ),
        (
            "he/PRP/4/nsubj by/IN/3/mark lying/VBG/4/advcl won/VBD/0/root",
            "he/PRP/4/nsubj by/IN/4/prep lying/VBG/2/pcomp won/VBD/0/ROOT",
        ),
        (
            "men/NNS/0/root boys/NNS/1/conj cats/NNS/1/conj and/CC/5/cc dogs/NNS/1/conj",
            "men/NNS/0/ROOT boys/NNS/1/conj cats/NNS/2/conj and/CC/3/cc dogs/NNS/3/conj",
        ),
        (
            "it/PRP/3/nsubj:pass was/VBD/3/aux:pass seen/VBN/0/root by/IN/5/case Al/NNP/3/obl",
            "it/PRP/3/nsubjpass was/VBD/3/auxpass seen/VBN/0/ROOT by/IN/3/agent Al/NNP/4/pobj",
        ),
    ],
)
def test_ud_and_clearnlp_give_the_same_values(universal, clear):
    assert values(clear) == values(universal)


def test_a_copula_retrieves_its_subject():
    found = values("keys/NNS/5/nsubj to/IN/3/case doors/NNS/1/nmod were/VBD/5/cop old/JJ/0/root")
    assert found["dependency_length"] == [0, 1, 1, 3, 1]
    assert found["integration_cost"] == [1, 0, 1, 2, 0]


def test_the_tokens_of_one_word_count_once():
    whole = "Al/NNP/2/nsubj saw/VBD/0/root mill-owners/NNS/2/obj"
    split = "Al/NNP/2/nsubj saw/VBD/0/root mill/NN/5/nmod -/HYPH/5/punct owners/NNS/2/obj"
    assert values(split, [0, 1, 2, 2, 2]) == values(whole)


LABELS = "nsubj obj prep pobj pcomp attr acomp cop case mark conj cc relcl advcl det aux dep"


@st.composite
def trees(draw, labels=LABELS):
    """Any tree, even one whose arcs cross or whose labels make no sense."""
    order = draw(st.permutations(range(draw(st.integers(1, 9)))))
    nodes = {}
    for count, token in enumerate(order):
        head = order[draw(st.integers(0, count - 1))] + 1 if count else 0
        word, tag = draw(st.sampled_from([("is", "VBZ"), ("cat", "NN"), ("that", "IN")]))
        relation = draw(st.sampled_from(labels.split())) if count else "root"
        nodes[token] = Node(word, "", "", tag, "", head, relation)
    return [nodes[token] for token in range(len(order))]


def measured(tree):
    found = measure_trees([(tree, range(len(tree)))], len(tree))
    return {name: column.tolist() for name, column in found.items()}


@settings(max_examples=60)
@given(trees("nsubj det amod advmod"))
def test_plain_trees_follow_the_formulas(tree):
    arcs = [sorted((at, node.head - 1)) for at, node in enumerate(tree) if node.head]
    is_referent = [node.xpos != "IN" and node.relation != "amod" for node in tree]
    found = measured(tree)
    for at in range(len(tree)):
        earlier = [first for first, last in arcs if last == at]
        assert found["dependency_length"][at] == sum(at - first for first in earlier)
        passed = sum(sum(is_referent[first + 1 : at]) for first in earlier)
        assert found["integration_cost"][at] == is_referent[at] + passed
        assert found["storage_cost"][at] == len({b for a, b in arcs if a <= at < b})


@settings(max_examples=150)
@given(trees())
def test_any_tree_stays_a_tree_and_ends_with_nothing_awaited(tree):
    heads = Structure.of(tree).heads
    assert heads.count(-1) == 1
    for token in range(len(tree)):
        for _ in tree:
            token = heads[token] if token >= 0 else token
        assert token == -1
    found = measured(tree)
    assert all(min(column) >= 0 for column in found.values())
    assert found["storage_cost"][-1] == found["dependency_length"][0] == 0


@settings(max_examples=60)
@given(trees(), st.data())
def test_punctuation_changes_no_other_word(tree, data):
    at, host = (data.draw(st.integers(1, len(tree))) for _ in range(2))
    marked = [*tree[:at], Node(",", "", "", ",", "", host, "punct"), *tree[at:]]
    marked = [node._replace(head=node.head + (node.head > at)) for node in marked]
    found = measured(marked)
    assert {name: found[name][:at] + found[name][at + 1 :] for name in OF_TREES} == measured(tree)
    assert found["dependency_length"][at] == found["integration_cost"][at] == 0
