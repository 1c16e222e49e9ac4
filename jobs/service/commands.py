"""The commands that a stage may name, and what their arguments mean to a job."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter, signature
from typing import Any, get_args, get_origin

import pandas as pd
from pydantic import ConfigDict, TypeAdapter, ValidationError

import cuebank
from cuebank.errors import InputError, shortened, suggestion
from cuebank.jobs.arguments import takes_path
from cuebank.jobs.studies.conduct import StudyFile, conduct
from cuebank.storage.files import Json, Location, locate

NAMES_OR_FOLDERS = ("model", "pipeline")
READ_BY_WORKERS = ("source", "corpus", "weights", *NAMES_OR_FOLDERS)
_THE_JOBS_OWN = ("output", "overwrite", "workers", "scheduler")
_ALIASES = {"set": "choices"}  # as in a study's tables
_STRICT = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True)


@dataclass(frozen=True)
class Command:
    function: str
    file: str = ""  # its output's name in the stage's folder; without one it is the folder
    growth: float = 0  # about how many bytes it stores for each byte of input,
    fixed: float = 1e6  # and how many besides

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        found = dict(signature(self._callable).parameters)
        if self._callable is conduct:
            path = {"kind": Parameter.KEYWORD_ONLY, "annotation": Location}
            found["job"] = found["job"].replace(**path)  # type: ignore[arg-type]
            found["data"] = found["tags"].replace(name="data")
        return {name: own for name, own in found.items() if name not in _THE_JOBS_OWN}

    def takes_path(self, name: str) -> bool:
        return takes_path(self.parameters[name].annotation)

    def named(self, settings: Mapping[str, Any]) -> Json:
        """By the function's own names, which a job may also write as options are written."""
        own = {_ALIASES.get(key, key).replace("-", "_"): value for key, value in settings.items()}
        for name in sorted(own.keys() - self.parameters.keys()):
            hint = suggestion(name, self.parameters)
            hint = "The job sets that for all of its stages." if name in _THE_JOBS_OWN else hint
            raise InputError(f"'{name}' is not a key. {hint}")
        return own

    def typed(self, settings: Mapping[str, Any]) -> Json:
        for name, parameter in self.parameters.items():
            if parameter.default is Parameter.empty and name not in settings:
                raise InputError(f"'{name}' is missing.")
        return {name: self._typed(name, value) for name, value in settings.items()}

    def swept(self, name: str, values: list[Any]) -> list[Any]:
        """They name folders, so a number has one spelling, unless the command takes it as text."""

        def meant(number: float) -> str | float:
            return text if isinstance(text := self._typed(name, number), str) else float(number)

        return [meant(value) if isinstance(value, float) else value for value in values]

    def __call__(self, settings: Mapping[str, Any], output: Location) -> Any:
        own = dict(settings)
        if self._callable is conduct and not isinstance(own["job"], StudyFile):
            data = own.pop("data", None)
            own["job"] = StudyFile.read(own["job"], data and locate(data))
        if "overwrite" in signature(self._callable).parameters:  # an edited job is run again
            own["overwrite"] = True
        return self._callable(**own, output=output)

    @property
    def _callable(self) -> Callable[..., Any]:
        return conduct if self.function == "run" else getattr(cuebank, self.function)

    def _typed(self, name: str, value: Any) -> Any:
        if isinstance(value, StudyFile | pd.DataFrame):
            return value
        annotation = self.parameters[name].annotation
        if isinstance(value, dict) and name in ("choices", "baseline"):
            value = {key: str(own) for key, own in value.items()}  # true must not become 1.0
        try:
            if not self.takes_path(name):
                return TypeAdapter(annotation, config=_STRICT).validate_python(value)
            TypeAdapter(str | list[str] | dict[str, str]).validate_python(value)
        except ValidationError as error:
            given, reason = shortened(repr(value)), error.errors()[0]["msg"]
            raise InputError(f"'{name}' is {given}. {reason}.") from None
        takes = {get_origin(kind) for kind in get_args(annotation)}
        wanted = Mapping if isinstance(value, dict) else Sequence
        if isinstance(value, str) and Mapping in takes and os.PathLike not in takes:
            raise InputError(
                f"'{name}' is {value!r}. Say its kind, as in {{ lexical = {value!r} }}."
            )
        if not isinstance(value, str) and wanted not in takes:
            raise InputError(f"'{name}' is {value!r}. Give one path.")
        return value


COMMANDS = {
    "parse": Command("parse", growth=3),
    "train lexical": Command("train_lexical", growth=3),
    "train supertagger": Command("train_supertagger", growth=25),
    "train grammar": Command("train_grammar", fixed=6e6),
    "evaluate lexical": Command("evaluate_lexical", "evaluation.json"),
    "evaluate supertagger": Command("evaluate_supertagger", "evaluation.json"),
    "evaluate grammar": Command("evaluate_grammar", "evaluation.json"),
    "ablate": Command("ablate", "windows.csv", growth=3),
    "supertag": Command("supertag", "tags.txt", growth=5),
    "heads": Command("heads", "heads.csv", growth=1),
    "check": Command("check_design", "design.csv"),
    "attend": Command("attend", "attention.zarr", growth=1000),
    "score": Command("score", "scores.csv", growth=5),
    "annotate": Command("annotate", "words.csv", growth=30),
    "fit": Command("fit", fixed=1e7),
    "reading": Command("reading", growth=5),
    "robustness": Command("robustness", fixed=1e7),
    "run": Command("run", fixed=3e7),
    "export": Command("export"),
}


def find_command(name: str) -> str:
    if (spelt := " ".join(name.lower().replace("_", " ").split())) not in COMMANDS:
        raise InputError(f"there is no command '{name}'. {suggestion(name, COMMANDS)}")
    return spelt
