r"""An example's token is `word/TAG/relation/head`, and `|CATEGORY` where the test asks for one.

The head is named by its word, and the root has none. In categories, `[dcl]` is short for
`(S[dcl]\NP)`, and `ADV` for `((S\NP)\(S\NP))`.
"""

import gzip
import json
import lzma
import re
from contextlib import suppress

import pytest
from ccg_chart import derivable
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from public_data import public

from cuebank.models.grammar.categories import canonical_category
from cuebank.models.grammar.rules import Reason, Unconvertible, convert
from cuebank.models.grammar.rules.lexicon import PENN_TAGS, RELATIONS
from cuebank.models.grammar.tree import Node

LEMMAS = {"is": "be", "was": "be", "been": "be", "has": "have", "did": "do", "relies": "rely"}

EXAMPLES = {
    "ditransitive": "Ann/NNP/nsubj/sold|N sold/VBD/root|([dcl]/NP)/NP us/PRP/iobj/sold|NP "
    "ripe/JJ/amod/figs|N/N figs/NNS/obj/sold|N ././punct/sold|.",
    "argument PP": "She/PRP/nsubj/relies relies/VBZ/root|[dcl]/PP on/IN/case/us|PP/NP "
    "us/PRP/obl/relies",
    "adjunct PP": "She/PRP/nsubj/hums hums/VBZ/root|[dcl] on/IN/case/buses|ADV/NP "
    "buses/NNS/obl/hums",
    "fronted adjunct": "In/IN/case/fog|(S/S)/NP fog/NN/obl/hum we/PRP/nsubj/hum "
    r"often/RB/advmod/hum|(S\NP)/(S\NP) hum/VBP/root",
    "auxiliaries and passive": "It/PRP/nsubj:pass/sold has/VBZ/aux/sold|[dcl]/[pt] "
    "not/RB/advmod/sold|ADV been/VBN/aux:pass/sold|[pt]/[pss] sold/VBN/root|[pss] "
    "by/IN/case/us|ADV/NP us/PRP/obl:agent/sold",
    "nominal predicate": "Ann/NNP/nsubj/vet is/VBZ/cop/vet|[dcl]/NP a/DT/det/vet|NP/N "
    "vet/NN/root|N",
    "PP predicate": "Ann/NNP/nsubj/bed is/VBZ/cop/bed|[dcl]/PP in/IN/case/bed|PP/NP bed/NN/root|N",
    "adjective with a PP": "Ann/NNP/nsubj/fond is/VBZ/cop/fond very/RB/advmod/fond|[adj]/[adj] "
    "fond/JJ/root|[adj]/PP of/IN/case/figs|PP/NP figs/NNS/obl/fond",
    "control": "We/PRP/nsubj/urged urged/VBD/root|([dcl]/[to])/NP Ann/NNP/obj/urged "
    "to/TO/mark/hum|[to]/[b] hum/VB/xcomp/urged|[b]",
    "complement clause": "We/PRP/nsubj/fear fear/VBP/root|[dcl]/S[em] "
    "that/IN/mark/hums|S[em]/S[dcl] Ann/NNP/nsubj/hums hums/VBZ/ccomp/fear",
    "clause after a copula": "Trouble/NN/nsubj:outer/hums is/VBZ/cop/hums|[dcl]/S[em] "
    "that/IN/mark/hums|S[em]/S[dcl] Ann/NNP/nsubj/hums hums/VBZ/root|[dcl]",
    "adverbial clause": "We/PRP/nsubj/left left/VBD/root because/IN/mark/hums|ADV/S[dcl] "
    "Ann/NNP/nsubj/hums hums/VBZ/advcl/left",
    "quotation": "Ann/NNP/nsubj/hums hums/VBZ/ccomp/said ,/,/punct/said|, we/PRP/nsubj/said "
    r"said/VBD/root|(S[dcl]\S[dcl])\NP",
    "existential": r"There/EX/expl/is|NP[thr] is/VBZ/root|(S[dcl]\NP[thr])/NP fog/NN/nsubj/is",
    "extraposition": r"It/PRP/expl/rude|NP[expl] is/VBZ/cop/rude|((S[dcl]\NP[expl])/[to])/[adj] "
    "rude/JJ/root|[adj] to/TO/mark/hum hum/VB/csubj/rude",
    "subject relative": r"vets/NNS/root who/WP/nsubj/hum|(NP\NP)/[dcl] hum/VBP/acl:relcl/vets",
    "object relative": r"figs/NNS/root that/WDT/obj/sold|(NP\NP)/(S[dcl]/NP) we/PRP/nsubj/sold "
    "sold/VBD/acl:relcl/figs|[dcl]/NP",
    "zero relative": "figs/NNS/root we/PRP/nsubj/hope hope/VBP/acl:relcl/figs|[dcl]/[to] "
    "to/TO/mark/sell sell/VB/xcomp/hope|[b]/NP",
    "reduced relative": "figs/NNS/root sold/VBN/acl/figs|[pss] here/RB/advmod/sold|ADV",
    "stranding": r"vets/NNS/root who/WP/obl/rely|(NP\NP)/(S[dcl]/NP) we/PRP/nsubj/rely "
    "rely/VBP/acl:relcl/vets|[dcl]/PP on/IN/case/who|PP/NP",
    "stranding with no pronoun": "vets/NNS/root we/PRP/nsubj/rely rely/VBP/acl:relcl/vets|[dcl]/PP "
    "on/IN/obl/rely|PP/NP",
    "pied-piping": r"barns/NNS/root in/IN/case/which|(NP\NP)/NP "
    r"which/WDT/obl/hum|((NP\NP)/S[dcl])\((NP\NP)/NP) we/PRP/nsubj/hum hum/VBP/acl:relcl/barns",
    "whose": r"vets/NNS/root whose/WP$/nmod:poss/cats|((NP\NP)/[dcl])/N cats/NNS/nsubj/hum|N "
    "hum/VBP/acl:relcl/vets",
    "free relative": "Eat/VB/root|[b]/NP what/WP/obj/Eat|NP/(S[dcl]/NP) we/PRP/nsubj/sold "
    "sold/VBD/acl:relcl/what|[dcl]/NP",
    "tough adjective": "Figs/NNS/nsubj/easy are/VBP/cop/easy easy/JJ/root|[adj]/([to]/NP) "
    "to/TO/mark/sell sell/VB/ccomp/easy|[b]/NP",
    "yes/no question": "did/VBD/aux/hum|(S[q]/[b])/NP Ann/NNP/nsubj/hum hum/VB/root|[b]",
    "object question": "Which/WDT/det/figs|(S[wq]/(S[q]/NP))/N figs/NNS/obj/sell "
    "did/VBD/aux/sell Ann/NNP/nsubj/sell sell/VB/root|[b]/NP",
    "subject question": "Who/WP/nsubj/hums|S[wq]/[dcl] hums/VBZ/root|[dcl]",
    "degree question": "How/WRB/advmod/ripe|(S[wq]/(S[q]/[adj]))/[adj] ripe/JJ/root|[adj] "
    "is/VBZ/cop/ripe|(S[q]/[adj])/NP it/PRP/nsubj/ripe",
    "embedded question": "We/PRP/nsubj/know know/VBP/root|[dcl]/S[qem] "
    "why/WRB/advmod/hums|S[qem]/S[dcl] Ann/NNP/nsubj/hums hums/VBZ/ccomp/know",
    "possessives": r"our/PRP$/nmod:poss/vet|NP/N vet/NN/nmod:poss/cat|N 's/POS/case/vet|(NP/N)\NP "
    "cat/NN/root|N",
    "particle": "Mop/VB/root|[b]/NP it/PRP/obj/Mop up/RP/compound:prt/Mop|ADV",
    "shared object": "We/PRP/nsubj/dry dry/VBP/root|[dcl]/NP and/CC/cc/sell|conj "
    "sell/VBP/conj/dry|[dcl]/NP figs/NNS/obj/dry",
    "conjoined PPs": "Hum/VB/root in/IN/case/fog|ADV/NP fog/NN/obl/Hum or/CC/cc/buses "
    "on/IN/case/buses|ADV/NP buses/NNS/conj/fog",
    "name and price": "Ann/NNP/nsubj/paid|N/N Lee/NNP/flat/Ann|N paid/VBD/root "
    "$/$/obj/paid|N/N[num] 5/CD/nummod/$|N[num]",
    "measure": r"We/PRP/nsubj/left left/VBD/root days/NNS/obl:unmarked/ago|N "
    r"ago/RB/advmod/left|ADV\NP",
}


