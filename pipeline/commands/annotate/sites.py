"""Retrieval sites in running text, from the corpus's own parse or from spaCy's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, repeat

from upath import UPath

from cuebank.errors import InputError
from cuebank.models.alignment import Mismatch, words_of_tokens
from cuebank.models.grammar.tree import Node
from cuebank.models.lexical.names import canonical_relation
from cuebank.models.parsing.installed import describe_pipeline
from cuebank.models.parsing.settings import DEFAULT_PIPELINE
from cuebank.models.retrieval.locality import OwnedTree
from cuebank.models.retrieval.sites import Site, subject_sites
from cuebank.models.texts import sentence_spans
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.grammar.gold import trees_of
from cuebank.pipeline.grammar.tagging import partitions
from cuebank.pipeline.stage import Stage, Task
from cuebank.pipeline.streaming.corpora import CorpusTexts
from cuebank.pipeline.trees import NEEDS, SECONDS_PER_WORD, parse_words
from cuebank.pipeline.weights.trained import find_weights
from cuebank.storage.files import Json
from cuebank.storage.reading.texts import Texts
from cuebank.storage.sentences import SentenceFile
from cuebank.storage.workspace import Workspace

REVISION = 5  # raise it when a change alters results, so that no earlier part is reused


@dataclass(frozen=True)
class SitesTask:
    parser: Json  # as `describe_pipeline` gives it
    sentences: list[list[str]]
    revision: int = REVISION


def refuse_other_relations(scoring: Scoring) -> None:
    """A parse's targets are subjects, whose weight in a search for an object would mean nothing."""
    for predictor in (p for p in scoring.predictors if p.needs_site and p.word_retriever):
        name, _, relation = predictor.retriever.partition(":")
        if name in ("grammar", "mixed") and not relation:
            relation = find_weights("grammar", scoring.weights).load().relation
        is_of_subjects = not relation or canonical_relation(relation) in ("nsubj", "nsubj:pass")
        if name in ("grammar", "lexical", "mixed") and not is_of_subjects:
            raise InputError(
                f"'{predictor.name}' needs a target in the relation {relation}, but the retrieval "
                "sites of running text have subjects as their targets. Mark the cue and the target "
                f"in every row, or use a measure without a target, such as "
                f"entropy@{predictor.retriever}."
            )


def given_trees(texts: Texts, parse: SentenceFile) -> tuple[list[OwnedTree], list[str]]:
    """The parse has all the texts, in their order. Also returns a note on each word it respells."""
    trees, words = trees_of(parse), texts.words

    def named(place: int) -> str:
        text, position, word = words.iloc[place]
        return f"word {position} of text {text}, '{word}'"

    try:
        tokens = [node.word for tree in trees for node in tree]
        owners, slips = words_of_tokens(words["word"].tolist(), tokens)
    except Mismatch as fault:
        raise InputError(
            f"{parse.source} is not a parse of {texts.source}: at {named(fault.place)}, it goes on "
            f"'{fault.found}'. It must hold every text, in the order of their ids."
        ) from None
    edges = pairwise(accumulate(map(len, trees), initial=0))
    notes = [f"The parse spells {named(place)}, with one other letter." for place in slips]
    return [(tree, owners[a:b]) for tree, (a, b) in zip(trees, edges, strict=True)], notes


def corpus_trees(texts: CorpusTexts) -> list[OwnedTree] | None:
    """None if the corpus has no word classes, which show the nouns."""
    tokens, owners = texts.parsed.tokens, texts.owners.tolist()
    if tokens["tag"].null_count == tokens["pos"].null_count == len(tokens):
        return None
    word, head, relation = (tokens[name].to_pylist() for name in ("word", "head", "relation"))
    pos, tag = (tokens[name].fill_null("").to_pylist() for name in ("pos", "tag"))
    nodes = list(map(Node, word, repeat(""), pos, tag, repeat(""), head, relation))
    return [(nodes[a:b], owners[a:b]) for a, b in pairwise(texts.parsed.starts.tolist())]


def sites_in(texts: Texts, trees: Iterable[OwnedTree]) -> list[list[Site]]:
    sites = (site for tree, owners in trees for site in subject_sites(tree, owners))
    return _by_text(list(texts.by_text().values()), sites)


def plan_sites(
    texts: Sequence[list[str]], workspace: Workspace
) -> Stage[tuple[list[list[Site]], Json]]:
    """Finalises to each text's sites, and a description of the parser."""
    parser = describe_pipeline(DEFAULT_PIPELINE)
    sentences = [words[span.start : span.stop] for words in texts for span in sentence_spans(words)]
    parts = [sentences[part] for part in partitions(sentences)]
    sizes = [sum(map(len, part)) for part in parts]
    tasks = [
        Task.of(SitesTask(parser, part), SECONDS_PER_WORD * size)
        for part, size in zip(parts, sizes, strict=True)
    ]

    def finalise(reports: list[Json]) -> tuple[list[list[Site]], Json]:
        firsts = zip(reports, accumulate(sizes, initial=0), strict=False)
        sites = (Site(*site).moved(first) for report, first in firsts for site in report["sites"])
        return _by_text(texts, sites), parser

    return Stage("sites", workspace, tasks, parse_sites, finalise, NEEDS)


def parse_sites(workspace: Workspace, key: str, task: SitesTask) -> tuple[list[UPath], Json]:
    """Places count over all the partition's words."""
    trees = parse_words(task.sentences, task.parser)
    return [], {"sites": [site for tree, owners in trees for site in subject_sites(tree, owners)]}


def _by_text(texts: Sequence[list[str]], sites: Iterable[Site]) -> list[list[Site]]:
    """A cue keeps its nearest subject, and a site that crosses a sentence's edge is dropped."""
    nearest, first = {site.cue: site for site in sorted(sites)}, 0
    found: list[list[Site]] = []
    for words in texts:
        found.append([])
        for span in sentence_spans(words):
            inside = (nearest[first + at].moved(-first) for at in span if first + at in nearest)
            found[-1] += [site for site in inside if site.target in span]
        first += len(words)
    return found
