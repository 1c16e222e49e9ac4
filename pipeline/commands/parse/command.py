"""`cuebank parse`: preparing it and executing it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cuebank.errors import listing
from cuebank.pipeline.commands.parse.corpus import Parsing
from cuebank.pipeline.commands.parse.settings import ParseSettings
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.stage import Stage
from cuebank.storage.files import Json, locate


@dataclass(frozen=True)
class ParsePlan(Plan[pd.DataFrame]):
    parsing: Parsing

    def first_stages(self) -> list[Stage[Any]]:
        return [self.parsing.split]

    def execute(self, context: Context) -> pd.DataFrame:
        manifest = self.parsing.run(context.runner)
        context.warn_of(_cautions(manifest))
        rows = [
            *(("kept", unit, manifest[f"{unit}s"]) for unit in ("article", "sentence", "token")),
            *(("skipped article", *item) for item in manifest["skipped_articles"].items()),
            *(("dropped", *item) for item in manifest["dropped"].items()),
        ]
        counts = pd.DataFrame(rows, columns=["outcome", "what", "count"])
        counts.attrs["cuebank"] = manifest
        return counts


def prepare(settings: ParseSettings) -> ParsePlan:
    parsing = Parsing.prepare(
        locate(settings.source),
        locate(settings.output),
        settings.pipeline,
        settings.pos,
        settings.encoding,
        settings.skip_bad_files,
        settings.overwrite,
    )
    return ParsePlan(parsing)


def _cautions(manifest: Json) -> list[str]:
    messages = [
        f"Only the text before the damage was kept from {bad['file']}: {bad['fault']}."
        for bad in manifest["damaged_files"]
    ]
    if names := manifest["source"]["passed_over"]:
        messages.append(
            "These files were not read, because their names do not look like those of corpus "
            f"files: {listing(names, 5)}."
        )
    if count := manifest["skipped_articles"].get("damaged"):
        first = manifest["damaged_articles"][0]
        messages.append(f"Damaged articles skipped: {count:,}. The first is in {first}.")
    if count := manifest["repeated_ids"]:
        messages.append(
            f"Articles with the id of an earlier one: {count:,}. All are kept, so article_id and "
            "sentence_id do not identify a sentence. Check the source for copies."
        )
    if not manifest["tokens"]:
        messages.append("The corpus is empty: every sentence was dropped.")
    return messages
