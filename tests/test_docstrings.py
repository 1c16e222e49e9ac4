"""The examples in docstrings give what they show."""

import doctest
import inspect
from importlib import import_module
from unittest.mock import MagicMock, create_autospec

import pytest
from code_blocks import ROOT

import cuebank
from cuebank.models.retrieval.locality import OF_TREES
from cuebank.models.retrieval.measures import MEASURES
from cuebank.models.retrieval.properties import OF_SPELLING
from cuebank.models.retrieval.retrievers import RETRIEVERS

WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removeprefix("cuebank.")
    for layer in ("cuebank", "jobs", "models", "pipeline", "storage")
    for file in sorted((ROOT / layer).rglob("*.py"))
    if ">>> " in file.read_text("utf-8")
]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_hold(module):
    failed, attempted = doctest.testmod(import_module(f"cuebank.{module}"))
    assert attempted or skipped_examples(module)
    assert not failed


def test_every_measure_and_retriever_documents_its_parameters_result_and_an_example():
    functions = [each.compute for each in (*MEASURES.values(), *RETRIEVERS.values())]
    functions += [*OF_SPELLING.values(), *(each.of_words for each in OF_TREES.values())]
    for function in filter(inspect.isfunction, functions):  # a script's are wrapped in objects
        for part in ("Args:", "Returns:", ">>> "):
            assert part in function.__doc__, f"{function.__name__} lacks {part}"


def skipped_examples(module):
    tests = doctest.DocTestFinder().find(import_module(f"cuebank.{module}"))
    return [one.source for test in tests for one in test.examples if doctest.SKIP in one.options]


def test_examples_that_need_files_or_a_cluster_at_least_fit_their_functions():
    functions = {
        name: create_autospec(getattr(cuebank, name), return_value=MagicMock())
        for name in cuebank.__all__
        if name.islower()
    }
    for module in WITH_EXAMPLES:
        for source in skipped_examples(module):
            exec(source, functions)  # a call with an unknown or a missing argument raises
    assert functions["fit"].called
