"""Input that is valid, but seldom what its author meant."""

import re

from cuebank.pipeline.commands.score.scoring import Scoring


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
