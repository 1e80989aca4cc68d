PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup run lint quick test

setup: .venv/.ready

.venv/.ready: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -c 'import torch' 2>/dev/null || $(BIN)/python scripts/install_torch.py
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@

run: setup
	$(BIN)/silver app $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

quick: lint
	$(BIN)/pytest -q -n 2 --dist loadfile -m "not slow" $(ARGS)

test: lint
	$(BIN)/python -m compileall -q silver_core pages
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)
