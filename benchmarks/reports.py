"""A report on 5,000 sentences: drawing it, and opening and working it in Chromium."""

import shutil
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import cpu_seconds, figure, heading, quantity, use_one_core

SENTENCES, ROUNDS = 5000, 3
ADVERBS = "Today Later Then Soon Once Sadly Again Often Finally Still Now Here Next Happily"
JOB = """
[stimuli]
path = "items.csv"
[score]
predictors = ["target@all", "entropy@all"]
[[fit]]
name = "target"
formula = "target@all ~ referent + structure + (1|item)"
[[report.figure]]
name = "means"
fit = "target"
factor = "referent"
[[report.boxes]]
name = "boxes"
by = "referent"
predictors = ["target@all", "entropy@all"]
[[report.positions]]
name = "positions"
retriever = "4.3"
"""


def run_study(folder: Path) -> Path:
    """Parker's items, each again after every adverb."""
    import pandas as pd

    import cuebank
    from benchmarks.materials import factorial_set

    items = factorial_set()
    copies = (
        items.assign(
            sentence=f"{adverb} " + items["sentence"].str.replace("The", "the", n=1),
            cue=items["cue"] + 1,
            target=items["target"] + 1,
        )
        for adverb in ADVERBS.split()
    )
    pd.concat(copies).head(SENTENCES).to_csv(folder / "items.csv", index=False)
    (folder / "job.toml").write_text(JOB)
    return Path(cuebank.run(folder / "job.toml", workers=0).attrs["report"])


def measure_drawing(report: Path) -> None:
    import cuebank

    seconds = cpu_seconds({"report": lambda: cuebank.report(report.parent)}, ROUNDS)
    quantity("cuebank.report", seconds["report"], unit=" CPU-s")
    figure("report.html", f"{report.stat().st_size / 1e6:.1f} MB")


def measure_browsing(report: Path, program: str) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as b:
        page = b.new_page()

        def until_painted(action: Callable[[int], object]) -> float:
            seconds = []
            for turn in range(ROUNDS):
                start = time.perf_counter()
                action(turn)
                page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
                seconds.append(time.perf_counter() - start)
            return min(seconds)

        actions: dict[str, Callable[[int], object]] = {
            "opening it": lambda _: page.goto(report.as_uri()),
            "choosing a sentence": lambda n: page.select_option(".sentence", index=500 + n),
            "choosing a head": lambda n: page.select_option(".head", f"{n}.1"),
            "a search that finds every sentence": lambda n: page.fill(".search", "the"[n:]),
        }
        for name, action in actions.items():
            quantity(name, until_painted(action), unit=" s")
        figure("sentences in the explorer", f"{page.locator('.sentence option').count():,}")


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        report = run_study(Path(folder))
        heading(f"A report on {SENTENCES:,} sentences, with a fit, three figures and the explorer")
        measure_drawing(report)
        heading("The same in Chromium, by the clock, until the screen is painted")
        if program := shutil.which("chromium"):
            measure_browsing(report, program)
        else:
            figure("skipped", "chromium is not installed")


if __name__ == "__main__":
    use_one_core()
    main()
