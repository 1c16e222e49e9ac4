"""The data behind the report's explorer: every head's attention, and the mixed model's reasons."""

import base64

import numpy as np

from cuebank.models.language.info import ModelInfo
from cuebank.models.retrieval.heads import select_heads
from cuebank.pipeline.commands.query.weights import START
from cuebank.pipeline.studies.stimuli.results import Results
from cuebank.pipeline.studies.stimuli.spreads import head_spreads
from cuebank.storage.files import Json

MAX_BYTES = 5_000_000
BYTES_PER_WEIGHT, BYTES_PER_WORKING = 3, 250
MAX_SENTENCES = 2000
MAX_LABEL_COLUMNS = 4
FULL_WEIGHT = 65535
_SCORES = ["grammar_score", "lexical_score", "agreement_score"]
_WORKINGS = ["window", *_SCORES, "mixed_probability", "known", "tag_pairs", "features"]
_WEIGHTS = ("grammar_weight", "lexical_weight", "agreement_weight")


def explorer_data(results: Results) -> Json | None:
    """As many of the first sentences as fit. None if no predictor has anything to show."""
    info, workings = results.stored and results.stored.info, results.used_workings(_WORKINGS)
    heads = info.layers * info.heads if info else 0
    per_word = heads * BYTES_PER_WEIGHT + (BYTES_PER_WORKING if workings else 0)
    scored = results.sentences
    if not (per_word and scored):
        return None
    sizes = np.cumsum([per_word * (sentence.roles["cue"] + 1) for sentence in scored.values()])
    rows = list(scored)[: np.clip(sizes.searchsorted(MAX_BYTES), 1, MAX_SENTENCES)]
    labels = _labels(results)
    sentences: list[Json] = [
        {
            "label": labels[row],
            "words": scored[row].words,
            "roles": scored[row].roles,
            "phrases": {role: scored[row].words_of(role) for role in scored[row].phrases},
        }
        for row in rows
    ]
    data = {"sentences": sentences, "total": len(scored), "explains": bool(workings), "heads": 0}
    data |= {name: getattr(results.convention, name) for name in _WEIGHTS}
    for row, sentence in zip(rows, sentences, strict=True):
        if row in workings:
            sentence["why"] = [list(map(_rounded, word)) for word in workings[row]]
    if not info:
        return data
    spreads = head_spreads(results, rows, list(range(info.layers)))
    for sentence, spread in zip(sentences, spreads, strict=True):
        on_words = np.rint(np.hstack([spread.start, spread.words]).clip(0, 1) * FULL_WEIGHT)
        sentence["weights"] = base64.b64encode(on_words.astype("<u2").tobytes()).decode()
    return data | {
        "layers": info.layers,
        "heads": info.heads,
        "start": [START] if results.convention.start_token else [],
        "full": FULL_WEIGHT,
        "first": _subject_head(results, info),
    }


def _subject_head(results: Results, info: ModelInfo) -> int:
    """Its number among all heads, or 0 if it is not known."""
    selection = results.selection("subject_head")
    if selection == "subject_head" and not info.is_gpt2_small:
        return 0
    layer, head = select_heads(selection, info)[0]
    return layer * info.heads + head


def _rounded(cell: object) -> object:
    return round(cell, 3) if isinstance(cell, float) else cell


def _labels(results: Results) -> list[str]:
    """A row's number and the conditions that tell it from the others."""
    table, score = results.stimuli.table, results.job.score
    fitted = [n for fit in results.fits.values() for n in (*fit.manifest["groups"], *fit.factors)]
    found = (table.find(name) for name in (*score.pair_by, score.contrast, *fitted) if name)
    cells = [
        [f"{column} {cell}" if cell.isdigit() else cell for cell in table.texts(column)]
        for column in list(dict.fromkeys(filter(None, found)))[:MAX_LABEL_COLUMNS]
    ]
    return [
        f"{row + 1}" + (f" ({', '.join(column[row] for column in cells)})" if cells else "")
        for row in range(len(table.frame))
    ]
