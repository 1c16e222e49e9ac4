"""From an order to its steps, with their sweeps spelt out and their paths made absolute."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import product
from typing import Any

import pandas as pd
from upath import UPath

from cuebank.errors import InputError, suggestion
from cuebank.jobs.job_files import absolute, read_study, study_in
from cuebank.jobs.orders import home_of
from cuebank.jobs.service.stage_keys import find_command, keys_of, stage_settings, with_field_names
from cuebank.jobs.service.stage_schema import STUDY, Chain, StageSection, split_job
from cuebank.jobs.service.steps import JobSteps, Step
from cuebank.pipeline.command import Command
from cuebank.pipeline.commands import COMMANDS
from cuebank.pipeline.commands.run.settings import StudySettings
from cuebank.pipeline.settings.model import with_values
from cuebank.pipeline.settings.paths import DATA_FRAME, NamedPath, with_paths
from cuebank.storage.files import Json, digest, within
from cuebank.storage.service.attempts import Order
from cuebank.storage.settings.toml import parse_toml

MOST_STEPS = 1000
REFERENCE = re.compile(r"^stage:(\w[\w-]*)(?:/(.+))?$")
SAVED_HEADS = re.compile(r"(?<=[@,])stage:(\w[\w-]*)/([\w.-]+\.json)")  # within a predictor

Axis = tuple[str, str]  # the stage that sweeps ("" for the job), and the key
Axes = dict[Axis, list[tuple[str, Any]]]  # each value after its label
Point = Mapping[Axis, tuple[str, Any]]


def plan_steps(order: Order, root: UPath, frame: pd.DataFrame | None = None) -> JobSteps:
    """`frame` is the stimuli, if they were given as a data frame."""
    chain, tables = split_job(parse_toml(order.text, order.source), order.source)
    options, home = dict(order.options), home_of(order)
    if options.get("stimuli") == DATA_FRAME:
        if frame is None:
            raise InputError(f"{root} was run on a data frame. Call cuebank.run with it again.")
        options["stimuli"] = frame
    seed, stages = options.pop("seed", chain.seed), list(chain.stage)
    if tables is not None:
        options |= {"job": order.name, "study": study_in(tables, order.source), "text": order.text}
        if not (chain.stage or chain.sweep):
            settings = StudySettings.of(options | {"seed": seed, "output": str(root)})
            settings = with_paths(settings, lambda named: absolute(named, home))
            settings = with_values(settings, {"head_folder": str(home)})
            step = Step(STUDY, COMMANDS["run"], settings, root, resources=chain.resources)
            return JobSteps(order.name, [step], is_chain=False)
        stages.append(StageSection(name=STUDY, command="run", resources=chain.resources))
    elif options or chain.resources:
        name = next(iter(options), "resources")
        raise InputError(f"{order.source} has only stages, so set '{name}' in those that take it.")
    try:
        steps = _Expansion(chain, seed, home, root, tables or {}, options).steps(stages)
    except InputError as error:
        raise InputError(f"{order.source}: {error}") from None
    return JobSteps(chain.title or order.name, steps, is_chain=True)


@dataclass
class _Expansion:
    chain: Chain
    seed: int | None
    home: UPath
    root: UPath
    study_tables: Json  # the rest of the job file, which is the stage `study`
    study_settings: Json
    axes: dict[str, Axes] = field(default_factory=dict)  # by stage
    made: dict[str, Step] = field(default_factory=dict)

    def steps(self, stages: list[StageSection]) -> list[Step]:
        by_name = {stage.name: stage for stage in stages}
        needs = {stage.name: self._needs(stage, by_name) for stage in stages}
        try:
            names = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            raise InputError(f"the stages {' > '.join(error.args[1])} need each other.") from None
        for name in names:
            try:
                self.made |= {
                    step.name: step for step in self._steps_of(by_name[name], needs[name])
                }
            except InputError as error:
                raise InputError(f"in the stage '{name}', {error}") from None
        swept = {key for axes in self.axes.values() for owner, key in axes if not owner}
        if unused := sorted(self.chain.sweep.keys() - swept):
            key, taken = (
                unused[0],
                {k for step in self.made.values() for k in keys_of(step.command)},
            )
            hint = "Take it out of the stages." if key in taken else suggestion(key, taken)
            raise InputError(f"[sweep] names '{key}', but no stage would vary it. {hint}")
        return list(self.made.values())

    def _is_study(self, stage: StageSection) -> bool:
        return stage.name == STUDY and bool(self.study_tables)

    def _texts(self, stage: StageSection) -> list[str]:
        """Every string that the job file gives to the stage."""
        tables = self.study_tables if self._is_study(stage) else stage.model_extra
        return _strings([tables, stage.sweep])

    def _needs(self, stage: StageSection, known: Mapping[str, StageSection]) -> list[str]:
        patterns = product((REFERENCE, SAVED_HEADS), self._texts(stage))
        found = (match[1] for pattern, text in patterns for match in pattern.finditer(text))
        names = list(dict.fromkeys(found))
        if unknown := [name for name in names if name not in known]:
            hint = suggestion(unknown[0], known)
            raise InputError(f"'{stage.name}' refers to no stage '{unknown[0]}'. {hint}")
        return names

    def _steps_of(self, stage: StageSection, needs: list[str]) -> Iterator[Step]:
        command = find_command(stage.command)
        given = with_field_names(command, stage.model_extra or {})
        if self._is_study(stage):
            given = dict(self.study_settings)
        sweep = with_field_names(command, stage.sweep)
        if twice := sorted(given.keys() & sweep.keys()):
            raise InputError(f"'{twice[0]}' is both set and swept.")
        free = set(keys_of(command)) - given.keys() - sweep.keys()
        varied = {("", key): values for key, values in self.chain.sweep.items() if key in free}
        varied |= {(stage.name, key): values for key, values in sweep.items()}
        inherited = {axis: v for earlier in needs for axis, v in self.axes[earlier].items()}
        if len(self.made) + math.prod(map(len, (inherited | varied).values())) > MOST_STEPS:
            raise InputError(f"the sweeps make more than {MOST_STEPS:,} stages. Split the job.")
        labelled = {axis: _labelled(command, axis[1], values) for axis, values in varied.items()}
        axes = self.axes[stage.name] = dict(sorted((inherited | labelled).items()))
        if "seed" in free and self.seed is not None:
            given["seed"] = self.seed
        for values in product(*axes.values()):
            point = dict(zip(axes, values, strict=True))
            keys = given | {key: point[owner, key][1] for owner, key in varied}
            yield self._step(stage, command, keys, point, needs)

    def _step(
        self, stage: StageSection, command: Command, keys: Json, point: Point, needs: list[str]
    ) -> Step:
        name = self._name(stage.name, point)
        folder = self.root / name
        found = (match for text in self._texts(stage) for match in SAVED_HEADS.finditer(text))
        heads = {match[0]: self._referred(match, point) for match in found}
        settings = stage_settings(command, keys, folder)
        settings = with_paths(settings, lambda named: self._absolute(named, point, folder))
        settings = with_values(settings, {"head_folder": str(self.home), "head_files": heads})
        if isinstance(settings, StudySettings) and settings.study is None:
            study, text = read_study(settings.job, settings.data)
            settings = settings.model_copy(update={"study": study, "text": text})
        after = tuple(self._name(earlier, point) for earlier in needs)
        swept = {key: value for (_, key), (_, value) in point.items()}
        return Step(name, command, settings, folder, after, stage.resources, swept, heads)

    def _referred(self, found: re.Match[str], point: Point) -> str:
        earlier = self.made[self._name(found[1], point)]
        return str(within(earlier.folder, found[2]) if found[2] else earlier.output)

    def _name(self, stage: str, point: Point) -> str:
        labels = [f"{key}-{point[owner, key][0]}" for owner, key in self.axes[stage]]
        return "/".join(filter(None, [stage, "_".join(labels)]))

    def _absolute(self, named: NamedPath, point: Point, folder: UPath) -> str:
        text = named.path
        if reference := REFERENCE.search(text):
            return self._referred(reference, point)
        if named.key == "output":
            return text
        if named.use.is_written:
            if "/" in text:
                raise InputError(
                    f"'{named.key}' is written in the stage's folder. Give only a file name."
                )
            return str(folder / text)
        is_stage = any(stage.name == text for stage in self.chain.stage)
        is_path = not (named.use.may_be_name or named.use.is_job)
        if is_stage and is_path and not within(self.home, text).exists():
            raise InputError(f"there is no file '{text}'. Did you mean 'stage:{text}'?")
        return absolute(named, self.home)


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return [text for part in parts for text in _strings(part)]
    return [value] if isinstance(value, str) else []


def _labelled(command: Command, key: str, values: list[Any]) -> list[tuple[str, Any]]:
    """Labels name folders. They are short where that is unambiguous, even if case is ignored."""

    def short(value: Any) -> str:
        return re.sub(r"[^\w.]+", "-", str(value).rstrip("/").rpartition("/")[2]).strip("-.")[:40]

    # A number has one spelling, unless the command takes it as text: head 4.10 is not head 4.1.
    spell = str if command.settings.value_type(key) is str else float
    values = [spell(value) if isinstance(value, float) else value for value in values]
    distinct = {repr(value): value for value in values}
    uses = Counter(short(value).lower() for value in distinct.values())
    labelled = []
    for text, value in distinct.items():
        label = short(value)
        if uses[label.lower()] > 1:
            label += f"-{digest(text.encode())[:6]}"
        labelled.append((label, value))
    return labelled
