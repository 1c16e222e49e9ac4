"""Scoring a factorial stimulus set: from the model against two peers, and from a store."""

import tempfile
from pathlib import Path

from benchmarks.harness import against_target, cpu_seconds, figure, heading, use_one_core

MODEL = "openai-community/gpt2"
PREDICTORS = ["surprisal", "target@4.3", "entropy@all"]
MINICONS_BATCHES = (16, 64)


def main() -> None:
    import numpy as np
    import torch
    import transformers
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
                reduction=lambda pieces: pieces.sum().item(),
            )
        ]

    def ours(name: str, source: object) -> None:
        scores = cuebank.score(source, PREDICTORS, choices={"logarithm": "nats"}, workers=0)
        surprisal[name], on_target[name] = scores["surprisal"], scores["target@4.3"]

    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch) / "attention.zarr"
        cuebank.attend(items, store, workers=0)  # this also loads the model
        seconds = cpu_seconds(
            {
                "model": lambda: ours("model", items),
                "loop": loop,
                "store": lambda: ours("store", store),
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
        "store": "cuebank.score from a store",
    }.items():
        figure(label, f"{len(items) / seconds[name]:,.0f} sentences a CPU-second")
    against_target("model against the loop", seconds["loop"] / seconds["model"], 15)
    against_target("model against minicons", seconds["minicons"] / seconds["model"], 3)
    against_target("store against the model", seconds["model"] / seconds["store"], 3)


if __name__ == "__main__":
    use_one_core()
    main()
