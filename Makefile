PYTHON ?= python3
BIN := .venv/bin
export PIP_DISABLE_PIP_VERSION_CHECK := 1

.PHONY: demo dist install test test-full soak lint

demo: .venv/.installed
	$(BIN)/hashrig demo

install: .venv/.installed

# The archives for Linux, Windows and HiveOS. It needs micromamba.
dist:
	$(PYTHON) deploy/archives/make_archives.py

# The tests start hundreds of processes, which would each compile the source under PYTHONDONTWRITEBYTECODE.
test: .venv/.dev
	$(BIN)/python -m compileall -q core plugins
	$(BIN)/pytest -n 2 --dist worksteal

test-full: .venv/.dev
	$(BIN)/pytest -m ""

soak: .venv/.dev
	$(BIN)/pytest -m full tests/soak -s

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .tools/typing
	ln -sfn ../../core .tools/typing/hashrig
	ln -sfn ../../plugins .tools/typing/hashrig_plugins
	$(BIN)/mypy --strict
	$(BIN)/mypy --strict deploy examples/rc5-72/hashrig_rc5_72
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

# The last line is hash code that is not ours, which judges shares in the tests.
# neoscrypt-python works only when it is built with this flag.
.venv/.dev: .venv/.installed
	$(BIN)/pip install -q -e '.[dev]'
	CFLAGS=-DPY_SSIZE_T_CLEAN $(BIN)/pip install -q --no-cache-dir --no-binary neoscrypt-python \
		neoscrypt-python==1.0.4 groestlcoin-hash==1.0.3 ethash==1.1.0
	touch $@
