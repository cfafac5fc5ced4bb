PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test test-all lint bench bench-peers

.venv/installed: setup.cfg constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) '.[dev]'
	touch $@

.venv/installed-bench: .venv/installed
	$(INSTALL) '.[bench]'
	touch $@

demo: .venv/installed
	$(BIN)/python recipes/pronounce.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(BIN)/pytest -n 2 -m 'not slow'

test-all: lint .venv/installed-bench
	$(BIN)/pytest -n 2
