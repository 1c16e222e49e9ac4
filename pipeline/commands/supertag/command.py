"""`cuebank supertag`: preparing it and executing it."""

from dataclasses import dataclass

import pandas as pd

from cuebank.errors import InputError, warn_caller
from cuebank.pipeline.commands.supertag.settings import SupertagSettings
from cuebank.pipeline.destinations import File
from cuebank.pipeline.grammar.gold import gold_tags, trees_of
from cuebank.pipeline.grammar.tagged import refused_tree_notes
from cuebank.pipeline.grammar.tagging import plan_tagging
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.stage import Stage, run_stage
from cuebank.pipeline.texts import read_texts, tokenised
from cuebank.pipeline.weights.trained import find_trained
from cuebank.storage.files import locate, write_bytes
from cuebank.storage.sentences import Entry, SentenceFile, check_lengths, piped_text, read_sentences
from cuebank.storage.tables.files import OUTPUT_SUFFIXES, is_table
from cuebank.storage.workspace import Workspace

Tags = list[list[str]]  # of each sentence

_NOT_TEXT = (*OUTPUT_SUFFIXES, ".safetensors", ".conllu")


@dataclass(frozen=True)
class SupertagPlan(Plan[pd.DataFrame]):
    file: File
    sentences: SentenceFile
    tags: Tags | Stage[Tags]  # derived from trees, or still to come from the tagger

    def first_stages(self) -> list[Stage[Tags]]:
        return [self.tags] if isinstance(self.tags, Stage) else []

    def execute(self, context: Context) -> pd.DataFrame:
        with self.file.claimed() as draft:
            tags = self.tags
            if isinstance(tags, Stage):
                tags = run_stage(tags, context.runner)
            table = _token_table(self.sentences, tags)
            if draft is not None:
                write_bytes(draft, piped_text(table).encode())
        return table


def prepare(settings: SupertagSettings) -> SupertagPlan:
    if settings.output is not None and locate(settings.output).suffix.lower() in _NOT_TEXT:
        raise InputError(f"Cannot write {settings.output}: tags are plain text. Name a .txt file.")
    sentences, file = _sentences(settings), File.of(settings.output)
    if sentences.kind == "lines" and not settings.tokenized:
        sentences = tokenised(sentences)
    check_lengths(sentences)
    if settings.from_trees:
        trees_of(sentences)
        gold = gold_tags(sentences, None)
        for note in refused_tree_notes(gold):
            warn_caller(note)
        return SupertagPlan(file, sentences, gold.tags)
    words = [entry.words for entry in sentences.entries]
    tagger = find_trained("supertagger", settings.weights)
    stage = plan_tagging(words, tagger, settings.tagging, Workspace(file.working.root))
    return SupertagPlan(file, sentences, stage)


def _sentences(settings: SupertagSettings) -> SentenceFile:
    """Of a table, its sentences without their marks, numbered by row."""
    if not is_table(settings.file):
        return read_sentences(locate(settings.file), settings.encoding, tags=False)
    texts = read_texts(settings.file, encoding=settings.encoding, sheet=settings.sheet)
    entries = [Entry(row, words) for row, words in enumerate(texts.by_text().values(), 1)]
    return SentenceFile(texts.source, texts.sha256, "lines", entries)


def _token_table(sentences: SentenceFile, tags: Tags) -> pd.DataFrame:
    rows = [
        (entry.line if sentences.kind == "lines" else number, position, word, tag)
        for number, (entry, categories) in enumerate(zip(sentences.entries, tags, strict=True), 1)
        for position, (word, tag) in enumerate(zip(entry.words, categories, strict=False), 1)
    ]
    return pd.DataFrame(rows, columns=["sentence", "position", "word", "category"])
