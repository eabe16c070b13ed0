PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
PYTHON314 ?= python3.14
NEWEST := /tmp/memori-venv-3.14
PIP := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo test lowest newest frameworks model clients live lint generated

demo: .venv/installed
	$(BIN)/python examples/demo.py

test: .venv/installed-test
	$(BIN)/pytest --numprocesses 3 --dist worksteal

# The main job on the lowest versions that pyproject.toml allows: teach, restart, recall, check and the command line.
lowest: .venv/installed-test
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable '.[postgres,server]'
	$(BIN)/uv pip install --quiet --python $(LOWEST) google-genai hypothesis pytest
	$(LOWEST)/bin/pytest --quiet --exitfirst -p no:cacheprovider -k 'not postgres or test_stores' \
		tests/test_demo.py tests/test_tools.py tests/sql/test_checking.py \
		tests/cli/test_commands.py tests/released/test_stores.py tests/learn/test_own_calls.py

# Whose call it is, on Python 3.14, where threads and pools differ. The engine plays no part in that, so one is enough.
newest: .venv/installed-test
	$(BIN)/uv venv --quiet --clear --python $(PYTHON314) $(NEWEST)
	$(BIN)/uv pip install --quiet --python $(NEWEST) --constraint constraints.txt --editable '.[ui]' flask greenlet hypothesis pytest uvloop
	$(NEWEST)/bin/pytest --quiet --exitfirst -p no:cacheprovider -k 'not postgres' tests/test_identity.py \
		tests/test_default_user.py tests/test_scopes.py

frameworks: .venv/installed-test
	$(BIN)/python -m tests.frameworks

model: .venv/installed-test
	$(BIN)/hf download --quiet Xenova/all-MiniLM-L6-v2 tokenizer.json onnx/model.onnx

clients:
	npm install --silent --no-package-lock --ignore-scripts --prefix tests/server/clients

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
	$(PIP) --editable '.[onnx,postgres,server]' --group test
	touch $@

.venv/installed-lint: .venv/installed-test
	$(PIP) --group lint
	touch $@
