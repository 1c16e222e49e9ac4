import os

import pytest
from corpus_sources import ARTICLES, as_json_lines, needs_pipeline, rows_of, saved

from cuebank.errors import InputError
from cuebank.pipeline.commands.parse.corpus import Parsing
from cuebank.storage.corpus import open_corpus
from cuebank.storage.files import locate

pytestmark = needs_pipeline


def parse(source, output, characters=1, stop_after=None, overwrite=False):
    """By default a part for each article. Returns how many were parsed."""
    parsed = []

    def runner(batch):
        for key in reversed(batch.keys):
            if batch.stage == "parse":
                if len(parsed) == stop_after:
                    raise KeyboardInterrupt
                parsed.append(key)
            batch.run(key)

    options = {"overwrite": overwrite, "chunk_characters": characters}
    Parsing.prepare(locate(source), locate(output), "en_core_web_sm", **options).run(runner)
    return len(parsed)


@pytest.fixture
def source(tmp_path):
    return saved(tmp_path, "wiki_00", as_json_lines(ARTICLES))


def test_rows_do_not_depend_on_the_partitions(source, tmp_path):
    assert parse(source, tmp_path / "many") == 3
    assert parse(source, tmp_path / "one", characters=10_000) == 1
    assert rows_of(tmp_path / "many") == rows_of(tmp_path / "one")


def test_an_unfinished_corpus_does_not_open_and_only_its_rest_is_parsed(source, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        parse(source, tmp_path / "out", stop_after=2)
    with pytest.raises(InputError, match="unfinished"):
        open_corpus(tmp_path / "out")
    assert parse(source, tmp_path / "out") == 1


def test_only_changed_text_and_lost_parts_are_parsed_again(source, tmp_path):
    output = tmp_path / "out"
    parse(source, output)
    os.utime(source, (0, 0))
    assert parse(source, output) == 0
    (output / "part-00001.parquet").write_bytes(b"cut")
    assert parse(source, output) == 1
    source.write_bytes(as_json_lines([ARTICLES[0], ("5", "Mill", "The mill burned.")]))
    assert parse(source, output, overwrite=True) == 1
    assert {row["article_id"] for row in rows_of(output)} == {"007", "5"}
    assert len(list(output.rglob("*.arrow"))) == 2


def test_a_part_with_nothing_left_is_empty(tmp_path):
    source = saved(tmp_path, "wiki", as_json_lines([("1", "Ice", "Ice"), ("2", "", "See also")]))
    parse(source, tmp_path / "out")
    assert rows_of(tmp_path / "out") == []
    assert open_corpus(tmp_path / "out").manifest["dropped"] == {"heading": 2}
