PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test lint e2e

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

# Real Terraform against a real API server. Needs micromamba.
e2e: install
	$(BIN)/python -m tests.e2e.harness install
	$(BIN)/pytest -q tests/e2e
