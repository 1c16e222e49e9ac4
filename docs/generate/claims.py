"""Run the bundled jobs, and write docs/claims.md from their results.

python docs/generate/claims.py RUNS DATA
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from atlas import HEADING
from templates import DOCS, render

import cuebank
from cuebank.pipeline.report import prose
from cuebank.pipeline.studies.stimuli.analysis import Analysis, analyse
from cuebank.pipeline.studies.stimuli.means import condition_means
from cuebank.pipeline.studies.stimuli.narrative import cautions, headline, shown_verdict
from cuebank.pipeline.studies.stimuli.spreads import word_weights
from cuebank.pipeline.weights.trained import BUNDLED
from cuebank.storage.evaluations import EVALUATION
from cuebank.storage.files import locate

PUBLISHED_PROBE = {"accuracy": 0.913, "auc": 0.967}


class Described(NamedTuple):
    """A claim that is settled by a rule on plain figures, and not by a fit."""

    claim: str
    rule: str
    holds: bool
    found: str


def gordons_items(data: Path) -> pd.DataFrame:
    """This copy has each sentence twice, and calls object relatives `subject_extracted`."""
    file = data / "gordon-2001" / "gordon_questions.jsonl"
    if not file.exists():
        sys.exit(f"Gordon et al.'s items are not at {file}. Name the public data's folder.")
    items = pd.read_json(file, lines=True).drop_duplicates("sentence")
    return items[["sentence"]].assign(
        item=items["sentence"].str.split().str[1],
        referent=items["condition_distractor"].str.rpartition("_")[2],
        structure=np.where(items["condition_sentence"] == "subject_extracted", "ORC", "SRC"),
        cue=5 + (items["condition_distractor"] == "definite_description"),
        target=2,
    )


def of_the_models(study: Analysis) -> Iterator[Described]:
    results, (section,) = study.results, study.results.job.report.table
    accuracy = condition_means(results, section)
    assert study.tests is not None
    p = study.tests.query("predictor == 'relret@mixed' and not is_effect")["p"]
    yield Described(
        "In the mixed model, every pair of conditions differs",
        "Each paired t-test has p < 0.05",
        (p < 0.05).all(),
        f"{(p < 0.05).sum()} of {len(p)} do",
    )
    predictors = section.predictors
    gaps = accuracy[predictors].sub(accuracy["People"], axis=0).abs().mean()
    yield Described(
        "The mixed model is nearer to people than the heads are",
        "Its mean distance from the human accuracies is least",
        gaps.idxmin() == "correct@mixed",
        ", ".join(f"{name.partition('@')[2]}: {gap:.2f}" for name, gap in gaps.items()),
    )
    low = results.values("relret@4.3")[results.groups("syntactic")["low"]].mean()
    yield Described(
        "Head 4.3 is near its ceiling under low syntactic interference",
        "Mean `relret` is above 0.9",
        low > 0.9,
        f"{low:.2f}",
    )
    best = accuracy["correct@3.6"].max()
    yield Described(
        "Head 3.6 almost never retrieves the subject",
        "Accuracy is under 0.1 in every condition",
        best < 0.1,
        f"at most {best:.2f}",
    )
    nouns = {
        name: np.mean(
            [
                weights[[results.sentences[row].roles[r] for r in ("target", "distractor")]].sum()
                for row, weights in word_weights(results, name).items()
            ]
        )
        for name in ("mixed", "4.3", "3.6")
    }
    yield Described(
        "The mixed model and head 4.3 weigh the two nouns more than head 3.6 does",
        "Their mean weight on the two is higher",
        min(nouns, key=nouns.__getitem__) == "3.6",
        ", ".join(f"{name}: {weight:.2f}" for name, weight in nouns.items()),
    )


def of_the_appendix(smallest: float) -> Iterator[Described]:
    windows = pd.read_csv(str(BUNDLED / "grammar-windows.csv"), index_col="window")
    accuracy, entropy, last = windows["accuracy"], windows["entropy"], windows.index[-1]
    yield Described(
        "A wider window of supertags raises accuracy and lowers entropy",
        "Both do so at every step",
        accuracy.is_monotonic_increasing and entropy.is_monotonic_decreasing,
        f"{accuracy[0]:.2f} to {accuracy[last]:.2f}; {entropy[0]:.2f} to {entropy[last]:.2f} bits",
    )
    yield Described(
        "The gain levels off beyond a window of 4",
        "The further gain is under the smallest effect",
        accuracy[last] - accuracy[4] < smallest,
        f"{accuracy[last] - accuracy[4]:.3f}",
    )
    probe = EVALUATION.read(BUNDLED / "lexical-animacy.json")
    yield Described(
        "Animacy is linearly separable in the word vectors",
        "Accuracy and AUC are within the smallest effect of the paper's, or above",
        all(probe[name] > value - smallest for name, value in PUBLISHED_PROBE.items()),
        ", ".join(f"{probe[name]:.3f} (paper: {paper})" for name, paper in PUBLISHED_PROBE.items()),
    )


def main(runs: Path, data: Path) -> None:
    cuebank.demo(runs / "demo")
    cuebank.run("parker", stimuli=gordons_items(data), output=runs / "gordon")
    cuebank.run("parker-controls", output=runs / "parker-controls")
    parker, yue_hale, gordon, controls = (
        analyse(locate(runs / name))
        for name in ("demo/parker", "demo/yue-hale", "gordon", "parker-controls")
    )
    smallest = yue_hale.findings[0].smallest_effect
    assert smallest is not None
    page = render(
        "claims",
        prose=prose,
        headline=headline,
        cautions=cautions,
        shown_verdict=shown_verdict,
        parker=parker,
        gordon=gordon,
        controls=controls,
        yue_hale=yue_hale,
        described=[*of_the_models(yue_hale), *of_the_appendix(smallest)],
    )
    file = DOCS / "claims.md"
    _, *of_the_atlas = file.read_text("utf-8").partition(HEADING)
    file.write_text(page + "".join(of_the_atlas), "utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
