# `make demo` and `make test` set up .venv/ first. WRAP prefixes whatever starts Ray or MLflow.
PYTHON ?= python3
WRAP ?= $(wildcard ../shared/tools/loopback)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test test-thorough test-slow test-all findings rest branches lint models servers setup \
	install-check

demo: $(READY)
	$(WRAP) $(BIN)/perspectivist run --ray --out runs/demo

# The tests have three tiers: those without a marker, `thorough` and `slow`.
test: $(READY)
	@$(MAKE) --no-print-directory --jobs 2 --output-sync findings rest \
		TIER="not thorough and not slow" PYTEST="$(BIN)/coverage run -m pytest"

test-thorough: $(READY)
	@$(MAKE) --no-print-directory --jobs 2 --output-sync findings rest TIER="thorough and not slow"

test-slow: $(READY)
	@$(MAKE) --no-print-directory --jobs 2 --output-sync findings rest TIER=slow

test-all: test test-thorough test-slow

# A tier runs as two halves at once. The second has Ray's tests.
FINDINGS := $(addprefix tests/,analyses dashboards evaluation features judges labels measures \
	pinned projects stats study systems topics)
PYTEST := $(BIN)/pytest

findings:
	OMP_NUM_THREADS=1 $(WRAP) $(PYTEST) -m "$(TIER)" $(FINDINGS)

rest:
	$(WRAP) $(BIN)/pytest -m "$(TIER)" $(addprefix --ignore=,$(FINDINGS))

# After `make test`: fails unless it reached every branch that words a finding.
branches: $(READY)
	$(BIN)/coverage report

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# `pip install .` as a user types it: in a new environment, with Python's own pip and no pins.
# Only PyTorch comes first, since pip would otherwise fetch gigabytes of CUDA.
install-check:
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(PYTHON) -m venv "$$scratch"; \
	pip="$$scratch/bin/pip install --quiet --disable-pip-version-check --no-compile"; \
	$$pip $$(grep '^torch==' requirements-dev.txt); \
	timeout 600 $$pip .; \
	$(WRAP) "$$scratch/bin/perspectivist" run --ray --algorithms bias --out "$$scratch/run"

# The real encoder that some tests use (90 MB). They are skipped without it.
models: $(READY)
	$(BIN)/hf download --quiet sentence-transformers/all-MiniLM-L6-v2 \
		config.json model.safetensors tokenizer.json tokenizer_config.json vocab.txt \
		modules.json config_sentence_transformers.json sentence_bert_config.json 1_Pooling/config.json

# The S3 server that some tests start, from conda-forge. They are skipped without it.
servers: .venv/seaweedfs

.venv/seaweedfs: | $(READY)
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge seaweedfs

setup: $(READY)

$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c requirements-dev.txt -e ".[dev]"
	touch $@
