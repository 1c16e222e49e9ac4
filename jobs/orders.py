"""From a job file and a command's options to an order, which means the same on any machine."""

import posixpath

from upath import UPath

from cuebank.errors import InputError
from cuebank.jobs.job_files import BUNDLED, absolute, is_bundled, job_file, read_text, run_folder
from cuebank.pipeline.commands.run.settings import JobSettings, Replacements
from cuebank.pipeline.settings.groups import ClusterSettings
from cuebank.pipeline.settings.paths import table_name, with_paths
from cuebank.storage.files import is_same, locate
from cuebank.storage.service.attempts import Attempts, Order
from cuebank.storage.service.profiles import find_profile

IN_PACKAGE = "bundled:"  # as a home, since the package lies elsewhere on another machine


def home_of(order: Order) -> UPath:
    return BUNDLED if order.home == IN_PACKAGE else locate(order.home)


def order_to_resume(attempts: Attempts) -> Order:
    """An order's paths are absolute, so in a copy of a project they lead back to the original."""
    order = attempts.order(attempts.last_order())
    below_home = order.run.removeprefix(order.home)
    if below_home.startswith("/") and str(attempts.run).endswith(below_home):
        home = locate(str(attempts.run).removesuffix(below_home) or "/")
        job = home / posixpath.basename(order.source)
        if not is_same(home, home_of(order)) and job.exists():
            raise InputError(
                f"This job was copied or moved from {order.home}, and would read its input there. "
                f"Submit {job} instead, with -o {attempts.run} and any other options that it had: "
                "finished partitions are kept."
            )
    return order


def read_order(settings: JobSettings) -> tuple[Order, UPath]:
    """The order, and its run folder."""
    assert isinstance(settings, ClusterSettings)
    find_profile(settings.workers, settings.scheduler)
    job, file = settings.job, job_file(settings.job)
    home = IN_PACKAGE if is_bundled(job) else str(file.parent)
    if settings.data is not None:
        home = str(locate(settings.data))
    given = Replacements.of({k: value for k, value in settings if k in Replacements.model_fields})
    options = with_paths(given, lambda named: absolute(named, locate("."))).given(Replacements)
    if "stimuli" in options:  # no other process can have a data frame
        options["stimuli"] = table_name(options["stimuli"])
    cluster = settings.workers, settings.scheduler
    order = Order(file.stem, job, read_text(job), home, options, *cluster)
    return order, run_folder(job, settings.output)
