# `make demo` and `make test` set up .venv/ first. WRAP prefixes whatever starts Ray or MLflow.
PYTHON ?= python3
WRAP ?= $(wildcard ../shared/tools/loopback)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint setup

demo: $(READY)
	$(WRAP) $(BIN)/perspectivist run --out runs/demo

test: $(READY)
	$(WRAP) $(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(READY)

$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt -e ".[dev]"
	touch $@
