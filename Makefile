BIN := .venv/bin
TWEETS ?= ../shared/data/unlabelled
# uv finds or fetches the Python in .python-version. Without uv on PATH, one is installed here.
UV := $(or $(shell command -v uv),$(CURDIR)/.venv-uv/bin/uv)

.PHONY: install demo test lint kafka bench faults docs pins

install: .venv/.run

demo: .venv/.run
	$(BIN)/rxwatch demo $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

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

pins: | $(UV)
	$(UV) pip compile -q --universal --no-header --no-annotate $(ARGS) \
		--extra dev pyproject.toml -o requirements/dev.txt
	$(UV) pip compile -q --universal --no-header --no-annotate \
		-c requirements/dev.txt pyproject.toml -o requirements/run.txt

# From outside the checkout, where pyenv would refuse to run python3 without having 3.14.
$(CURDIR)/.venv-uv/bin/uv:
	cd / && python3 -m venv "$(CURDIR)/.venv-uv"
	.venv-uv/bin/python -m pip install -q --disable-pip-version-check uv

.venv/.python: .python-version | $(UV)
	$(UV) venv -q --clear .venv
	ln -s "$(UV)" $(BIN)/uv
	touch $@

.venv/.%: requirements/%.txt pyproject.toml .venv/.python
	$(UV) pip install -q --python $(BIN)/python --compile-bytecode --no-deps -r $< -e .
	touch $@
