PYTHON ?= python3
BIN := .venv/bin

.PHONY: library demo test

library: .venv/installed
	$(BIN)/python -m hsapy.build

demo: library build/examples/mandelbrot build/examples/mandelbrot.brig
	$(BIN)/hsapy run -- build/examples/mandelbrot build/examples/mandelbrot.brig

test: library .venv/test-tools-installed
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2

# The build's own tools are installed too, since the library is built again whenever its source changes.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[build]'
	touch $@

.venv/test-tools-installed: .venv/installed
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

build/examples/%: examples/%.c examples/hsa_setup.h | library
	mkdir -p $(@D)
	$(CC) -O2 -ffp-contract=off $< -o $@ $$($(BIN)/hsapy config --cflags) $$($(BIN)/hsapy config --libs)

build/examples/%.brig: examples/%.hsail | library
	mkdir -p $(@D)
	$(BIN)/hsapy asm $< -o $@
