# `make demo` and `make test` set up .venv/ first. WRAP prefixes whatever starts Ray or MLflow.
PYTHON ?= python3
WRAP ?= $(wildcard ../shared/tools/loopback)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint models setup

demo: $(READY)
	$(WRAP) $(BIN)/perspectivist run --out runs/demo

test: $(READY)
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

setup: $(READY)

$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c requirements-dev.txt -e ".[dev]"
	touch $@
