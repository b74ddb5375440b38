ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
export PATH := $(CURDIR)/$(BIN):$(PATH)
# pip compiles nothing, which saves a minute. Python keeps the bytecode of what is really imported.
unexport PYTHONDONTWRITEBYTECODE

# Each core takes a file at a time.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
# SOLUTIONS=no gives the edition for a class.
export SOLUTIONS

.PHONY: book pdf test test-all lab refresh bench

book: .venv/ready
	$(BIN)/python tools/build.py

pdf: export BOOK_PDF := 1
pdf: book
	$(BIN)/python tools/pdf.py

# pytest lints our chapters, and leaves other notebooks alone.
test: .venv/ready
	$(BIN)/ruff check elmbook tools tests
	$(BIN)/ruff format --check elmbook tools tests
	$(BIN)/mypy
	$(PYTEST) --ignore tests/site

test-all: override SOLUTIONS := yes
test-all: test book
	$(PYTEST) tests/site

lab: .venv/ready
	$(BIN)/jupyter lab --config tools/jupyter_server_config.py book/index.ipynb

refresh: .venv/ready
	$(BIN)/python tools/refresh.py $(NOTEBOOKS)

bench: .venv/peers
	$(BIN)/python tests/benchmarks/run.py

.venv/ready: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "elmbook needs Python 3.11 or later, but $(PYTHON) is %d.%d. Try: make PYTHON=python3.11" % sys.version_info[:2])'
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --no-compile -r requirements.txt
	touch $@

.venv/peers: .venv/ready tests/benchmarks/requirements.txt
	$(BIN)/python -m pip install -r requirements.txt -r tests/benchmarks/requirements.txt
	touch $@
