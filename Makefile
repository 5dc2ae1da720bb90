PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test test-slow lint

demo: .venv/installed
	$(BIN)/snakemake --cores 8 all
	@echo "Open results/demo/report.html. The tables, figures and CSV files are beside it."

test: .venv/installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-slow: .venv/installed
	$(BIN)/pytest -m slow

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/installed: pyproject.toml constraints.txt .python-version Makefile
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@# Spandrel asks for torchvision, which it does not need here and which fails beside a CPU build of PyTorch.
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --no-deps spandrel spandrel_extra_arches einops
	touch $@
