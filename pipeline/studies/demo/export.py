"""What several studies under one report give to an export."""

from dataclasses import replace

from upath import UPath

from cuebank.pipeline.commands.export.contents import Part
from cuebank.pipeline.studies.demo.folder import StudiesFolder
from cuebank.pipeline.studies.stimuli import export as stimuli


def export_parts(root: UPath) -> list[Part]:
    _, runs = StudiesFolder(root).load()
    return [
        replace(part, prefix=name)
        for name, run in runs.items()
        for part in stimuli.export_parts(run.root)
    ]
