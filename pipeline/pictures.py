"""The `plot` that a command may be asked for."""

from collections.abc import Callable
from dataclasses import dataclass

from upath import UPath

from cuebank.storage.files import Location, locate, write_bytes


@dataclass(frozen=True)
class Picture:
    file: UPath
    kind: str

    def draw(self, figure: Callable[..., bytes], *data: object) -> None:
        write_bytes(self.file, figure(*data, self.kind))


def optional_picture(plot: Location | None) -> Picture | None:
    """Its name is checked now, before any work. Without one, Matplotlib is not loaded."""
    if plot is None:
        return None
    from cuebank.pipeline.report.figures.drawing import picture_format

    return Picture(file := locate(plot), picture_format(file.suffix))
