"""What the reports of all kinds of study say in the same way, from the manifests of scores."""

from collections.abc import Iterable, Mapping, Sequence

from cuebank.models.conventions import Convention, as_typed
from cuebank.pipeline.glossary import Named, define
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.model import Definitions, Paragraph, Section, Span, Text
from cuebank.storage.files import Json

Entry = tuple[str, Text]

ON_RETRIEVERS = (
    "There a retriever spreads weight over the earlier words, and a measure turns those weights "
    "into one number. A predictor is named measure@retriever."
)
ON_ROLES = "The target is the word that should be retrieved, and a distractor competes with it."
ON_BASELINES = (
    "Two baselines know only where the words stand: uniform weighs all words before the cue "
    "alike, and recency weighs each by 1 / its distance."
)
_ON_CONVENTIONS = (
    "A convention is a named set of the small choices that change a score, such as which token "
    "stands for a word. These are its choices:"
)
_SOURCES_OF_CHOICES = {
    "parker": "Parker's paper",
    "ryu-lewis-2021": "Ryu & Lewis (2021)",
    "ryu-lewis-2025": "Ryu & Lewis (2025)",
    "timkey-linzen": "Timkey & Linzen (2023)",
    "oh-schuler": "Oh & Schuler (2022)",
    "pimentel-meister": "Pimentel & Meister (2024)",
    "running-text": "cuebank's defaults for running text",
}


def models_of(manifest: Json) -> list[Json]:
    return list(filter(None, manifest.get("models", [manifest.get("model")])))


def language_models(models: Iterable[Json | None]) -> str:
    """For the opening of a report."""
    described = dict.fromkeys(
        f"{model['name']}, with {prose.counted(model['layers'], 'layer')} of "
        f"{prose.counted(model['heads'], 'attention head')}"
        for model in models
        if model
    )
    return f"{'; '.join(described)}." if described else "None was run for this study."


def byline(about: str, manifest: Json, is_changed: bool, record: Json) -> str:
    changes = ", with changes" if is_changed else ""
    name = manifest["convention"]["name"]
    followed = _SOURCES_OF_CHOICES.get(name, f"the convention {name}")
    return f"{about} · details of scoring follow {followed}{changes} · {record['created'][:10]}"


def predictors_section(
    names: Sequence[str],
    convention: Convention,
    terms: str | None = None,
    given: Sequence[str] = (),
    described: Mapping[str, str] | None = None,
) -> Section:
    """Defines the terms that the findings use, by default those of stimuli, and each predictor.

    `described` has the user's own definitions, by predictor.
    """
    if terms is None:
        terms = "The cue is the word at which retrieval happens, such as a verb."
        if any(Named.of(name).retriever for name in names):
            terms = prose.sentences(terms, ON_RETRIEVERS, ON_ROLES)
    entries = [
        (name, prose.capitalised((described or {}).get(name) or " ".join(sentences)))
        for name, sentences in define(names, convention, given).items()
    ]
    opening = [Paragraph(terms)] if terms else []
    return Section("What was measured", [*opening, Definitions(entries)], "predictors")


def source(name: str, digest: str) -> Span:
    return Span(name, details=[f"SHA-256 {digest}"])


def provenance_section(inputs: Sequence[Entry], manifest: Json, record: Json) -> Section:
    """`manifest` is of scores or annotations, and `record` is the study's own."""
    entries = list(inputs)
    for model in models_of(manifest):
        revision = f"Revision {model['revision']}"
        entries.append(("Language model", Span(model["name"], details=[revision])))
    entries += [
        (trained["kind"].capitalize(), source(trained["path"] or "Bundled", trained["sha256"]))
        for trained in manifest["weights"]
    ]
    choices = dict(manifest["convention"])
    name = choices.pop("name")
    settings = ", ".join(f"{choice}={as_typed(value)}" for choice, value in choices.items())
    software = {"cuebank": record["cuebank"], **record.get("software", {})}
    entries += [
        ("Convention", Span(name, details=[_ON_CONVENTIONS, settings])),
        ("Software", ", ".join(f"{package} {version}" for package, version in software.items())),
        ("Finished", record["created"]),
    ]
    return Section("Provenance", [Definitions(entries)], "provenance")
