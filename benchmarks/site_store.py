"""`attend --at-cues` against a batched transformers loop, and a grouped mean over its store."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from itertools import count
from pathlib import Path

from benchmarks import ceilings
from benchmarks.harness import PUBLIC_DATA, cpu_seconds, figure, heading, quantity, use_one_core

SHARD = PUBLIC_DATA / "wikipedia-en" / "train-00000-of-00013.parquet"
GPT2, BATCH = "openai-community/gpt2", 16
TIMED_SITES, STORED_SITES = 250, 100_000
MEAN = """
import sys, xarray
store = xarray.open_zarr(sys.argv[1])
store.{}.groupby(store.any_animate.compute()).mean().compute()
"""


def real_sites(folder: Path):
    """Every subject of the shard's first articles, in order."""
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    import cuebank

    articles = pa.Table.from_batches([next(pq.ParquetFile(SHARD).iter_batches(20))])
    pq.write_table(articles, folder / "articles.parquet")
    cuebank.parse(folder / "articles.parquet", folder / "corpus", workers=0)
    cuebank.sites(folder / "corpus", folder / "sites", workers=0)
    return pd.read_parquet(folder / "sites")


@cache
def gpt2_tokenizer():
    import transformers

    return transformers.AutoTokenizer.from_pretrained(GPT2, pad_token="<|endoftext|>")


def up_to_cues(sites) -> list[str]:
    typed = zip(sites["sentence"], sites["cue"], sites["cue_word"], strict=True)
    return [" ".join([*text.split()[: cue - 1], word]) for text, cue, word in typed]


def transformers_loop(model, sites, is_cut: bool = False, batch: int = BATCH) -> dict:
    """Each cue's row over layers, heads and tokens. It sorts by length, and does not pool."""
    import torch

    tokenizer, rows = gpt2_tokenizer(), {}
    texts = up_to_cues(sites) if is_cut else sites["sentence"].tolist()
    cues = [len(ids) - 1 for ids in tokenizer(up_to_cues(sites))["input_ids"]]
    order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
    for start in range(0, len(order), batch):
        chosen = order[start : start + batch]
        given = tokenizer([texts[row] for row in chosen], padding=True, return_tensors="pt")
        with torch.inference_mode():
            layers = model(**given.to(model.device), output_attentions=True).attentions
        places = [min(cues[row], layers[0].shape[2] - 1) for row in chosen]
        at_cues = torch.stack([layer[range(len(chosen)), :, places] for layer in layers], 1)
        rows |= dict(zip(chosen, at_cues.cpu().numpy(), strict=True))
    return rows


def speed(folder: Path, sites) -> None:
    import numpy as np
    import transformers

    import cuebank

    heading(f"Storing {TIMED_SITES} sites with GPT-2, on one core")
    sites, run, theirs = sites[:TIMED_SITES], count(), {}
    whole = transformers.AutoModelForCausalLM.from_pretrained(GPT2, attn_implementation="eager")
    cut = up_to_cues(sites)
    prefixes = gpt2_tokenizer()(cut)["input_ids"]

    def ours():
        return cuebank.attend(sites, folder / f"store-{next(run)}", at_cues=True, workers=0)

    cuebank.attend(sites[:2], folder / "warm", at_cues=True, workers=0)
    rivals = {
        "transformers": lambda: theirs.update(transformers_loop(whole, sites)),
        "without its output layer": lambda: transformers_loop(whole.base_model, sites),
        "and cut at the cue": lambda: transformers_loop(whole.base_model, sites, is_cut=True),
        "cuebank": ours,
    }
    seconds = cpu_seconds(rivals, rounds=int(os.getenv("ROUNDS", "2")))
    for name, taken in seconds.items():
        figure(name, f"{len(sites) / taken:.1f} sites/s")
    for name in list(rivals)[:-1]:
        quantity(f"cuebank against: {name}", seconds[name] / seconds["cuebank"])
    # The last layer needs only its keys, and the cues' queries.
    work = ceilings.distinct_prefixes(prefixes) * (11 * ceilings.GPT2_LAYER + 768**2)
    ceilings.against_products(seconds["cuebank"], work + len(sites) * 768**2)

    import xarray as xr

    attention = xr.open_zarr(folder / "store-0")["attention"].to_numpy()
    plain = [n for n, text in enumerate(cut) if text.split()[0] in ("The", "In", "He", "It")]
    ours_on_first = [attention[n][..., ~np.isnan(attention[n, 0, 0])][..., -1] for n in plain]
    agree = [
        np.allclose(a, theirs[n][..., 0], atol=1e-4)
        for a, n in zip(ours_on_first, plain, strict=True)
    ]
    figure("same weights on a one-token first word", f"{sum(agree)} of {len(agree)} sites")


def grouped_mean(folder: Path, sites) -> None:
    """The store is written by `attend`, from real sites repeated, but with made-up weights."""
    from unittest.mock import patch

    import numpy as np

    import cuebank
    from cuebank.pipeline.commands.attend import site_blocks

    heading(f"A grouped mean over {STORED_SITES:,} sites with random weights, in a new process")
    random, store = np.random.default_rng(0), folder / "large"

    def readable(stimuli, _):
        from cuebank.models.language.pieces import Pieces
        from cuebank.models.sentence import Sentence

        places = stimuli.table.frame[["cue", "target"]].to_numpy(int) - 1
        sentences = {n: Sentence([], {"cue": c, "target": t}) for n, (c, t) in enumerate(places)}
        return sentences, {n: Pieces([0], [c], [False]) for n, (c, _) in enumerate(places)}, {}

    def computed(pieces, askers, *_):
        for row in askers:
            yield row, random.random((12, 12, pieces[row].owners[0] + 1), np.float32), "made up"

    with (
        patch.multiple(site_blocks, readable=readable, _computed=computed),
        patch("cuebank.pipeline.commands.attend.at_cues.readable", readable),
    ):
        many = sites.iloc[np.arange(STORED_SITES) % len(sites)].reset_index(drop=True)
        cuebank.attend(many, store, at_cues=True, workers=0)
    sizes = [
        f.stat().st_size for f in store.rglob("*") if f.is_file() and ".cuebank" not in f.parts
    ]
    figure("the store", f"{sum(sizes) / STORED_SITES / 1e3:.1f} KB a site, {len(sizes)} files")
    for variable in ("target_attention", "attention.sel(lag=slice(0, 15))"):
        # Linux counts a parent's memory in its child's peak, so the child reports its own.
        peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
        before, script = sum(os.times()[2:4]), MEAN.format(variable) + peak
        kilobytes = subprocess.check_output([sys.executable, "-c", script, store])
        figure(variable, f"{sum(os.times()[2:4]) - before:.1f} s, {int(kilobytes) / 1e3:,.0f} MB")


def main(wanted: list[str]) -> None:
    if not SHARD.exists():
        heading(f"The store of sites is not measured: it needs $CUEBANK_DATA/{SHARD.parent.name}")
        return
    use_one_core()
    with tempfile.TemporaryDirectory() as scratch:
        sites = real_sites(Path(scratch))
        for measure in (speed, grouped_mean):
            if measure.__name__ in wanted or not wanted:
                measure(Path(scratch), sites)


if __name__ == "__main__":
    main(sys.argv[1:])
