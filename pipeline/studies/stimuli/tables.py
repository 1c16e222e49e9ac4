"""The tables of a study of stimuli."""

from dataclasses import replace
from string import ascii_lowercase

import pandas as pd

from cuebank.models.conventions import Convention
from cuebank.pipeline.commands.check.baselines import BASELINES
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.glossary import property_label
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.fits import POSTERIOR, comparisons
from cuebank.pipeline.report.model import Block, Span, Table
from cuebank.pipeline.studies.stimuli import narrative
from cuebank.pipeline.studies.stimuli.claims import Finding
from cuebank.pipeline.studies.stimuli.settings import TableSection
from cuebank.storage.files import Json


def findings_tables(
    claimed: list[Finding], others: list[Finding], meanings: narrative.Meanings
) -> list[Block]:
    """A finding never goes to print without its cautions, which a page gives only once."""
    claimed, others = (
        sorted(findings, key=lambda finding: finding.difference is None)
        for findings in (claimed, others)
    )
    used = dict.fromkeys(name for each in (*claimed, *others) for name in narrative.cautions(each))
    letters = dict(zip(used, ascii_lowercase, strict=False))  # in the order of reading
    first = _findings_table(claimed, meanings, letters, claimed=True)
    second = _findings_table(others, meanings, letters, claimed=False)
    repeated = [caution for caution in second.cautions if caution in first.cautions]
    fresh = [caution for caution in second.cautions if caution not in repeated]
    second = replace(second, cautions=fresh, context=" ".join(repeated))
    return [table for table in (first, second) if table.columns]


def _findings_table(
    findings: list[Finding], meanings: narrative.Meanings, letters: dict[str, str], claimed: bool
) -> Table:
    verdicts, statements = [], []
    for finding in findings:
        first, rest = narrative.describe(finding, meanings), [narrative.qualify(finding)]
        verdict = "clear" if finding.is_clear else "unclear"
        if finding.one_sided:
            verdict = narrative.shown_verdict(finding)
        if claimed:
            first, rest, verdict = (
                finding.claim.text,
                [first, *rest],
                narrative.shown_verdict(finding),
            )
        if marks := ", ".join(sorted(letters[name] for name in narrative.cautions(finding))):
            first += f" ({marks})"
        statements.append(Span(first, "claim" if claimed else "", details=rest))
        verdicts.append(Span(verdict, f"verdict {verdict.replace(' ', '-')}"))
    used = {name for finding in findings for name in narrative.cautions(finding)}
    found = [None if finding.constant else finding.difference for finding in findings]
    return Table(
        "The claims and their verdicts" if claimed else "The effects in the regressions",
        {"Verdict": verdicts, "Claim" if claimed else "Effect": statements},
        {
            "Difference": [prose.number(each.mean) if each else "" for each in found],
            "95% CrI": [prose.bounds(each.lower, each.upper) if each else "" for each in found],
            "Smallest effect": [
                f"±{finding.smallest_effect:g}" if finding.smallest_effect else ""
                for finding in findings
            ],
        },
        f"Each difference is in the unit of its own regression. {POSTERIOR} A difference is clear "
        "when its interval excludes zero.",
        [
            f"Findings marked ({letters[name]}): {narrative.CAUTIONS[name]}"
            for name in letters
            if name in used
        ],
        name="verdicts" if claimed else "findings",
        file="verdicts.csv" if claimed else "",
        layout="claims",
    )


def design_table(findings: pd.DataFrame, item: str | None) -> Table:
    flagged = findings[findings["flagged"] & findings["difference"].notna()]
    return Table(
        "What else differs between the conditions",
        {
            "Comparison": prose.first_of_each(comparisons(flagged)),
            "Property": [property_label(name) for name in flagged["check"]],
        },
        {
            "First": prose.cells(flagged["mean"], prose.hundredths),
            "Second": prose.cells(flagged["against_mean"], prose.hundredths),
            "Difference": prose.cells(flagged["difference"], prose.signed),
        },
        "First and Second are the means of the two conditions, in the order that the comparison "
        f"names them{f', paired by {item}' if item else ''}. A difference is listed if it is "
        "at least a quarter of a word or token, 0.3 in Zipf frequency (twice as common), or one "
        "unknown word in ten sentences.",
        name="design-check",
        file="design-check.csv",
    )


def means_table(means: pd.DataFrame, wanted: TableSection, number: int) -> Table:
    published = f"Published figures: {prose.joined(wanted.published)}." if wanted.published else ""
    return Table(
        wanted.title or f"Means by {wanted.by}",
        {wanted.by: means.index.tolist()},
        {str(name): prose.cells(values) for name, values in means.items()},
        prose.sentences(wanted.caption, published),
        name=f"means-{number}",
    )


