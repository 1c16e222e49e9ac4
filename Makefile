PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PIPELINE := en_core_web_sm
PIPELINE_VERSION := 3.8.0
PACKAGES := jobs models pipeline storage

.PHONY: install resolve demo test test-slow test-install drill claims commands docs serve-docs check bench links
.PHONY: weights wikipedia lexical-weights supertagger-weights grammar-weights training-choices

install: .venv/.installed .venv/.pipeline

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable '.[dev]'
	touch $@

# spaCy's pipelines are not on PyPI. Only `parse` needs one, so a failure stops nothing else.
.venv/.pipeline: | .venv/.installed
	@site=$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))'); \
	if test -d "$$site/$(PIPELINE)" \
		|| { command -v micromamba >/dev/null \
			&& micromamba create --quiet --yes --prefix "$(CURDIR)/build/pipeline" --no-deps \
				--channel conda-forge spacy-model-$(PIPELINE)=$(PIPELINE_VERSION) \
			&& cp -R build/pipeline/$(PIPELINE)* "$$site"; } \
		|| $(BIN)/python -m spacy download --direct $(PIPELINE)-$(PIPELINE_VERSION); \
	then touch $@; \
	else echo "cuebank parse still needs: $(BIN)/python -m spacy download $(PIPELINE)" >&2; fi

# Checks that the pins have a solution, made of wheels, on the machines that users have. An install
# cannot show this: PyTorch's CPU build, for one, lacks the requirements of its usual Linux build.
PLATFORMS := x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin x86_64-pc-windows-msvc
PYTHON_VERSIONS := 3.11 3.12 3.13
PINS ?= constraints.txt

resolve: build/uv/.installed
	@set -e; for platform in $(PLATFORMS); do for version in $(PYTHON_VERSIONS); do \
		echo "Resolving for Python $$version on $$platform"; \
		MACOSX_DEPLOYMENT_TARGET=14.0 build/uv/bin/uv pip compile pyproject.toml --quiet \
			--all-extras --constraints $(PINS) --only-binary :all: --python build/uv/bin/python \
			--python-platform $$platform --python-version $$version >/dev/null; \
	done; done

build/uv/.installed: constraints.txt
	$(PYTHON) -m venv build/uv
	build/uv/bin/python -m pip install --quiet --constraint constraints.txt uv
	touch $@

demo: install
	$(BIN)/cuebank demo -o runs/demo

# The tests of object storage need a real S3 server, and are skipped without one.
.venv/.s3: | .venv/.installed
	@if command -v weed >/dev/null \
		|| { command -v micromamba >/dev/null \
			&& micromamba create --quiet --yes --prefix "$(CURDIR)/build/s3" \
				--channel conda-forge seaweedfs \
			&& ln -sf "$(CURDIR)/build/s3/bin/weed" $(BIN)/weed; }; \
	then touch $@; \
	else echo "The tests of S3 need SeaweedFS: put weed on the PATH." >&2; fi

PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --no-loadscope-reorder

test: install .venv/.s3
	$(PYTEST) --dist loadfile -m 'not slow'

# Tests that kill processes, cut off servers, start workers afresh, read a whole treebank or run
# the whole demo.
test-slow: install .venv/.s3
	$(PYTEST) --dist loadfile -m slow

# Installs the wheel elsewhere, and runs the demo and the tutorials there. BORROW=1 takes the
# dependencies from .venv, and ONLY picks tests, as in ONLY='not demo'.
test-install: install
	CUEBANK_BORROW=$(BORROW) $(BIN)/pytest --durations 0 tests/install -k '$(ONLY)'

# Slow, and some need root: fifty kills, a real cron, SLURM and Kubernetes API server, calibration
# by simulation, and fits against R.
drill: install .venv/.s3
	OMP_NUM_THREADS=1 $(BIN)/pytest --capture=no tests/drills/$(if $(ONLY),test_$(ONLY).py)

check: install links
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd build && MYPYPATH=src ../$(BIN)/mypy --config-file ../pyproject.toml
	cd build/src && ../../$(BIN)/lint-imports ../../pyproject.toml --no-cache

