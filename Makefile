# `make run` and `make test` need only Python 3.11 or later. They install the rest into .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint benchmarks browser lock

run: .venv/run.installed
	$(BIN)/thetalab serve $(ARGS)

test: lint browser
	$(BIN)/pytest $(ARGS)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmarks: browser
	$(BIN)/python -m benchmarks $(ARGS)

browser: .venv/dev.installed
	$(BIN)/python -m tests.install_programs

# Needs uv. Pins versions only, with no addresses, so that the files serve with any package index.
lock: COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(COMPILE) --extra dev -o requirements/dev.txt
	$(COMPILE) -c requirements/dev.txt -o requirements/run.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -r $< -e .
	$(BIN)/thetalab compile
	touch $@
