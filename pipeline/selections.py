"""Predictors and head selections as users type them, with any files of saved heads opened.

A file is read once, in the plan. What reaches a partition is the list of its heads.
"""

import re
from collections.abc import Sequence
from functools import partial

from cuebank.errors import InputError, shortened
from cuebank.models.retrieval.heads import SavedHeads, split_files
from cuebank.models.retrieval.predictors import Predictor, parse_predictors
from cuebank.pipeline.settings.groups import HeadFileSettings, ModelsSettings
from cuebank.storage.files import locate, within
from cuebank.storage.heads import read_chosen_heads

LONGEST_NAME = 20_000  # characters; a list of all GPT-2 XL's heads has 6,469

_BETWEEN_FILES = re.compile(r"(?<=\.json),\s*", re.IGNORECASE)
_IN_WORKING_DIRECTORY = HeadFileSettings()


def read_predictors(
    names: Sequence[str], files: HeadFileSettings = _IN_WORKING_DIRECTORY, *, texts: bool = False
) -> list[Predictor]:
    for name in names:
        _check_name(name)
    predictors = parse_predictors(names, texts=texts, open_heads=partial(_open, files))
    with_model = [predictor.name for predictor in predictors if predictor.model]
    if with_model and not isinstance(files, ModelsSettings):
        raise InputError(
            f"'{with_model[0]}' names a model in brackets, which only commands that set "
            "several models side by side accept. Name the model with --model."
        )
    return predictors


def read_selection(given: str, files: HeadFileSettings = _IN_WORKING_DIRECTORY) -> str:
    _check_name(selection := given.strip())
    names, weighting = split_files(selection)
    return _open(files, names) if names and not weighting else selection.lower()


def _check_name(name: str) -> None:
    if len(name) > LONGEST_NAME:
        raise InputError(
            f"'{shortened(name, 20)}' has {len(name):,} characters, and the limit for a predictor "
            f"or a list of heads is {LONGEST_NAME:,}. Name layers, as in 8-11, or a file of heads."
        )


def _open(places: HeadFileSettings, files: str) -> SavedHeads:
    """The heads of one file, or of several that are joined by commas."""
    paths = (places.head_files.get(name, name) for name in _BETWEEN_FILES.split(files))
    chosen = [read_chosen_heads(within(locate(places.head_folder), path)) for path in paths]
    model = chosen[0].model
    if any(other.model.revision != model.revision for other in chosen):
        raise InputError(
            f"{files} hold heads of different models. Combine only files that were made for the "
            "same model."
        )
    heads = [(one.layer, one.head) for file in chosen for one in file.heads]
    return SavedHeads.of(heads, files, model.name, model.revision)
