"""The run folder: everything that a job made, and all that its report is drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass

from upath import UPath

from cuebank.errors import InputError
from cuebank.storage.files import Format, Json, names_in, remove, write_bytes
from cuebank.storage.fits import StoredFit
from cuebank.storage.job import Job
from cuebank.storage.workspace import Workspace

RUN = Format("cuebank-run", 1)
_FIGURES = Format("cuebank-figures", 1)


@dataclass(frozen=True)
class RunFolder:
    root: UPath

    @property
    def store(self) -> UPath:
        return self.root / "attention.zarr"

    @property
    def scores(self) -> UPath:
        return self.root / "scores.parquet"

    @property
    def readable_scores(self) -> UPath:
        """A copy for people, which nothing reads back."""
        return self.root / "scores.csv"

    @property
    def fits(self) -> UPath:
        return self.root / "fits"

    @property
    def verdicts(self) -> UPath:
        return self.root / "verdicts.csv"

    @property
    def figures(self) -> UPath:
        return self.root / "figures"

    @property
    def report(self) -> UPath:
        return self.root / "report.html"

    @property
    def _state(self) -> UPath:
        return self.root / "run.json"

    def fit(self, name: str) -> StoredFit:
        return StoredFit(self.fits / name)

    def check_destination(self) -> None:
        """Refuse to write over files that another program made."""
        ours = [self.store, self.scores, self.readable_scores, self.fits]
        ours += [self.verdicts, self.figures, self.report]
        taken = sorted({path.name for path in ours} & set(names_in(self.root)))
        if self._state.exists():
            RUN.read(self._state)
        elif self.root.is_file() or taken:
            raise InputError(
                f"{self.root} is not a run folder, and the run would replace "
                f"{taken[0] if taken else 'it'}. Choose another folder."
            )

    def record(self, job: Job, provenance: Json, *, finished: bool) -> None:
        RUN.write(self._state, {"finished": finished, "job": job.model_dump(), **provenance})

    def keep_job_file(self, text: str) -> None:
        """A copy to read and adapt, under a name that is not the user's own job.toml."""
        write_bytes(self.root / "job-as-given.toml", text.encode())

    def write_figures(self, figures: Mapping[str, bytes]) -> None:
        """Remove the figures of an earlier job, but never a file that the user added."""
        drawn = Workspace.inside(self.root).root / "figures.json"
        for name in _FIGURES.read(drawn)["names"] if drawn.exists() else []:
            if f"{name}.svg" in names_in(self.figures) and name not in figures:
                remove(self.figures / f"{name}.svg")
        _FIGURES.write(drawn, {"names": list(figures)})
        for name, content in figures.items():
            write_bytes(self.figures / f"{name}.svg", content)

    def load(self) -> tuple[Job, Json]:
        """The job of a finished run, and its provenance."""
        if not self._state.exists():
            raise InputError(f"{self.root} is not a run folder. `cuebank run` makes one.")
        state = RUN.read(self._state)
        if not state.pop("finished"):
            raise InputError(
                f"The run in {self.root} is unfinished. Run its job again: it does only what is "
                "missing."
            )
        return Job.model_validate(state.pop("job")), state
