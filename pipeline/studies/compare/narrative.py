"""The answers of a comparison, in plain sentences."""

import math
from collections.abc import Sequence

from cuebank.errors import listing
from cuebank.pipeline.glossary import Named
from cuebank.pipeline.report import prose
from cuebank.pipeline.studies.compare.ranking import CEILING, CONDITIONS, OVER_SURPRISAL
from cuebank.pipeline.studies.compare.results import (
    LEVEL,
    REVERSED,
    RIGHT_SIZE,
    TOO_LARGE,
    TOO_SMALL,
    Results,
    Row,
)
from cuebank.pipeline.studies.compare.sizes import FILLERS, OTHER_ITEMS

MOST_NAMED = 5
LEAST_RELIABLE = 0.5  # a ceiling on by-item correlations below this leaves little to explain
# What a higher value should do to reading, for the measures whose theories agree on that.
_EXPECTED = {
    **dict.fromkeys(("surprisal", "entropy", "nae", "latency"), "slower"),
    **dict.fromkeys(("target", "relret", "correct"), "faster"),
}
_SIZES = {
    RIGHT_SIZE: "which the data cannot tell from people's",
    TOO_SMALL: "which is too small",
    TOO_LARGE: "which is too large",
    REVERSED: "which is the wrong way round",
}
_AFTER = ("at the cue's region", "one region after the cue's")


def milliseconds(value: float) -> str:
    return prose.tenths(value) if abs(value) < 9.95 else f"{value:z,.0f}".replace("-", "−")


def in_ms(row: Row) -> str:
    bounds = prose.bounds(row["lower"], row["upper"], milliseconds)
    return f"{milliseconds(row['effect_ms'])} ms {bounds}"


def where(offset: int) -> str:
    return _AFTER[offset] if offset < len(_AFTER) else f"{offset} regions after the cue's"


def _some(names: Sequence[str], conjunction: str = "and") -> str:
    is_many = len(names) > MOST_NAMED + 1
    return listing(names, MOST_NAMED) if is_many else prose.joined(names, conjunction)


def _label(predictor: str) -> str:
    """The answer comes before the definitions, so it says in words what a coded name means."""
    return Named.of(predictor).labelled() if "@" in predictor else predictor


def people_answer(results: Results) -> str:
    people, clearest = results.people, results.clearest
    if people.empty:
        return "No contrast could be estimated, since too few items have all of its conditions."
    if clearest is None:
        return (
            "People showed no clear difference between the conditions: at every tested region, "
            "each contrast's 95% interval includes zero."
        )
    said = f"The clearest effect is that {in_words(results, clearest)}."
    return prose.sentences(said, _how_many_are_clear(results))


def in_words(results: Results, effect: Row) -> str:
    """A clause on one of people's effects."""
    sides = results.record["contrasts"][results.contrasts.index(effect["contrast"])]["sides"]
    if not sides:
        return f"the contrast “{effect['contrast']}” was {in_ms(effect)}, {where(effect['region'])}"
    if is_faster := effect["effect_ms"] < 0:
        turned = {"effect_ms": "effect_ms", "lower": "upper", "upper": "lower"}
        effect = effect | {new: -effect[old] for new, old in turned.items()}
    speed = "faster" if is_faster else "slower"
    return f"people were {in_ms(effect)} {speed} {sides}, {where(effect['region'])}"


def _how_many_are_clear(results: Results) -> str:
    total, count = len(results.people), int(results.people["is_clear"].sum())
    if total == 1:
        return ""
    verb = "has a 95% interval that excludes" if count == 1 else "have 95% intervals that exclude"
    chance = ", which is about what chance would give" if count <= round(total / 15) else ""
    return f"Of the {total} estimates of a contrast at a region, {count} {verb} zero{chance}."


def people_details(results: Results) -> list[str]:
    """Each contrast that is clear somewhere, at the region where it is clearest."""
    if results.clearest is None:
        return [people_answer(results)]
    clear = results.people[results.people["is_clear"]]
    rows = clear.loc[clear.groupby("contrast", sort=False)["clearness"].idxmax()]
    clauses = [in_words(results, row) for row in rows.to_dict("records")]
    said = [f"{clause[0].upper()}{clause[1:]}." for clause in clauses]
    estimated = results.people["contrast"].unique()
    if unclear := [f"“{name}”" for name in estimated if name not in set(rows["contrast"])]:
        said.append(f"No tested region shows a clear effect of {_some(unclear, 'or')}.")
    return said