def read(example):
    tokens = [token.partition("|") for token in example.split()]
    rows = [[*token[0].split("/"), ""] for token in tokens]
    places = {row[0]: place for place, row in enumerate(rows, 1)} | {"": 0}
    tree = [
        Node(word, LEMMAS.get(word, word), "", tag, "", places[head], relation)
        for word, tag, relation, head, *_ in rows
    ]
    return tree, [token[2] and spelt_out(token[2]) for token in tokens]


def spelt_out(short):
    text = re.sub(r"(?<![A-Z])\[\w+\]", r"(S\g<0>\\NP)", short)
    return canonical_category(text.replace("ADV", r"((S\NP)\(S\NP))"))


@pytest.mark.parametrize("name", EXAMPLES)
def test_construction(name):
    tree, expected = read(EXAMPLES[name])
    categories = convert(tree)
    assert [asked and found for asked, found in zip(expected, categories, strict=True)] == expected
    assert derivable(categories) & {"S[dcl]", "S[q]", "S[wq]", r"S[b]\NP", "NP"}


def test_the_chart_rejects_what_does_not_combine():
    assert not derivable([r"S[dcl]\NP", "NP"])
    assert "S[dcl]" not in derivable(["NP", r"(S[dcl]\NP)/(S[ng]\NP)", r"S[b]\NP"])


