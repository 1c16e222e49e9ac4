import pytest

from cuebank.models.alignment import words_of_tokens
from cuebank.models.grammar.tree import Node
from cuebank.models.retrieval.sites import Site, subject_sites
from cuebank.models.texts import sentence_spans


@pytest.mark.parametrize(
    "text",
    [
        "It ran . / It left !",
        "He said “...and left.” / Dr. Lee? / No",
        "Wait... / 3.5 (or so), e.g. now",
        "She has a Ph.D. in law. / It was I. / Then we left. / We chose plan B. / Then we left.",
        'It took approx. 40 days in the U.S. / Then we left. / He said "no." / Then we left.',
        '"Why?" she asked at 5 p.m. on Jan. 3 in St. Paul. / “Why?” I asked. / “Go!” / He went.',
        "He said no. / Then we left. / I saw the sun. / Then it was Tom vs. Ann, e.g. here.",
        "See No. 5 and Fig. 2 by J. A. Smith et al. in the mfg. plant. / 40 of us did.",
        "The U.S. Army has an M.Sc. / It is in 3D. / Ann saw it, Tom did, etc. / The end",
        'He said , " Go . " / " Why ? " she asked . / Nobody knew',
        "it ran. / it has a ph.d. in law. / mr. lee left. / why? / no",
    ],
)
def test_sentences_end_where_a_reader_would_end_them(text):
    words = text.replace(" /", "").split()
    assert " / ".join(" ".join(words[s.start : s.stop]) for s in sentence_spans(words)) == text


def test_no_later_word_moves_a_word_to_another_sentence():
    text = '"Why?" she asked in the U.S. Then " no . " He left... So did I.'
    words = text.split()
    starts = [span.start for span in sentence_spans(words)]
    for count in range(1, len(words)):
        found = [span.start for span in sentence_spans(words[:count])]
        assert found == [start for start in starts if start < count]


def test_a_sign_belongs_to_the_word_that_has_it():
    found, slips = words_of_tokens(
        ["50%", "didn't", "($5)"], ["50", "%", "did", "n't", "-LRB-", "$", "5"]
    )
    assert (found, slips) == ([0, 0, 1, 1, 2, 2, 2], [])


def test_a_copula_is_the_cue_and_nouns_between_are_distractors():
    arcs = [
        ("NOUN", 5, "nsubj"),
        ("ADP", 3, "case"),
        ("PROPN", 1, "nmod"),
        ("AUX", 5, "cop"),
        ("ADJ", 0, "root"),
    ]
    tree = [Node("x", "", upos, "", "", head, relation) for upos, head, relation in arcs]
    assert list(subject_sites(tree, range(5))) == [Site(3, 0, [2])]


@pytest.mark.parametrize(
    ("arcs", "expected"),
    [
        ("problem/nsubj:outer is/cop that/mark he/nsubj is/cop sick", [(1, 0), (4, 3)]),
        ("aim/nsubj:outer is/cop to/mark be/cop rich", [(1, 0)]),
        ("is/cop problem/nsubj:outer that/mark he/nsubj is/cop sick", [(4, 3)]),
        ("losing/csubj:outer is/cop when/advmod he/nsubj left", [(4, 3)]),
    ],
)
def test_an_outer_subject_has_its_own_copula(arcs, expected):
    *cells, (root,) = (arc.split("/") for arc in arcs.split())
    tree = [Node(word, "", "", "", "", len(cells) + 1, relation) for word, relation in cells]
    tree.append(Node(root, "", "", "", "", 0, "root"))
    assert [site[:2] for site in subject_sites(tree, range(len(tree)))] == expected


def test_a_clause_that_is_the_predicate_of_a_copula_keeps_its_own_site():
    arcs = "trouble/nsubj:outer is/cop that/mark nobody/nsubj"
    cells = (arc.split("/") for arc in arcs.split())
    tree = [Node(word, "", "", "", "", 5, relation) for word, relation in cells]
    tree.append(Node("listens", "", "", "", "", 0, "root"))
    assert list(subject_sites(tree, range(5))) == [Site(1, 0, []), Site(4, 3, [])]
