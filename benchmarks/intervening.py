"""Cutting the distractor in each of GPT-2's 144 heads, against TransformerLens."""

import math
import sys
import tempfile
import warnings
from functools import partial
from importlib.resources import files
from pathlib import Path

from benchmarks.harness import cpu_seconds, figure, heading, quantity, use_one_core

MODEL, ITEMS, FORMULA = "openai-community/gpt2", 8, "~ semantic + (1|item)"
LENS = Path(__file__).parents[1] / "build" / "lens"  # where `make bench` installs it


def main() -> None:
    sys.path.append(str(LENS))
    import numpy as np
    import pandas as pd
    import torch
    import transformers

    import cuebank
    from cuebank.models.language.hub import describe_model
    from cuebank.models.language.masks import Cut, Mask
    from cuebank.models.language.reader import load_reader
    from cuebank.models.language.tree import Request
    from cuebank.models.roles import read_marks

    warnings.simplefilter("ignore")
    transformers.logging.disable_progress_bar()
    items = pd.read_csv(str(files("cuebank.jobs") / "bundled" / "yue-hale-items.csv"))
    items = items[items["item"] <= ITEMS]
    tokenizer, requests = transformers.AutoTokenizer.from_pretrained(MODEL), []
    for words, roles in map(read_marks, items["sentence"]):
        ends = (roles["distractor"], roles["distractor"] + 1, roles["cue"], roles["cue"] + 1)
        *before, ids = (tokenizer(" ".join(words[:end])).input_ids for end in ends)
        start, stop, cue = map(len, before)
        mask = Mask(cuts=(Cut(start, stop, ()),))
        requests.append(Request(ids, predicts=range(cue, len(ids)), mask=mask))

    # The peer reads one batch, only up to the cue, and predicts only where there is a cue.
    width = max(one.needed for one in requests)
    tokens = torch.tensor([[*one.ids, *[0] * width][:width] for one in requests])
    hidden = torch.zeros(len(requests), width, width, dtype=torch.bool)
    for row, one in enumerate(requests):
        ((start, stop, _),) = one.mask.cuts
        hidden[row, stop:, start:stop] = True
    wanted = [(row, at - 1, id) for row, one in enumerate(requests) for at, id in one.outcomes]
    rows, places, outcomes = torch.tensor(wanted).T
    kept, among_kept = places.unique(return_inverse=True)
    name, read_cut = peer(tokens, hidden, kept)
    found = {}

    @torch.inference_mode()
    def by_peer() -> None:
        logits = (read_cut(*head)[rows, among_kept] for head in np.ndindex(12, 12))
        nats = [-one.log_softmax(-1)[range(len(rows)), outcomes] for one in logits]
        found["peer"] = np.array([np.bincount(rows, one) for one in nats]) / math.log(2)

    def whole() -> None:
        with tempfile.TemporaryDirectory() as folder:
            cuebank.intervene(items, "distractor", FORMULA, output=folder, workers=0)
            values = pd.read_parquet(f"{folder}/values.parquet")
        found["cuebank"] = values["cut"].to_numpy().reshape(144, -1)

    reader = load_reader(describe_model(MODEL))
    reader.sweep(requests[:1])  # start-up
    rivals = {"whole": whole, "sweep": partial(reader.sweep, requests), "peer": by_peer}
    seconds = cpu_seconds(rivals, rounds=1)
    difference = np.abs(found["cuebank"] - found["peer"]).max()
    assert difference < 1e-3
    heading(f"Surprisal at {len(items)} cues, with the distractor cut in each of 144 heads")
    figure(name, f"{seconds['peer']:.1f} CPU-s")
    figure("cuebank's sweep", f"{seconds['sweep']:.1f} CPU-s")
    figure("cuebank.intervene, with estimates and the report", f"{seconds['whole']:.1f} CPU-s")
    figure("largest difference in a value", f"{difference:.1e} bits")
    quantity("the sweep against the peer", seconds["peer"] / seconds["sweep"])
    quantity("the whole command against the peer", seconds["peer"] / seconds["whole"])


def peer(tokens, hidden, kept):
    """Its name, and a function from a layer and a head to the logits at the places `kept`."""
    try:
        from transformer_lens.model_bridge import TransformerBridge
    except ImportError:
        return "144 plain passes (TransformerLens is not installed)", plain(tokens, hidden, kept)
    model = TransformerBridge.boot_transformers(MODEL, device="cpu")

    def read_cut(layer: int, head: int):
        def cut(scores, hook):
            scores[:, head].masked_fill_(hidden, -math.inf)
            return scores

        hooks = [(f"blocks.{layer}.attn.hook_attn_scores", cut)]
        return model.run_with_hooks(tokens, fwd_hooks=hooks, logits_to_keep=kept)

    return "TransformerLens, a pass with a hook for each head", read_cut


def plain(tokens, hidden, kept):
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, attn_implementation="eager")

    def read_cut(layer: int, head: int):
        def cut(_, given, named):
            mask = named["attention_mask"].repeat(1, 12, 1, 1)
            mask[:, head].masked_fill_(hidden, -math.inf)
            return given, named | {"attention_mask": mask}

        with model.transformer.h[layer].attn.register_forward_pre_hook(cut, with_kwargs=True):
            return model(tokens, logits_to_keep=kept, use_cache=False).logits

    return read_cut


if __name__ == "__main__":
    use_one_core()
    main()
