"""`cuebank sites`: preparing it and executing it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
from upath import UPath

from cuebank.errors import InputError
from cuebank.pipeline.commands.sites.drawing import Design, Quota
from cuebank.pipeline.commands.sites.selection import Selection
from cuebank.pipeline.commands.sites.settings import SitesSettings
from cuebank.pipeline.commands.sites.stage import REVISION, plan_counting, plan_sites
from cuebank.pipeline.destinations import Folder
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.stage import Stage, run_stage
from cuebank.storage import sites
from cuebank.storage.corpus import Corpus, open_corpus
from cuebank.storage.files import Json
from cuebank.storage.outputs import Output, differences


@dataclass(frozen=True)
class SitesPlan(Plan[pd.DataFrame]):
    output: Output
    corpus: Corpus
    selection: Selection
    design: Design
    record: Json
    counting: Stage[tuple[list[Quota], Json]] | None  # only for a sample or matched sites

    def first_stages(self) -> list[Stage[Any]]:
        return [self.counting or self._writing()]

    def execute(self, context: Context) -> pd.DataFrame:
        with self.output.claimed():
            drawn = run_stage(self.counting, context.runner) if self.counting else ()
            manifest = run_stage(self._writing(*drawn), context.runner).manifest
        context.warn_of(_cautions(manifest))
        rows = [
            ("read", "token", self.corpus.tokens),
            ("found", "site", manifest["found"]),
            ("kept", "site", manifest["rows"]),
            *(("dropped", f"site in {why}", count) for why, count in manifest["dropped"].items()),
        ]
        counts = pd.DataFrame(rows, columns=["outcome", "what", "count"])
        counts.attrs["cuebank"] = manifest
        return counts

    def _writing(
        self, quotas: list[Quota] | None = None, counted: Json | None = None
    ) -> Stage[Any]:
        record = self.record | (counted or {})
        draft, earlier = self.output.draft, self._earlier_parts()
        return plan_sites(self.corpus, self.selection, self.design, draft, record, quotas, earlier)

    def _earlier_parts(self) -> list[str]:
        """The checksums of the finished table's parts, if the new one will have all their rows."""
        if (manifest := sites.finished_manifest(self.output.path)) is None:
            return []
        rules = ("animacy_sha256", "rules_revision")
        if self.output.differences() or any(manifest.get(n) != self.record[n] for n in rules):
            return []
        earlier = sites.Sites(self.output.path, manifest)
        return earlier.grown_from + [part.sha256 for part in earlier.parts]


def prepare(settings: SitesSettings) -> SitesPlan:
    selection, design = Selection.of(settings), Design.of(settings)
    corpus, root = open_corpus(settings.corpus), Folder.of(settings.output).root
    if not corpus.tokens:
        raise InputError(f"The corpus {corpus.root} is empty.")
    record = {
        "corpus": {
            "location": str(corpus.root),
            "sha256": corpus.sha256,
            "tokens": corpus.tokens,
            "parts": [part.sha256[:16] for part in corpus.parts],
        },
        "spacing": corpus.spacing,
        "has_tags": corpus.has_tags,
        "animacy_sha256": selection.animacy.sha256,
        "rules_revision": REVISION,
        "settings": {
            "relation": selection.relations,
            "relative_pronouns": selection.relative_pronouns,
            "where": selection.where,
            "share": selection.share,
            "sample": settings.sample,
            "match": design.conditions,
            "match_on": design.strata,
            "seed": selection.seed,
        },
    }
    compare = partial(_differences, root, record, corpus.grown_from)
    output = Output(root, sites.KIND, compare, settings.overwrite)
    output.check()
    counting = None
    if settings.sample or design.conditions:
        counting = plan_counting(corpus, selection, design, settings.sample, root)
    return SitesPlan(output, corpus, selection, design, record, counting)


def _differences(root: UPath, record: Json, grown_from: list[str]) -> list[str]:
    """A corpus that has only grown is no difference, unless the sites would be drawn anew."""
    if (earlier := sites.finished_manifest(root)) is None:
        return []
    found = differences(earlier["settings"], record["settings"])
    before, now = (set(one["corpus"]["parts"]) for one in (earlier, record))
    origin = f"its {earlier['rows']:,} sites came from {earlier['corpus']['location']}"
    if before - now - {sha256[:16] for sha256 in grown_from}:
        found.append(f"{origin}, and the corpus now lacks some of that text or parses it otherwise")
    elif record["settings"]["sample"] or record["settings"]["match"]:
        if now - before:
            found.append(f"{origin}, and a larger corpus gives another draw")
        if earlier["animacy_sha256"] != record["animacy_sha256"]:
            found.append("its sites were drawn with another model of animacy")
        if earlier.get("rules_revision", REVISION) != REVISION:
            found.append("its sites were drawn by a cuebank that had other rules for finding them")
    return found


def _cautions(manifest: Json) -> list[str]:
    messages, settings = [], manifest["settings"]
    if not manifest["rows"]:
        messages.append("The corpus has no such site, so the table is empty.")
    elif manifest["rows"] < (settings["sample"] or 0):
        limit = "no further matched set fits" if settings["match"] else "the corpus has no more"
        messages.append(
            f"The sample has {manifest['rows']:,} sites, and not the {settings['sample']:,} that "
            f"were asked for, because {limit}."
        )
    if not manifest["has_tags"]:
        messages.append(
            "An earlier cuebank parsed this corpus, and kept neither its spacing nor its word "
            "classes. The spacing is restored by rule, and nouns and their number are guessed. Run "
            "`cuebank parse` on it again for exact sentences."
        )
    return messages
