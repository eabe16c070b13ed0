PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo test model live lint generated

demo: .venv/installed
	$(BIN)/python examples/demo.py

test: .venv/installed-test
	$(BIN)/pytest --numprocesses 3 --dist worksteal

model: .venv/installed-test
	$(BIN)/hf download --quiet Xenova/all-MiniLM-L6-v2 tokenizer.json onnx/model.onnx

live: .venv/installed-test
	$(BIN)/pytest -m live -s

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generated: .venv/installed
	$(BIN)/memori-sql schema > schema.sql
	$(BIN)/python docs/configuration.py > docs/configuration.md

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) 'pip>=25.1'
	$(PIP) --editable .
	touch $@

.venv/installed-test: .venv/installed
	$(PIP) --editable '.[mcp,onnx,postgres,ui]' --group test
	touch $@

.venv/installed-lint: .venv/installed-test
	$(PIP) --group lint
	touch $@
