"""Trees' arcs in one relation, with the supertags that a grammar model meets."""

from collections.abc import Sequence
from dataclasses import dataclass

from cuebank.errors import InputError, suggestion
from cuebank.models.grammar.arcs import Arc, Obstacles, find_arcs, obstacles
from cuebank.models.grammar.bilinear import Arcs
from cuebank.models.grammar.settings import Fitting
from cuebank.models.grammar.tree import Tree
from cuebank.pipeline.grammar.gold import tags_for, trees_of
from cuebank.pipeline.grammar.tagging import plan_tagging
from cuebank.pipeline.stage import Runner, Stage, run_stage
from cuebank.pipeline.weights.trained import Trained
from cuebank.storage.files import Json
from cuebank.storage.sentences import SentenceFile, check_lengths
from cuebank.storage.workspace import Workspace


@dataclass(frozen=True)
class Treebank:
    """Only the sentences that have an arc. Whatever can be refused is refused when it is made."""

    trees: list[Tree]
    arcs: list[list[Arc]]
    tags: list[list[str]] | Trained
    tagging: str
    record: Json

    @classmethod
    def of(
        cls, file: SentenceFile, fitting: Fitting, tags: SentenceFile | Trained, tagging: str
    ) -> "Treebank":
        trees = trees_of(file)
        check_lengths(file)
        if not (kept := _arcs_by_tree(trees, fitting)):
            others = sorted({node.relation for tree in trees for node in tree} - {fitting.relation})
            raise InputError(
                f"{file.source} has no '{fitting.relation}' that comes before its head. "
                f"{suggestion(fitting.relation, others)}"
            )
        trees, arcs = [trees[n] for n in kept], list(kept.values())
        record = {"data": file.source, "data_sha256": file.sha256}
        if isinstance(tags, Trained):
            return cls(trees, arcs, tags, tagging, record | tagger_record(tags, tagging))
        if tagging == "prefix":
            raise InputError(
                "--tagging=prefix is a mode of the supertagger, which --tags replaces. Leave out "
                "one of the two."
            )
        imported = tags_for(file, tags)
        source = {"tags": tags.source, "tags_sha256": tags.sha256, "tagging": "imported"}
        return cls(trees, arcs, [imported[n] for n in kept], tagging, record | source)

    @classmethod
    def of_sample(
        cls, trees: Sequence[Tree], fitting: Fitting, tagger: Trained, tagging: str
    ) -> "Treebank":
        kept = _arcs_by_tree(trees, fitting)
        return cls([trees[n] for n in kept], list(kept.values()), tagger, tagging, {})

    def obstacles(self) -> list[Obstacles]:
        """Of every arc, in order."""
        sentences = zip(self.trees, self.arcs, strict=True)
        return [obstacles(tree, arc) for tree, arcs in sentences for arc in arcs]

    def tagging_stages(self, workspace: Workspace) -> list[Stage[list[list[str]]]]:
        """The stage that tags the sentences, unless their tags were imported."""
        if not isinstance(self.tags, Trained):
            return []
        words = [[node.word for node in tree] for tree in self.trees]
        cues = [[arc.cue for arc in arcs] for arcs in self.arcs]
        return [plan_tagging(words, self.tags, self.tagging, workspace, cues)]

    def tagged(self, workspace: Workspace, runner: Runner) -> list[Arcs]:
        """With `prefix`, each arc has tags of its own, from the tokens up to its head."""
        by_sentence = [[[cue, target] for cue, target in arcs] for arcs in self.arcs]
        if not isinstance(self.tags, Trained):
            return list(map(Arcs, self.tags, by_sentence))
        (stage,) = self.tagging_stages(workspace)
        if self.tagging == "prefix":
            by_sentence = [[arc] for arcs in by_sentence for arc in arcs]
        return list(map(Arcs, run_stage(stage, runner), by_sentence))

    def categories(self, tagged: list[Arcs]) -> list[str]:
        """All that the tagger can give, or else all that were imported."""
        possible = self.tags.load().categories if isinstance(self.tags, Trained) else []
        return sorted({*possible, *(tag for sentence in tagged for tag in sentence.tags)})


def _arcs_by_tree(trees: Sequence[Tree], fitting: Fitting) -> dict[int, list[Arc]]:
    found = (find_arcs(tree, fitting.relation, fitting.relative_pronouns) for tree in trees)
    return {number: arcs for number, arcs in enumerate(found) if arcs}


def tagger_record(tagger: Trained, tagging: str) -> Json:
    return {"tags": tagger.path or "bundled", "tags_sha256": tagger.sha256, "tagging": tagging}
