"""Scoring a factorial stimulus set: from the model against two peers, and from a store."""

import tempfile
from pathlib import Path

from benchmarks import ceilings
from benchmarks.harness import cpu_seconds, figure, heading, quantity, use_one_core

MODEL = "openai-community/gpt2"
PREDICTORS = ["surprisal", "target@4.3", "entropy@all"]
MINICONS_BATCHES = (16, 64)


def main() -> None:
    import numpy as np
    import torch
    import transformers
    import xarray as xr
    from minicons.scorer import IncrementalLMScorer

    import cuebank
    from benchmarks.materials import factorial_set

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    items = factorial_set()
    rows = [(s.split(), cue) for s, cue in zip(items["sentence"], items["cue"], strict=True)]
    contexts, cues = zip(*((" ".join(w[: c - 1]), w[c - 1]) for w, c in rows), strict=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, attn_implementation="eager")
    scorer = IncrementalLMScorer(MODEL, "cpu")
    surprisal, on_target = {}, {}

    @torch.inference_mode()
    def loop() -> None:
        surprisal["loop"], on_target["loop"] = [], []
        for sentence, context, cue in zip(items["sentence"], contexts, cues, strict=True):
            ids = tokenizer(sentence, return_tensors="pt").input_ids
            first, stop = (len(tokenizer(text).input_ids) for text in (context, f"{context} {cue}"))
            output = model(ids, output_attentions=True)
            target_stop = len(tokenizer(" ".join(sentence.split()[:2])).input_ids)
            on_target["loop"].append(
                output.attentions[4][0, 3, stop - 1, 1:target_stop].sum().item()
            )
            chosen = output.logits[0, first - 1 : stop - 1].log_softmax(-1)
            surprisal["loop"].append(-chosen[range(stop - first), ids[0, first:stop]].sum().item())

    def minicons(batch: int) -> None:
        surprisal["minicons"] = [
            -value
            for at in range(0, len(cues), batch)
            for value in scorer.conditional_score(
                list(contexts[at : at + batch]),
                list(cues[at : at + batch]),
                reduction=lambda by_token: by_token.sum().item(),
            )
        ]

    def ours(name: str, source: object) -> None:
        scores = cuebank.score(source, PREDICTORS, choices={"logarithm": "nats"}, workers=0)
        surprisal[name], on_target[name] = scores["surprisal"], scores["target@4.3"]

    def with_xarray() -> None:
        """Only the reading: the cues' rows and their surprisal, given where the cues are."""
        data = xr.open_zarr(store, chunks=None)
        data[["attention", "surprisal"]].isel(token=cue_tokens).load()

    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch) / "attention.zarr"
        cuebank.attend(items, store, workers=0)  # this also loads the model
        stored = xr.open_zarr(store, chunks=None)
        at_cue = stored["word_position"].values == items["cue"].to_numpy()[stored["text"] - 1]
        cue_tokens = np.flatnonzero(at_cue)
        seconds = cpu_seconds(
            {
                "model": lambda: ours("model", items),
                "loop": loop,
                "store": lambda: ours("store", store),
                "xarray": with_xarray,
                **{f"minicons {n}": lambda n=n: minicons(n) for n in MINICONS_BATCHES},
            },
            rounds=2,
        )
    seconds["minicons"] = min(seconds[f"minicons {batch}"] for batch in MINICONS_BATCHES)
    for results in (surprisal, on_target):
        for values in results.values():
            np.testing.assert_allclose(values, results["loop"], atol=1e-3)

    heading(f"Scoring {len(items)} sentences ({', '.join(PREDICTORS)}), models already loaded")
    for name, label in {
        "loop": "a transformers loop over sentences",
        "minicons": "minicons conditional_score, surprisal only",
        "model": "cuebank.score from the model",
        "xarray": "xarray, only reading the cues from a store",
        "store": "cuebank.score from a store",
    }.items():
        figure(label, f"{len(items) / seconds[name]:,.0f} sentences a CPU-second")
    quantity("model against the loop", seconds["loop"] / seconds["model"])
    quantity("model against minicons", seconds["minicons"] / seconds["model"])
    before_cue = tokenizer(list(contexts)).input_ids
    to_cue = tokenizer(list(map(" ".join, zip(contexts, cues, strict=True)))).input_ids
    predicting = {
        tuple(ids[:end])
        for context, ids in zip(before_cue, to_cue, strict=True)
        for end in range(len(context), len(ids))
    }
    layers = 12 * ceilings.GPT2_LAYER * ceilings.distinct_prefixes(to_cue)
    ceilings.against_products(seconds["model"], layers + ceilings.GPT2_OUTPUT * len(predicting))
    quantity("store against the model", seconds["model"] / seconds["store"])
    quantity("store against xarray", seconds["xarray"] / seconds["store"])
    ceilings.against_memory(seconds["store"], 12 * 12 * 4 * sum(map(len, to_cue)))


if __name__ == "__main__":
    use_one_core()
    main()
