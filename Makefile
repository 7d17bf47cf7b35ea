# Needs Python 3.11 or later, and make. Everything else goes into .venv and .tools.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/uv/bin/uv)
BIN := .venv/bin
export PATH := $(PATH):$(CURDIR)/.tools/programs/bin

.PHONY: demo serve cluster test check bench year programs

demo: .venv/.product
	@test -d demo/study || $(BIN)/entreval example demo/study
	$(BIN)/entreval evaluate demo/study --out demo/result

serve: .venv/.product
	$(BIN)/entreval serve --data entreval-data

cluster: programs
	$(BIN)/python -m scripts.cluster

test: programs
	$(BIN)/pytest $(TESTS)

check: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy core spark jobs services
	$(BIN)/lint-imports

bench: programs
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ONLY)

year:
	$(MAKE) bench ONLY=year

programs: .venv/.development
	$(BIN)/python scripts/fetch_programs.py

.venv/.product: uv.lock | $(UV)
	$(UV) sync --frozen --inexact --no-dev --python $(PYTHON)
	@touch $@

.venv/.development: uv.lock | $(UV)
	$(UV) sync --frozen --inexact --extra spark --python $(PYTHON)
	@touch $@

.tools/uv/bin/uv:
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/python -m pip install --quiet uv
