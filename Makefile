PYTHON ?= python3
BIN := .venv/bin
# Without Node, the tests that need it skip.
NODE_MODULES := $(if $(shell command -v npm),clients/node_modules/.stamp)
# Bytecode is kept, or each of the hundreds of processes that the tests start would compile the service anew.
# Files go out in the order of their folders, so that those of one folder share its browser.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder

.PHONY: run test test-slow lint generate bench bench-wide soak

run:
	$(PYTHON) run.py

test: .venv/dev.stamp $(NODE_MODULES)
	$(PYTEST) -m 'not slow'

test-slow: .venv/dev.stamp $(NODE_MODULES)
	$(PYTEST) -m slow

lint: .venv/dev.stamp clients/node_modules/.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports
	$(BIN)/buf lint proto
	for image in tests/released/*/protos.binpb.gz; do $(BIN)/buf breaking proto --against $$image || exit; done
	cd clients && npm run lint

generate: .venv/dev.stamp clients/node_modules/.stamp
	$(BIN)/python proto/generate.py
	$(BIN)/python proto/reference.py
	cd clients && npm run generate && npm run build

bench: .venv/bench.stamp build/peers/node_modules
	$(BIN)/python -m tests.benchmarks

bench-wide: .venv/bench.stamp clients/node_modules/.stamp
	mkdir -p build
	cd clients && npm run build --workspace typescript
	$(BIN)/python -m tests.benchmarks.wide

soak: .venv/dev.stamp
	$(BIN)/python -m tests.faults.soak
	$(BIN)/python -m tests.faults.churn
	$(BIN)/python -m tests.faults.limits
	$(BIN)/python -m tests.faults.isolation
	$(BIN)/python -m tests.faults.fuzz --rounds 12

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

# An install on top of an older one can keep a second copy of a package, which would end up in the committed bundles.
clients/node_modules/.stamp: $(wildcard clients/package.json clients/*/package.json)
	rm -rf clients/node_modules clients/*/node_modules
	cd clients && npm install --no-audit --no-fund
	touch $@

build/peers/node_modules:
	mkdir -p build/peers
	npm install --prefix build/peers --no-audit --no-fund --no-package-lock boardgame.io@0.50.2