def ranking_answer(results: Results) -> str:
    """It must stand alone, since it is the report's headline."""
    said = _who_wins(results)
    if results.helping and _is_against_theory(best := results.gain_of(results.best)):
        said += f" However, it works the wrong way round. {_direction(best)}"
    return said


def _who_wins(results: Results) -> str:
    count, label = len(results.ranking), _label(results.best)
    if not results.drawn:
        return "No predictor could be tested, since none differs between an item's conditions."
    if not results.helping:
        said = f"None of the {count} predictors clearly explains the reading times"
        if count == 1:
            said = f"The data do not show that {label} explains the reading times"
        if beyond := list(map(_label, results.helping_over_surprisal)):
            return f"{said} by itself, but {_some(beyond)} can add to surprisal."
        return f"{said}."
    if count == 1:
        return prose.capitalised(f"{label} explains a part of the reading times.")
    rivals = results.against_best
    tied = rivals.index[~rivals["is_apart"]].intersection(results.drawn, sort=False).tolist()
    said = f"Of the {count} predictors, {label} explains the reading times best"
    if tied:
        others = _some(list(map(_label, tied)), "or")
        return f"{said}, but the data cannot tell it apart from {others}."
    if not rivals["is_apart"].all():
        return f"{said}."
    return f"{said}, and clearly better than {'the other' if count == 2 else 'each of the others'}."


def ranking_details(results: Results) -> list[str]:
    helping, best = results.helping, results.gain_of(results.best)
    said = []
    if helping:
        has = "has a clear gain: it helps" if len(helping) == 1 else "have a clear gain: they help"
        said += [
            f"{_some(helping)} {has} to predict the times of new items and readers.",
            _direction(best),
        ]
    if against := [name for name in helping if _is_against_theory(results.gain_of(name))]:
        said.append(
            f"The gain of {_some(against)} is no support for the theory, since the effect goes in "
            "the opposite direction."
        )
    said += [_over_surprisal(results), _references(results, best)]
    same = results.against_best.index[results.against_best["is_same"]].tolist()
    if same and best["varies"]:
        said.append(
            f"Within items, {_some([results.best, *same])} are the same but for their unit, so no "
            "amount of data on these stimuli could tell them apart."
        )
    return [*filter(None, said), *_untestable(results)]


def _is_against_theory(row: Row) -> bool:
    expected = _EXPECTED.get(Named.of(row["predictor"]).measure)
    return bool(expected and row["direction"]) and row["direction"] != expected


def _direction(best: Row) -> str:
    said = f"A higher value of {best['predictor']} goes with {best['direction']} reading"
    return (
        f"{said}, where its theory predicts the opposite."
        if _is_against_theory(best)
        else f"{said}."
    )


def _over_surprisal(results: Results) -> str:
    tested = results.ranking[f"p{OVER_SURPRISAL}"].notna() & results.ranking["varies"]
    if beyond := results.helping_over_surprisal:
        verb = "adds" if len(beyond) == 1 else "add"
        return f"Once surprisal is in the model, {_some(beyond)} clearly {verb} to it."
    return "No predictor clearly adds to what surprisal explains." if tested.any() else ""


def _references(results: Results, best: Row) -> str:
    ceiling, conditions = results.reference(CEILING), results.reference(CONDITIONS)
    if results.helping and ceiling["lower"] > 0:
        share = best["delta_ll"] / ceiling["delta_ll"]
        reached = "reaches" if share >= 1 else f"is about {share:.0%} of"
        return (
            f"The gain of {best['predictor']} {reached} the noise ceiling, which is what a perfect "
            "predictor would gain."
        )
    if results.helping:
        return ""
    if conditions["lower"] == conditions["upper"] == 0:
        return (
            "The conditions differ only between readers, or only as their words' length does. The "
            "baseline therefore holds their effect, and no predictor can gain from it."
        )
    if conditions["p"] < LEVEL:
        return (
            "The conditions themselves do have a clear gain, so there is an effect that these "
            "predictors miss."
        )
    return (
        "Even the conditions themselves have no clear gain at new items and readers. So the "
        "experiment may be too small to decide, and this is no evidence against the predictors."
    )


def _untestable(results: Results) -> list[str]:
    ranking = results.ranking.set_index("predictor")
    reasons = {
        "The same in all conditions of an item, and so not testable": ~ranking["varies"],
        "Varying mostly as the baseline's terms do, such as length and frequency, and so hard to "
        "test": ranking["varies"] & (ranking["unshared"] < 0.5),
        "Without a value in some sentences, where the item's mean stands in": ranking["defined"]
        < 1,
    }
    return [
        f"{reason}: {_some(ranking.index[is_so].tolist())}."
        for reason, is_so in reasons.items()
        if is_so.any()
    ]


