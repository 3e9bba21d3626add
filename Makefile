PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
PYTEST := $(BIN)/pytest --quiet --numprocesses auto --maxprocesses 8 --dist loadfile

.PHONY: run demo test test-all install lint lock screenshots

run: install
	@exec $(BIN)/invoiceflow serve --port $(PORT)

# The sample company always has its own folder and SQLite, whatever the environment says.
demo: export INVOICEFLOW_HOME := $(CURDIR)/demo-data
demo: export DATABASE_URL :=
demo: export REDIS_URL :=
demo: export INVOICEFLOW_INBOX :=
demo: export INVOICEFLOW_S3_BUCKET :=
demo: install
	@$(BIN)/invoiceflow demo
	@exec $(BIN)/invoiceflow serve --port $(PORT)

test: .venv/.dev-installed
	$(PYTEST) -m 'not slow' $(ARGS)

test-all: .venv/.dev-installed
	$(PYTEST) $(ARGS)

install: .venv/.installed

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m django makemigrations --check --dry-run --settings tests.settings

screenshots: .venv/.dev-installed
	$(BIN)/python docs/screenshots.py

# Needs uv. Run it after changing a dependency in pyproject.toml.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(LOCK) pyproject.toml -o requirements.txt
	$(LOCK) --group dev -c requirements.txt -o requirements-dev.txt

.venv/.installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "InvoiceFlow needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	@echo "Installing InvoiceFlow into .venv, which takes a minute or two the first time..."
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt -e .
	@touch $@

.venv/.dev-installed: .venv/.installed requirements-dev.txt
	@$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	@touch $@
