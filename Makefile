PYTHON ?= python3
VENV = .venv
BIN = $(VENV)/bin
TOOLS = .tools

.PHONY: demo test lint wheel-test mutants bench

demo: $(VENV)/installed
	$(BIN)/noctule demo --out out/demo --force

test: $(VENV)/dev-installed
	$(BIN)/python -m tools.fetch_test_tools $(TOOLS)
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 PATH="$$PATH:$(CURDIR)/$(TOOLS)/micropython/bin" \
		$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder $(PYTEST_OPTIONS)

lint: $(VENV)/dev-installed $(TOOLS)/stubs $(TOOLS)/biome
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy
	$(BIN)/mypy --config-file tools/mypy-firmware.ini
	$(TOOLS)/biome/node_modules/.bin/biome ci --error-on-warnings

wheel-test: $(VENV)/dev-installed
	$(BIN)/python -m tools.try_wheel

mutants: $(VENV)/dev-installed
	$(BIN)/python -m tools.mutants

bench: $(VENV)/dev-installed
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/pip install --quiet --no-build-isolation 'wisardpkg==1.6.3'
	$(BIN)/python -m tools.bench $(PARTS)

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/dev-installed: $(VENV)/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

$(TOOLS)/stubs: | $(VENV)/installed
	$(BIN)/pip install --quiet --target $@ 'micropython-rp2-stubs==1.29.*'

$(TOOLS)/biome:
	npm install --silent --no-save --prefix $@ @biomejs/biome@2.6.12
