"""`--cut ROLE@HEADS`: from what is typed to the tokens that are hidden, and its record."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cuebank.errors import InputError, suggestion
from cuebank.models.conventions import Convention
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.masks import Cut, Heads
from cuebank.models.language.pieces import Pieces
from cuebank.models.retrieval.heads import check_selection, select_heads
from cuebank.models.retrieval.predictors import Predictor
from cuebank.models.roles import ROLES
from cuebank.pipeline.commands.score.sources import ModelInput
from cuebank.pipeline.problems import Count
from cuebank.pipeline.selections import read_selection
from cuebank.pipeline.settings.groups import CutSettings
from cuebank.pipeline.stimuli import Sentence
from cuebank.storage.files import Json


@dataclass(frozen=True)
class RoleCut:
    name: str  # as typed
    role: str
    selection: str  # of a file, the heads that it lists
    may_hide_first_word: bool = True  # not where conclusions are drawn from the cut

    def heads(self, model: ModelInfo) -> Heads:
        return select_heads(self.selection, model)

    def record(self, model: ModelInfo) -> Json:
        heads = [f"{layer}.{head}" for layer, head in self.heads(model)]
        return {"name": self.name, "role": self.role, "model": model.name, "heads": heads}


def read_role(typed: str) -> str:
    if (role := typed.strip().lower()) not in ROLES:
        raise InputError(f"--cut names '{typed}', which is no role. {suggestion(role, ROLES)}")
    return role


def read_cuts(
    settings: CutSettings,
    predictors: Sequence[Predictor],
    *,
    by_region: bool = False,
) -> list[RoleCut]:
    cuts = [_read_cut(name, settings) for name in dict.fromkeys(map(str.strip, settings.cut))]
    if cuts and not any(p.uses_heads or p.of_word == "surprisal" for p in predictors):
        raise InputError(
            "--cut changes only surprisal and the measures of attention heads, and no such "
            "predictor is named."
        )
    if not by_region and any(cut.role == "cue" for cut in cuts):
        raise InputError(
            "Cutting the cue changes only the words after it, which are scored with `cuebank "
            "score` and its regions. Cut the target or the distractor."
        )
    return cuts


def _read_cut(name: str, settings: CutSettings) -> RoleCut:
    typed, _, heads = name.partition("@")
    role = read_role(typed)
    if not (selection := read_selection(heads, settings)):
        raise InputError(f"--cut needs heads, as in {role}@4.3 or {role}@all.")
    if selection == "each":
        raise InputError("To cut each head in turn, use `cuebank intervene`.")
    check_selection(selection)
    return RoleCut(name, role, selection)


def hidden_tokens(role: str, heads: Heads, sentence: Sentence, pieces: Pieces) -> list[Cut]:
    """One for each word or phrase that has the role. Attached punctuation goes with its word."""
    spans = sentence.spans(role) if role in sentence.roles else []
    return [Cut(pieces.of(span[0]).start, pieces.of(span[-1]).stop, heads) for span in spans]


def first_word_problem(cuts: Sequence[RoleCut], sentence: Sentence, pieces: Pieces) -> str | None:
    """For a text that is read without a start token."""
    for role in (cut.role for cut in cuts if not cut.may_hide_first_word):
        if any(not hidden.start for hidden in hidden_tokens(role, (), sentence, pieces)):
            return (
                f"the {role} includes the first word, on which most heads rest the attention that "
                "they do not use, so a cut would mostly measure the loss of that resting place. "
                "Add --set start_token=yes, or --set start_token=no to cut it all the same."
            )
    return None


def cut_notes(
    role: str, rows: Sequence[tuple[Sentence, Pieces, ModelInput]], convention: Convention
) -> list[str]:
    """On the rows in which a cut does not do what it seems to."""
    cuts = [(hidden_tokens(role, (), words, pieces), given) for words, pieces, given in rows]
    marked = [(hidden, given) for hidden, given in cuts if hidden]
    counts = {
        f"there is no {role}, so nothing of it is cut.": len(cuts) - len(marked),
        f"the {role} stands directly before the cue. The cue is then predicted from the {role}'s "
        "own last token, which a cut leaves alone, so the surprisal of the cue's first token "
        "does not change. Put a word such as an adverb between them.": sum(
            bool(given.predictions.predicts)
            and not replace(given, cuts=tuple(hidden)).predicts_cue_after_cut
            for hidden, given in marked
        ),
        f"the {role} includes the first word, on which most heads rest the attention that they do "
        "not use. Cutting it disturbs the model far more than losing that word would. With "
        "--set start_token=yes it would not.": sum(
            not (hidden[0].start or convention.start_token) for hidden, _ in marked
        ),
    }
    return [Count("In ", n, len(rows), f"rows {said}").note() for said, n in counts.items() if n]
