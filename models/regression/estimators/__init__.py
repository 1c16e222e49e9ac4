"""Estimates without sampling, for many outcomes of one design.

Each stands in for another analysis, which is why none of them can replace another.

    mode       cuebank's own Bayesian fit, under its default priors   `robustness`
    reml       lmerTest's lmer, which has no priors                   `power`, Gaussian outcomes
    laplace    lme4's glmer                                           `power`, other outcomes
    jackknife  the paired t-test, for any design over items           `intervene`

`mode` and `reml` share the sampler's likelihood, `MarginalModel`.
"""
