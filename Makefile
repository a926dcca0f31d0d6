# Every target sets up what it needs in .venv. To choose an interpreter: make PYTHON=python3.13
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile -r
# The test settings keep these commands away from the data of a real installation.
MANAGE := DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python -m django
# Without .pyc files, each of the many processes that tests start would compile the product anew.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n auto --dist worksteal
PIN := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header

.PHONY: help demo test test-postgres check chaos wheel-check bench messages requirements

help:
	@echo "make demo          serve a sample company (PORT=8000)"
	@echo "make test          run the tests on SQLite, then some on PostgreSQL (ARGS=tests/rules)"
	@echo "make test-postgres run them all on PostgreSQL"
	@echo "make check         check style, types, imports and migrations"
	@echo "make chaos         run 10,000 jobs through faults (ARGS='--seed 2'); needs PostgreSQL, Redis"
	@echo "make wheel-check   install from a wheel and from git, and try the demo"
	@echo "make bench         measure speed and memory (ARGS=draining); needs PostgreSQL, Redis"
	@echo "make messages      extract and compile the translations; needs gettext"
	@echo "make requirements  pin the dependencies anew (ARGS=--upgrade); needs uv"

demo: $(VENV)/has-requirements
	@exec $(BIN)/python manage.py demo $(if $(PORT),--port $(PORT))

test test-postgres: $(VENV)/has-requirements-dev $(if $(shell command -v npm),$(VENV)/npm/installed)

test:
	TEST_DATABASE=sqlite $(PYTEST) $(ARGS)
	TEST_DATABASE=postgres $(PYTEST) --after-sqlite $(ARGS)

test-postgres:
	TEST_DATABASE=postgres $(PYTEST) $(ARGS)

check: $(VENV)/has-requirements-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=. $(BIN)/lint-imports --no-cache
	$(MANAGE) makemigrations --check --dry-run

chaos: $(VENV)/has-requirements-dev
	$(BIN)/python -m tests.chaos sqlite $(ARGS)
	$(BIN)/python -m tests.chaos postgres $(ARGS)

wheel-check: | $(BIN)/pip
	$(BIN)/python .ci/wheel_check.py

bench: $(VENV)/has-requirements-dev $(VENV)/has-requirements-bench
	$(BIN)/python -m benchmarks $(ARGS)

messages: $(VENV)/has-requirements
	mkdir -p firmspace/locale
	$(MANAGE) makemessages --locale de --no-location --no-obsolete \
		--ignore $(VENV) --ignore tests --ignore docs
	cd firmspace && ../$(BIN)/python -m django compilemessages --locale de

requirements:
	$(PIN) $(ARGS) -o requirements.txt
	$(PIN) $(ARGS) -o requirements-dev.txt --all-extras --constraints requirements.txt --no-annotate

$(VENV)/has-%: %.txt | $(BIN)/pip
	@echo "Installing $< into $(VENV) ..."
	@$(INSTALL) $<
	@touch $@

# Pipedrive's own client, to which the tests hold its stand-in.
$(VENV)/npm/installed: tests/vendors/official/package.json | $(BIN)/pip
	@echo "Installing $< into $(@D) ..."
	@mkdir -p $(@D) && cp $< $(@D)
	@npm install --prefix $(@D) --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel error
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "Firmspace needs Python 3.11 or newer, and $(PYTHON) is older or missing." \
			"Name another one: make $(MAKECMDGOALS) PYTHON=python3.11" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)
