# `make run` and `make test` need only a Python that docs/installing.md lists. Both install into .venv.

ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
EXAMPLES_BIN := .venv/examples/$(notdir $(BIN))
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# A worker takes whole files, so each file's servers start once. tests/conftest.py has their order.
PYTEST := $(BIN)/python -m pytest --dist loadfile --no-loadscope-reorder
NPM = $(shell $(PYTHON) -c "import shutil; print(shutil.which('npm') or '')")

# Where pip would find no wheels, make stops with one line. An existing .venv has its own Python.
VENV_PYTHON = $(wildcard $(BIN)/python $(BIN)/python.exe)
stop = $(if $(1),$(error $(1)))
check = $(call stop,$(shell $(or $(VENV_PYTHON),$(PYTHON)) -m tools.platforms $(1)))
MAKE_VENV = $(if $(VENV_PYTHON),,$(PYTHON) -m venv .venv)

export PYTHONDONTWRITEBYTECODE :=

ifndef RUN
RUN := runs/$(shell $(PYTHON) -c "import time; print(time.strftime('%Y%m%d-%H%M%S'))")
endif

.PHONY: run quick test test-gpu pytest lint lint-page types types-here types-windows docs chromium browsers bench examples screenshots

# Train, evaluate and watch an agent. For a quick try: make run TRAIN="--steps 300k"
run: .venv/train-installed
	$(BIN)/yahtzee train --out "$(RUN)" $(TRAIN)
	$(BIN)/yahtzee evaluate "$(RUN)"
	$(BIN)/yahtzee watch "$(RUN)"

# For use while working: the linters, and the tests that are not marked slow.
quick: lint
	$(PYTEST) --numprocesses 2 -m "not slow and not other_libraries and not gpu"

test: .venv/dev-installed
	@$(MAKE) --no-print-directory --jobs 2 pytest types lint lint-page docs

# The tests that need a GPU, and a CUDA build of torch.
test-gpu: .venv/dev-installed
	$(PYTEST) -m gpu tests/agents/training/test_cuda.py

# Four workers suit two cores, since the browser's tests mostly wait.
pytest: chromium
	$(PYTEST) --numprocesses 4

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache

# The page's JavaScript. Without npm it says so, and is skipped. With CI set, it fails instead.
lint-page:
	$(if $(or $(CI),$(NPM)),@$(MAKE) --no-print-directory node_modules/.package-lock.json && npm run --silent lint,@echo "No npm was found, so the page's JavaScript is NOT linted.")

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

types: types-here types-windows

types-here: .venv/dev-installed
	$(BIN)/mypy

types-windows: .venv/dev-installed
	$(BIN)/mypy --platform win32 --cache-dir .mypy_win32_cache

# The docs as a site, in build/docs.
docs: .venv/dev-installed
	$(BIN)/mkdocs build

# If it cannot get one, it says so, and the browser's tests are skipped. With CI set, it fails instead.
chromium: .venv/dev-installed
	$(BIN)/python -m tools.chromium

# One game in Firefox and one in WebKit, on Debian. docs/contributing.md names the packages.
browsers: .venv/dev-installed
	$(BIN)/python -m tools.other_browsers

bench: chromium
	$(BIN)/python -m benchmarks

screenshots: chromium
	$(BIN)/python -m tools.screenshots

# Every example, briefly. RLlib needs a Gymnasium of its own, so they get a second environment.
examples: .venv/examples/installed
	$(EXAMPLES_BIN)/python -m pytest --noconftest -W default tests/examples -m "other_libraries or not other_libraries"

.venv/examples/installed: pyproject.toml examples/requirements.txt
	$(call check,dev)
	$(PYTHON) -m venv .venv/examples
	$(EXAMPLES_BIN)/python -m pip install --quiet --requirement examples/requirements.txt --editable .
	@echo done > $@

.venv/train-installed: pyproject.toml constraints.txt
	$(call check,train)
	$(MAKE_VENV)
	$(INSTALL) --editable ".[train]"
	@echo done > $@

# Most of these files are never imported, and the rest are compiled when they are.
.venv/dev-installed: pyproject.toml constraints.txt
	$(call check,dev)
	$(MAKE_VENV)
	$(INSTALL) --no-compile --editable ".[dev]"
	@echo done > $@
