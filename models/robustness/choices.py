"""The defensible ways to compute a predictor."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import product

from more_itertools import unique_everseen

from cuebank.errors import InputError, suggestion
from cuebank.models.conventions import Convention, as_typed, resolve_convention
from cuebank.models.language.info import ModelInfo
from cuebank.models.retrieval.heads import BY_FUNCTION, WEIGHTINGS, SavedHeads, select_heads
from cuebank.models.retrieval.predictors import Predictor

RAW = "raw"
MOST_COMBINATIONS = 30_000

# The logarithm and the pooling of heads only rescale a predictor, so they are not here.
DEFENSIBLE = {
    "start_token": ("no", "yes"),
    "case": ("keep", "lower"),
    "cue_piece": ("last", "first"),
    "piece_pooling": ("sum", "mean", "max"),
    "entropy_over": ("words", "pieces"),
    "entropy_self": ("drop", "keep"),
    "entropy_renormalise": ("no", "yes"),
    "nae_over": ("words", "pieces"),
    "count_start": ("no", "yes"),
    "surprisal": ("plain", "corrected"),
    "tagging": ("sentence", "prefix"),
    "weighting": (RAW, *WEIGHTINGS),
}
_IN_ANY_MODEL = ("all", *BY_FUNCTION)
_OF_HEADS = ("start_token", "case", "cue_piece", "piece_pooling", "weighting")
_OF_MEASURE = {
    "entropy": ("entropy_over", "entropy_self", "entropy_renormalise", "count_start"),
    "nae": ("nae_over", "count_start"),
    "delta_nae": ("nae_over", "count_start"),
    "manhattan": ("nae_over",),
    "step_emd": ("nae_over",),
}
_OF_WORD = {"surprisal": ("start_token", "case", "surprisal"), "pieces": ("case",)}


@dataclass(frozen=True)
class Way:
    """One way to compute the predictor."""

    convention: Convention
    model: ModelInfo | None = None
    selection: str = ""  # empty, like the weighting, unless it uses heads
    weighting: str = ""


@dataclass(frozen=True)
class Combination:
    settings: Mapping[str, str]  # each choice's value, as a user would type it
    predictor: str
    way: Way


def measure_name(predictor: Predictor) -> str:
    return predictor.name.partition("@")[0].strip().lower()


def choices_for(
    predictor: Predictor, reference: Convention, vary: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """The values of each choice that could matter, the reference's first.

    `vary` replaces a choice's other values, and may name any choice of a convention.
    """
    if predictor.uses_heads:
        names = [*_OF_HEADS, *_OF_MEASURE.get(measure_name(predictor), ())]
    elif predictor.word_retriever:
        names = ["tagging"] if "supertagger" in predictor.word_retriever.kinds(reference) else []
    else:
        names = list(_OF_WORD.get(predictor.of_word, ()))
        if any(predictor.memory):  # it is always read after a start token
            names.remove("start_token")
    others: dict[str, Sequence[str]] = {name: DEFENSIBLE[name] for name in names}
    for given, values in vary.items():
        name = given.strip().lower().replace("-", "_")
        others[name] = [_checked(name, value, predictor) for value in values]
    current = asdict(reference) | {"weighting": predictor.weighting or RAW}
    return {
        name: list(dict.fromkeys([as_typed(current[name]), *rest])) for name, rest in others.items()
    }


def selections_for(
    predictor: Predictor,
    models: Sequence[ModelInfo],
    given: Sequence[str],
    heads_in: Callable[[ModelInfo, str], str],
) -> dict[ModelInfo, list[str]]:
    """Each model's head selections. Numbered heads mean something in the first model only.

    `heads_in` puts a model's own heads in place of a name such as subject_head.
    """
    first, named = models[0], predictor.selection
    if "each" in (named, *given):
        raise InputError(
            "'each' gives a separate predictor for every head, and a curve is about one "
            "predictor. Choose one selection, such as 4.3."
        )
    layers = {layer for layer, _ in select_heads(heads_in(first, named), first)}
    selections = {m: [named] if m == first or named in _IN_ANY_MODEL else [] for m in models}
    for selection in given:
        if isinstance(selection, SavedHeads):
            owners = [model for model in models if model.revision == selection.revision]
        else:
            owners = list(models) if selection in _IN_ANY_MODEL else []
        for model in owners or [first]:
            selections[model].append(selection)
    if not given:
        for model in models:
            if model == first and len(layers) == 1:
                selections[model].append(str(min(layers)))
            if model.is_gpt2_small:
                selections[model].append("syntactic")
            last_third = f"{2 * model.layers // 3}-{model.layers - 1}"
            selections[model] += [last_third, "all"]
    for model, listed in selections.items():
        if not listed:
            raise InputError(
                f"None of the head selections is for '{model.name}'. Add --heads=all, or a file "
                "that `cuebank heads --save` made for it."
            )
        numbered = [heads_in(model, selection) for selection in listed]
        selections[model] = list(unique_everseen(numbered, partial(select_heads, model=model)))
    return selections


def combine(
    predictor: Predictor,
    reference: Convention,
    choices: Mapping[str, Sequence[str]],
    selections: Mapping[ModelInfo, Sequence[str]],
) -> list[Combination]:
    """Every combination that exists, the reference first. A model may have no selections."""
    sources = [(model, one) for model, listed in selections.items() for one in listed or [""]]
    if (count := max(len(sources), 1) * math.prod(map(len, choices.values()))) > MOST_COMBINATIONS:
        raise InputError(
            f"The choices make {count:,} combinations, and the limit is {MOST_COMBINATIONS:,}. "
            "Hold some fixed, as in --vary case=keep."
        )
    combinations, measure = [], measure_name(predictor)
    for values in product(*choices.values()):
        settings = dict(zip(choices, values, strict=True))
        weighting = settings.get("weighting", RAW).replace(RAW, "")
        changes = {name: value for name, value in settings.items() if name != "weighting"}
        convention = _simplest(resolve_convention(None, changes, reference), reference, measure)
        if convention.word_value != "cue" and predictor.is_paired:
            raise InputError(
                "The measure emd needs one query position for each cue, so word_value cannot vary."
            )
        if not sources:
            combinations.append(Combination(settings, predictor.name, Way(convention)))
        for model, selection in sources:
            if weighting == "residual" and model.family != "gpt2":
                continue
            named, name = {"model": model.name}, predictor.name
            if selection:
                named["heads"] = getattr(selection, "source", selection)
                name = f"{measure}@{named['heads']}:{weighting}".removesuffix(":")
            way = Way(convention, model, str(selection), weighting)
            combinations.append(Combination(named | settings, name, way))
    return combinations


def _simplest(convention: Convention, reference: Convention, measure: str) -> Convention:
    """A choice that another makes idle is put back, so that the same thing is computed once."""
    if not convention.start_token:
        convention = replace(convention, count_start=reference.count_start)
    if measure in _OF_MEASURE and getattr(convention, _OF_MEASURE[measure][0]) == "pieces":
        convention = replace(convention, piece_pooling=reference.piece_pooling)
    return convention


def _checked(name: str, value: str, predictor: Predictor) -> str:
    if name in ("heads", "model"):
        raise InputError(f"To vary the {name}, give --{name} once for each.")
    if name != "weighting":
        return as_typed(getattr(resolve_convention(None, {name: value}), name))
    if not predictor.uses_heads:
        raise InputError(f"'{predictor.name}' uses no heads, so it has no weighting to vary.")
    if value.strip().lower() not in DEFENSIBLE[name]:
        raise InputError(f"There is no weighting '{value}'. {suggestion(value, DEFENSIBLE[name])}")
    return value.strip().lower()
