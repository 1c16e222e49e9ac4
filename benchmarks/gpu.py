"""`attend --at-cues` on a GPU, by the clock, against a batched transformers loop on the same GPU.

Set CUEBANK_SITES to a table from `cuebank sites`, of 50,000 sites or more.
"""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

import cuebank
from benchmarks.harness import figure, heading, quantity
from benchmarks.site_store import GPT2, transformers_loop
from cuebank.models import gpu

BATCH, TIMED_SITES = 512, 16_384


def sites_a_second(name: str, work: Callable[[], object], sites: int) -> float:
    start = time.perf_counter()
    work()
    figure(name, f"{(speed := sites / (time.perf_counter() - start)):,.0f} sites/s")
    return speed


def main(source: str, folder: Path) -> None:
    import transformers

    heading(f"Storing sites with GPT-2 on {gpu.describe_gpu()}")
    every = pd.read_parquet(source)
    sites = every[:TIMED_SITES]
    attend = partial(cuebank.attend, at_cues=True, skip_bad_rows=True)

    model = transformers.AutoModelForCausalLM.from_pretrained(GPT2, attn_implementation="eager")
    loop = partial(transformers_loop, model.to(gpu.DEVICE), batch=BATCH)
    loop(sites[:BATCH])
    theirs = sites_a_second("transformers", partial(loop, sites), len(sites))

    for precision in ("float32", "float16"):
        alone = partial(attend, workers=0, choices={"precision": precision})
        alone(sites[:BATCH], folder / f"warm-{precision}")
        work = partial(alone, sites, folder / precision)
        ours = sites_a_second(f"one process in {precision}", work, len(sites))
        quantity("against transformers", ours / theirs)
    work = partial(attend, source, folder / "whole")
    sites_a_second(f"all {len(every):,} sites, with starting the workers", work, len(every))


if __name__ == "__main__":
    if gpu.count_gpus() and (given := os.getenv("CUEBANK_SITES")):
        with tempfile.TemporaryDirectory() as scratch:
            main(given, Path(scratch))
    else:
        heading("Storing sites on a GPU is not measured: it needs a GPU and $CUEBANK_SITES")
