"""The settings of the commands that start, watch and schedule jobs, and of two small others."""

from typing import Annotated

from cuebank.pipeline.commands.run.settings import JobSettings, Replacements
from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option, Settings, one_of
from cuebank.pipeline.settings.paths import AnyPath, OutputPath

DryRun = Annotated[
    bool, Option("Check the inputs and show what would run, without writing anything.")
]
Wait = Annotated[
    bool, Option("Wait until the job ends. The exit status is then 1 unless the job finished.")
]
Then = Annotated[
    str | None,
    Option(
        "A shell command to run after each scheduled run. It can read the outcome from "
        "$CUEBANK_STATE and related variables.",
        "COMMAND",
    ),
]
Cache = Annotated[
    AnyPath | None,
    Option(
        "The folder in which data sets are kept. The default is $CUEBANK_CACHE, or else your "
        "system's cache folder.",
        "DIR",
    ),
]


class DemoSettings(groups.JobSeedSettings, groups.ClusterSettings):
    """Run Parker's and Yue & Hale's studies on the bundled items.

    Example:
      cuebank demo -o runs/demo
    """

    output: Annotated[
        OutputPath, Option("The folder for the report and the two runs.", "DIR", groups.OUTPUT)
    ] = "runs/demo"


class InitSettings(Settings):
    """Start a study with a stimulus sheet and a job file to edit.

    The job runs without any changes. No existing file is replaced.

    Example:
      cuebank init my-study
      cuebank run my-study/study.toml
    """

    folder: Annotated[
        AnyPath, Argument("The folder for the files. It is made if need be.", "[DIR]")
    ] = "."
    experiment: Annotated[
        bool,
        Option(
            "Start from a self-paced reading experiment: also write simulated PCIbex results, and "
            "a job that compares predictors on them."
        ),
    ] = False


class RunSettings(JobSettings, Replacements, groups.ClusterSettings):
    """Run the analysis in a job file, and write its report.

    Options replace the job's own settings. If you run a job again, it does only what is missing.

    Examples:
      cuebank run study.toml --dry-run
      cuebank run parker --stimuli my-items.csv -o runs/mine
    """

    dry_run: DryRun = False


class SubmitSettings(JobSettings, groups.JobSeedSettings, groups.ClusterSettings):
    """Start a job that goes on after this terminal closes.

    Example:
      cuebank submit study.toml --cluster lab -o s3://lab/runs/study
    """

    wait: Wait = False


class JobsSettings(Settings):
    """List the jobs that were submitted from this account.

    Examples:
      cuebank jobs
      cuebank jobs s3://lab/runs
    """

    folder: Annotated[
        AnyPath | None,
        Argument("List the runs in this folder instead, whoever started them.", "[FOLDER]"),
    ] = None


class StartedJob(Settings):
    job: Annotated[AnyPath, Argument("The job's id, its run folder or its job file.", "ID")]


class StatusSettings(StartedJob):
    """Show a job's stages, the time left, and why it failed.

    Example:
      cuebank status s3://lab/runs/study
    """

    wait: Wait = False


class LogsSettings(StartedJob):
    """Show the messages of a job.

    Example:
      cuebank logs study-3fa2c1 --follow
    """


class CancelSettings(StartedJob):
    """Stop a job. What it has finished is kept.

    Example:
      cuebank cancel study-3fa2c1
    """


class ResumeSettings(StartedJob, groups.ClusterSettings):
    """Submit a stopped job again, to do only what is missing.

    It runs on the same cluster as before, unless you name another.

    Example:
      cuebank resume study-3fa2c1
    """

    wait: Wait = False


class FireSettings(JobSettings, groups.ClusterSettings):
    """Run a job now, in the way that a schedule would.

    It runs the job, keeps a dated copy of its report, and updates the index of those copies.

    Example:
      cuebank fire study.toml --then 'echo "$CUEBANK_STATE: $CUEBANK_REPORT"'
    """

    then: Then = None


class ScheduleSettings(FireSettings):
    """Run a job at regular times, with a dated report each time.

    A run folder can have one schedule.

    Examples:
      cuebank schedule study.toml --every '30 2 * * mon-fri'
      cuebank schedule --list
      cuebank schedule --remove study-3fa2c1
    """

    every: Annotated[
        str,
        Option(
            "When to run: hourly, daily, weekly, monthly, or a cron expression.",
            "WHEN",
            ("--every", "--cron"),
        ),
    ] = "daily"
    via: Annotated[
        str | None,
        one_of("cron", "systemd", "scrontab", "kubernetes"),
        Option(
            "The timer that keeps the schedule: cron, systemd, scrontab or kubernetes. By default "
            "it is scrontab on SLURM, kubernetes on Kubernetes, and otherwise cron.",
            "TIMER",
        ),
    ] = None
    dry_run: Annotated[bool, Option("Show what would be installed, and install nothing.")] = False


class ListDataSettings(Settings):
    """Show each data set, its licence and whether it is cached.

    Example:
      cuebank data list
    """

    cache: Cache = None


class FetchDataSettings(Settings):
    """Download a data set once, check it, and print its folder.

    Example:
      cuebank evaluate lexical "$(cuebank data fetch wordnet)"
    """

    name: Annotated[str, Argument("The data set's name, as `cuebank data list` shows it.")]
    cache: Cache = None
    mirror: Annotated[
        str | None,
        Option(
            "The address of a served copy of a cache, to use in place of the publisher's.", "URL"
        ),
    ] = None
