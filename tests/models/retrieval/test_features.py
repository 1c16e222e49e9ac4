"""ACT-R's features and the agreement scores, from given tags."""

from functools import cache

import pytest

from cuebank.models.retrieval.agreement import match_agreement
from cuebank.models.retrieval.features import tagged_retrievals
from cuebank.models.retrieval.tagged import TaggedSentence, Tags
from cuebank.pipeline.weights.trained import find_trained

SHORT = {
    "VP": r"(S[dcl]\NP)",
    "ADV": r"((S\NP)/(S\NP))",
    "POST": r"((S\NP)\(S\NP))",
    "NEAR": r"(NP\NP)/NP",
    "GAP": r"(NP\NP)/(S[dcl]/NP)",
    "WHO": r"(NP\NP)/(S[dcl]\NP)",
}


@cache
def bundled_lexicon():
    return find_trained("animacy", None).load()


@pytest.fixture
def lexicon():
    return bundled_lexicon()


def tagged(line, is_marked=True):
    for short, category in SHORT.items():
        line = line.replace(short, category)
    words, tags = zip(*(item.split("|") for item in line.split()), strict=True)
    return TaggedSentence.of(words, Tags(tags, range(len(words))), bundled_lexicon(), is_marked)


def sought(line, lexicon, target=None):
    """The retrieval cues, and those of them that each noun matches."""
    sentence = tagged(line)
    place = None if target is None else sentence.stems.index(target)
    (cues, chunks), _, fault = tagged_retrievals(
        sentence, lexicon, [] if place is None else [place]
    )
    assert not fault
    matches = {sentence.stems[c.place]: set(c.features) & set(cues) for c in chunks}
    return ", ".join(sorted(cues)), {word: ", ".join(sorted(m)) for word, m in matches.items()}


@pytest.mark.parametrize(
    ("line", "target", "cues", "matches"),
    [
        (
            "The|NP/N old|N/N map|N near|NEAR the|NP/N doors|N were|VP/NP",
            None,
            "plural, subject",
            {"map": "subject", "doors": "plural"},
        ),
        (
            r"vets|N 's|(NP/N)\NP roof|N will|VP/(S[b]\NP) soon|ADV collapse|S[b]\NP",
            None,
            "subject",
            {"vets": "", "roof": "subject"},
        ),
        # The tag of a verb that fails to agree.
        (r"The|NP/N gate|N soon|ADV open|S[adj]\NP", None, "plural, subject", {"gate": "subject"}),
        (
            "The|NP/N tenant|N near|NEAR the|NP/N shed|N of|NEAR James|N said|VP",
            "tenant",
            "animate, subject",
            {"tenant": "animate, subject", "shed": "", "James": "animate"},
        ),
        (
            "Ann|N saw|VP/NP the|NP/N box|N that|GAP the|NP/N man|N near|NEAR us|NP opened|VP/NP",
            "box",
            "object",
            {"Ann": "", "box": "object", "man": "", "us": ""},
        ),
        (
            "The|NP/N nun|N the|NP/N cook|N near|NEAR the|NP/N oven|N married|VP/NP",
            "nun",
            "animate, object",
            {"nun": "animate, object", "cook": "animate", "oven": ""},
        ),
        (
            r"Which|(S[wq]/(S[q]/NP))/N box|N did|(S[q]/(S[b]\NP))/NP Ann|N open|(S[b]\NP)/NP",
            "box",
            "object",
            {"box": "object", "Ann": ""},
        ),
        (
            "The|NP/N box|N that|GAP Ann|N said|VP/S[dcl] Bob|N opened|VP/NP",
            "box",
            "object",
            {"box": "object", "Ann": "", "Bob": ""},
        ),
        (
            "The|NP/N king|N who|WHO met|VP/NP Mary|N hurt|VP/NP herself|NP",
            "king",
            "feminine, local subject, singular",
            {"king": "local subject, singular", "Mary": "feminine, singular"},
        ),
        (
            r"Ann|N made|(VP/(S[b]\NP))/NP Bob|N hurt|(S[b]\NP)/NP himself|NP",
            None,
            "local subject, masculine, singular",
            {"Ann": "singular", "Bob": "local subject, masculine, singular"},
        ),
        (
            r"Bob|N asked|(VP/(S[to]\NP))/NP us|NP to|(S[to]\NP)/(S[b]\NP) wash|(S[b]\NP)/NP "
            "ourselves|NP",
            None,
            "first, local subject, plural",
            {"Bob": "", "us": "first, local subject, plural"},
        ),
    ],
)
def test_what_a_word_seeks_and_which_nouns_have_it(lexicon, line, target, cues, matches):
    assert sought(line, lexicon, target) == (cues, matches)


