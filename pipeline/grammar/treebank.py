"""A treebank's arcs in one relation, with the supertags that a grammar model meets."""

from dataclasses import dataclass

from cuebank.errors import InputError, suggestion
from cuebank.models.grammar.bilinear import Arcs
from cuebank.models.grammar.fitting import find_arcs
from cuebank.pipeline.grammar.gold import tags_for, trees_of
from cuebank.pipeline.grammar.tagging import plan_tagging
from cuebank.pipeline.stage import Runner, Stage, run_stage
from cuebank.pipeline.weights.trained import Trained
from cuebank.storage.files import Json
from cuebank.storage.sentences import SentenceFile, check_lengths
from cuebank.storage.workspace import Workspace


@dataclass(frozen=True)
class Treebank:
    """Whatever can be refused is refused when it is made."""

    file: SentenceFile
    arcs: list[list[tuple[int, int]]]
    tags: list[list[str]] | Trained
    tagging: str
    record: Json

    @classmethod
    def of(
        cls, file: SentenceFile, relation: str, tags: SentenceFile | Trained, tagging: str
    ) -> "Treebank":
        trees = trees_of(file)
        check_lengths(file)
        if not any(arcs := [find_arcs(tree, relation) for tree in trees]):
            others = sorted({node.relation for tree in trees for node in tree} - {relation})
            raise InputError(
                f"{file.source} has no '{relation}' that comes before its head. "
                f"{suggestion(relation, others)}"
            )
        record = {"data": file.source, "data_sha256": file.sha256}
        if isinstance(tags, Trained):
            source = {
                "tags": tags.path or "bundled",
                "tags_sha256": tags.sha256,
                "tagging": tagging,
            }
            return cls(file, arcs, tags, tagging, record | source)
        if tagging == "prefix":
            raise InputError(
                "--tagging=prefix is a mode of the supertagger, which --tags replaces. Leave out "
                "one of the two."
            )
        source = {"tags": tags.source, "tags_sha256": tags.sha256, "tagging": "imported"}
        return cls(file, arcs, tags_for(file, tags), tagging, record | source)

    def tagging_stages(self, workspace: Workspace) -> list[Stage[list[list[str]]]]:
        """The stage that tags the sentences with arcs, unless their tags were imported."""
        if not isinstance(self.tags, Trained):
            return []
        entries = zip(self.file.entries, self.arcs, strict=True)
        words = [entry.words for entry, arcs in entries if arcs]
        cues = [[cue for cue, _ in arcs] for arcs in self.arcs if arcs]
        return [plan_tagging(words, self.tags, self.tagging, workspace, cues)]

    def tagged(self, workspace: Workspace, runner: Runner) -> list[Arcs]:
        """With `prefix`, each arc has tags of its own, from the tokens up to its head."""
        if not isinstance(self.tags, Trained):
            return [Arcs(*both) for both in zip(self.tags, self.arcs, strict=True) if both[1]]
        (stage,) = self.tagging_stages(workspace)
        by_sentence = [arcs for arcs in self.arcs if arcs]
        if self.tagging == "prefix":
            by_sentence = [[arc] for arcs in by_sentence for arc in arcs]
        return list(map(Arcs, run_stage(stage, runner), by_sentence))

    def categories(self, tagged: list[Arcs]) -> list[str]:
        """All that the tagger can give, or else all that were imported."""
        possible = self.tags.load().categories if isinstance(self.tags, Trained) else []
        return sorted({*possible, *(tag for sentence in tagged for tag in sentence.tags)})
