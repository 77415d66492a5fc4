PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test lint

demo: install
	@$(BIN)/tfk8s-doctor check fixtures/cert-manager-issuer; test $$? -eq 1

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

test: install
	$(BIN)/pytest -q

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
