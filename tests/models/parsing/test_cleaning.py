import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuebank.models.parsing import cleaning


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("The lake has an area of and a depth of .", "hole"),
        ("At , it is the longest pier.", "hole"),
        ("The wall is about long and well kept.", "hole"),
        ("Then formula_3 holds.", "placeholder"),
        ("Call codice_12 first.", "placeholder"),
        ("A view of the pier.]]", "markup"),
        ('It sank.<ref name="a">', "markup"),
    ],
)
def test_faults_are_found(text, kind):
    assert cleaning.faults(text)[0][1] == kind


@pytest.mark.parametrize(
    "text",
    [
        "Trains run to and from the coast.",
        "That is what she spoke of.",
        "He fired a round of .22 shot, and the formula held for x < 3.",
        "Tokenised text has spaces before commas , like this .",
        "It is an example of in vitro growth.",
    ],
)
def test_sound_sentences_have_none(text):
    assert cleaning.faults(text) == []


def test_odd_spaces_and_invisible_marks_change_nothing():
    assert cleaning.tidy(" Zoe\u0308\xa0 left\tto\xadday\u200e. ") == "Zoë left today."


def test_what_a_pronunciation_left_is_removed():
    assert cleaning.mend_brackets("Orla (; ) met Ada (; born 1815).") == "Orla met Ada (born 1815)."


@given(st.text("ab .(,\xa0", min_size=1, max_size=12), st.integers(1, 12_000))
def test_passages_are_bounded_and_lose_nothing(pattern, repeats):
    paragraph = cleaning.mend_brackets(cleaning.tidy(pattern * repeats))
    passages = list(cleaning.passages(paragraph))
    assert " ".join(passages) == paragraph
    assert max(map(len, passages)) <= cleaning.LONGEST_PASSAGE