def size_answer(results: Results) -> str:
    if (clearest := results.clearest) is None:
        return "Without a clear effect in people, there is no size to match."
    rows = _at_clearest(results, clearest)
    if (predicted := rows.get(results.best)) is None or not results.drawn:
        return "No predictor gives a size for that effect."
    label, size = _label(results.best), f"{in_ms(predicted)}, {_SIZES[predicted['size']]}"
    if results.helping and predicted["size"] != RIGHT_SIZE:
        said = (
            "A predictor can follow the pattern of the reading times, which is what explaining "
            "them means here, and still miss the size of an effect."
        )
        if predicted["scale"] == FILLERS:
            return (
                f"{said} For the pattern, its conversion to milliseconds is fitted to the "
                "experimental sentences. For the size, it is fitted to the fillers alone, and "
                f"then {label} puts the clearest effect at {size}."
            )
        said += f" For the clearest effect, {label} predicts {size}."
    else:
        said = f"For that effect, {label} predicts {size}."
    if predicted["scale"] == FILLERS:
        return f"{said} Its conversion to milliseconds was fitted to the fillers alone."
    said += " Its conversion to milliseconds was fitted to the other items"
    if _is_against_theory(results.gain_of(results.best)):
        return f"{said}, and has the opposite sign to the one that its theory predicts."
    is_weak = predicted["size"] == RIGHT_SIZE
    return (
        f"{said}, which share the manipulation, so this is a weak test." if is_weak else f"{said}."
    )


def size_details(results: Results) -> list[str]:
    if (clearest := results.clearest) is None:
        return []
    rows, said = _at_clearest(results, clearest), []
    labels = {RIGHT_SIZE: "Not clearly different from people's", REVERSED: "The wrong way round"}
    if len(results.drawn) > 1:
        for size in _SIZES:
            if names := [
                name for name in results.drawn if name in rows and rows[name]["size"] == size
            ]:
                said.append(f"{labels.get(size, size.capitalize())}: {_some(names)}.")
    if (ceiling := clearest["r"]) < LEAST_RELIABLE:
        said.append(
            "Two halves of the readers hardly agree on which items show that effect most, so even "
            f"a perfect predictor would have a correlation by item of {ceiling:.2f}."
        )
    elif (
        ceiling >= LEAST_RELIABLE and (best := rows.get(results.best)) and not math.isnan(best["r"])
    ):
        r = prose.bracketed(best["r"], best["r_lower"], best["r_upper"], prose.hundredths)
        said.append(
            f"By item, {results.best} correlates with that effect at r = {r}, where a perfect "
            f"predictor would reach about {ceiling:.2f}."
        )
    return said


def _at_clearest(results: Results, clearest: Row) -> dict[str, Row]:
    sizes = results.sizes
    is_it = (sizes["contrast"] == clearest["contrast"]) & (sizes["region"] == clearest["region"])
    return {row["predictor"]: row for row in sizes[is_it].to_dict("records")}


def on_scales(results: Results) -> list[str]:
    """How each predictor was turned into milliseconds."""
    fillers, said = results.record["counts"]["fillers"], []
    if names := results.on_scale(FILLERS):
        said.append(
            f"For {_some(names)}, the milliseconds for each unit were fitted to the "
            f"{prose.counted(fillers, 'filler')} alone, with spillover, and then applied to every "
            "region of the experimental sentences."
        )
    if names := results.on_scale(OTHER_ITEMS):
        why = "There are no fillers with times"
        if fillers:
            why = (
                "Fillers give no scale to a predictor that has a value only at a cue"
                if results.on_scale(FILLERS)
                else "The fillers are too few, or the predictors have a value only at a cue"
            )
        said.append(
            f"{why}. So for {_some(names)}, each item's effect is predicted from the value at its "
            "cue, on a scale that was fitted to the other items. Such a scale can match one "
            "contrast by construction. What it tests is the pattern across contrasts and items."
        )
    if names and not fillers:
        said.append("For a stricter test of size, keep the fillers' trials, with all their words.")
    return said


def baseline_terms(results: Results) -> str:
    order = ["the trial's place in the session"] if results.record["has_order"] else []
    terms = ["the region's length", "its words' frequency", "whether it ends the sentence", *order]
    return f"an intercept for each reader and each item at each region, {prose.joined(terms)}"