@pytest.mark.parametrize("tag", ["JJ", "VBN"])
def test_figure_2_of_yue_and_hale(tag):
    tree, _ = read(
        "The/DT/det/coach coach/NN/nsubj/frustrated of/IN/case/player the/DT/det/player "
        f"player/NN/nmod/coach was/VBD/cop/frustrated frustrated/{tag}/root"
    )
    figure = r"NP/N N (NP\NP)/NP NP/N N (S[dcl]\NP)/(S[adj]\NP) S[adj]\NP"
    assert convert(tree) == figure.split()


def noun(head, relation="nmod", tag="NN"):
    return Node("fig", "fig", "NOUN", tag, "", head, relation)


@pytest.mark.parametrize(
    ("tree", "reason"),
    [
        ([], Reason.NOT_A_TREE),
        ([noun(0), noun(0)], Reason.NOT_A_TREE),
        ([noun(0), noun(3), noun(2)], Reason.NOT_A_TREE),
        ([noun(0), noun(9)], Reason.NOT_A_TREE),
        ([noun(0, tag="")], Reason.NO_TAGS),
        ([noun(head) for head in range(5000)], Reason.TOO_DEEP),
        ([noun(0), noun(1, "pobj")], Reason.RELATION),
        ([noun(0), noun(1, "orphan")], Reason.GAPPING),
        ([noun(0), noun(1, "reparandum")], Reason.DISFLUENCY),
        ([noun(0), noun(1, "goeswith")], Reason.SPLIT_WORD),
        ([noun(0, "root", "VB"), *[noun(1, "obj")] * 4], Reason.ARGUMENTS),
    ],
)
def test_refusals(tree, reason):
    with pytest.raises(Unconvertible) as refusal:
        convert(tree)
    assert refusal.value.reason == reason


def random_tree(random):
    words = "be have do that how which to of for than not order easy thing there ; x"
    subtypes = "acl:relcl advcl:relcl nmod:poss nsubj:outer aux:pass nsubj cop case mark"
    tags = [*sorted(PENN_TAGS), *["VBZ", "VB", "WP", "WRB", "JJ", "TO"] * 4]
    places = random.sample(range(1, (size := random.randint(1, 10)) + 1), size)
    heads = {place: random.choice(places[:at] or [0]) for at, place in enumerate(places)}
    tree = []
    for place in range(1, size + 1):
        word = random.choice(words.split())
        relation = random.choice([*sorted(RELATIONS), *subtypes.split() * 2])
        tree.append(Node(word, word, "", random.choice(tags), "", heads[place], relation))
    return tree


@seed(0)
@settings(max_examples=100, deadline=None, database=None)
@given(st.randoms(use_true_random=True))
def test_any_tree_gives_categories_or_a_refusal(random):
    for tree in (random_tree(random) for _ in range(30)):
        try:
            categories = convert(tree)
        except Unconvertible:
            continue
        assert len(categories) == len(tree)
        assert categories == [canonical_category(category) for category in categories]


def treebank(split):
    path = public(f"ud-english-ewt/en_ewt-ud-{split}.conllu.xz")
    with lzma.open(path, "rt", encoding="utf-8") as file:
        for block in file.read().strip().split("\n\n"):
            rows = [line.split("\t") for line in block.split("\n")]
            yield [Node(*row[1:6], int(row[6]), row[7]) for row in rows if row[0].isdigit()]


def test_the_treebank_converts_to_categories_that_ccgbank_has():
    with gzip.open(public("ccg-categories/grammar_en.json.gz")) as file:
        known = set(map(canonical_category, json.load(file)["targets"]))
    trees, converted = list(treebank("dev")), []
    for tree in trees:
        with suppress(Unconvertible):
            converted.append(convert(tree))
    tokens = [category for sentence in converted for category in sentence]
    assert len(converted) / len(trees) >= 0.97
    assert sum(category in known for category in tokens) / len(tokens) >= 0.99
