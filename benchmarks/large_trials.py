"""Files of trials of 3 GB: the speed of reading them, and the peak memory of all of `reading`.

One has OneStop's shape, and one is long and narrow. Each is made in the folder for temporary files,
and deleted afterwards.
"""

import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.harness import figure, heading, peak_megabytes, quantity, use_one_core

if TYPE_CHECKING:
    import pandas as pd

FILE_BYTES = 3 * 10**9
READER = "READER"  # stands for each reader's name, which is as long
ONESTOP = {
    "reader": "participant_id",
    "text_id": "article_id",
    "position": "IA_ID",
    "word": "IA_LABEL",
    "first_pass": "IA_FIRST_RUN_DWELL_TIME",
    "go_past": "IA_REGRESSION_PATH_DURATION",
    "total": "IA_DWELL_TIME",
}
PARAGRAPH = {"article_batch": 1, "paragraph_id": 1, "difficulty_level": "Adv"}
NEEDED = {*ONESTOP, *ONESTOP.values(), *PARAGRAPH, "rt"}


def one_reader(shape: str) -> "pd.DataFrame":
    """Made-up times for 40 texts of 100 made-up words."""
    import numpy as np
    import pandas as pd

    random, count = np.random.default_rng(0), 4000
    words = random.choice(["the", "pilot", "who", "thanked", "a", "nurse,", "left", "Ann"], count)
    places = np.arange(count) % 100 + 1
    rows = pd.DataFrame(
        {
            "reader": READER,
            "text_id": np.arange(count) // 100,
            "position": places,
            "word": np.where(places % 10 == 0, "early.", np.where(places % 10 == 1, "The", words)),
        }
    )
    times = random.lognormal(5.5, 0.4, count).astype(int)
    if shape == "narrow":
        stamps = 1_700_000_000_000 + times.cumsum()
        return rows.assign(
            rt=times,
            time=stamps,
            experiment="self-paced reading",
            session=stamps[0],
            list="list 1",
            browser="Firefox 140.0",
        )
    times *= random.random(count) > 0.3
    later = times * random.integers(1, 3, (2, count))
    rows = rows.assign(first_pass=times, go_past=later[0], total=later[1], **PARAGRAPH)
    others = pd.DataFrame(random.integers(0, 20_000, (count, 139)) / 10).add_prefix("IA_OTHER_")
    question = "Who, of all the people in this paragraph, left early?"
    return rows.rename(columns=ONESTOP).join(others).assign(question=question)


def write(shape: str, path: Path) -> int:
    """The number of rows."""
    rows = one_reader(shape)
    header, block = rows.to_csv(index=False).encode().split(b"\n", 1)
    readers = FILE_BYTES // len(block) + 1
    with path.open("wb") as file:
        file.write(header + b"\n")
        file.writelines(block.replace(READER.encode(), b"p%05d" % n) for n in range(readers))
    return readers * len(rows)


def with_cuebank(path: Path) -> Callable[[], object]:
    from cuebank.pipeline.studies.reading.corpus import read_corpus
    from cuebank.pipeline.studies.reading.settings import CorpusSection

    section = CorpusSection(name="large", path=str(path))
    read_corpus(section, one_reader("narrow"), [])  # so that everything is imported
    return lambda: read_corpus(section, path, [])


def with_pandas(path: Path) -> Callable[[], object]:
    import pandas as pd

    return lambda: pd.read_csv(path, usecols=NEEDED.__contains__, keep_default_na=False)


def measured(reader: Callable[[Path], Callable[[], object]], path: Path) -> tuple[float, float]:
    """CPU seconds, and the process's peak in megabytes."""
    work, start = reader(path), time.process_time()
    work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def compare(shape: str, folder: Path) -> None:
    rows = write(shape, path := folder / "trials.csv")
    heading(f"A {shape} file of {rows:,} trials, {path.stat().st_size / 1e9:.1f} GB")
    rivals = {
        "cuebank: read, check, exclude, average": with_cuebank,
        "pandas.read_csv of the needed columns": with_pandas,
    }
    seconds = []
    for name, reader in rivals.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            taken, peak = process.submit(measured, reader, path).result()
        figure(name, f"{taken:.1f} s, {peak:,.0f} MB")
        seconds.append(taken)
    quantity("speed against pandas", seconds[1] / seconds[0])
    before = sum(os.times()[2:4])
    peak = peak_megabytes(
        ["reading", path, "-p", "surprisal", "-o", folder / "out", "--workers", 0]
    )
    taken = sum(os.times()[2:4]) - before
    figure("all of `cuebank reading -p surprisal`, with GPT-2", f"{taken:.0f} s, {peak:,.0f} MB")


def main(wanted: list[str]) -> None:
    use_one_core()
    for shape in wanted or ("wide", "narrow"):
        with tempfile.TemporaryDirectory() as scratch:
            compare(shape, Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:])
