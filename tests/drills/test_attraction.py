"""The results on agreement attraction that docs/attraction.md gives."""

import pandas as pd
import pytest
from public_data import public

import cuebank


def wagers_items():
    """Each cell's commonest wording. The cue is the first word that grammaticality changes."""
    trials = pd.read_csv(public("wagers-2009/Experiment2.csv.gz")).sort_values("Region")
    trials = trials.rename(columns={"Item": "item", "gramm": "verb", "rchead": "attractor"})
    cells = ["item", "verb", "attractor"]
    read = trials.groupby([*cells, "Subj"])["Word"].agg(" ".join)
    items = read.groupby(cells).agg(lambda texts: texts.mode()[0]).reset_index(name="sentence")
    pairs = items[items["attractor"] == "sg"].groupby("item")["sentence"]
    cues = pairs.agg(
        lambda two: 1 + [a == b for a, b in zip(*two.str.split(), strict=False)].index(False)
    )
    return items.assign(distractor=2, target=5, cue=items["item"].map(cues))


def test_no_head_carries_much_of_the_attraction(tmp_path):
    formula, baseline = "~ verb * attractor + (1|item)", {"verb": "ungram", "attractor": "sg"}
    heads = cuebank.intervene(
        wagers_items(), "distractor", formula, baseline=baseline, output=tmp_path, workers=0
    )
    print(heads.attrs["summary"])
    whole = pd.read_csv(tmp_path / "contrasts.csv", index_col="term").loc["attractor[pl]"]
    assert whole[["estimate", "all_carried"]].tolist() == pytest.approx([-1.46, -1.45], abs=0.01)
    largest = heads[heads["term"] == "attractor[pl]"].nlargest(3, "share")
    assert largest[["layer", "head"]].to_numpy().tolist() == [[4, 3], [11, 10], [7, 8]]
    assert largest["share"].tolist() == pytest.approx([0.078, 0.051, 0.050], abs=0.001)
