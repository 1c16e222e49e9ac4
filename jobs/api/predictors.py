"""`cuebank.measure` and `cuebank.retriever`."""

import re
import reprlib
from typing import TypeVar

from cuebank.errors import InputError
from cuebank.jobs.built_in import BUILT_IN
from cuebank.models.retrieval.custom import custom_measure, custom_retriever
from cuebank.models.retrieval.measures import MEASURES
from cuebank.models.retrieval.retrievers import RETRIEVERS
from cuebank.models.retrieval.script import Function

Registered = TypeVar("Registered", bound=Function)


def measure(function: Registered, *, name: str | None = None) -> Registered:
    """Make a function of your own a measure, so that `NAME@4.3` or `NAME@actr` is a predictor.

    It can be used as a decorator.

    Parameters
    ----------
    function
        It is called for one head at a time, and returns one number, or None where it has none. It
        takes any of `weights` (an array, with one for each word before the cue), `target` (the
        target's index in that array) and `distractors` (a list of such indices).
    name
        The measure's name. By default it is the function's.

    Returns
    -------
    The function, unchanged.

    Examples
    --------
    >>> @measure  # doctest: +SKIP
    ... def peak(weights):
    ...     return weights.max()
    """
    name = _checked_name("measure", function, name)
    MEASURES[name] = custom_measure(function, name)
    return function


def retriever(function: Registered, *, name: str | None = None) -> Registered:
    """Make a function of your own a retriever, so that `relret@NAME` is a predictor.

    It can be used as a decorator.

    Parameters
    ----------
    function
        It returns a weight of 0 or more for each word before the cue, and cuebank scales them to
        sum to 1. It takes any of `words` (a list of those words), `cue` (the word at which
        retrieval happens), and their supertags, `tags` and `cue_tag`.
    name
        The retriever's name. By default it is the function's.

    Returns
    -------
    The function, unchanged.

    Examples
    --------
    >>> @retriever  # doctest: +SKIP
    ... def long_words(words):
    ...     return [len(word) for word in words]
    """
    name = _checked_name("retriever", function, name)
    RETRIEVERS[name] = custom_retriever(function, name)
    return function


def _checked_name(kind: str, function: object, given: str | None) -> str:
    if not callable(function):
        raise InputError(f"cuebank.{kind} takes a function, not {reprlib.repr(function)}.")
    name = str(getattr(function, "__name__", "") if given is None else given).lower()
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise InputError(
            f"A {kind} cannot be called '{name}'. Give it a name of letters, digits and _ that "
            f'starts with a letter, as in cuebank.{kind}(function, name="mine").'
        )
    if name in BUILT_IN[kind]:
        raise InputError(
            f"cuebank has a {kind} '{name}' already. Give yours another name, such as 'my_{name}'."
        )
    return name
