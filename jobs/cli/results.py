"""What each command prints. Unless it is listed here, that is its table as CSV, or nothing if the
table went to a file."""

import os
import shlex
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from typer import Exit

import cuebank
from cuebank.errors import amount
from cuebank.jobs.cli.options import JsonSettings
from cuebank.jobs.cli.printing import print_csv, print_json, print_rows, print_summary, print_text
from cuebank.jobs.settings import InitSettings
from cuebank.jobs.terminal import show
from cuebank.pipeline.commands.attend.settings import AttendSettings
from cuebank.pipeline.commands.fit.settings import FitSettings
from cuebank.pipeline.commands.heads.settings import HeadsSettings
from cuebank.pipeline.commands.supertag.settings import SupertagSettings
from cuebank.pipeline.commands.verify.settings import VerifySettings
from cuebank.pipeline.studies import STUDIES

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from cuebank.pipeline.streaming.long_table import LongTable

_ACCURACY = "Accuracy {score:.3f} (95% interval {lower:.3f} to {upper:.3f}) on "
_TAGGER_LINE = (
    _ACCURACY + "{tokens:,} tokens, in the {coverage:.1%} of sentences that have gold tags."
)
_GRAMMAR_LINE = (
    _ACCURACY
    + "{arcs:,} arcs. Choosing the previous word would score {previous_word_accuracy:.3f}."
)
_BAYES_FACTOR_LINE = (
    "The Bayes factor for {term} against no effect is {bf10:.3g} (Monte Carlo error {error:.2g}), "
    "with the prior {prior}."
)
_GRAMMAR_GROUPS = {
    "distance": "Distance in tokens",
    "nouns": "Nouns between",
    "clauses": "Clauses between",
    "relative_clauses": "Relative clauses between",
}
_CORRELATION_LINE = (
    "{task}: Spearman's rho {score:.3f} (95% interval {lower:.3f} to {upper:.3f}) on "
    "{scored} of {rated} {unit} (coverage {coverage:.1%})."
)


class VerifyOptions(VerifySettings, JsonSettings):
    pass


def print_result(command: str, result: Any, settings: Any) -> None:
    _PRINTERS.get(command, _table)(result, settings)


def init(settings: InitSettings) -> None:
    print_rows(cuebank.init(settings.folder, experiment=settings.experiment).to_numpy().tolist())
    job = os.path.join(settings.folder, "study.toml").removeprefix("./")
    show(f"Next: cuebank run {shlex.quote(job)}")


def _table(table: "pd.DataFrame", settings: Any) -> None:
    if settings.output is None:
        print_csv(table)


def _query(table: "LongTable", settings: Any) -> None:
    from cuebank.storage.tables.streams import text_of

    if settings.output is None:
        for text in text_of(table.frames()):
            print_text(text.decode())


def _study(table: "pd.DataFrame", settings: Any) -> None:
    if "report" in table.attrs:
        print_summary(table)
    else:
        print_csv(table)


def _attend(store: "xr.Dataset", settings: AttendSettings) -> None:
    sizes = store.sizes
    held = f"sites 1 to {sizes['site']}" if settings.at_cues else f"texts 1 to {sizes['text_id']}"
    show(
        f"{settings.output} holds {held}. Layers kept: {sizes['layer']}. "
        f"Heads kept in each: {sizes['head']}."
    )


def _fit(summary: "pd.DataFrame", settings: FitSettings) -> None:
    if settings.output is None:
        print_csv(summary)
    else:
        from cuebank.pipeline.commands.fit.result import open_fit

        fit = open_fit(settings.output, "the fit")
        bounded = fit.bounded_summary()
        shown = bounded.round({"ess": 0})
        print(shown.to_string(index=False, float_format="{:.4g}".format, na_rep=""))
        if not bounded.equals(fit.summary):
            show("An interval on a proportion is cut off at 0 and 1 here, but not in summary.csv.")
    for found in summary.attrs["bayes_factors"]:
        show(_BAYES_FACTOR_LINE.format_map(found))


def _trials(table: "pd.DataFrame", settings: Any) -> None:
    from cuebank.storage.trials.results import as_written

    show(table.attrs["summary"])
    _table(as_written(table), settings)


def _loo(ranking: "pd.DataFrame", settings: Any) -> None:
    if settings.output is None:
        print_csv(ranking)
    else:
        print(ranking.drop(columns=["family", "formula"]).round(2).to_string(index=False))
    for finding in ranking.attrs["cuebank"]["findings"]:
        show(finding)


def _power(table: "pd.DataFrame", settings: Any) -> None:
    if settings.output is None:
        print_csv(table)
    else:
        shown = table.dropna(axis=1, how="all").drop(columns="effect")
        print(shown.to_string(index=False, float_format="{:.3g}".format, na_rep=""))


def _heads(table: "pd.DataFrame", settings: HeadsSettings) -> None:
    from cuebank.pipeline.commands.heads.stage import best_heads

    record = table.attrs["cuebank"]
    offset, least = record["baseline"]["offset"], record["baseline"]["accuracy"]
    best = best_heads(table, settings.top).to_dict("records")
    named = ", ".join("{layer}.{head} ({accuracy:.3f})".format_map(head) for head in best)
    show(f"Best on {record['arcs']:,} {record['relation']} arcs: {named}.")
    show(
        f"The best fixed offset, {offset}, scores {least:.3f}, and "
        f"{(table['accuracy'] > least).sum()} of {len(table)} heads beat it. The first word scores "
        f"{record['first_word']:.3f}."
    )
    _table(table, settings)


