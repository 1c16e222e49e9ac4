"""Write the last section of docs/claims.md from a finished run of the bundled job `atlas`.

    python docs/generate/atlas.py RUN 'which text it was run on'

The run takes hours, so `make claims` keeps this section as it is.
"""

import sys
from pathlib import Path

import pandas as pd
from templates import DOCS, render

from cuebank.pipeline.report import prose
from cuebank.pipeline.studies.atlas.analysis import head_of
from cuebank.pipeline.studies.atlas.folder import AtlasFolder
from cuebank.pipeline.studies.atlas.report import headline, shown_verdict
from cuebank.storage.corpus import open_corpus
from cuebank.storage.files import locate

HEADING = "\n## In natural sentences\n"


def main(run: str, text: str) -> None:
    job, tables, record = AtlasFolder(locate(run) / "study").load()
    sites = {name: analysis["analysed"] for name, analysis in record["analyses"].items()}
    contrasts = tables.contrasts
    heads = contrasts[head_of(contrasts["predictor"])["layer"].notna()].dropna(subset="mean")
    subjects = pd.read_parquet(Path(run) / "subjects")
    section = render(
        "atlas",
        prose=prose,
        text=text,
        corpus=open_corpus(locate(run) / "corpus").manifest,
        sites=sites,
        headline=headline(tables.verdicts, sum(sites.values())),
        shown_verdict=shown_verdict,
        verdicts=tables.verdicts.to_dict("records"),
        clear=heads[heads["p_holm"] < 0.05].to_dict("records"),
        tested=set(heads["contrast"]),
        other_subject=subjects.query("not distractor_subject")["any_subject"].mean(),
        other_animate=subjects.query("distractor_animacy == 'inanimate'")["any_animate"].mean(),
        notes=job.report.notes,
    )
    page = DOCS / "claims.md"
    page.write_text(page.read_text("utf-8").partition(HEADING)[0] + HEADING + section, "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
