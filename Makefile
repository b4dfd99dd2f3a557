PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install
VERSION := $(shell cat .python-version)

.PHONY: run test test-all lint bench

run: .venv/for-running
	$(BIN)/roadlens serve

# A process more than CI has cores, as browser tests spend much of their time waiting.
test: .venv/for-testing
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder -m "not slow"

test-all: .venv/for-testing
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

lint: .venv/for-testing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench SCALE=folder adds the rows that need the 2005-2020 BAAC tables.
bench: .venv/for-testing
	$(BIN)/python -m benchmarks $(if $(SCALE),--scale "$(SCALE)") $(ONLY)

# Named by the version, so that an environment made for an older Python is replaced.
.venv/python-$(VERSION):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < tuple(map(int, "$(VERSION)".split("."))))' || \
		{ echo "Roadlens needs Python $(VERSION). Install it, then run: make PYTHON=python$(VERSION)"; exit 1; }
	$(PYTHON) -m venv --clear .venv
	@touch $@

.venv/for-running: .venv/python-$(VERSION) pyproject.toml requirements.txt
	@echo "Installing Roadlens and its libraries. The first time takes a few minutes."
	$(BIN)/pip install -r requirements.txt
	@touch $@

.venv/for-testing: .venv/python-$(VERSION) pyproject.toml
	$(INSTALL) -e '.[test]'
	$(INSTALL) --no-deps --group references
	@touch $@ .venv/for-running
