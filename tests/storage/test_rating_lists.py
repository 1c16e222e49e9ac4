import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuebank.errors import InputError
from cuebank.storage.files import locate
from cuebank.storage.lexical.ratings import read_ratings
from cuebank.storage.lexical.wordnet import find_nouns, read_animacy


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, *arguments, encoding="utf-8", **options):
        (tmp_path / "list.txt").write_bytes(text.encode(encoding))
        return read_ratings(tmp_path / "list.txt", *arguments, **options)

    return write_and_read


def rows(ratings):
    return list(zip(ratings.first, ratings.second, ratings.values.tolist(), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "null\tnull\t10\nmoth\tNA\t2.5\n\n",
        "null null 10\r\nmoth  NA  2.5 \r\n",
        "null,null,10,\nmoth,NA,2.5,\n",
        '"null";"null";10\r"moth";"NA";2,5',
        "\ufeff# A credit\n# Word 1\tWord 2\tHuman (mean)\nnull\tnull\t10\nmoth\tNA\t2.5\n",
        "# A credit\n\nnull\tnull\t10\nmoth\tNA\t2.5\n",
        "word1\tword2\tPOS\tSimLex999\tconcQ\nnull\tnull\tN\t10\t1\nmoth\tNA\tN\t2.5\t4\n",
        "Norms run 2\n\nRating,Word_2,Word_1\n10,null,null\n2.5,NA,moth\n",
    ],
)
def test_a_similarity_list_reads_the_same_in_every_form(read, text):
    ratings = read(text)
    assert rows(ratings) == [("null", "null", 10), ("moth", "NA", 2.5)]
    assert ratings.relation is None


@given(
    st.lists(
        st.tuples(
            *[st.sampled_from(["verb", "subject", "score", "None", "7", "café", "o'clock"])] * 2,
            st.integers(-90, 90).map(lambda tenths: tenths / 10),
        ),
        min_size=1,
    ),
    st.sampled_from("\t,; "),
)
def test_no_first_row_is_mistaken_for_a_header(tmp_path_factory, pairs, separator):
    file = tmp_path_factory.mktemp("list") / "list.txt"
    file.write_text("\n".join(separator.join(map(str, pair)) for pair in pairs), "utf-8")
    assert rows(read_ratings(file)) == pairs


def test_the_columns_tell_the_relation_unless_one_is_given(read):
    both = "subject,verb,object,rating\nowl,ate,vole,6\n"
    assert (rows(read(both)), read(both).relation) == ([("ate", "owl", 6)], "nsubj")
    assert rows(read(both, "dobj")) == [("ate", "vole", 6)]
    assert read("verb,object,rating\nate,vole,6\n").relation == "obj"
    assert read("ate\towl\t6\n", "nsubj").relation == "nsubj"


def test_dtfit_gives_the_verb_of_its_sentence(read):
    text = "SUBJECT\tVERB\tmean_rat\tstd_rat\tsentence\nowl\tfly \t6.5\t1.1\tThe owl flew .\n"
    assert rows(read(text)) == [("flew", "owl", 6.5)]
    assert rows(read(text, columns={"verb": "VERB"})) == [("fly", "owl", 6.5)]
    assert rows(read(text.replace("mean_rat", "rating"))) == [("fly", "owl", 6.5)]
    with pytest.raises(InputError, match=r"row 1 \(line 2\).*--column verb=NAME"):
        read(text.replace("flew", "flew home"))


def test_workbooks_and_data_frames_with_names_of_their_own(tmp_path):
    frame = pd.DataFrame({"V": ["ate", "ate"], "N": ["owl", "oak"], "fit": [6, None]})
    frame.to_excel(tmp_path / "list.xlsx", index=False)
    for source in (frame, tmp_path / "list.xlsx"):
        ratings = read_ratings(source, columns={"verb": "V", "subject": "N", "rating": "fit"})
        assert ratings.second == ["owl", "oak"]
        np.testing.assert_array_equal(ratings.values, [6, np.nan])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("verb,subject,rating\n", "no rows"),
        ("verb,noun,rating\nate,owl,6\n", "needs the columns.*It has: verb, noun, rating"),
        ("verb,subject,rating\nate,owl,6\nate,,2\n", r"row 2 \(line 3\): 'subject' is empty"),
        ("ate\towl\t6\nate\toak\tlow\n", r"row 2 \(line 2\): 'low'"),
        ("ate owl 6\nate barn owl 6\n", "line 2: there are 4 cells"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_another_encoding_is_refused_and_not_guessed(read):
    with pytest.raises(InputError, match="--encoding"):
        read("café\tbar\t6\n", encoding="cp1252")


SYNSETS = b"""  1 A licence
00000001 18 n 02 Ferryman 0 boat_keeper 0 000 | a person
00000002 05 n 01 crane 0 000 | a bird
00000003 06 n 02 crane 1 hoist 0 000 | a machine
00000004 05 n 01 hawk 0 000 | a bird
00000005 18 n 01 hawk 1 000 | a person
"""


def test_a_noun_is_labelled_only_if_its_senses_agree(tmp_path):
    (tmp_path / "dict").mkdir()
    (tmp_path / "dict" / "data.noun.gz").write_bytes(gzip.compress(SYNSETS))
    labels, _ = read_animacy(find_nouns(locate(tmp_path)))
    assert labels == {"ferryman": True, "hoist": False, "hawk": True}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("data.noun", SYNSETS[:-20], "line 6"),
        ("data.noun", b"<html>", "line 1"),
        ("data.noun.gz", gzip.compress(SYNSETS)[:-20], "Cannot read"),
    ],
    ids=["cut short", "not WordNet", "cut short and compressed"],
)
def test_a_damaged_wordnet_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_animacy(find_nouns(locate(tmp_path / name)))
