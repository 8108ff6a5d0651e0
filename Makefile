# `make demo` and `make test` set up .venv/ first. WRAP prefixes whatever starts Ray or MLflow.
PYTHON ?= python3
WRAP ?= $(wildcard ../shared/tools/loopback)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test branches test-all lint models servers setup

demo: $(READY)
	$(WRAP) $(BIN)/perspectivist run --out runs/demo

test: $(READY)
	$(WRAP) $(BIN)/coverage run -m pytest -m "not slow"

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
