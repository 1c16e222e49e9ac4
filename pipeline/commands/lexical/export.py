"""`cuebank lexical export`."""

from dataclasses import dataclass

from upath import UPath

from cuebank.models.lexical.model import LexicalModel
from cuebank.pipeline.commands.lexical.settings import ExportVectorsSettings
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.weights.trained import find_trained
from cuebank.storage.files import locate
from cuebank.storage.lexical.word2vec import write_word2vec


@dataclass(frozen=True)
class ExportVectorsPlan(Plan[None]):
    model: LexicalModel
    vectors: str
    file: UPath

    def execute(self, context: Context) -> None:
        if self.vectors == "words":
            write_word2vec(self.file, self.model.words, self.model.word_vectors)
        else:
            write_word2vec(self.file, self.model.contexts, self.model.context_vectors)


def prepare(settings: ExportVectorsSettings) -> ExportVectorsPlan:
    model = find_trained("lexical", settings.weights).load().model
    return ExportVectorsPlan(model, settings.vectors, locate(settings.output))
