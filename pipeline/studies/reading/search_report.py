"""What a report and its methods say about the search of all heads."""

import pandas as pd

from cuebank.models.reading.gain import FOLDS
from cuebank.pipeline.glossary import Named
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.figures.head_map import layers_by_heads
from cuebank.pipeline.report.model import Block, Drawing, Notes, Paragraph, Section, Span, Table
from cuebank.pipeline.studies.reading.gain import LEVEL
from cuebank.pipeline.studies.reading.overlap import MOST_SHARED
from cuebank.pipeline.studies.reading.results import Results

CAUTION = (
    "A gain shows that attention holds something that the baseline lacks, and not that this is "
    "memory. A head may also track a word's class, its number of tokens or whether it is repeated. "
    "The search's test is also more sensitive than that of a single predictor: it asks whether a "
    "gain beats what a search finds by chance, and not whether it is above zero in new texts."
)


def answer(results: Results) -> str:
    """With several corpora it only counts, and the section names the heads."""
    tests = results.tables["search"]
    clear = tests[tests["p"] < LEVEL]
    if clear.empty or len(results.words) == 1:
        return prose.sentences(_found(results), _carried(results, False))
    gains = dict.fromkeys(map(prose.tenths, 1000 * clear["delta_ll"].agg(["min", "max"])))
    strict = clear.loc[clear["p_all_corpora"] < LEVEL, "corpus"]
    left = f"a gain remains{_within(results, strict)}" if len(strict) else "none remains"
    return prose.sentences(
        f"In the search, the best head or a mix of heads gains {' to '.join(gains)} thousandths of "
        f"a nat a word{_within(results, clear['corpus'])}. With a correction for all corpora at "
        f"once, {left}.",
        _carried(results, False),
    )


def section(results: Results) -> Section:
    notes = [
        f"The {FOLDS} folds each hold whole {_units(results)}. The best head, and the weights and "
        "penalty of a ridge regression on all heads (the mix), are chosen on nine folds and "
        "tested on the tenth, in turn. The baseline is the top step of the ladder.",
        "To correct for the search, it was done again "
        f"{results.record['search']['permutations']:,} times, with the signs of the baseline's "
        "errors flipped at random for each held-out unit, and for each word form in what its "
        "tokens share. p is the share of those searches in "
        "which any measure's best head or mix gained as much. A loss has p = 1. The intervals "
        "are not corrected.",
        "The test asks whether a gain is more than such a search finds by chance. The interval "
        "asks how large it would be in other texts, so a clear gain's interval may include 0.",
    ]
    blocks: list[Block] = [
        Paragraph(prose.sentences(_found(results), _carried(results, True))),
        Paragraph(CAUTION),
        _search_table(results),
        Paragraph(_ruled_out(results)),
        Notes(notes),
    ]
    if "search-carried" in results.tables:
        blocks.append(_carried_table(results))
    for corpus, heads in results.tables["search-heads"].groupby("corpus", sort=False):
        maps = [_map(results, rows) for _, rows in heads.groupby("measure", sort=False)]
        title = f"Every head in {results.label(str(corpus))}"
        blocks.append(Section(title, maps, is_folded=len(results.words) > 1))
    return Section("A search of all heads", blocks, "search")


def methods(results: Results) -> str:
    said = [
        f"We searched {_searched(results)}, over the top step of the ladder. The {FOLDS} folds "
        f"held whole {_units(results)}. Within the training folds we chose the best head, and the "
        "penalty of a ridge regression on all heads and lags, by Mallows' Cp with a variance "
        "estimated from the differences among those folds. Each choice's gain was measured on "
        "the held-out fold.",
        "We corrected for the search, over heads, measures and the two kinds of choice, by the "
        f"largest gain in each of {results.record['search']['permutations']:,} Freedman-Lane "
        "permutations, which flipped the signs of the baseline's residuals for whole held-out "
        "units, and those of the word forms' estimated random intercepts for whole forms, and "
        "repeated the whole selection.",
        "The detectable effect was the slope of a random head, or a random mix, that this test "
        "found in 80% of simulated corpora.",
    ]
    if (results.tables["search"]["held_out"] != "texts").any():
        said.append(f"In a data set of fewer than {FOLDS} texts, each had an intercept of its own.")
    if "search-carried" in results.tables:
        said.append(
            "The head and the mix chosen on the whole of each data set were then tested on each "
            "other one, with a new slope for each lag, and with the same correction over all the "
            "choices carried to that data set."
        )
    return prose.sentences(*said, _overlaps(results))


