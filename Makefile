PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PACKAGES := jobs models pipeline storage

.PHONY: install demo test check bench links

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/cuebank demo -o runs/demo

test: install
	$(BIN)/pytest

check: install links
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd build && MYPYPATH=src ../$(BIN)/mypy --config-file ../pyproject.toml
	cd build/src && ../../$(BIN)/lint-imports --config ../../pyproject.toml --no-cache

bench: install
	$(PIP) --editable '.[bench]'
	$(BIN)/python -m benchmarks $(ONLY)

# The package as it is once installed, for tools that read source without importing it.
links:
	rm -rf build/src && mkdir -p build/src/cuebank
	cd build/src/cuebank && ln -s $(addprefix ../../../,$(PACKAGES) $(wildcard cuebank/*.py)) .
