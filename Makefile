# `make demo` and `make test` set up .venv/ first. WRAP prefixes whatever starts Ray or MLflow.
PYTHON ?= python3
WRAP ?= $(wildcard ../shared/tools/loopback)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test test-findings test-rest branches test-all lint models servers setup

demo: $(READY)
	$(WRAP) $(BIN)/perspectivist run --out runs/demo

# Two halves at once. The first is measured for `make branches`, and the second has Ray's tests.
FINDINGS := $(addprefix tests/,dashboards evaluation experiments inference judges labels people projects)

test: $(READY)
	@$(MAKE) --no-print-directory --jobs 2 --output-sync test-findings test-rest

test-findings: $(READY)
	OMP_NUM_THREADS=1 $(WRAP) $(BIN)/coverage run -m pytest -m "not slow" $(FINDINGS)

test-rest: $(READY)
	$(WRAP) $(BIN)/pytest -m "not slow" $(addprefix --ignore=,$(FINDINGS))

# After `make test`: fails unless it reached every branch that words a finding.
branches: $(READY)
	$(BIN)/coverage report

test-all: $(READY)
	$(WRAP) $(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The real encoder that some tests use (90 MB). They are skipped without it.
models: $(READY)
	$(BIN)/hf download --quiet sentence-transformers/all-MiniLM-L6-v2 \
		config.json model.safetensors tokenizer.json tokenizer_config.json vocab.txt

# The S3 server that some tests start, from conda-forge. They are skipped without it.
servers: .venv/seaweedfs

.venv/seaweedfs: | $(READY)
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge seaweedfs

setup: $(READY)

$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c requirements-dev.txt -e ".[dev]"
	touch $@