def _searched(results: Results) -> str:
    heads = results.tables["search-heads"]
    count = heads.groupby(["layer", "head"]).ngroups
    return f"{prose.joined(heads['measure'].unique())} at all {count:,} heads"


def _within(results: Results, corpora: "pd.Series[str]") -> str:
    """A study of one corpus does not name it."""
    return f" in {prose.joined(corpora.unique())}" if len(results.words) > 1 else ""


def _units(results: Results) -> str:
    reasons = {
        "texts": "texts",
        "sentences": "sentences{} (where texts are single sentences, or too few)",
        "passages": "passages of consecutive sentences{} (where texts are too few)",
    }
    groups = results.tables["search"].groupby("held_out", sort=False)["corpus"]
    if groups.ngroups > 1:
        reasons["texts"] += "{}"
    said = (reasons[str(unit)].format(_within(results, corpora)) for unit, corpora in groups)
    return prose.joined(said)


def _choice(row: "pd.Series[str]") -> str:
    return row["predictor"] or f"the mix for {row['measure']}"


def _found(results: Results) -> str:
    tests, search = results.tables["search"], f"A search of {_searched(results)}"
    clear, several = tests[tests["p"] < LEVEL], len(results.words) > 1
    if clear.empty:
        return (
            f"{search} finds no head, and no mix of heads, that clearly helps on held-out "
            f"words{' in any corpus' if several else ''}."
        )
    places = [
        f"{_within(results, rows['corpus'])} "
        f"({prose.joined(_choice(row) for _, row in rows.iterrows())})"
        for _, rows in clear.groupby("corpus", sort=False)
    ]
    said = f"{search} finds a clear gain on held-out words{';'.join(places)}"
    if not several:
        best = clear.sort_values("delta_ll").iloc[-1]
        gain, lower, upper = 1000 * best[["delta_ll", "lower", "upper"]].to_numpy(float)
        return (
            f"{said}. The {'largest ' if len(clear) > 1 else ''}gain is {prose.tenths(gain)} "
            f"thousandths of a nat a word, with the 95% interval "
            f"{prose.bounds(lower, upper, prose.tenths)}, and its corrected p is "
            f"{prose.probability(best['p'])}."
        )
    if len(others := tests.loc[~tests["corpus"].isin(clear["corpus"]), "corpus"]):
        said += f", and none{_within(results, others)}"
    strict = tests.loc[tests["p_all_corpora"] < LEVEL, "corpus"]
    left = f"a gain remains{_within(results, strict)}" if len(strict) else "none remains"
    return f"{said}. With a correction for all corpora at once, {left}."


def _carried(results: Results, in_full: bool) -> str:
    if (carried := results.tables.get("search-carried")) is None:
        return ""
    apart = carried[carried["shared"] <= MOST_SHARED]
    if apart.empty:
        return _overlaps(results)
    clear = apart[apart["p"] < LEVEL]
    same = clear[clear["same_direction"]]
    said = (
        f"In {len(same) or 'none'} of {len(apart)} tests, the head or mix that was chosen on one "
        "corpus clearly helps on another in the same direction"
    )
    if len(same):
        strict = (same["p_all_corpora"] < LEVEL).sum()
        pairs = same.groupby("corpus", sort=False)["source"].unique()
        said += f" ({strict or 'none'} with a correction for all corpora)"
        listed = (f"on {corpus} from {prose.joined(sources)}" for corpus, sources in pairs.items())
        said += f": {'; '.join(listed)}" if in_full else ""
    opposite = len(clear) - len(same)
    return prose.sentences(
        f"{said}.",
        f"In {opposite}, it helps only with its direction reversed." if opposite else "",
        _overlaps(results) if in_full else "",
    )


def _overlaps(results: Results) -> str:
    if (carried := results.tables.get("search-carried")) is None:
        return ""
    shared = carried.loc[carried["shared"] > MOST_SHARED, ["source", "corpus"]]
    pairs = dict.fromkeys(" and ".join(sorted(pair)) for pair in shared.to_numpy())
    if not pairs:
        return ""
    return (
        f"Some corpora share sentences ({'; '.join(pairs)}), so the tests between them are not "
        "independent, and are not counted."
    )


