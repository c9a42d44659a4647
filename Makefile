PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench train

demo: .venv/.installed  ## Turn the example zebra into a picture
	$(BIN)/sketch2photo translate examples/zebra.png --class zebra

test: .venv/.installed-dev
	$(BIN)/pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: .venv/.installed-dev  ## The tables of docs/speed.md; ARGS=--help lists the parts
	$(BIN)/python -m benchmarks $(ARGS)

train: .venv/.installed-dev  ## Train clip-layers' own weights: make train PHOTOS=... SKETCHES=...
	$(BIN)/python -m weights.training "$(PHOTOS)" "$(SKETCHES)" $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[dev]'
	touch $@ .venv/.installed