def _supertag(table: "pd.DataFrame", settings: SupertagSettings) -> None:
    from cuebank.storage.sentences import piped_text

    if settings.output is None:
        print_text(piped_text(table))


def _export(files: "pd.DataFrame", settings: Any) -> None:
    from cuebank.pipeline.report.terminal import printable

    if sys.stdout.isatty():
        print_rows(files[["file", "about"]].map(printable).to_numpy().tolist())
    else:  # programs read the list as CSV
        print_csv(files)
    show(f"Exported to {files.attrs['folder']}")
    if files.attrs["cautions"]:
        show("Before you use these files, read the warnings printed above the list.")


def _verify(faults: "pd.DataFrame", settings: VerifyOptions) -> None:
    checked = faults.attrs["cuebank"]
    if settings.as_json:
        print_json({"whole": faults.empty, **checked, "faults": faults})
    elif faults.empty:
        size = amount(checked["bytes"])
        print(f"{settings.output} is whole: {checked['files']:,} files, {size}.")
    else:
        for file, problem, stage, partition in faults.fillna(0).itertuples(index=False):
            place = f" ({stage}, partition {partition})" if partition else ""
            print(f"{file}: {problem}{place}")
        show("Run the command that made it again. It will rebuild only these.")
    if not faults.empty:
        raise Exit(1)


def _gpu(findings: "pd.DataFrame", _: Any) -> None:
    for found in findings.to_dict("records"):
        print(f"{found['check']}: {'works' if found['works'] else 'cannot be used'}")
        if found["detail"]:
            print(f"  {found['detail']}")
        if found["gpu"] > 0:
            print("  {gpu:,.0f} {unit} a second, against {cpu:,.0f} on the CPU".format_map(found))
    if not findings.attrs["usable"]:
        raise Exit(1)


def _trained(kind: str) -> Callable[[Any, Any], None]:
    def say_where(_: Any, settings: Any) -> None:
        folder = settings.output
        show(f"The model is in {folder}. To score with it, add --weights {kind}={folder}")

    return say_where


def _evaluation(in_words: Callable[[Mapping[str, Any]], str]) -> Callable[[Any, Any], None]:
    def print_evaluation(result: "pd.Series[Any]", settings: Any) -> None:
        from cuebank.storage.evaluations import EVALUATION

        fields = {str(name): value for name, value in result.items()}
        show(in_words(fields))
        if settings.output is None:
            print_text(f"{EVALUATION.dumps(fields).decode()}\n")

    return print_evaluation


def _grammar_result(result: Mapping[str, Any]) -> str:
    lines = [_GRAMMAR_LINE.format_map(result)]
    for name, heading in _GRAMMAR_GROUPS.items():
        lines += ["", f"{heading:26}{'Arcs':>7}{'Accuracy':>10}{'95% interval':>16}"]
        for group in result[f"by_{name}"]:
            numbers = "{arcs:7,}{accuracy:10.3f}{lower:7.3f} to {upper:.3f}".format_map(group)
            lines.append(f"{group[name]:26}{numbers}")
    return "\n".join(lines)


def _lexical_result(result: Mapping[str, Any]) -> str:
    """For animacy, the paper's Table 3."""
    if result["task"] != "animacy":
        unit = "pairs" if "pairs" in result else "nouns"
        counts = {"scored": result[f"{unit}_scored"], "rated": result[unit], "unit": unit}
        return _CORRELATION_LINE.format(**result, **counts)
    lines = [f"{'':10}{'Precision':>10}{'Recall':>8}{'F1':>6}{'Support':>9}"]
    for name in ("inanimate", "animate"):
        row = (result[f"{name}_{metric}"] for metric in ("precision", "recall", "f1", "support"))
        lines.append("{:10}{:10.2f}{:8.2f}{:6.2f}{:9}".format(name.title(), *row))
    overall = (
        "Accuracy {accuracy:.4f} (balanced {balanced_accuracy:.4f}; the larger class is "
        "{majority_accuracy:.4f}), ROC-AUC {auc:.4f}.\n"
        "The model knows {coverage:.1%} of {nouns:,} labelled nouns."
    )
    return "\n".join([*lines, overall.format_map(result)])


_PRINTERS: dict[str, Callable[[Any, Any], None]] = {
    "demo": _study,
    "report": _study,
    **{study.command.name: _study for study in STUDIES if study.command},
    "attend": _attend,
    "query": _query,
    "fit": _fit,
    "loo": _loo,
    "power": _power,
    "trials": _trials,
    "heads": _heads,
    "supertag": _supertag,
    "export": _export,
    "verify": _verify,
    "gpu": _gpu,
    "check": lambda findings, _: print_text(findings.attrs["summary"]),
    "explain": lambda table, _: print_csv(table.round(4)),
    **dict.fromkeys(("parse", "sites"), lambda counts, _: print(counts.to_string(index=False))),
    "train lexical": _trained("lexical"),
    "train supertagger": _trained("supertagger"),
    "train grammar": _trained("grammar"),
    "evaluate lexical": _evaluation(_lexical_result),
    "evaluate supertagger": _evaluation(_TAGGER_LINE.format_map),
    "evaluate grammar": _evaluation(_grammar_result),
    "lexical subjects": lambda table, _: print_csv(table.round({"score": 3, "probability": 6})),
    "lexical neighbours": lambda table, _: print_csv(table.round(3)),
}
