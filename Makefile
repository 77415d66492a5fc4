PYTHON ?= python3
BIN := .venv/bin
# Without bytecode, each of the many processes that the tests start compiles everything again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test lint lowest e2e

demo: install
	@$(BIN)/tfk8s-doctor check fixtures/cert-manager-issuer; test $$? -eq 1

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/python -m compileall -q tfk8s_doctor
	touch $@

test: install
	$(BIN)/pytest -q --numprocesses=auto --maxprocesses=4

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m scripts.check_import_cycles

# The quick tests, with the oldest release of each dependency that pyproject.toml allows.
lowest: .venv-lowest/installed
	.venv-lowest/bin/pytest -q

.venv-lowest/installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	$(PYTHON) scripts/lowest_versions.py > .venv-lowest/constraints.txt
	.venv-lowest/bin/pip install --quiet --no-compile \
		--constraint .venv-lowest/constraints.txt --editable . pytest pytest-lsp hypothesis
	touch $@

# Real Terraform against a real API server, real pre-commit, the action, and installs from a
# wheel and a git URL. Needs git and micromamba.
e2e: install
	$(BIN)/python -m tests.e2e.harness install
	$(BIN)/pytest -q tests/e2e
