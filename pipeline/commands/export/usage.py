"""What a manifest says was really used, sorted for the methods' templates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cuebank.models.conventions import CONVENTIONS, Convention, as_typed, resolve_convention
from cuebank.models.retrieval.heads import split_files
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.glossary import Named, cuts_in_words, define_memory, is_one_head
from cuebank.storage.files import Json


@dataclass(frozen=True)
class Usage:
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
        named = list(map(Named.of, manifest["predictors"]))
        of_heads = [predictor for predictor in named if predictor.uses_heads]
        retrievers: dict[str, list[str]] = {}
        for predictor in named:
            if predictor.retriever and not predictor.uses_heads:
                retrievers.setdefault(predictor.retriever, []).append(predictor.variant)
        return cls(
            manifest,
            Convention.from_record(manifest["convention"]),
            [predictor.measure for predictor in named if not predictor.retriever],
            list(dict.fromkeys(predictor.measure for predictor in named if predictor.retriever)),
            list(dict.fromkeys(predictor.retriever for predictor in of_heads)),
            [predictor.variant for predictor in of_heads],
            retrievers,
        )

    @property
    def trained(self) -> dict[str, Json]:
        return {model["kind"]: model for model in self.manifest["weights"]}

    @property
    def uses_first_models(self) -> bool:
        """Scores from before `agreement_weight` knew no antecedents, back-off or object gaps."""
        return "agreement_weight" not in self.manifest["convention"]

    @property
    def saved_heads(self) -> list[str]:
        """The lists that the user's own files held."""
        saved = self.manifest.get("saved_heads", {})
        return [heads for source, heads in saved.items() if split_files(source)[0]]

    @property
    def memories(self) -> list[str]:
        """Sentences on the limited memories under which surprisal was taken."""
        limited = [one for one in map(Named.of, self.manifest["predictors"]) if any(one.memory)]
        named = [f"The predictor {one.name} was {one.phrase}." for one in limited]
        defined = [said for one in limited for said in define_memory(one.memory)]
        return list(dict.fromkeys(named + defined))

    @property
    def parsers(self) -> list[str]:
        """Whose trees the measures of locality came from."""
        sources = self.manifest.get("all_trees") or filter(None, [self.manifest.get("trees")])
        named = (
            f"a parse by spaCy's {one['name']} {one['version']}"
            if "name" in one
            else "the trees supplied with the texts"
            for one in sources
        )
        return list(dict.fromkeys(named))

    @property
    def cuts(self) -> list[str]:
        return cuts_in_words(self.manifest)

    @property
    def pools_heads(self) -> bool:
        return not all(map(is_one_head, self.selections))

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
        "model": next((manifest["model"] for manifest in manifests if manifest["model"]), None),
        "predictors": [name for manifest in manifests for name in manifest["predictors"]],
        "weights": [model for manifest in manifests for model in manifest["weights"]],
        "all_trees": [manifest["trees"] for manifest in manifests if "trees" in manifest],
        "coverage": {},  # it differs from one input to the next
    }


def grouped_by(fits: Iterable[FitResult], key: str) -> list[tuple[object, list[str]]]:
    """Each distinct value of a key of the fits' manifests, with the fits that have it."""
    found: dict[str, tuple[object, list[str]]] = {}
    for fit in fits:
        value = fit.manifest[key]
        found.setdefault(repr(value), (value, []))[1].append(fit.name)
    return list(found.values())