@pytest.mark.parametrize(
    ("line", "retrievals"),
    [
        ("The|NP/N box|N that|GAP Ann|N opened|VP/NP", 2),
        ("The|NP/N box|N that|GAP Ann|N opened|VP/NP fell|VP", 1),
        (r"The|NP/N box|N that|GAP Ann|N has|VP/(S[pt]\NP)", 1),
        (r"The|NP/N box|N that|GAP Ann|N has|VP/(S[pt]\NP) opened|(S[pt]\NP)/NP", 2),
        ("The|NP/N box|N that|GAP Ann|N washed|VP/NP and|conj dried|VP/NP", 2),
        ("The|NP/N box|N that|GAP Ann|N washed|VP/NP and|conj dried|VP/NP fell|VP", 1),
        ("Ann|N told|(VP/S[dcl])/NP the|NP/N boy|N the|NP/N girl|N ate|VP/NP", 1),
        ("Ann|N said|VP/S[dcl] the|NP/N fig|N the|NP/N girl|N ate|VP/NP", 2),
        ("While|(S/S)/S[dcl] Ann|N read|VP/NP books|N the|NP/N baby|N ate|VP/NP", 1),
        ("The|NP/N man|N whose|(GAP)/N aide|N Ann|N met|VP/NP", 2),
        ("The|NP/N man|N whose|(GAP)/N aide|N Ann|N met|VP/NP left|VP", 1),
        ("In|(S/S)/NP May|N Ann|N opened|VP/NP", 1),
        ("The|NP/N man|N who|WHO opened|VP/NP", 1),
    ],
)
def test_only_the_verb_at_a_gap_retrieves_twice(lexicon, line, retrievals):
    assert 1 + len(tagged_retrievals(tagged(line), lexicon, ()).others) == retrievals


@pytest.mark.parametrize(
    "line",
    [
        "The|NP/N nurse|N who|WHO waited|VP that|POST/N morning|N yawned|VP",
        "The|NP/N nurse|N who|WHO waited|VP that|POST/N cold|N/N morning|N yawned|VP",
        r"The|NP/N nurse|N who|WHO left|VP two|N/N days|N ago|POST\NP yawned|VP",
        r"The|NP/N nurse|N who|WHO was|VP/(S[adj]\NP) years|N older|(S[adj]\NP)\NP yawned|VP",
        "The|NP/N nurse|N this|ADV/N morning|N yawned|VP",
        "That|(S/S)/N morning|N the|NP/N nurse|N yawned|VP",
        r"Days|N later|(S/S)\NP the|NP/N nurse|N yawned|VP",
        "It|NP[expl] rained|VP that|POST/N morning|N and|conj the|NP/N nurse|N yawned|VP",
    ],
)
def test_a_phrase_of_time_or_measure_is_no_subject_and_fills_no_gap(lexicon, line):
    _, matches = sought(line, lexicon, "nurse")
    assert [word for word in matches if "subject" in matches[word] and word != "It"] == ["nurse"]
    assert not tagged_retrievals(tagged(line), lexicon, ()).others


def test_a_noun_starts_no_retrieval(lexicon):
    found = tagged_retrievals(tagged("Ann|N sold|VP/NP figs|N"), lexicon, ())
    assert (found.probe.cues, found.fault) == ((), "the cue is not tagged as a verb")


@pytest.mark.parametrize(
    ("line", "scores"),
    [
        ("The|NP/N key|N to|NEAR doors|N was|VP", [-2, 2, -2, 0]),
        ("The|NP/N key|N to|NEAR doors|N were|VP", [-2, 0, -2, 2]),
        ("key|N to|NEAR doors|N fell|VP", [2, -2, 2]),
        ("sheep|N near|NEAR men|N graze|VP", [2, -2, 2]),
        ("I|NP near|NEAR you|NP near|NEAR Ann|N am|VP", [2, -2, 0, -2, 0]),
        ("I|NP near|NEAR you|NP near|NEAR Ann|N are|VP", [0, -2, 2, -2, 0]),
        ("I|NP near|NEAR you|NP near|NEAR Ann|N have|VP", [2, -2, 2, -2, 0]),
        (r"key|N to|NEAR doors|N have|VP/(S[pt]\NP) not|ADV gone|S[pt]\NP", [0, -2, 2, -2, -2]),
        (r"key|N to|NEAR doors|N is|VP/(S[adj]\NP) old|S[adj]\NP", [2, -2, 0, -2]),
        (
            r"key|N to|NEAR doors|N will|VP/(S[b]\NP) have|(S[b]\NP)/(S[pt]\NP) gone|S[pt]\NP",
            [2, -2, 2, -2, -2],
        ),
        ("Bob|N near|NEAR queens|N of|NEAR Sue|N hurt|VP/NP herself|NP", [1, -3, 1, -3, 3, -3]),
        (
            "kings|N of|NEAR wives|N of|NEAR mother-in-law|N hurt|VP/NP herself|NP",
            [-1, -3, 1, -3, 3, -3],
        ),
        ("sisters-in-law|N near|NEAR passer-by|N are|VP", [2, -2, 0]),
        ("The|NP/N Italian|N of|NEAR Mr|N/N Smith|N hurt|VP/NP herself|NP", [-3, 3, -3, -3, 1, -3]),
        (r"keys|N is|VP/(S[adj]\NP) very|(S[adj]\NP)/(S[adj]\NP) old|S[adj]\NP", [0, -2, -2]),
        ("authors|N of|NEAR speech|N/N works|N", [0, -2, 2]),
        ("authors|N of|NEAR old|N/N works|N", [0, 0, 0]),
        ("surgeon|N near|NEAR kettle|N hurt|VP/NP himself|NP", [3, -3, 1, -3]),
        ("Ann|N sold|VP/NP figs|N", [0, 0]),
    ],
)
def test_agreement_counts_matches_less_mismatches(lexicon, line, scores):
    assert match_agreement(tagged(line), lexicon).scores.tolist() == scores


def test_an_unmarked_compound_stays_a_compound(lexicon):
    sentence = tagged("authors|N of|NEAR speech|N/N works|N", is_marked=False)
    assert match_agreement(sentence, lexicon).forms == []
