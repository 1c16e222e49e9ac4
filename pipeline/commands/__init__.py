"""Every command that reads or makes results. Each has a folder here, or is a kind of study."""

from cuebank.pipeline.command import Command, StageOutput
from cuebank.pipeline.commands.ablate.settings import AblateSettings
from cuebank.pipeline.commands.annotate.settings import AnnotateSettings
from cuebank.pipeline.commands.attend.settings import AttendSettings
from cuebank.pipeline.commands.check.settings import CheckSettings
from cuebank.pipeline.commands.evaluate.settings import (
    EvaluateGrammarSettings,
    EvaluateLexicalSettings,
    EvaluateSupertaggerSettings,
)
from cuebank.pipeline.commands.explain.settings import ExplainSettings
from cuebank.pipeline.commands.export.settings import ExportSettings
from cuebank.pipeline.commands.fit.settings import FitSettings
from cuebank.pipeline.commands.heads.settings import HeadsSettings
from cuebank.pipeline.commands.lexical.settings import (
    ExportVectorsSettings,
    NeighboursSettings,
    ShrinkSettings,
    SubjectsSettings,
)
from cuebank.pipeline.commands.parse.settings import ParseSettings
from cuebank.pipeline.commands.query.settings import QuerySettings
from cuebank.pipeline.commands.report.settings import ReportSettings
from cuebank.pipeline.commands.run.settings import StudySettings
from cuebank.pipeline.commands.score.settings import ScoreSettings
from cuebank.pipeline.commands.supertag.settings import SupertagSettings
from cuebank.pipeline.commands.train.settings import (
    TrainGrammarSettings,
    TrainLexicalSettings,
    TrainSupertaggerSettings,
)
from cuebank.pipeline.commands.verify.settings import VerifySettings
from cuebank.pipeline.settings.model import Settings
from cuebank.pipeline.studies import STUDIES


def _command(name: str, settings: type[Settings], in_jobs: StageOutput | None = None) -> Command:
    """`score` is prepared in score/command.py, and `train lexical` in train/lexical.py."""
    folder, _, subcommand = name.partition(" ")
    return Command(name, settings, f"pipeline.commands.{folder}.{subcommand or 'command'}", in_jobs)


_EVALUATION = StageOutput("evaluation.json")

# In the order of the help.
COMMANDS = {
    command.name: command
    for command in (
        _command("run", StudySettings, StageOutput(fixed=3e7)),
        _command("report", ReportSettings),
        _command("export", ExportSettings, StageOutput()),
        _command("check", CheckSettings, StageOutput("design.csv")),
        _command("score", ScoreSettings, StageOutput("scores.csv", growth=5)),
        _command("fit", FitSettings, StageOutput(fixed=1e7)),
        _command("annotate", AnnotateSettings, StageOutput("words.csv", growth=30)),
        *(study.command for study in STUDIES if study.command),
        _command("attend", AttendSettings, StageOutput("attention.zarr", growth=1000)),
        _command("query", QuerySettings),
        _command("heads", HeadsSettings, StageOutput("heads.csv", growth=1)),
        _command("explain", ExplainSettings),
        _command("supertag", SupertagSettings, StageOutput("tags.txt", growth=5)),
        _command("parse", ParseSettings, StageOutput(growth=3)),
        _command("ablate", AblateSettings, StageOutput("windows.csv", growth=3)),
        _command("verify", VerifySettings),
        _command("train lexical", TrainLexicalSettings, StageOutput(growth=3)),
        _command("train supertagger", TrainSupertaggerSettings, StageOutput(growth=25)),
        _command("train grammar", TrainGrammarSettings, StageOutput(fixed=6e6)),
        _command("evaluate lexical", EvaluateLexicalSettings, _EVALUATION),
        _command("evaluate supertagger", EvaluateSupertaggerSettings, _EVALUATION),
        _command("evaluate grammar", EvaluateGrammarSettings, _EVALUATION),
        _command("lexical subjects", SubjectsSettings),
        _command("lexical neighbours", NeighboursSettings),
        _command("lexical export", ExportVectorsSettings),
        _command("lexical shrink", ShrinkSettings),
    )
}