def factorial_tables(tests: pd.DataFrame) -> list[Table]:
    def labels(rows: pd.DataFrame) -> dict[str, list[str]]:
        predictors = prose.first_of_each(rows["predictor"])
        return {"Predictor": predictors, "Effect": rows["contrast"].tolist()}

    def tested(rows: pd.DataFrame, heading: str, statistic: str) -> dict[str, list[str]]:
        return {
            "Mean": prose.cells(rows["mean"]),
            "95% CI": prose.intervals(rows),
            heading: prose.cells(rows[statistic]),
            "df": list(map(str, rows["df"])),
            "p": prose.cells(rows["p"], prose.probability),
        }

    is_effect = tests["is_effect"].astype(bool)
    effects, pairs = tests[is_effect], tests[~is_effect]
    caption = (
        "Items are the unit, and df is that of the error. No p is corrected for the number of "
        "tests. A difference that is the same in every item has no test."
    )
    explained = {"Partial η²": prose.cells(effects["partial_eta_squared"], prose.hundredths)}
    return [
        Table(
            "Two-way repeated-measures ANOVA",
            labels(effects),
            tested(effects, "F", "f") | explained,
            caption,
            name="anova",
            file="factorial.csv",
        ),
        Table(
            "The same effects in the regressions and in the baselines",
            labels(effects),
            {
                "Mean": prose.cells(effects["posterior_mean"]),
                "95% CrI": prose.intervals(effects, columns="posterior_{}"),
                **{name: prose.cells(effects[name]) for name in BASELINES},
            },
            layout="folded",
        ),
        Table(
            "Paired t-tests between conditions",
            labels(pairs),
            tested(pairs, "t", "t"),
            caption,
            name="t-tests",
            layout="folded",
        ),
    ]


def tagging_table(mixing: pd.DataFrame, convention: Convention) -> Table:
    used = {"grammar": (1, 0), "mixed": (convention.grammar_weight, convention.lexical_weight)}
    weights = mixing[["grammar_weight", "lexical_weight"]]
    rows = pd.concat(
        {model: mixing[(weights == list(pair)).all(axis=1)] for model, pair in used.items()}
    )
    return Table(
        "Effects on the target's share of retrieval, by the tagger's mode",
        {
            "Model": prose.first_of_each(rows.index.get_level_values(0)),
            "Tagging": prose.first_of_each(rows["tagging"]),
            "Effect": rows["effect"].tolist(),
        },
        {
            "Mean": prose.cells(rows["mean"]),
            "95% CI": prose.intervals(rows),
            "Accuracy": prose.cells(rows["correct"]),
        },
        "The tagger sees the whole sentence, or only the prefix that ends at the cue.",
        file="mixing.csv",
    )


def choices_table(choices: pd.DataFrame) -> Table:
    headings = {"treebank": "Treebank", "correct": "All", "misled": "Misled", "astray": "Astray"}
    figures = choices.drop(columns="choice").rename(columns=headings)
    return Table(
        "The mixed model's accuracy under other choices in its training",
        {"Training": choices["choice"].tolist()},
        {str(name): prose.cells(values, prose.hundredths) for name, values in figures.items()},
        "Treebank is the grammar model's accuracy on the English Web Treebank's development set, "
        "by which the bundled one was chosen among those with the paper's window of 2. The other "
        "columns are for the bundled items: the accuracy in each condition and in all, the share "
        "of sentences in which the distractor is retrieved (misled), and the share in which "
        "another word is (astray). This was measured when the models were trained, and not in this "
        "run.",
    )


def animacy_table(probe: Json) -> Table:
    classes = ["inanimate", "animate"]
    scores = {
        metric.capitalize(): [prose.hundredths(probe[f"{name}_{metric}"]) for name in classes]
        for metric in ("precision", "recall", "f1")
    }
    return Table(
        "Animacy, as read from the bundled lexical model's vectors",
        {"Class": classes},
        scores | {"Nouns": [f"{probe[f'{name}_support']:,}" for name in classes]},
        f"After Yue & Hale's Table 3. Accuracy is {probe['accuracy']:.3f} and ROC-AUC "
        f"{probe['auc']:.3f}; the paper has 0.913 and 0.967. This was measured when the model was "
        "trained, and not in this run.",
    )


def scores_table(summary: pd.DataFrame) -> Table:
    headings = {"mean": "Mean", "std": "SD", "min": "Minimum", "max": "Maximum"}
    numbers = {heading: prose.cells(summary[name]) for name, heading in headings.items()}
    rows = {"Rows": prose.cells(summary["count"], "{:,.0f}".format)}
    return Table("Scores", {"Predictor": summary.index.tolist()}, rows | numbers, file="scores.csv")


def diagnostics_table(fits: list[FitResult]) -> Table:
    samplers, checks = ([fit.manifest[key] for fit in fits] for key in ("sampling", "diagnostics"))
    return Table(
        "How well each regression was sampled",
        {
            "Regression": [fit.name for fit in fits],
            "Sound": ["no" if fit.problems else "yes" for fit in fits],
        },
        {
            "Chains × draws": [f"{each['chains']} × {each['draws']}" for each in samplers],
            "Divergences": [str(each["divergences"]) for each in checks],
            "Highest R-hat": [f"{each['max_r_hat']:.3f}" for each in checks],
            "Lowest ESS": [f"{each['min_ess']:.0f}" for each in checks],
        },
        "Sampling is sound when no draw diverges, every R-hat is at most 1.01, and every effective "
        "sample size (ESS) is at least 400.",
    )
