"""The memory of `attend`, at two sizes."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.harness import figure, heading, peak_megabytes, quantity, use_one_core
from benchmarks.materials import distinct_copies, factorial_set


def main() -> None:
    heading("Peak memory of attend in one process, planning included")
    peaks = []
    sets = {f"{384 * n:,} sentences": distinct_copies(factorial_set(), n) for n in (1, 10)}
    sets["2 texts of 1,024 tokens"] = pd.DataFrame({"sentence": [f"{w} " * 1024 for w in "ab"]})
    for name, items in sets.items():
        with tempfile.TemporaryDirectory() as scratch:
            file, store = Path(scratch) / "items.csv", Path(scratch) / "attention.zarr"
            items.to_csv(file, index=False)
            peaks.append(peak_megabytes(["attend", file, "-o", store, "--workers", 0]))
            size = sum(path.stat().st_size for path in store.rglob("*")) / 1e6
        figure(name, f"{peaks[-1]:,.0f} MB, for a store of {size:,.0f} MB")
    quantity("the greatest", max(peaks) / 1000, unit=" GB")
    quantity("ten times the sentences against one", peaks[1] / peaks[0])


if __name__ == "__main__":
    use_one_core()
    main()
