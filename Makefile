PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile
KERNELS := $(addprefix tests/,topic_core/kernels prosit_jax/test_ladder.py prosit_jax/test_descriptors.py \
	prosit_jax/test_refined.py destm_jax/test_draws.py devices/test_lowering.py)

.PHONY: demo test test-slow test-kernels lint

demo: $(VENV)/.product
	$(BIN)/prosit demo

test: $(VENV)/.dev
	$(PYTEST) -m "not slow"

test-slow: $(VENV)/.dev
	$(PYTEST) -m slow

test-kernels: $(VENV)/.dev
	$(PYTEST) -m "not slow" $(KERNELS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/.product
