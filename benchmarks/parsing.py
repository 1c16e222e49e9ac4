"""`parse` against bare spaCy, on two workers against one, and its memory at two sizes."""

import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from benchmarks import ceilings
from benchmarks.harness import (
    PUBLIC_DATA,
    cpu_seconds,
    figure,
    heading,
    peak_megabytes,
    quantity,
    use_one_core,
)

SHARD = PUBLIC_DATA / "wikipedia-en" / "train-00000-of-00013.parquet"
PARTITION = 2_000_000  # characters


def sample(folder: Path, characters: int) -> Path:
    """The shard's first articles, as many as fit."""
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    articles = pq.read_table(SHARD)
    fit = pc.less(pc.cumulative_sum(pc.utf8_length(articles["text"])), characters)
    pq.write_table(articles.filter(fit), path := folder / f"{characters}.parquet")
    return path


def workers(folder: Path) -> None:
    import cuebank

    heading("parse on Dask workers: six partitions, with the cluster's start, by the clock")
    source, seconds = sample(folder, 6 * PARTITION), {}
    for size in (1, 2):
        start = time.perf_counter()
        counts = cuebank.parse(source, folder / f"workers-{size}", workers=size)
        seconds[size] = time.perf_counter() - start
        rate = counts.attrs["cuebank"]["tokens"] / seconds[size]
        figure(f"--workers {size}", f"{seconds[size]:.0f} s, {rate:,.0f} tokens/s")
    quantity("two workers against one", seconds[1] / seconds[2])


def speed(folder: Path) -> None:
    use_one_core()
    import pyarrow.parquet as pq
    import spacy

    import cuebank

    heading("parse, from source to Parquet, against spaCy's tok2vec and parser alone: one core")
    source, run = sample(folder, PARTITION // 4), count()
    texts = pq.read_table(source)["text"].to_pylist()
    paragraphs = [line for text in texts for line in text.split("\n") if line.strip()]
    nlp = spacy.load("en_core_web_sm", enable=["tok2vec", "parser"])
    tokens = sum(len(nlp.make_doc(paragraph)) for paragraph in paragraphs)
    bare = {
        f"spaCy, batches of {size}": lambda size=size: sum(
            map(len, nlp.pipe(paragraphs, batch_size=size))
        )
        for size in (nlp.batch_size, 64)
    }
    ours = {"cuebank": lambda: cuebank.parse(source, folder / f"speed-{next(run)}", workers=0)}
    seconds = cpu_seconds(bare | ours, rounds=2)
    for name, taken in seconds.items():
        figure(name, f"{tokens / taken:,.0f} tokens/s")
    quantity("against the faster spaCy", min(map(seconds.get, bare)) / seconds["cuebank"])
    # Embeddings are looked up, so only the encoder's and the parser's matrices meet every token.
    networks = (nlp.get_pipe("tok2vec").model.get_ref("encode"), nlp.get_pipe("parser").model)
    layers = (layer for network in networks for layer in network.walk() if layer.has_param("W"))
    ceilings.against_products(
        seconds["cuebank"], tokens * sum(layer.get_param("W").size for layer in layers)
    )


def memory(folder: Path) -> None:
    use_one_core()
    heading("Peak memory of parse in one worker")
    peaks = []
    for characters in (PARTITION, 10 * PARTITION):
        source, output = sample(folder, characters), folder / f"memory-{characters}"
        peaks.append(peak_megabytes(["parse", source, "-o", output, "--workers", 0]))
        figure(f"{characters:,} characters", f"{peaks[-1]:,.0f} MB")
    quantity("ten times the text against one", peaks[1] / peaks[0])


def main(wanted: list[str]) -> None:
    if not SHARD.exists():
        heading(f"parse is not measured: it needs {SHARD.name} in $CUEBANK_DATA/wikipedia-en")
        return
    # In this order: the last two pin this process to one core, and only the last loads spaCy
    # into it, which would count towards the peak of a child.
    for measure in (workers, memory, speed):
        if measure.__name__ in wanted or not wanted:
            with tempfile.TemporaryDirectory() as scratch:
                measure(Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:])
