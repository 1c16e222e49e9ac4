"""What a manifest says was really used, sorted for the methods' templates."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

from cuebank.models.conventions import CONVENTIONS, Convention, as_typed, resolve_convention
from cuebank.models.retrieval.heads import NAMED_SELECTIONS, split_files
from cuebank.models.retrieval.predictors import PROPERTIES
from cuebank.pipeline.fit.result import FitResult
from cuebank.storage.files import Json


@dataclass(frozen=True)
class Usage:
    """Predictors are taken apart by their names, since a script may have registered its own."""

    manifest: Json  # of scores or annotations
    convention: Convention
    properties: list[str]
    measures: list[str]
    selections: list[str]  # of heads
    weightings: list[str]
    retrievers: dict[str, list[str]]  # of whole words, each with its variants

    @classmethod
    def of(cls, manifests: Sequence[Json]) -> "Usage":
        """Several manifests are of one job, whose inputs may each need only some of it."""
        manifest = _merged(manifests)
        properties, measures, selections, weightings = [], [], [], []
        retrievers: dict[str, list[str]] = {}
        for name in manifest["predictors"]:
            measure, _, retriever = (part.strip() for part in name.partition("@"))
            if measure.lower() in PROPERTIES:
                properties.append(measure.lower())
                continue
            measures.append(measure.lower())
            files, rest = split_files(retriever)
            base, _, variant = rest.lower().partition(":")
            if files or base[0].isdigit() or base in NAMED_SELECTIONS:
                selections.append(files or base)
                weightings += [variant] * bool(variant)
            elif variant not in (variants := retrievers.setdefault(base, [])):
                variants.append(variant)
        return cls(
            manifest,
            Convention.from_record(manifest["convention"]),
            properties,
            list(dict.fromkeys(measures)),
            list(dict.fromkeys(selections)),
            list(dict.fromkeys(weightings)),
            retrievers,
        )

    @property
    def trained(self) -> dict[str, Json]:
        return {model["kind"]: model for model in self.manifest["weights"]}

    @property
    def pools_heads(self) -> bool:
        return not all(re.fullmatch(r"each|\d+\.\d+", name) for name in self.selections)

    @property
    def changes(self) -> list[str]:
        """The choices that differ from those of the convention's name."""
        if self.convention.name not in CONVENTIONS:
            return []
        named = resolve_convention(self.convention.name, texts="sites" in self.manifest)
        return [
            f"{choice}={as_typed(value)}"
            for choice, value in self.manifest["convention"].items()
            if value != getattr(named, choice)
        ]


def _merged(manifests: Sequence[Json]) -> Json:
    if len(manifests) == 1:
        return manifests[0]
    return manifests[0] | {
        "model": next((own["model"] for own in manifests if own["model"]), None),
        "predictors": [name for own in manifests for name in own["predictors"]],
        "weights": [model for own in manifests for model in own["weights"]],
        "coverage": {},  # it differs from one input to the next
    }


def samplers(fits: Iterable[FitResult]) -> list[tuple[Json, list[str]]]:
    """Each distinct setting of the sampler, with the names of the fits that had it."""
    found: dict[str, tuple[Json, list[str]]] = {}
    for fit in fits:
        settings = fit.manifest["sampling"]
        found.setdefault(repr(settings), (settings, []))[1].append(fit.name)
    return list(found.values())


def priors(fits: Iterable[FitResult]) -> dict[str, list[str]]:
    """By what was standardised. A manifest also names priors that its model has no use for."""
    found: dict[str, dict[str, None]] = {}
    for fit in fits:
        scale, _, listed = fit.manifest["priors"].rstrip(".").partition(": ")
        others = fit.summary["term"][fit.manifest["coefficients"] :]
        needed = (True, len(others) > 0, others.str.startswith("cor(").any())
        used = compress(re.split(r"(?<=\)), ", listed), needed)
        found.setdefault(scale, {}).update(dict.fromkeys(used))
    return {scale: list(each) for scale, each in found.items()}
