"""`cuebank lexical shrink`."""

from dataclasses import dataclass

from upath import UPath

from cuebank.errors import InputError
from cuebank.models.lexical.model import LexicalModel
from cuebank.pipeline.commands.lexical.settings import ShrinkSettings
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.weights.lexical import load_lexical, save_shrunk
from cuebank.storage.files import locate


@dataclass(frozen=True)
class ShrinkPlan(Plan[None]):
    model: LexicalModel
    file: UPath
    size: int  # bytes

    def execute(self, context: Context) -> None:
        small = save_shrunk(self.model, self.file, self.size)
        context.log.say(
            f"{self.file} has {len(small.words):,} words and {len(small.contexts):,} contexts."
        )


def prepare(settings: ShrinkSettings) -> ShrinkPlan:
    file = locate(settings.output)
    if file.suffix != ".safetensors":
        raise InputError(f"Cannot write {settings.output}: name a file that ends in .safetensors.")
    return ShrinkPlan(load_lexical(settings.model), file, int(settings.megabytes * 1e6))
