"""How the choices in training change the accuracy of Yue & Hale's mixed model.

python -m benchmarks.choices DATA WORK

WORK holds the parsed corpus `wikipedia` and the lexical model `lexical-pronoun.safetensors`. The
table goes into the package, and the report of Yue & Hale's study shows it. It decides nothing: the
bundled models were chosen on the treebank alone.
"""

import sys
import warnings
from importlib.resources import files
from pathlib import Path

import pandas as pd

import cuebank

OUTCOMES = ["correct@mixed", "misled@mixed", "astray@mixed"]


def main(data: Path, work: Path) -> None:
    warnings.simplefilter("ignore", cuebank.CuebankWarning)
    train, dev = (data / f"ud-english-ewt/en_ewt-ud-{part}.conllu.xz" for part in ("train", "dev"))
    corpus, model = work / "wikipedia", work / "grammar"
    both = {"treebank": train, "corpus": corpus}
    pronouns = {"lexical": work / "lexical-pronoun.safetensors"}
    choices = {
        "The bundled models": (both, {}),
        "Batches of 128 arcs": (both | {"batch": 128}, {}),
        "A window of 4 tags": (both | {"window": 4}, {}),
        "The treebank alone": ({"treebank": train}, {}),
        "Wikipedia alone": ({"treebank": corpus}, {}),
        "Relative pronouns as subjects": (both | {"relative_pronouns": "pronoun"}, pronouns),
    }
    items, rows = str(files("cuebank.jobs") / "bundled" / "yue-hale-items.csv"), []
    for name, (options, weights) in choices.items():
        cuebank.train_grammar(output=model, overwrite=True, **options)
        held_out = cuebank.evaluate_grammar(dev, weights=model, output=work / "dev.json")
        scores = cuebank.score(items, OUTCOMES, weights={"grammar": model, **weights})
        by_condition = scores.groupby("condition", sort=False)["correct@mixed"].mean()
        means = {column.partition("@")[0]: scores[column].mean() for column in OUTCOMES}
        rows.append({"choice": name, "treebank": held_out["score"], **by_condition, **means})
    table = pd.DataFrame(rows).round(4)
    table.to_csv(str(files("cuebank.storage") / "bundled" / "training-choices.csv"), index=False)
    print(table.to_string(index=False))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
