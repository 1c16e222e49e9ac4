"""Input that is valid, but seldom what its author meant."""

import re
from collections.abc import Mapping, Sequence

from cuebank.errors import listing
from cuebank.models.language.info import ModelInfo
from cuebank.models.retrieval.heads import BY_FUNCTION
from cuebank.models.retrieval.predictors import Predictor
from cuebank.pipeline.commands.score.cuts import RoleCut
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.problems import Count, Problem
from cuebank.pipeline.stimuli import Sentence, Stimuli
from cuebank.pipeline.text_columns import numbered_columns

_ROWS_NAMED = 10


def cautions(scoring: Scoring) -> list[str]:
    predictors, trained = scoring.predictors, {model.kind: model for model in scoring.trained}
    notes = [
        f"'{p.name}' means two whole layers. One head is written {p.selection.replace(',', '.')}."
        for p in predictors
        if re.fullmatch(r"\d+,\d+", p.selection)
    ]
    grammars = [model.load() for model in trained.values() if model.is_grammar]
    tagger = trained.get("supertagger")
    if tagger and any(grammar.about.get("tags_sha256") != tagger.sha256 for grammar in grammars):
        notes.append(
            "The grammar model was trained on the tags of a different supertagger, and a "
            "category that it does not know adds nothing to a score. Give the tags that it "
            "expects with --tags, or train it with `cuebank train grammar --weights "
            "supertagger=PATH`."
        )
    return notes


def head_number_cautions(
    predictors: Sequence[Predictor], model: ModelInfo, cuts: Sequence[RoleCut] = ()
) -> list[str]:
    """The heads that the papers and this manual name by number are special only in GPT-2."""
    names = {heads: name for name, heads in BY_FUNCTION.items()}
    typed = [p.selection for p in predictors if not p.saved]
    typed += [cut.name.partition("@")[2].strip() for cut in cuts]
    return [
        f"Head {selection} finds subjects in GPT-2 small, and need not in {model.name}. For that "
        f"model's own counterpart, write {names[selection]} in place of {selection}."
        for selection in dict.fromkeys(typed)
        if selection in ("4.3", "3.6") and not model.is_gpt2_small
    ]


def sheet_cautions(
    stimuli: Stimuli, sentences: Mapping[int, Sentence], scoring: Scoring
) -> list[str]:
    table, notes = stimuli.table, unlabelled_filler_notes(stimuli)
    at_first_word = [
        row
        for row, sentence in sentences.items()
        for role, (first, *_) in sentence.phrases.items()
        if role != "cue" and len(first) > 1 and not first.start
    ]
    by_heads = any(p.uses_heads and len(p.roles) > 1 for p in scoring.predictors)
    if at_first_word and by_heads and not scoring.convention.start_token:
        said = (
            "rows a marked phrase includes the first word, on which most heads rest the attention "
            "that they do not use, and that weight counts for the phrase. Leave the first word out "
            "of the mark, or add --set start_token=yes."
        )
        notes.append(Count("In ", len(at_first_word), len(table.frame), said).note())
    if "distractor" in scoring.roles and "distractor" not in stimuli.columns:
        further = numbered_columns(table, "distractor")
        if further and (used := table.find("distractor")):
            notes.append(
                f"The column {listing(further)} is not used. For several distractors, add --column "
                f"distractor={','.join([used, *further])}."
            )
    return notes


def unlabelled_filler_notes(stimuli: Stimuli) -> list[str]:
    labels = stimuli.table.frame.index
    rows = [labels[row] for row in sorted(stimuli.fillers) if not stimuli.is_labelled_filler(row)]
    if not rows:
        return []
    said = (
        f"No role is given in row {listing(rows, _ROWS_NAMED)}, which cuebank therefore takes for "
        "fillers. If that is right, write filler in a cell of each, such as its condition."
    )
    return [Problem(said, "a row has no role")]
