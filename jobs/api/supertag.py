"""`cuebank.supertag`."""

import pandas as pd

from cuebank.errors import InputError, check_choice
from cuebank.jobs.api.outputs import claimed_file, recorded
from cuebank.jobs.cautions import warn_of_refused_trees
from cuebank.jobs.cluster import Cluster
from cuebank.models.conventions import TAGGINGS
from cuebank.pipeline.grammar.gold import gold_tags, trees_of
from cuebank.pipeline.grammar.tagging import plan_tagging
from cuebank.pipeline.stage import run_stage
from cuebank.pipeline.texts import read_texts, tokenised
from cuebank.pipeline.weights.trained import find_trained
from cuebank.storage.files import Location, locate, write_bytes
from cuebank.storage.sentences import Entry, SentenceFile, check_lengths, piped_text, read_sentences
from cuebank.storage.tables.files import OUTPUT_SUFFIXES, is_table
from cuebank.storage.workspace import Workspace

_NOT_TEXT = (*OUTPUT_SUFFIXES, ".safetensors", ".conllu")


@recorded
def supertag(
    file: Location,
    *,
    output: Location | None = None,
    tokenized: bool = False,
    tagging: str = "sentence",
    from_trees: bool = False,
    weights: Location | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """A row of `sentence, position, word, category` for each token of a text file or treebank.

    `sentence` is the line of a text file, or the number of a tree. `from_trees` derives categories
    by rule, in place of the tagger. `output` gets a line of `word|CATEGORY` for each sentence.
    """
    cluster = Cluster(workers, scheduler)
    check_choice("tagging", tagging, TAGGINGS)
    if output is not None and locate(output).suffix.lower() in _NOT_TEXT:
        raise InputError(f"Cannot write {output}: tags are plain text. Name a .txt file.")
    read = _sentences_in(file, encoding, sheet)
    is_text = read.kind == "lines"
    if is_text and not tokenized:
        read = tokenised(read)
    check_lengths(read)
    sentences = [entry.words for entry in read.entries]
    numbers = [entry.line if is_text else n for n, entry in enumerate(read.entries, 1)]
    if from_trees:
        trees_of(read)
        gold = gold_tags(read, None)
        warn_of_refused_trees(gold.refused)
    tagger = None if from_trees else find_trained("supertagger", weights)
    with cluster, claimed_file(output) as (draft, folder):
        if tagger is None:
            tags = gold.tags
        else:
            tags = run_stage(plan_tagging(sentences, tagger, tagging, Workspace(folder)), cluster)
        rows = [
            (number, position, word, tag)
            for number, words, own in zip(numbers, sentences, tags, strict=True)
            for position, (word, tag) in enumerate(zip(words, own, strict=False), 1)
        ]
        table = pd.DataFrame(rows, columns=["sentence", "position", "word", "category"])
        if draft is not None:
            write_bytes(draft, piped_text(table).encode())
    return table


def _sentences_in(file: Location, encoding: str | None, sheet: str | None) -> SentenceFile:
    """Of a table, its sentences without their marks, numbered by row."""
    if not is_table(file):
        return read_sentences(locate(file), encoding, tags=False)
    texts = read_texts(file, encoding=encoding, sheet=sheet)
    entries = [Entry(row, words) for row, words in enumerate(texts.by_text().values(), 1)]
    return SentenceFile(texts.source, texts.sha256, "lines", entries)
