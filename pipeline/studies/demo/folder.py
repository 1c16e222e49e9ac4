"""The demo's folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from glob import escape

from upath import UPath

from cuebank.pipeline.studies.stimuli.folder import STORE, RunFolder, stored_attention
from cuebank.storage.folders import ReportFolder
from cuebank.storage.formats import Format
from cuebank.storage.outputs import Kind


@dataclass(frozen=True)
class StudiesFolder(ReportFolder):
    """Several run folders side by side, under one report."""

    FORMAT, STATE_FILE, HOLDS = Format("cuebank-studies", 1), "studies.json", "demo"

    DRAWN = ("report.html", *(f"*/{name}" for name in RunFolder.DRAWN))

    runs: Sequence[str] = ()  # the names of those that are to be written

    def record(self, title: str) -> None:
        self._write_state({"title": title, "runs": list(self.runs)})

    def load(self) -> tuple[str, dict[str, RunFolder]]:
        state = self._read_state()
        return state["title"], {name: RunFolder(self.root / name) for name in state["runs"]}

    def _kind(self) -> Kind:
        runs = self.runs or self._read_state()["runs"]

        def stores(root: UPath) -> list[str]:
            return [f"{run}/{name}" for run in runs for name in stored_attention(root / run)]

        names = [self.STATE_FILE, "report.html", *map(escape, runs)]
        return Kind(self.HOLDS, names, self.STATE_FILE, self._is_in, stores, [f"*/{STORE}"])


LAYOUT = StudiesFolder
