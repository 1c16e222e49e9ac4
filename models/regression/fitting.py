"""From a design to its summarised posterior and its Bayes factors."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cuebank.memory import usable_memory
from cuebank.models.regression.bayes_factors.estimate import bayes_factors
from cuebank.models.regression.designs.design import Design
from cuebank.models.regression.priors.one_sided import OneSided
from cuebank.models.regression.priors.scaling import standardise
from cuebank.models.regression.priors.stated import stated_priors, tested_terms
from cuebank.models.regression.results.posterior import Posterior, summarise
from cuebank.models.regression.sampling.routes import expected_memory
from cuebank.models.regression.sampling.sampler import Sampler
from cuebank.models.regression.sampling.settings import Sampling


def fit_design(
    design: Design,
    written_priors: Mapping[str, str],
    sampling: Sampling,
    tested: Sequence[str] = (),
    threads: int = 1,
) -> Posterior:
    """Sample the posterior, again with longer chains if it needs them, and summarise it.

    `tested` names the terms that get a Bayes factor.
    """
    priors = stated_priors(design, written_priors)
    scaling, attempts = standardise(design, priors), []
    first, *longer = sampling.attempts()
    room = usable_memory()
    possible = [s for s in longer if expected_memory(scaling.model, s, tests=bool(tested)) < room]
    sampler = Sampler(scaling.model, threads)
    for attempt in (first, *possible):
        draws = sampler.sample(attempt)
        posterior = summarise(design, scaling, draws)
        checks = posterior.diagnostics
        attempts.append(
            {"draws": attempt.draws, **{k: checks[k] for k in ("max_r_hat", "min_ess")}}
        )
        # Longer chains mend R-hat and the effective sample size, but not divergences.
        if checks["divergences"] or not checks["problems"]:
            break
    else:
        if possible != longer:
            checks["problems"].append("This machine has too little memory for longer chains.")
    checks = checks | {"attempts": attempts}
    tables = OneSided(design, priors).without_probabilities(posterior.tables)
    if terms := tested_terms(design, priors, tested):
        found = bayes_factors(scaling, draws, {t: priors[t] for t in terms}, attempt, threads)
        checks |= {"bayes_factors": found.methods, "problems": checks["problems"] + found.problems}
        tables = tables | found.tables
    return replace(posterior, tables=tables, diagnostics=checks)
