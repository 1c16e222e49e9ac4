"""The data behind the report's explorer: where each cue looks, in every head."""

import base64

import numpy as np

from cuebank.models.conventions import Convention
from cuebank.models.retrieval.spread import spread_from_lags
from cuebank.pipeline.query import START
from cuebank.pipeline.report.results import Results
from cuebank.pipeline.stored import StoredStimuli
from cuebank.storage.files import Json

MAX_WEIGHTS = 2_000_000  # about 5 MB of the page
MAX_SENTENCES = 2000
MAX_LABEL_COLUMNS = 4
FULL_WEIGHT = 65535


def explorer_data(results: Results) -> Json | None:
    """As many of the first sentences as fit. None if no predictor needed a language model."""
    if results.scoring["store"] is None:
        return None
    stored, convention = (
        StoredStimuli(results.folder.store),
        Convention(**results.scoring["convention"]),
    )
    layers, heads = stored.info.layers, stored.info.heads
    scored = {row: s for row, s in results.sentences.items() if row not in stored.skipped}
    owners: dict[int, list[int]] = {}
    weights = 0
    for row, sentence in scored.items():
        pieces = stored.pieces(row)
        own = pieces.owners[: pieces.asker(sentence.roles["cue"], convention.cue_piece) + 1]
        weights += layers * heads * len(own)
        if owners and (weights > MAX_WEIGHTS or len(owners) == MAX_SENTENCES):
            break
        owners[row] = own
    if not owners:
        return None

    places = np.array([len(own) - 1 for own in owners.values()])
    firsts = np.array([stored.store.texts[row].start for row in owners])
    by_lag = stored.store.attention(firsts + places, places, list(range(layers)))
    start, labels, sentences = [START] * convention.start_token, _labels(results), []
    for (row, own), lags in zip(owners.items(), by_lag, strict=True):
        spread = spread_from_lags(lags.reshape(layers * heads, -1), own, {}, convention)
        on_words = np.rint(np.hstack([spread.start, spread.words]).clip(0, 1) * FULL_WEIGHT)
        sentences.append(
            {
                "label": labels[row],
                "words": start + scored[row].words,
                "roles": {role: at + len(start) for role, at in scored[row].roles.items()},
                "weights": base64.b64encode(on_words.astype("<u2").tobytes()).decode(),
            }
        )
    return {
        "layers": layers,
        "heads": heads,
        "full": FULL_WEIGHT,
        "first": 4 * heads + 3 if stored.info.is_gpt2_small else 0,  # 4.3 finds subjects
        "sentences": sentences,
        "total": len(scored),
    }


def _labels(results: Results) -> list[str]:
    """A row's number and the conditions that tell it from the others."""
    table, score = results.stimuli.table, results.job.score
    names = [
        *score.pair_by,
        score.contrast,
        *(f for fit in results.fits.values() for f in fit.factors),
    ]
    columns = dict.fromkeys(filter(None, (table.find(name) for name in names if name)))
    cells = [table.texts(column) for column in list(columns)[:MAX_LABEL_COLUMNS]]
    return [
        f"{row + 1}" + (f" ({', '.join(column[row] for column in cells)})" if cells else "")
        for row in range(len(table.frame))
    ]
