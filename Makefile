# The system's own Python if it is one that our libraries are built for, and otherwise the newest that is.
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python .ci/check_platform.py 2>/dev/null && echo $$python && exit; done; echo python3)
EXTRAS ?= test
BIN := .venv/bin
COMMA := ,
INSTALL := $(BIN)/pip install --constraint constraints.txt

# On Linux, PyPI's torch brings several GB of CUDA. pip prefers the CPU index's build of the same version.
ifeq ($(shell uname -s),Linux)
ifeq ($(shell nvidia-smi -L 2>/dev/null | grep '^GPU'),)
TORCH_SOURCE := --extra-index-url https://download.pytorch.org/whl/cpu --retries 1 --timeout 20
endif
endif

# The tests start dozens of Pythons, which would each compile the project anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint lint-js install lock

run: install
	$(BIN)/buddybird serve --demo $(ARGS)

test: install
	$(BIN)/pytest --numprocesses logical --maxprocesses 4 $(ARGS)

lint: .venv/lint.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buddybird makemigrations --check --dry-run

lint-js:
	npm ci --no-audit --no-fund
	npx eslint --max-warnings 0 .

install: .venv/$(EXTRAS).stamp

# After a change of dependencies. ARGS=--upgrade also moves every version to the newest.
lock: | $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-annotate \
		$(addprefix --extra=,browser lint perch production test voice-languages) \
		--custom-compile-command 'make lock' --output-file constraints.txt $(ARGS)

$(BIN)/pip:
	@$(PYTHON) .ci/check_platform.py
	$(PYTHON) -m venv .venv

# Each stamp names the extras that it installs.
.venv/%.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --no-deps $(TORCH_SOURCE) torch
	$(INSTALL) --editable '.[$*]'
	@# Alone, so that parallel tests never fill numba's cache together.
	$(BIN)/python -c 'import librosa.core.pitch'
	@touch $@ $(patsubst %,.venv/%.stamp,$(subst $(COMMA), ,$*))
