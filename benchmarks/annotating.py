"""Attention measures on full windows against transformers, and `annotate` at two sizes."""

import resource
import tempfile
from pathlib import Path

from benchmarks import ceilings
from benchmarks.harness import (
    cpu_seconds,
    figure,
    heading,
    peak_megabytes,
    quantity,
    use_one_core,
)

MODEL = "openai-community/gpt2"
PREDICTORS = ["nae@11", "manhattan@11"]
LONG_WORDS = 1200  # two windows


def running_text(words: int) -> str:
    from benchmarks.materials import factorial_set

    pool = " ".join(factorial_set()["sentence"].sample(frac=1, random_state=0)).split()
    return " ".join((pool * (words // len(pool) + 1))[:words])


def scaling(folder: Path) -> None:
    heading("annotate in one process, at two lengths of text")
    peaks, seconds = [], []
    for times in (1, 10):
        file, text = folder / f"{times}.txt", running_text(LONG_WORDS)
        file.write_text(
            "".join(f"{number} {text}\n" for number in range(times))
        )  # none shares work
        options = [part for name in PREDICTORS for part in ("-p", f"{name}:residual")]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        output = ["-o", folder / f"{times}.parquet", "--workers", 0]
        peaks.append(peak_megabytes(["annotate", file, *options, "-p", "surprisal", *output]))
        seconds.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
        figure(f"{times * LONG_WORDS:,} words", f"{seconds[-1]:.0f} CPU s, {peaks[-1]:,.0f} MB")
    quantity("time at ten times the text", seconds[1] / seconds[0])
    quantity("memory at ten times the text", peaks[1] / peaks[0])
    quantity("the greater memory", max(peaks) / 1000, unit=" GB")


def speed(folder: Path) -> None:
    import numpy as np
    import torch
    import transformers

    import cuebank

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, attn_implementation="eager")
    ids = tokenizer(running_text(LONG_WORDS)).input_ids[:1023]
    (file := folder / "window.txt").write_text(tokenizer.decode(ids))
    totals = {}

    @torch.inference_mode()
    def peer(network: torch.nn.Module) -> None:
        output = network(torch.tensor([[tokenizer.bos_token_id, *ids]]), output_attentions=True)
        rows = output.attentions[11][0]
        earlier = rows[:, 2:].tril(1)
        entropy = torch.special.entr(earlier / earlier.sum(-1, keepdim=True)).sum(-1)
        nae = entropy / torch.arange(2, len(ids) + 1).log()
        totals["peer"] = [nae.sum().item(), rows.diff(dim=1).abs().sum().item()]

    def ours() -> None:
        words = cuebank.annotate(file, PREDICTORS, convention="oh-schuler", workers=0)
        totals["ours"] = words[PREDICTORS].sum().tolist()

    ours()  # loads the model
    rivals = {
        "transformers with output_attentions": lambda: peer(model),
        "the same without the output layer": lambda: peer(model.base_model),
        "cuebank.annotate": ours,
    }
    seconds = cpu_seconds(rivals)
    np.testing.assert_allclose(totals["ours"], totals["peer"], rtol=1e-4)
    heading(f"{' and '.join(PREDICTORS)} on a full window, models already loaded")
    for name, taken in seconds.items():
        figure(name, f"{len(ids) / taken:,.0f} tokens a CPU-second")
    full_model, body, with_cuebank = seconds.values()
    quantity("against transformers", full_model / with_cuebank)
    figure("against transformers without the output layer", f"{body / with_cuebank:.2f}x")
    # The last layer needs only its queries and keys, and attention only the unmasked half.
    layers, attention = 11 * ceilings.GPT2_LAYER + 2 * 768**2, 11.5 * 768 * len(ids)
    ceilings.against_products(with_cuebank, (layers + attention) * len(ids))


if __name__ == "__main__":
    use_one_core()
    with tempfile.TemporaryDirectory() as scratch:
        scaling(Path(scratch))  # first, because a child's peak starts from its parent's
        speed(Path(scratch))
