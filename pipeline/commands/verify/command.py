"""`cuebank verify`: preparing it finds the faults, and executing it marks them for a rerun."""

from dataclasses import dataclass

import pandas as pd

from cuebank.errors import CuebankError
from cuebank.pipeline.commands.verify.checks import Verification, verify_output
from cuebank.pipeline.commands.verify.settings import VerifySettings
from cuebank.pipeline.plan import Context, Plan
from cuebank.storage.files import locate
from cuebank.storage.remote import reported
from cuebank.storage.service.attempts import ACTIVE, Attempts


@dataclass(frozen=True)
class VerifyPlan(Plan[pd.DataFrame]):
    found: Verification

    def execute(self, context: Context) -> pd.DataFrame:
        found = self.found
        try:
            for workspace, key in found.spoiled:
                workspace.forget(key)
        except CuebankError as error:
            context.log.warn(
                f"{error} Running the command again may keep the damaged files, so delete them "
                "first."
            )
        if by_size := list(found.checked.values()).count(False):
            context.log.warn(
                f"{by_size:,} files were recorded without a checksum, so only their size was "
                "checked."
            )
        rows = [(str(f.file), f.problem, f.stage, f.partition) for f in found.faults]
        faults = pd.DataFrame(rows, columns=["file", "problem", "stage", "partition"])
        faults = faults.astype({"partition": "Int64"})
        size = sum(found.sizes.get(path, 0) for path in found.checked)
        faults.attrs["cuebank"] = {"files": len(found.checked), "bytes": size}
        return faults


def prepare(settings: VerifySettings) -> VerifyPlan:
    root = locate(settings.output)
    with reported("check", root):
        state = (Attempts(root).latest() or {}).get("state", "finished")
        if state in ACTIVE:
            raise CuebankError(f"A job is running in {root}. Check it when that has ended.")
        return VerifyPlan(verify_output(root, is_finished=state == "finished"))
