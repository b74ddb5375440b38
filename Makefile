PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

# Where the notebooks of one run share the experiments' results. Each run starts with none.
RESULTS := $(CURDIR)/_build/results
RENDER := $(BIN)/jupyter-book build . --all -W -n --keep-going

.PHONY: book test lab refresh bench no-results
book test: export ELMBOOK_RESULTS := $(RESULTS)

book: .venv/ready no-results
	$(RENDER)
	@echo "Open file://$(CURDIR)/_build/html/index.html"

test: .venv/ready no-results
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -m "not browser"
	$(RENDER)
	$(BIN)/pytest -q -m browser tests

lab: .venv/ready
	$(BIN)/jupyter lab book/index.ipynb

refresh: .venv/ready
	$(BIN)/python tools/refresh.py $(NOTEBOOKS)

bench: .venv/peers
	$(BIN)/python tests/benchmarks/run.py

no-results:
	@rm -rf "$(RESULTS)"

.venv/ready: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -r requirements.txt
	touch $@

.venv/peers: .venv/ready tests/benchmarks/requirements.txt
	$(BIN)/python -m pip install -r requirements.txt -r tests/benchmarks/requirements.txt
	touch $@
