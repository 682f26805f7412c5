PYTHON ?= python3
BIN := .venv/bin

# Tests start many processes, and each would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test install neo4j

demo: .venv/installed
	$(BIN)/kgtoolkit demo -w demo

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -ra -n 2

install: .venv/installed

neo4j: .venv/installed
	$(BIN)/python scripts/neo4j_server.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev,ray,plots]'
	touch $@ .venv/installed