# TransformerLens asks for an older transformers than ours, though it works with it. So it gets a
# folder of its own, which only its benchmark looks in.
LENS := transformer-lens==4.5.0 accelerate==1.16.0 beartype==0.23.1 datasets==5.2.0 dill==0.4.1 \
	einops==0.8.2 fancy-einsum==0.0.3 jaxtyping==0.3.11 multiprocess==0.70.19 typeguard==4.8.0 \
	wadler-lindig==0.1.8 xxhash==4.1.0

build/lens: | .venv/.installed
	-$(BIN)/python -m pip install --quiet --no-deps --target $@ $(LENS)

bench: install build/lens
	$(PIP) --editable '.[bench]'
	$(BIN)/python -m benchmarks $(ONLY)

DATA ?= ../shared/data
EWT := $(DATA)/ud-english-ewt/en_ewt-ud
WORK := runs/weights
BUNDLED := storage/bundled

# Rewrites docs/claims.md from the bundled jobs.
claims: install
	$(BIN)/python docs/generate/claims.py runs $(DATA)

# Rewrites docs/reference/commands.md from the commands' settings.
commands: install
	$(BIN)/python docs/generate/commands.py

# Builds the manual into build/site. A dead link or anchor, or a page left out of the menu, fails.
docs: install
	$(BIN)/python -m mkdocs build

# The site's search needs a server. This one listens on loopback.
serve-docs: install
	$(BIN)/python -m mkdocs serve

# Rebuilds the bundled models and their stored evaluations, from the public data in DATA.
weights: lexical-weights supertagger-weights grammar-weights training-choices

LEXICAL := $(WORK)/wikipedia --min-count 5 --dimensions 128 --epochs 8 --replicas 1 \
	--merge-every 100000000
GRAMMAR := $(EWT)-train.conllu.xz --corpus $(WORK)/wikipedia --overwrite

wikipedia: install
	$(BIN)/cuebank parse $(DATA)/wikipedia-en -o $(WORK)/wikipedia

lexical-weights: wikipedia
	$(BIN)/cuebank train lexical $(LEXICAL) -o $(WORK)/lexical
	$(BIN)/cuebank lexical shrink $(WORK)/lexical -o $(BUNDLED)/lexical.safetensors
	$(BIN)/cuebank evaluate lexical $(DATA)/wordnet -o $(BUNDLED)/lexical-animacy.json \
		--plot $(BUNDLED)/lexical-animacy.svg

supertagger-weights: install
	$(BIN)/cuebank train supertagger $(EWT)-train.conllu.xz -o $(WORK)/supertagger
	cp $(WORK)/supertagger/model.safetensors $(BUNDLED)/supertagger.safetensors

grammar-weights: wikipedia
	$(BIN)/cuebank train grammar $(GRAMMAR) -o $(WORK)/grammar
	cp $(WORK)/grammar/model.safetensors $(BUNDLED)/grammar.safetensors
	$(BIN)/cuebank train grammar $(GRAMMAR) -o $(WORK)/grammar-obj --relation obj --sentences 10000
	cp $(WORK)/grammar-obj/model.safetensors $(BUNDLED)/grammar-obj.safetensors
	$(BIN)/cuebank ablate $(EWT)-train.conllu.xz $(EWT)-test.conllu.xz -o $(WORK)/windows.csv
	cp $(WORK)/windows.csv $(BUNDLED)/grammar-windows.csv

training-choices: wikipedia
	$(BIN)/cuebank train lexical $(LEXICAL) -o $(WORK)/lexical-pronoun --relative-pronouns pronoun
	$(BIN)/cuebank lexical shrink $(WORK)/lexical-pronoun -o $(WORK)/lexical-pronoun.safetensors
	$(BIN)/python -m benchmarks.choices $(DATA) $(WORK)

# The package as it is once installed, for tools that read source without importing it.
links:
	rm -rf build/src && mkdir -p build/src/cuebank
	cd build/src/cuebank && ln -s $(addprefix ../../../,$(PACKAGES) $(wildcard cuebank/*.py cuebank/*.pyi)) .
