"""The folder that holds one fitted model."""

import io
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from upath import UPath

from cuebank.errors import InputError
from cuebank.storage.files import Json, digest, read_bytes, write_bytes
from cuebank.storage.formats import Format
from cuebank.storage.outputs import Kind
from cuebank.storage.tables.files import to_parquet, write_table
from cuebank.storage.tables.stored import read_stored_parquet

FIT = Format("cuebank-fit", 1)
MANIFEST = "manifest.json"
FILES = ("summary.csv", "conditions.csv", "contrasts.csv", "draws.nc", "data.parquet")
BAYES_FACTOR_FILES = ("bayes-factors.csv", "bayes-factor-curve.csv")  # if any were asked for
# Drawn from the other files, in a folder that `cuebank fit` writes.
CHECK_FILES = (
    "predictive-checks.csv",
    "posterior-predictive.svg",
    "prior-predictive.svg",
    "bayes-factors.svg",
)

_LABELS = ("term", "factor", "level", "against", "within", "equivalence", "prior")


def _is_fit(folder: UPath) -> bool:
    return FIT.read_if_intact(folder / MANIFEST) is not None


KIND = Kind("fit", [MANIFEST, *FILES, *BAYES_FACTOR_FILES, *CHECK_FILES], MANIFEST, _is_fit)


def write_results(
    folder: UPath, tables: dict[str, pd.DataFrame], draws: Any, data: pd.DataFrame
) -> list[UPath]:
    """Write a fit's tables, draws and rows, and return the files.

    `draws` is ArviZ's InferenceData.
    """
    for name, table in tables.items():
        write_table(table, folder / f"{name}.csv")
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "draws.nc"  # netCDF is written only to a local path
        draws.to_netcdf(str(file), engine="h5netcdf", compress=False)
        write_bytes(folder / "draws.nc", file.read_bytes())
    write_bytes(folder / "data.parquet", to_parquet(data, index=True))
    return [folder / name for name in (*(f"{name}.csv" for name in tables), *FILES[-2:])]


def publish(part: UPath, folder: UPath, manifest: Json) -> None:
    """Copy a finished fit into a draft."""
    names = (*FILES, *BAYES_FACTOR_FILES) if manifest["bayes_factors"] else FILES
    for name in names:
        write_bytes(folder / name, read_bytes(part / name))
    FIT.write(folder / MANIFEST, manifest)


@dataclass(frozen=True)
class StoredFit:
    folder: UPath

    @property
    def manifest(self) -> Json:
        manifest = FIT.read(self.folder / MANIFEST)
        # The first release ordered levels otherwise, and recorded the order only under `factors`.
        levels = {factor["column"]: factor["levels"] for factor in manifest["factors"]}
        manifest["model"].setdefault("levels", levels)
        return {"stated_priors": {}, "bayes_factors": []} | manifest

    @property
    def data(self) -> pd.DataFrame:
        """The rows that were fitted."""
        return read_stored_parquet(self.folder / "data.parquet")

    def table(self, name: str) -> pd.DataFrame:
        content = io.BytesIO(read_bytes(self.folder / f"{name}.csv"))
        cells = pd.read_csv(content, dtype=str, na_filter=False)  # a level may be called NA
        numbers = [column for column in cells.columns if column not in _LABELS]
        return cells.assign(**{c: [float(cell or "nan") for cell in cells[c]] for c in numbers})

    @property
    def digest(self) -> str:
        """It changes with the rows, the model or the draws."""
        files = [read_bytes(self.folder / name) for name in ("data.parquet", "summary.csv")]
        return digest(b"".join([*files, FIT.dumps(self.manifest["model"])]))

    def posterior(self) -> dict[str, NDArray[Any]]:
        """Every variable of the draws, and the names of the `parameter`s of `variation`."""
        with self._draws() as file:
            found = file["posterior"]
            arrays = {name: values[:] for name, values in found.items() if values.ndim > 1}
            if "parameter" in found:
                arrays["parameter"] = found["parameter"].asstr()[:]
        return arrays

    def condition_draws(self) -> NDArray[np.float64]:
        """Draws of each condition's mean, with a column for each row of the table `conditions`."""
        with self._draws() as file:
            return np.concatenate(file["posterior/condition_mean"][:])

    def coefficient_draws(self) -> pd.DataFrame:
        """With a column for each fixed effect."""
        with self._draws() as file:
            terms = file["posterior/term"].asstr()[:]
            return pd.DataFrame(np.concatenate(file["posterior/coefficient"][:]), columns=terms)

    def _draws(self) -> h5py.File:
        """netCDF is HDF5, and xarray would take far longer to describe every variable."""
        content = read_bytes(file := self.folder / "draws.nc")
        try:
            return h5py.File(io.BytesIO(content))
        except OSError:
            raise InputError(f"{file} is damaged. Run the fit again.") from None
