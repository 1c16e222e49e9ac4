"""The No-U-Turn sampler, by nutpie."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import nutpie
import xarray as xr
from numba import NumbaWarning
from nutpie.compiled_pyfunc import from_pyfunc

from cuebank.errors import CuebankError
from cuebank.models.arrays import Floats
from cuebank.models.regression.sampling.settings import Sampling

Density = Callable[[Floats], tuple[float, Floats]]  # a log density and its gradient


def compile_model(model: Any) -> Any:
    """A PyMC model, ready for `sample_compiled`. This takes some seconds for every model."""
    with warnings.catch_warnings(action="ignore", category=NumbaWarning):
        return nutpie.compile_pymc_model(model)


def sample_density(
    density: Density, start: Callable[[int], Floats], sampling: Sampling
) -> tuple[Floats, xr.Dataset]:
    """Draws from a log density, and the sampler's statistics.

    `start` gives a chain's first point from its seed.
    """
    size = len(start(0))
    compiled = from_pyfunc(
        size,
        lambda: density,
        lambda *_: lambda point: {"point": point.copy()},
        [np.dtype(float)],
        [(size,)],
        ["point"],
        make_initial_point_fn=start,
    )
    draws, statistics = sample_compiled(compiled, sampling, threads=1)  # its callbacks hold the GIL
    return draws["point"], statistics


def sample_compiled(
    compiled: Any, sampling: Sampling, threads: int
) -> tuple[dict[str, Floats], xr.Dataset]:
    """The draws with their chains laid end to end, and the sampler's statistics."""
    # When it blocks, nutpie takes Ctrl-C as a request for the draws so far, and raises nothing.
    running = nutpie.sample(
        compiled,
        chains=sampling.chains,
        draws=sampling.draws,
        tune=sampling.tune,
        target_accept=sampling.target_accept,
        seed=sampling.seed,
        cores=threads,
        save_warmup=False,
        progress_bar=False,
        blocking=False,
    )
    try:
        trace = running.wait()
    except BaseException:
        running.cancel()
        raise
    return _whole_draws(trace, sampling)


def _whole_draws(trace: Any, sampling: Sampling) -> tuple[dict[str, Floats], xr.Dataset]:
    sizes = trace.posterior.sizes
    if (sizes.get("chain"), sizes.get("draw")) != (sampling.chains, sampling.draws):
        raise CuebankError(
            f"The sampler stopped before it had {sampling.chains} chains of {sampling.draws} "
            "draws, so the fit was not saved. Run it again."
        )
    draws = {
        str(name): np.ascontiguousarray(array.values.reshape(-1, *array.shape[2:]))
        for name, array in trace.posterior.items()
    }
    check_finite(list(draws.values()))  # nutpie pads a short chain with NaN
    kept = ["diverging", "energy", "depth", "n_steps", "step_size", "maxdepth_reached"]
    return draws, trace.sample_stats[kept].drop_attrs()


def check_finite(draws: list[Floats]) -> None:
    if not all(np.isfinite(values).all() for values in draws):
        raise CuebankError(
            "Some of the sampler's draws are missing or are not finite numbers, so the fit was not "
            "saved. Run it again, and if this repeats, simplify the random effects."
        )
