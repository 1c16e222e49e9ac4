"""Finding a model's own `syntactic` and subject heads, on trees that come with cuebank."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd
from upath import UPath

from cuebank.errors import InputError, listing
from cuebank.models.conventions import DEFAULT_CONVENTION
from cuebank.models.language.info import ModelInfo
from cuebank.models.retrieval.heads import BY_FUNCTION, Head, SavedHeads, StandInHeads
from cuebank.models.retrieval.predictors import Predictor, for_model
from cuebank.pipeline.commands.heads.stage import REVISION, best_heads, plan_heads, relation_arcs
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.stage import Runner, Stage, run_stage
from cuebank.pipeline.weights.trained import BUNDLED
from cuebank.storage.files import Json, digest, read_bytes
from cuebank.storage.heads import CHOSEN_HEADS, cached_heads
from cuebank.storage.sentences import read_sentences
from cuebank.storage.workspace import Workspace

TREES = BUNDLED / "relations.conllu"
SUBJECT = "nsubj"
# Those of which the trees have at least fifteen that come before their head word.
RELATIONS = (SUBJECT, "det", "amod", "aux", "advmod", "compound", "poss", "mark", "nummod")


@dataclass(frozen=True)
class FoundHeads:
    record: Json  # as a file of saved heads has it, and each head names its selection

    def of(self, selection: str) -> list[Json]:
        return [head for head in self.record["heads"] if head["selection"] == selection]

    def put_into(self, predictors: Sequence[Predictor]) -> list[Predictor]:
        """The predictors keep their names."""
        return list(map(self._put_into, predictors))

    def selection(self, name: str, model: str = "") -> str:
        """The heads in place of a name that says what they do. Any other selection stays."""
        if name not in BY_FUNCTION:
            return name
        heads, info = [(one["layer"], one["head"]) for one in self.of(name)], self.record["model"]
        kind = SavedHeads if self.record["input"] else StandInHeads
        return kind.of(heads, for_model(name, model), info["name"], info["revision"])

    def entries(self, selections: Iterable[str]) -> list[Json]:
        """For a manifest's `found_heads`."""
        about = {"model": self.record["model"]["name"], "trees": self.record["input"]}
        return [
            {"selection": selection, **about, "heads": self.of(selection)}
            for selection in dict.fromkeys(selections)
            if selection in BY_FUNCTION
        ]

    def _put_into(self, predictor: Predictor) -> Predictor:
        saved = self.selection(predictor.selection, predictor.model)
        if not isinstance(saved, SavedHeads):
            return predictor
        retriever = f"{saved}:{predictor.weighting}" if predictor.weighting else str(saved)
        return replace(predictor, retriever=retriever, saved=saved)


Found = Mapping[str, FoundHeads]  # by the model's name; GPT-2 small is not among them


@dataclass(frozen=True)
class HeadSearch:
    """It runs once for each model. Later runs read its result from the user's cache."""

    info: ModelInfo
    known: FoundHeads | None = None  # a worker is given them, since its cache may be another

    @classmethod
    def needed(
        cls, selections: Iterable[str], info: ModelInfo, found: Found | None = None
    ) -> "HeadSearch | None":
        is_wanted = any(selection in BY_FUNCTION for selection in selections)
        known = (found or {}).get(info.name)
        return cls(info, known) if is_wanted and not info.is_gpt2_small else None

    def first_stages(self, working: UPath) -> list[Stage[Any]]:
        return [] if self.cached() else [self._stage(working)]

    def so_far(self, stand_in: Head = (0, 0)) -> FoundHeads:
        """Until the heads are found, one stands in for them, so that all else can be checked."""
        layer, head = stand_in
        heads = [{"selection": name, "layer": layer, "head": head} for name in BY_FUNCTION]
        return self.cached() or FoundHeads({"model": vars(self.info), "input": {}, "heads": heads})

    def run(self, working: UPath, runner: Runner) -> FoundHeads:
        if found := self.cached():
            return found
        tables = run_stage(self._stage(working), runner)
        manifest = tables[SUBJECT].attrs["cuebank"]
        record = {key: manifest[key] for key in ("cuebank", "created", "model", "input")}
        record["input"] = record["input"] | {"source": TREES.name}
        record["heads"] = _chosen(tables)
        with suppress(OSError, InputError):  # the cache may be read-only
            CHOSEN_HEADS.write(self._file, record)
        return FoundHeads(record)

    def cached(self) -> FoundHeads | None:
        if self.known:
            return self.known
        record = CHOSEN_HEADS.read_if_intact(self._file)
        return FoundHeads(record) if record else None

    def _stage(self, working: UPath) -> Stage[dict[str, pd.DataFrame]]:
        trees, model = read_sentences(TREES), PlannedModel(self.info.name, DEFAULT_CONVENTION)
        if model.info.revision != self.info.revision:  # that of a store
            raise InputError(
                f"'{self.info.name}' has changed since its attention was stored, so the heads "
                "that it had then cannot be found. List them, as in 2.5,3.1, or make another store."
            )
        arcs = {relation: relation_arcs(trees, relation) for relation in RELATIONS}
        return plan_heads(trees, arcs, model, DEFAULT_CONVENTION, Workspace(working / "heads"))

    @cached_property
    def _file(self) -> UPath:
        method = f"{self.info.name} {self.info.revision} {REVISION} {RELATIONS}".encode()
        return cached_heads(digest(method + read_bytes(TREES))[:32])


def head_searches(selections: Sequence[str], models: Iterable[ModelInfo]) -> list[HeadSearch]:
    return list(filter(None, (HeadSearch.needed(selections, model) for model in models)))


def _chosen(tables: dict[str, pd.DataFrame]) -> list[Json]:
    """`syntactic` has the best subject head, and each other relation's if it beats the baseline."""

    def best(relation: str, rank: int, selection: str) -> Json:
        table = best_heads(tables[relation], rank)
        manifest, head = table.attrs["cuebank"], table.to_dict("records")[-1]
        against = {"arcs": manifest["arcs"], "baseline": manifest["baseline"]["accuracy"]}
        return {
            "selection": selection,
            "relation": relation,
            **{str(k): v for k, v in head.items()},
            **against,
        }

    syntactic = [best(relation, 1, "syntactic") for relation in RELATIONS]
    return [
        best(SUBJECT, 1, "subject_head"),
        best(SUBJECT, 2, "second_subject_head"),
        *(h for h in syntactic if h["relation"] == SUBJECT or h["accuracy"] > h["baseline"]),
    ]


def found_head_notes(found: Sequence[Json]) -> list[str]:
    """A sentence on each entry of a manifest's `found_heads`."""
    notes = []
    for entry in found:
        heads, sentences = entry["heads"], entry["trees"]["sentences"]
        named = listing(
            f"{h['layer']}.{h['head']} ({h['relation']}, {h['accuracy']:.2f})" for h in heads
        )
        note = (
            f"In {entry['model']}, {entry['selection']} is {named}. It was found for this model on "
            f"{sentences} model-written sentences, and the brackets give the relation and the "
            "accuracy there."
        )
        if any(head["accuracy"] <= head["baseline"] for head in heads):
            note += " For subjects, that is no better than always looking a fixed way back."
        notes.append(note)
    return notes
