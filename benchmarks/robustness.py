"""A whole specification curve against scoring 200 of its specifications one by one."""

import tempfile
import warnings
from importlib.resources import files

from benchmarks.harness import cpu_seconds, figure, heading, quantity, use_one_core

PREDICTOR, FORMULA = "entropy@all", "~ semantic + syntactic + (1|item)"
ITEMS, SEPARATE_RUNS = 8, 200
HELD = {"entropy_over": "words", "entropy_self": "drop", "count_start": "no"}  # this leaves 216


def main() -> None:
    import numpy as np
    import pandas as pd

    import cuebank
    from cuebank.models.conventions import DEFAULT_CONVENTION

    warnings.simplefilter("ignore")
    items = pd.read_csv(str(files("cuebank.jobs") / "bundled" / "yue-hale-items.csv"))
    items = items[items["item"] <= ITEMS]
    held = HELD | {"start_token": "no", "case": "keep", "piece_pooling": "sum"}
    cuebank.robustness(items[:16], PREDICTOR, FORMULA, vary=held, draws=10, workers=0)  # start-up

    with tempfile.TemporaryDirectory() as folder:

        def whole() -> None:
            cuebank.robustness(items, PREDICTOR, FORMULA, vary=HELD, output=folder, workers=0)

        seconds = cpu_seconds({"curve": whole}, rounds=1)
        curve = pd.read_csv(f"{folder}/specifications.csv", dtype=str)
        values = pd.read_parquet(f"{folder}/values.parquet").set_index("specification")["value"]

    def one_by_one() -> None:
        for specification in curve.sample(SEPARATE_RUNS, random_state=0).to_dict("records"):
            choices = {c: specification[c] for c in specification if hasattr(DEFAULT_CONVENTION, c)}
            scores = cuebank.score(items, specification["predictor"], choices=choices, workers=0)
            expected = values[int(specification["specification"])]
            np.testing.assert_allclose(scores[specification["predictor"]], expected, atol=1e-4)

    seconds |= cpu_seconds({"separate": one_by_one}, rounds=1)
    heading(f"Specifications of {PREDICTOR} on {len(items)} sentences, the model already loaded")
    figure(f"{SEPARATE_RUNS} separate runs of cuebank.score", f"{seconds['separate']:.1f} CPU-s")
    figure(
        f"all {len(curve)}, with estimates, PyMC and the report", f"{seconds['curve']:.1f} CPU-s"
    )
    quantity("the curve against the separate runs", seconds["separate"] / seconds["curve"])


if __name__ == "__main__":
    use_one_core()
    main()
