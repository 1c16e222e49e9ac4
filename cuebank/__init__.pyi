# The whole public interface. __init__.py reads this list, and so do editors.
# ruff: noqa: I001
from .errors import (
    CuebankError as CuebankError,
    CuebankWarning as CuebankWarning,
    InputError as InputError,
)
from .jobs.api.analyses import (
    export as export,
    fit as fit,
    reading as reading,
    report as report,
    intervene as intervene,
    robustness as robustness,
    verify as verify,
)
from .jobs.api.compare import compare as compare
from .jobs.api.checks import loo as loo, power as power
from .jobs.api.data import fetch_data as fetch_data, list_data as list_data
from .jobs.api.gpu import check_gpu as check_gpu
from .jobs.api.init import init as init
from .jobs.api.lexical import (
    export_vectors as export_vectors,
    neighbours as neighbours,
    shrink_lexical as shrink_lexical,
    subjects as subjects,
)
from .jobs.api.predictors import measure as measure, retriever as retriever
from .jobs.api.run import demo as demo, run as run
from .jobs.api.schedule import (
    fire as fire,
    list_schedules as list_schedules,
    schedule as schedule,
    unschedule as unschedule,
)
from .jobs.api.scores import (
    annotate as annotate,
    attend as attend,
    check_design as check_design,
    explain as explain,
    heads as heads,
    query as query,
    score as score,
)
from .jobs.api.service import (
    cancel as cancel,
    list_jobs as list_jobs,
    logs as logs,
    resume as resume,
    status as status,
    submit as submit,
)
from .jobs.api.training import (
    ablate as ablate,
    evaluate_grammar as evaluate_grammar,
    evaluate_lexical as evaluate_lexical,
    evaluate_supertagger as evaluate_supertagger,
    parse as parse,
    sites as sites,
    supertag as supertag,
    train_grammar as train_grammar,
    train_lexical as train_lexical,
    train_supertagger as train_supertagger,
)
from .jobs.api.trials import trials as trials
