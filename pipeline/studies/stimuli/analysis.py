"""Every statistic of a study of stimuli, computed once from its stored results."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from upath import UPath

from cuebank.pipeline.commands.fit.checks import Checks
from cuebank.pipeline.studies.stimuli.claims import Finding, examine_claim, unclaimed_findings
from cuebank.pipeline.studies.stimuli.counterparts import Counterparts
from cuebank.pipeline.studies.stimuli.design import DesignCheck
from cuebank.pipeline.studies.stimuli.factorial import Layout, factorial_tests
from cuebank.pipeline.studies.stimuli.folder import RunFolder
from cuebank.pipeline.studies.stimuli.keys import KeyTest
from cuebank.pipeline.studies.stimuli.mixing import mixing_table
from cuebank.pipeline.studies.stimuli.results import Results


@dataclass(frozen=True)
class Analysis:
    results: Results
    findings: list[Finding]  # one for each claim
    unclaimed: list[Finding]  # the effects of the fits that no claim is about
    counterparts: dict[str, Counterparts]  # by fit
    design: DesignCheck
    keys: KeyTest | None
    layout: Layout | None  # this and the next two need [factorial]
    tests: pd.DataFrame | None
    mixing: pd.DataFrame | None

    @cached_property
    def predictive_checks(self) -> list[Checks]:
        return [Checks.of(fit) for fit in self.results.fits.values()]


def analyse(root: UPath) -> Analysis:
    results = Results.of(RunFolder(root))
    job, layout, tests, mixing = results.job, None, None, None
    if job.factorial:
        layout = Layout.of(results.stimuli, job.factorial, list(results.sentences), results.fillers)
        tests = factorial_tests(results, layout, job.factorial.predictors)
        mixing = mixing_table(results, layout)
    counterparts = {name: Counterparts(fit, results) for name, fit in results.fits.items()}
    return Analysis(
        results,
        [examine_claim(claim, results, counterparts) for claim in job.claim],
        unclaimed_findings(results, counterparts),
        counterparts,
        DesignCheck.of(results),
        KeyTest.of(results),
        layout,
        tests,
        mixing,
    )
