"""Trees become the same pairs whichever scheme they are in, and pairs become rows."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuebank.models.lexical import vocabulary
from cuebank.models.lexical.names import UNKNOWN, canonical_relation
from cuebank.models.lexical.pairs import extract_pairs
from cuebank.models.lexical.vocabulary import (
    CUE,
    Encoder,
    build_vocabulary,
    count_pairs,
    fill_unseen_unknowns,
    pool_rare,
)

quick = settings(max_examples=40)


def table(*sentences):
    """From sentences written as 'word head relation, word head relation'."""
    rows = [
        (position, word, int(head), relation)
        for sentence in sentences
        for position, token in enumerate(sentence.split(", "), 1)
        for word, head, relation in [token.split()]
    ]
    return pd.DataFrame(rows, columns=["position", "word", "head", "relation"])


def triples(tokens, relative_pronouns="antecedent"):
    pairs = extract_pairs(tokens, relative_pronouns)
    return Counter(
        (pairs.words[cue], pairs.words[context], pairs.relations[relation])
        for cue, context, relation in zip(pairs.cue, pairs.context, pairs.relation, strict=True)
    )


def both_ways(arcs):
    forward = [tuple(arc.split()) for arc in arcs.split(", ")]
    return Counter(forward + [(b, a, f"{relation}-1") for a, b, relation in forward])


# ClearNLP's tree, UD's tree, and the arcs as 'head dependent relation'.
SAME_SENTENCE = {
    "copula and preposition": (
        "Coach 4 nsubj, of 1 prep, players 2 pobj, was 0 ROOT, tired 4 acomp, . 4 punct",
        "Coach 5 nsubj, of 3 case, players 1 nmod, was 5 cop, tired 0 root, . 5 punct",
        "tired coach nsubj, coach players prep:of, tired was cop",
    ),
    "passive": (
        "Cats 3 nsubjpass, were 3 auxpass, fed 0 ROOT, by 3 agent, Kim 4 pobj",
        "Cats 3 nsubj:pass, were 3 aux:pass, fed 0 root, by 5 case, Kim 3 obl:agent",
        "fed cats nsubj:pass, fed were aux:pass, fed kim prep:by",
    ),
    "two prepositions": (
        "ran 0 ROOT, out 1 prep, of 2 prep, rooms 3 pobj",
        "ran 0 root, out 4 case, of 4 case, rooms 1 obl",
        "ran rooms prep:of",
    ),
    "embedded copula": (
        "Kim 2 nsubj, said 0 ROOT, it 4 nsubj, is 2 ccomp, rain 4 attr",
        "Kim 2 nsubj, said 0 root, it 5 nsubj, is 5 cop, rain 2 ccomp",
        "said kim nsubj, said rain ccomp, rain it nsubj, rain is cop",
    ),
    "existential": (
        "There 2 expl, is 0 ROOT, rain 2 attr",
        "There 2 expl, is 0 root, rain 2 nsubj",
        "is there expl, is rain nsubj",
    ),
    "clause after a preposition": (
        "won 0 ROOT, by 1 prep, bribing 2 pcomp, Kim 3 dobj",
        "won 0 root, by 3 mark, bribing 1 advcl, Kim 3 obj",
        "won bribing advcl, bribing by mark, bribing kim obj",
    ),
    "possessive and infinitive": (
        "Kim 3 poss, ’s 1 case, plan 0 ROOT, to 5 aux, go 3 acl",
        "Kim 3 nmod:poss, 's 1 case, plan 0 root, to 5 mark, go 3 acl",
        "plan kim nmod:poss, kim 's case, plan go acl, go to mark",
    ),
    "slashes": (
        "AC/DC 0 ROOT, w/ 1 prep, NA 2 pobj",
        "AC/DC 0 root, w/ 3 case, NA 1 nmod",
        "ac/dc na prep:w|",
    ),
}


@pytest.mark.parametrize(("clear", "ud", "arcs"), SAME_SENTENCE.values(), ids=SAME_SENTENCE)
def test_both_schemes_give_the_same_pairs(clear, ud, arcs):
    assert triples(table(clear)) == triples(table(ud)) == both_ways(arcs)


@pytest.mark.parametrize(
    "sentence",
    [
        "cats 0 ROOT, that 3 nsubj, are 1 relcl, old 3 acomp",
        "cats 0 root, that 4 nsubj, are 4 cop, old 1 acl:relcl",
    ],
)
def test_a_relative_pronoun_gives_its_pair_to_its_antecedent_unless_told_not_to(sentence):
    shared = both_ways("cats old acl:relcl, old are cop")
    assert triples(table(sentence)) == shared + both_ways("old cats nsubj")
    assert triples(table(sentence), "pronoun") == shared + both_ways("old that nsubj")


WORDS = ["is", "that", "was", "in", "to", "cat", "Cat", "sat", "null"]
LABELS = [
    "relcl",
    "nsubj",
    "prep",
    "pobj",
    "pcomp",
    "attr",
    "acomp",
    "expl",
    "case",
    "obl",
    "punct",
    "aux",
]


@st.composite
def sentences(draw, labels=LABELS):
    order = draw(st.integers(1, 7).flatmap(lambda n: st.permutations(range(1, n + 1))))
    heads = {token: draw(st.sampled_from(order[:n] or [0])) for n, token in enumerate(order)}
    word, label = st.sampled_from(WORDS), st.sampled_from(labels)
    return ", ".join(f"{draw(word)} {heads[token]} {draw(label)}" for token in sorted(heads))


@quick
@given(st.lists(sentences(), min_size=1, max_size=4))
def test_sentences_do_not_affect_each_other(some):
    together = triples(table(*some))
    assert together == sum((triples(table(sentence)) for sentence in some), Counter())
    assert all(cue and context for cue, context, _ in together)


@quick
@given(sentences(["nsubj", "dobj", "amod", "punct"]))
def test_other_arcs_are_taken_as_they_stand(sentence):
    tokens, expected = table(sentence), Counter()
    for _, word, head, label in tokens.itertuples(index=False):
        if head and label != "punct":
            expected += both_ways(
                f"{tokens['word'][head - 1]} {word} {canonical_relation(label)}".lower()
            )
    assert triples(tokens) == expected


@quick
@given(st.lists(sentences(), min_size=3, max_size=12), st.integers(1, 4))
def test_rows_are_those_of_plain_counting(some, min_count):
    tokens = table(*some, *["cat 2 nsubj, sat 0 ROOT"] * min_count)
    pairs, plain = extract_pairs(tokens, "antecedent"), triples(tokens)
    words, contexts, relations = Counter(pairs.words[n] for n in pairs.tokens), Counter(), Counter()
    for _, word, relation in plain.elements():
        contexts[word, relation] += 1
        relations[relation] += 1
    expected = Counter(
        (
            (cue if words[cue] >= min_count else UNKNOWN, CUE),
            (word if contexts[word, relation] >= min_count else UNKNOWN, relation),
        )
        for cue, word, relation in plain.elements()
        if relations[relation] >= min_count
    )

    rows = build_vocabulary([pool_rare(count_pairs(pairs), min_count)], min_count)
    names = list(zip(rows["word"], rows["relation"], strict=True))
    encoded = Encoder(rows).encode(pairs, np.random.default_rng(0))
    assert Counter((names[cue], names[context]) for cue, context in encoded) == expected
    assert {(UNKNOWN, relation) for relation in rows["relation"]} <= set(names)


def test_an_unknown_row_is_sampled_and_drawn_like_its_members(monkeypatch):
    monkeypatch.setattr(vocabulary, "UNKNOWN_PAIRS", 400)
    rare = [f"name{n % 1000} 2 nsubj, sat 0 ROOT" for n in range(4000)]
    pairs = extract_pairs(table(*rare, *["cat 2 nsubj, sat 0 ROOT"] * 16), "antecedent")
    rows = build_vocabulary([pool_rare(count_pairs(pairs), 5)], 5)
    subjects = rows[rows["relation"] == "nsubj"].reset_index().set_index("word")
    assert subjects["noise"].to_dict() == pytest.approx({UNKNOWN: 0.1 * 1000 * 4**0.75, "cat": 8})
    used = np.bincount(Encoder(rows).encode(pairs, np.random.default_rng(0))[:, 1])
    assert used[subjects["index"]["cat"]] == 16
    assert used[subjects["index"][UNKNOWN]] == pytest.approx(400, rel=0.15)


def test_an_unknown_row_without_members_takes_after_the_rarest():
    pairs = extract_pairs(
        table(*["cat 2 nsubj, sat 0 ROOT"] * 3, "dog 2 nsubj, sat 0 ROOT"), "antecedent"
    )
    rows = build_vocabulary([pool_rare(count_pairs(pairs), 1)], 1)
    vectors = np.arange(len(rows), dtype=np.float32)[:, None]
    fill_unseen_unknowns(rows, vectors)
    subjects = dict(zip(rows["word"] + rows["relation"], vectors[:, 0], strict=True))
    assert subjects[f"{UNKNOWN}nsubj"] == subjects["dognsubj"] != subjects["catnsubj"]
