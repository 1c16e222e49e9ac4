import pyarrow as pa
import pytest

from cuebank.errors import InputError
from cuebank.storage import corpus
from cuebank.storage.files import locate


def sealed(root, lengths):
    rows = [
        {
            "article_id": "a",
            "sentence_id": n,
            "position": p,
            "word": "w",
            "head": p - 1,
            "relation": "r",
        }
        for n, length in enumerate(lengths, 1)
        for p in range(1, length + 1)
    ]
    tokens = pa.Table.from_pylist(rows, corpus.SCHEMA)
    corpus.seal(root, [corpus.write_part(root / corpus.part_name(0), tokens)], {})
    return tokens


def test_batches_hold_whole_sentences(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "GROUP_TOKENS", 5)
    tokens = sealed(locate(tmp_path), [3, 4, 12, 1, 2])
    opened = corpus.open_corpus(tmp_path)
    (part,) = opened.parts
    batches = list(corpus.read_part(opened.root, part))
    assert (part.sentences, part.tokens) == (5, 22)
    assert [len(batch) for batch in batches] == [7, 12, 1, 2]
    assert pa.concat_tables(batches) == tokens


def test_a_changed_part_is_refused(tmp_path):
    sealed(locate(tmp_path), [2])
    opened = corpus.open_corpus(tmp_path)
    sealed(locate(tmp_path), [3])
    assert corpus.open_corpus(tmp_path).sha256 != opened.sha256
    with pytest.raises(InputError, match="has changed"):
        next(corpus.read_part(opened.root, opened.parts[0]))


def test_a_folder_without_a_manifest_does_not_open(tmp_path):
    with pytest.raises(InputError, match="not a parsed corpus"):
        corpus.open_corpus(tmp_path)
