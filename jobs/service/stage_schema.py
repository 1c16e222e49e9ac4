"""The part of a job file that chains stages."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from cuebank.errors import InputError
from cuebank.pipeline.settings.job_file import JobFile
from cuebank.storage.files import Json
from cuebank.storage.settings.schema import Section, repeats, validated

STUDY = "study"  # the name of the stage that a job's other tables describe
RESERVED = ("history", "figures")  # folders of the job's own

Sweep = dict[str, Annotated[list[Any], Field(min_length=1)]]


class StageSection(Section):
    """Its other keys are the command's settings."""

    model_config = ConfigDict(extra="allow")

    name: Annotated[str, Field(pattern=r"^\w[\w-]{0,63}$")]
    command: str
    sweep: Sweep = Field(default_factory=dict)
    resources: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)


class Chain(JobFile):
    title: str = ""
    seed: int | None = None
    stage: list[StageSection] = Field(default_factory=list)
    sweep: Sweep = Field(default_factory=dict)
    resources: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)

    def faults(self) -> list[str]:
        names = [stage.name.lower() for stage in self.stage]
        taken = [f"no stage may be named '{name}'." for name in RESERVED if name in names]
        return repeats("stages", names) + taken


def split_job(document: Mapping[str, Any], source: object) -> tuple[Chain, Json | None]:
    """A job's stages, and the study that its other tables describe, if it has any."""
    if not document.keys() & {"stage", "sweep", "resources"}:
        return Chain(), dict(document)
    is_ours = {key: key in Chain.model_fields or _is_slip(key, document) for key in document}
    chain = validated(Chain, {k: v for k, v in document.items() if is_ours[k]}, source)
    study = {key: value for key, value in document.items() if not is_ours[key]}
    if study and STUDY in (stage.name.lower() for stage in chain.stage):
        raise InputError(
            f"{source}: the name '{STUDY}' is taken by the study that this job file describes. "
            "Rename the stage that has this name."
        )
    if not (study or chain.stage):
        raise InputError(f"{source} has nothing to run. Add a [[stage]], or the tables of a study.")
    return chain, study or None


def _is_slip(key: str, document: Mapping[str, Any]) -> bool:
    """A study has only tables, so any other key was meant for the chain."""
    return not isinstance(document[key], dict | list)
