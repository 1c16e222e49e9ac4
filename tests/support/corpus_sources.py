"""A few model-written articles, saved in each format that `parse` reads."""

import io
import json
from pathlib import Path
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

from cuebank.errors import InputError
from cuebank.models.parsing.installed import find_pipeline
from cuebank.models.parsing.settings import DEFAULT_PIPELINE

ARTICLES = [
    ("007", "Lake Orla", "The lake feeds two mills.\nZoë’s ferry crosses it daily. It is slow."),
    ("12", "None", "Rooks & crows build nests in the elms."),
    ("NA", "Tolls", "The bridge charged a toll until the town bought it."),
]

TREEBANK = """\
# newdoc id = tale
# text = Dogs can't fly
1\tDogs\tdog\tNOUN\t_\t_\t4\tnsubj\t_\t_
2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\t_
2\tca\tcan\tAUX\t_\t_\t4\taux\t_\t_
3\tn't\tnot\tPART\t_\t_\t4\tadvmod\t_\t_
4\tfly\tfly\tVERB\t_\t_\t0\troot\t_\t_
4.1\tfly\tfly\tVERB\t_\t_\t_\t_\t4:conj\t_

1\tNone\t_\t_\t_\t_\t2\tnsubj:pass\t_\t_
2\t#\t_\t_\t_\t_\t0\troot\t_\t_
"""


def _has_pipeline() -> bool:
    try:
        return bool(find_pipeline(DEFAULT_PIPELINE))
    except InputError:
        return False


needs_pipeline = pytest.mark.skipif(not _has_pipeline(), reason="en_core_web_sm is not installed")


def as_parquet(articles) -> bytes:
    rows = [
        {"id": id, "url": "", "title": title, "text": text and text.replace("\n", "\n\n")}
        for id, title, text in articles
    ]
    pq.write_table(pa.Table.from_pylist(rows), buffer := io.BytesIO(), row_group_size=2)
    return buffer.getvalue()


def as_docs(articles) -> bytes:
    return "".join(
        f'<doc id="{id}" url="?curid={id}" title="{title}">\n{title}\n\n{escape(text)}\n</doc>\n'
        for id, title, text in articles
    ).encode()


def as_json_lines(articles) -> bytes:
    records = ({"id": id, "title": title, "text": text} for id, title, text in articles)
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()


def page(id, title, text, namespace=0) -> str:
    markup = escape(text.replace("\n", "\n\n"))
    return (
        f"  <page>\n<title>{title}</title><ns>{namespace}</ns><id>{id}</id>\n"
        f'<revision><id>999</id><text xml:space="preserve">{markup}</text></revision>\n</page>\n'
    )


def as_dump(articles, extra: str = "") -> bytes:
    pages = extra + "".join(page(*article) for article in articles)
    return f'<mediawiki xmlns="urn:export">\n<siteinfo/>\n{pages}</mediawiki>\n'.encode()


FORMATS = {
    "train.parquet": as_parquet,
    "wiki_00": as_docs,
    "wiki_01": as_json_lines,
    "pages.xml": as_dump,
}


def saved(folder: Path, name: str, content: bytes | str) -> Path:
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def rows_of(corpus: Path) -> list[dict]:
    return pyarrow.dataset.dataset(corpus).to_table().to_pylist()


def sentences_of(corpus: Path) -> list[tuple[str, int, str]]:
    words: dict[tuple[str, int], list[str]] = {}
    for row in rows_of(corpus):
        words.setdefault((row["article_id"], row["sentence_id"]), []).append(row["word"])
    return [(*key, " ".join(sentence)) for key, sentence in words.items()]
