# `make run` and `make test` need only Python 3.11 or later. Both install into .venv.

ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
EXAMPLES_BIN := .venv/examples/$(notdir $(BIN))
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

export PYTHONDONTWRITEBYTECODE :=

ifndef RUN
RUN := runs/$(shell $(PYTHON) -c "import time; print(time.strftime('%Y%m%d-%H%M%S'))")
endif

.PHONY: run test lint lint-windows chromium bench examples screenshots

# Train, evaluate and watch an agent. For a quick try: make run TRAIN="--steps 300k"
run: .venv/train-installed
	$(BIN)/yahtzee train --out "$(RUN)" $(TRAIN)
	$(BIN)/yahtzee evaluate "$(RUN)"
	$(BIN)/yahtzee watch "$(RUN)"

test: .venv/dev-installed
	@$(MAKE) --no-print-directory --jobs 3 lint lint-windows chromium
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lint-windows: .venv/dev-installed
	$(BIN)/mypy --platform win32 --cache-dir .mypy_win32_cache

# If it cannot get one, it says so, and the browser's tests are skipped. With CI set, it fails instead.
chromium: .venv/dev-installed
	$(BIN)/python -m tools.chromium

bench: .venv/dev-installed
	$(BIN)/python -m benchmarks

screenshots: chromium
	$(BIN)/python -m tools.screenshots

# Every example, briefly. RLlib needs a Gymnasium of its own, so they get a second environment.
examples: .venv/examples/installed
	$(EXAMPLES_BIN)/python -m pytest --noconftest -W default tests/test_examples.py -m "rllib or not rllib"

.venv/examples/installed: pyproject.toml examples/requirements.txt
	$(PYTHON) -m venv .venv/examples
	$(EXAMPLES_BIN)/python -m pip install --quiet --requirement examples/requirements.txt --editable .
	@echo done > $@

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/train-installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) --editable ".[train]"
	@echo done > $@

# Most of these files are never imported, and the rest are compiled when they are.
.venv/dev-installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) --no-compile --editable ".[sweep,multiplayer,plots,web,datasets,dev]"
	@echo done > $@
