PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test test-oldest lint benchmark schema

demo: .venv/.base
	@$(BIN)/harness run demo/week-1.yaml --out results/demo/week-1 --note "a larger English model" > /dev/null 2>&1
	@$(BIN)/harness run demo/week-2.yaml --out results/demo/week-2 --note "a multilingual model" > /dev/null 2>&1
	@$(BIN)/harness run configs/demo.yaml --out results/demo --note "a model for each language, and routing by FAQ"
	@$(BIN)/harness history results/demo --to results/demo/history.html > /dev/null

test: .venv/.dev
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadgroup

# The oldest release of each dependency that pyproject.toml allows, in an environment of its own. It needs uv.
test-oldest:
	uv venv --quiet --clear --python $(PYTHON) .venv-oldest
	uv pip compile --quiet --python .venv-oldest --resolution lowest-direct --no-deps --no-annotate --no-header pyproject.toml > .venv-oldest/pins.txt
	uv pip install --quiet --python .venv-oldest --constraint .venv-oldest/pins.txt --editable ".[dev]"
	.venv-oldest/bin/pytest --quiet --numprocesses 2 --dist loadgroup

lint: .venv/.dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npm run --silent lint

benchmark: .venv/.peers
	$(BIN)/python -m benchmarks "$(WMT24)" "$(or $(WMT23),$(error Name the folders: make benchmark WMT24=PATH WMT23=PATH))"

schema: .venv/.base
	$(BIN)/harness schema task > docs/schema/task.json
	$(BIN)/harness schema run > docs/schema/run.json

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, which takes a few minutes the first time."
	$(INSTALL) .
	@touch $@

.venv/.dev .venv/.peers: .venv/.%: .venv/.base
	$(INSTALL) ".[$*]"
	@touch $@

node_modules/.installed: package.json
	npm install --silent
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip
