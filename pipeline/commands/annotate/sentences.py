"""The retrievers of whole words on running text: every word is a cue, within its sentence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from upath import UPath

from cuebank.models.grammar.tokens import tokenise
from cuebank.models.retrieval.predictors import Predictor
from cuebank.models.retrieval.retrievers import Stimulus, word_spread
from cuebank.models.retrieval.sites import Site
from cuebank.models.retrieval.spread import Spread
from cuebank.models.retrieval.tagged import Tags
from cuebank.pipeline.commands.score.scoring import Scoring, ScoringKey
from cuebank.pipeline.grammar import tagging
from cuebank.pipeline.stage import Needs, Stage, Task
from cuebank.storage.files import Json
from cuebank.storage.working import read_arrays, write_arrays
from cuebank.storage.workspace import Workspace

REVISION = 4  # raise it when a change alters results, so that no earlier part is reused
PARTITION_WORDS = 2000
SECONDS_PER_WORD, SECONDS_PER_TAGGED_WORD = 3e-4, 3e-3
VALUES = "values.safetensors"


@dataclass(frozen=True)
class TextSentence:
    """Places count from its first word."""

    words: list[str]
    sites: list[Site]
    marked_cue: int | None  # if the user chose one


@dataclass(frozen=True)
class SentencesTask:
    scoring: ScoringKey
    sentences: list[TextSentence]
    revision: tuple[int, int] = (REVISION, tagging.REVISION)


class Retrieved(NamedTuple):
    columns: dict[str, np.ndarray]
    known_words: dict[str, float]  # by retriever, the share of the words that it knows as cues
    faults: dict[int, str]  # by sentence, why a retriever does not model its marked cue


def plan_sentences(
    sentences: Sequence[TextSentence], scoring: Scoring, workspace: Workspace
) -> Stage[Retrieved]:
    predictors = [predictor for predictor in scoring.predictors if predictor.word_retriever]
    key, words = scoring.narrowed(predictors).key(), [sentence.words for sentence in sentences]
    seconds = SECONDS_PER_TAGGED_WORD if scoring.uses_tags else SECONDS_PER_WORD
    runs = list(tagging.partitions(words, PARTITION_WORDS))
    tasks = [
        Task.of(SentencesTask(key, list(sentences[run])), seconds * sum(map(len, words[run])))
        for run in runs
    ]

    def finalise(reports: list[Json]) -> Retrieved:
        parts = [read_arrays(workspace.part(task.key) / VALUES) for task in tasks]
        count = sum(map(len, words))
        return Retrieved(
            {p.name: np.concatenate([part[p.name] for part in parts]) for p in predictors},
            {name: sum(r["known"][name] for r in reports) / count for name in reports[0]["known"]},
            {
                run.start + number: fault
                for run, report in zip(runs, reports, strict=True)
                for number, fault in report["faults"]
            },
        )

    needs = tagging.needs() if scoring.uses_tags else Needs()
    partition = partial(retrieve_in_sentences, predictors)
    return Stage("retrieve", workspace, tasks, partition, finalise, needs)


def retrieve_in_sentences(
    predictors: Sequence[Predictor], workspace: Workspace, key: str, task: SentencesTask
) -> tuple[list[UPath], Json]:
    convention, models = task.scoring.convention, task.scoring.load_models()
    texts = [sentence.words for sentence in task.sentences]
    tags: Sequence[Sequence[Tags | None]] = [[None] * len(words) for words in texts]
    if "supertagger" in models:
        tags = _tags(models["supertagger"], texts, convention.tagging)
    retrievers = {p.retriever: p.word_retriever for p in predictors if p.word_retriever}
    columns, known, faults = {}, Counter[str](), []
    for name, retriever in retrievers.items():
        spreads: list[Spread] = []
        for number, sentence in enumerate(task.sentences):
            sites = {site.cue: site for site in sentence.sites if site.target != site.cue}
            for cue, cue_tags in enumerate(tags[number]):
                site, words = sites.get(cue), sentence.words[: cue + 1]
                stimulus = Stimulus(
                    site.target_words if site else (), is_marked=cue == sentence.marked_cue
                )
                found = retriever.retrieve(words, models, convention, cue_tags, stimulus)
                if found.fault and cue == sentence.marked_cue:
                    faults.append((number, found.fault))
                # Weights that come from another retrieval say nothing about this site's roles.
                roles = site.roles if site and not found.fault else {}
                spreads.append(word_spread(found, roles, convention, spreads[-1] if cue else None))
                if retriever.has_vocabulary:
                    known[name] += cue not in found.unknown
        for predictor in predictors:
            if predictor.retriever == name and predictor.measure:
                columns[predictor.name] = np.concatenate(list(map(predictor.measure.of, spreads)))
    write_arrays(file := workspace.part(key) / VALUES, **columns)
    return [file], {"known": dict(known), "faults": faults}


def _tags(tagger: Any, sentences: list[list[str]], mode: str) -> list[list[Tags]]:
    """For every word of every sentence as the cue."""
    tokens, hosts = zip(*map(tokenise, sentences), strict=True)
    if mode == "prefix":
        by_cue = tagging.tag_prefixes(tagger, tokens, hosts)
    else:
        tagged = tagging.tag_texts(tagger, [(text, True) for text in tokens])
        by_cue = [[tags] * len(places) for tags, places in zip(tagged, hosts, strict=True)]
    return [
        [Tags(tags[: places[cue] + 1], places[: cue + 1]) for cue, tags in enumerate(of_sentence)]
        for places, of_sentence in zip(hosts, by_cue, strict=True)
    ]
