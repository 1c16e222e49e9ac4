import gzip

import pytest
from public_data import public

from cuebank.errors import InputError
from cuebank.models.grammar.categories import canonical_category
from cuebank.models.grammar.pmb import from_pmb

ADVERB, ADJECTIVE = r"(S\NP)\(S\NP)", r"S[adj]\NP"

MAPPINGS = {
    "possessive": ("our|NP/(N/PP) old|(N/PP)/(N/PP) goat|N/PP", "our|NP/N old|N/N goat|N"),
    "relational noun": ("rim|N/PP of|PP/NP it|NP", r"rim|N of|(NP\NP)/NP it|NP"),
    "a verb's PP after a possessed noun": (
        r"tie|((S[b]\NP)/PP)/NP our|NP/(N/PP) goat|N/PP to|PP/NP it|NP",
        r"tie|((S[b]\NP)/PP)/NP our|NP/N goat|N to|PP/NP it|NP",
    ),
    "postmodifier": (r"goats|N on|(N\N)/NP it|NP", r"goats|N on|(NP\NP)/NP it|NP"),
    "particle": (r"mop|((S[b]\NP)/NP)/PR up|PR", rf"mop|(S[b]\NP)/NP up|{ADVERB}"),
    "adjunct with features": (r"on|((S[ng]\NP)\(S[ng]\NP))/NP", f"on|({ADVERB})/NP"),
    "final adverb and stop": (r"too|S[dcl]\S[dcl] ?|S[q]\S[q]", f"too|{ADVERB} ?|."),
    "quotation marks": (r'"|NP/NP it|NP "|NP\NP', '"|LRB it|NP "|RRB'),
    "negation": (
        rf"is|(S[dcl]\NP)/({ADJECTIVE}) not|({ADJECTIVE})/({ADJECTIVE})",
        rf"is|(S[dcl]\NP)/({ADJECTIVE}) not|{ADVERB}",
    ),
    "pronouns": (r"nobody|NP itself|(S[dcl]\NP)\((S[dcl]\NP)/NP)", "nobody|N itself|NP"),
    "degree": (f"very|(N/N)/({ADJECTIVE}) damp|{ADJECTIVE}", "very|(N/N)/(N/N) damp|N/N"),
    "predicative preposition": (
        rf"is|(S[dcl]\NP)/({ADJECTIVE}) like|({ADJECTIVE})/NP",
        r"is|(S[dcl]\NP)/PP like|PP/NP",
    ),
    "adverbial noun": (f"nine|({ADVERB})/N times|N", f"nine|({ADVERB})/({ADVERB}) times|{ADVERB}"),
    "how many": (
        "How|(S[wq]/(S[q]/NP))/N many|N/N",
        f"How|((S[wq]/(S[q]/NP))/N)/({ADJECTIVE}) many|{ADJECTIVE}",
    ),
    "identity question": (
        r"Who|S[wq]/(S[dcl]\NP) is|(S[dcl]\NP)/NP",
        "Who|S[wq]/(S[q]/NP) is|(S[q]/NP)/NP",
    ),
    "let": (r"Let|(S[dcl]/(S[b]\NP))/NP", r"Let|((S[b]\NP)/(S[b]\NP))/NP"),
    "name": ("Old~Bay~of~Pines|N", r"Old|N/N Bay|N of|(NP\NP)/NP Pines|N"),
    "complex preposition": ("ahead~of|PP/NP", "ahead|PP/PP of|PP/NP"),
    "fixed PP": (f"by~hand|{ADVERB}", f"by|({ADVERB})/NP hand|N"),
    "lone tilde": ("~|N", "~|N"),
}


def columns(text):
    words, categories = zip(*(token.split("|") for token in text.split()), strict=True)
    return list(words), list(categories)


@pytest.mark.parametrize("name", MAPPINGS)
def test_mapping(name):
    theirs, ours = MAPPINGS[name]
    assert from_pmb(*columns(theirs)) == columns(ours)


def test_arguments_and_adjuncts_stay_apart():
    for text in (r"sat|(S[dcl]\NP)/PP on|PP/NP", rf"sat|S[dcl]\NP on|({ADVERB})/NP"):
        assert from_pmb(*columns(text)) == columns(text)


def test_lengths():
    assert from_pmb([], []) == ([], [])
    with pytest.raises(InputError, match="2 words but 1"):
        from_pmb(["a", "b"], ["N"])


def test_the_development_set_keeps_its_words_and_loses_the_foreign_categories():
    with gzip.open(public("pmb-ccg/dev.conll.gz"), "rt", encoding="utf-8") as file:
        blocks = file.read().split("\n\n")
    for block in blocks:
        rows = [line.split("\t") for line in block.splitlines() if not line.startswith("#")]
        tokens = [row[0] for row in rows]
        words, categories = from_pmb(tokens, [canonical_category(row[4]) for row in rows])
        assert "~".join(words) == "~".join(tokens)
        assert len(words) == len(categories)
        assert not any("PR" in one or "N/PP" in one for one in categories)