def _ruled_out(results: Results) -> str:
    bounds = results.tables["search-heads"].dropna(subset="bound").groupby("corpus", sort=False)
    if not bounds.ngroups:
        return ""

    def sizes(by_corpus: "pd.Series[float]") -> str:
        return prose.joined(
            f"{prose.number(size)} {results.time_unit}{_within(results, pd.Series([corpus]))}"
            for corpus, size in by_corpus.items()
        )

    return (
        "No clear gain does not mean no effect. A head's bound in the table is that of the head "
        "that was chosen. One standard deviation of the median head may still change a "
        f"word's time by up to {sizes(bounds['bound'].median())}. The largest bound of any head "
        f"is {sizes(bounds['bound'].max())}. A bound is wide where the baseline holds most of "
        "what a head knows."
    )


def _gain_columns(rows: pd.DataFrame, is_clear: "pd.Series[bool]") -> dict[str, list[Span]]:
    gains = 1000 * rows[["delta_ll", "lower", "upper"]].to_numpy(float)
    return {
        "Gain": [
            Span(prose.bracketed(gain, lower, upper, prose.tenths), "clear" if clear else "")
            for (gain, lower, upper), clear in zip(gains, is_clear, strict=True)
        ],
        "p": list(map(Span, prose.cells(rows["p"], prose.probability))),
    }


def _search_table(results: Results) -> Table:
    tests, unit = results.tables["search"], results.time_unit
    corpora = prose.first_of_each(tests["corpus"]) if len(results.words) > 1 else [""] * len(tests)
    choices = [
        f"head {Named.of(name).retriever} ({folds:.0f} of {FOLDS} folds)"
        if name
        else f"mix (penalty {penalty:g})"
        for name, folds, penalty in tests[["predictor", "folds_chosen", "penalty"]].to_numpy()
    ]
    return Table(
        "What the search of all heads gains",
        {"Corpus": corpora, "Measure": list(tests["measure"]), "Choice": choices},
        {
            **_gain_columns(tests, tests["p"] < LEVEL),
            "Upper bound": prose.cells(tests["bound"]),
            "Detectable": prose.cells(tests["detectable"]),
        },
        "The gain is in held-out log-likelihood, in thousandths of a nat a word, with its 95% "
        "interval, and p is corrected for the whole search in that corpus. The choice is the one "
        "made on the whole corpus, with the number of folds that made it too. The last two "
        f"columns are in {unit} for one standard deviation: the largest effect at any lag that "
        "the 95% intervals allow, and the effect of a random head or mix that the search would "
        "have detected four times in five. A mix's bound is the effect at which a random mix "
        "would have gained more than this one in 97.5% of simulated corpora.",
        name="search",
        file="search.csv",
        layout="stacked",
    )


def _carried_table(results: Results) -> Table:
    rows = results.tables["search-carried"]
    is_clear, is_shared = rows["p"] < LEVEL, rows["shared"] > MOST_SHARED
    direction = rows["same_direction"].map({True: "same", False: "reversed"})
    return Table(
        "Each corpus's choices, tested on the other corpora",
        {
            "Tested on": prose.first_of_each(rows["corpus"]),
            "Chosen on": list(rows["source"]),
            "Choice": [_choice(row) for _, row in rows.iterrows()],
            "Direction": list(direction.where(is_clear, "")),
        },
        {
            **_gain_columns(rows, is_clear & rows["same_direction"] & ~is_shared),
            "Upper bound": prose.cells(rows["bound"]),
            "Detectable": prose.cells(rows["detectable"]),
            "Words shared": prose.cells(rows["shared"].where(rows["shared"] > 0), prose.percent),
        },
        "The head, or the mix's weights, stay as they were chosen, and only a slope for each lag "
        "is fitted. The gain is in thousandths of a nat a word, and p is corrected for all the "
        "choices that were tested on that corpus. The bound at any one lag, and the effect that "
        f"would be detected about four times in five, are in {results.time_unit} for one standard "
        "deviation.",
        list(filter(None, [_overlaps(results)])),
        name="search-carried",
        file="search-carried.csv",
        layout="folded",
    )


def _map(results: Results, heads: pd.DataFrame) -> Drawing:
    corpus, measure = heads[["corpus", "measure"]].iloc[0]
    grid = 1000 * heads.pivot_table("delta_ll", index="layer", columns="head").to_numpy()
    chosen = heads.loc[heads["folds_chosen"] > 0, ["layer", "head"]].to_numpy()
    return Drawing(
        f"search-{corpus}-{measure.replace(':', '-')}",
        f"The gain of {measure} at each head in {results.label(corpus)}",
        "Each cell is that head's own held-out gain. A head is framed if the search chose it in "
        "some fold. The largest cell overstates what its head would gain on new texts, since it "
        "is the best of many.",
        layers_by_heads(grid, "Gain (thousandths of a nat a word)", chosen, is_signed=True),
    )
