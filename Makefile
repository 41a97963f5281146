PYTHON ?= python3
BIN := .venv/bin
TWEETS ?= ../shared/data/unlabelled

.PHONY: demo test lint kafka bench faults docs pins

demo: .venv/.run
	$(BIN)/rxwatch demo $(ARGS)

test: .venv/.dev
	$(BIN)/pytest $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

kafka: .venv/.run
	$(BIN)/python -m tests.rig.broker

bench: .venv/.dev
	$(BIN)/python -m benchmarks.throughput $(TWEETS) $(ARGS)

faults: .venv/.dev
	$(BIN)/python -m benchmarks.faults $(ARGS)

docs: .venv/.dev
	$(BIN)/python -m docs.generate

pins: .venv/.dev
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev pyproject.toml -o requirements/dev.txt
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
		-c requirements/dev.txt pyproject.toml -o requirements/run.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.%: requirements/%.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q --disable-pip-version-check --no-deps -r $< -e .
	touch $@
