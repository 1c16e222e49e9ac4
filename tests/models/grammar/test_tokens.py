import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuebank.errors import InputError
from cuebank.models.grammar.tokens import locate_words, tokenise


@pytest.mark.parametrize(
    ("sentence", "tokens", "hosts"),
    [
        ("She didn't go.", "She did n't go .", "She did go"),
        ("I can't, won't, cannot", "I ca n't , wo n't , can not", "I ca wo can"),
        ("They’ve said he's", "They ’ve said he 's", "They said he"),
        ("the nurse's dogs' bowl", "the nurse 's dogs ' bowl", "the nurse dogs bowl"),
        ('("Wait...")', '( " Wait ... " )', "Wait"),
        ("Dr. J. Lee, U.S.", "Dr. J. Lee , U.S.", "Dr. J. Lee U.S."),
        ("a co-worker — o'clock 3.5", "a co-worker — o'clock 3.5", "a co-worker — o'clock 3.5"),
        ("so did I.", "so did I .", "so did I"),
    ],
)
def test_contractions_possessives_and_punctuation(sentence, tokens, hosts):
    found = tokenise(sentence.split())
    assert " ".join(found.tokens) == tokens
    assert " ".join(found.tokens[host] for host in found.hosts) == hosts


@given(st.lists(st.text("ant's’.,(“İß🙂", min_size=1, max_size=7), min_size=1, max_size=6))
def test_tokens_spell_the_words_and_no_word_depends_on_a_later_one(words):
    found, shorter = tokenise(words), tokenise(words[:-1])
    assert all(found.tokens)
    assert "".join(found.tokens) == "".join(words)
    assert len(set(found.hosts)) == len(words)
    assert found.tokens[: len(shorter.tokens)] == shorter.tokens


def test_another_tools_tokens_may_cut_the_words_anywhere():
    words = ["“The", "co-worker's", "dog”", "didn’t."]
    tokens = ["``", "the", "co", "-", "worker", "'s", "dog", "''", "did", "n't", "."]
    assert [tokens[at] for at in locate_words(words, tokens).hosts] == [
        "the",
        "worker",
        "dog",
        "did",
    ]


@pytest.mark.parametrize(
    ("tokens", "message"),
    [
        ("The cat left .", "word 2 is 'dog', but the tagged words go on 'catleft"),
        ("The dog", "word 3 is 'left.', but the tagged words end before it"),
        ("The dog left . Yes", "go on after the sentence's end"),
        ("Thedog left .", "'Thedog' is two words"),
    ],
)
def test_tokens_of_another_sentence_are_refused(tokens, message):
    with pytest.raises(InputError, match=message):
        locate_words(["The", "dog", "left."], tokens.split())
