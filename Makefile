# `make book` and `make test` do their own set-up, and need no network but the package index.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

# On Linux, PyTorch comes with 3 GB of CUDA libraries. `make book TORCH_BUILD=cpu` does without.
ifdef TORCH_BUILD
TORCH_INDEX ?= https://download.pytorch.org/whl/$(TORCH_BUILD)
endif

ifeq ($(OS),Windows_NT)
$(error The set-up does not run on Windows itself. Run `wsl --install` in PowerShell, open Ubuntu, \
	run `sudo apt install make python3-venv`, and clone the repository there)
endif

TORCH := $(shell grep '^torch==' requirements.lock)

.PHONY: book test setup lab benchmarks runs publish-runs lock

book: setup
	$(BIN)/bearingdx book

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	BEARINGDX_OFFLINE=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup --durations 10

lab: setup
	$(BIN)/jupyter lab book/intro.ipynb

benchmarks: setup
	$(BIN)/python -m benchmarks --write

# Train from a copy of the last commit, so that each record names the code that made it, and the
# checkout can be edited meanwhile. It may be stopped and started again: finished runs are kept.
RUNS_COPY := $(CURDIR)/_build/runs-copy
RUNS_STORE := $(CURDIR)/_build/runs-store
runs: setup
	rm -rf "$(RUNS_COPY)"
	git clone --quiet . "$(RUNS_COPY)"
	cd "$(RUNS_COPY)" && PYTHONPATH="$(RUNS_COPY)" BEARINGDX_STORE="$(RUNS_STORE)" \
		nice -n 19 python maintenance/planned_runs.py

publish-runs: setup
	$(BIN)/python maintenance/publish_runs.py "$(RUNS_STORE)"

setup: .venv/ready

.venv/ready: requirements.lock pyproject.toml
	$(PYTHON) maintenance/check_platform.py
	$(PYTHON) -m venv .venv
ifdef TORCH_INDEX
	$(BIN)/python -m pip install --quiet --no-deps --index-url "$(TORCH_INDEX)" $(TORCH)
endif
	$(BIN)/python -m pip install --quiet --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-build-isolation --editable ".[book,formats,pdf,onnx,datasets,cluster,dev]"
	touch $@

# Resolve everything afresh. torch pins its own GPU libraries, which differ between platforms.
lock:
	$(PYTHON) -m pip install --quiet --dry-run --ignore-installed --report - $(TORCH) \
		".[book,formats,pdf,onnx,datasets,cluster,dev]" \
		| $(PYTHON) -c 'import json, sys; [print("{name}=={version}".format(**p["metadata"]).lower()) for p in json.load(sys.stdin)["install"]]' \
		| grep -Ev '^(bearingdx|nvidia-|cuda-|triton)' | sed 's/+.*//' | sort > requirements.new
	test -s requirements.new
	mv requirements.new requirements.lock
