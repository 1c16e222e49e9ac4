"""One chunk of articles to its rows of the corpus."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np
import pyarrow as pa

from cuebank.models.parsing.sentences import Text, parse_texts
from cuebank.models.parsing.trees import Trees
from cuebank.storage.corpus import SCHEMA
from cuebank.storage.sources.article import Article
from cuebank.storage.sources.treebank import Token, tokens_of
from cuebank.storage.sources.wikitext import strip_markup


def tabulate(
    articles: Sequence[Article], parser: Callable[[Sequence[str]], Trees]
) -> tuple[pa.Table, Counter[str]]:
    """The rows, and what was dropped from the articles, by reason."""
    dropped: Counter[str] = Counter()
    tables = [
        _imported(list(run)) if has_trees else _parsed(list(run), parser, dropped)
        for has_trees, run in groupby(articles, lambda article: article.kind == "conllu")
    ]
    return pa.concat_tables(tables), dropped


def _imported(sentences: list[Article]) -> pa.Table:
    rows = [(s.id, s.first_sentence, *token) for s in sentences for token in tokens_of(s.text)]
    names = ("article_id", "sentence_id", *Token._fields)
    return pa.table(dict(zip(names, zip(*rows, strict=True), strict=True)), SCHEMA)


def _parsed(
    articles: list[Article], parser: Callable[[Sequence[str]], Trees], dropped: Counter[str]
) -> pa.Table:
    texts = []
    for article in articles:
        content = article.text
        if article.kind == "wikitext":
            content, left_out = strip_markup(content)
            dropped.update(left_out)
        texts.append(Text(content, article.title, from_wiki=article.kind != "plain"))
    parsed = parse_texts(texts, parser)
    dropped.update(parsed.dropped)
    trees, sentence = parsed.trees, parsed.trees.sentence
    first_row = np.searchsorted(parsed.text, parsed.text)
    columns = {
        "article_id": pa.array([article.id for article in articles]).take(parsed.text),
        "sentence_id": sentence - sentence[first_row] + 1,
        **{name: getattr(trees, name) for name in Token._fields},
    }
    return pa.table(columns, SCHEMA)
