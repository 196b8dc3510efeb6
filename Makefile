# Each target sets up what it needs, in .venv. PYTHON must be 3.10, 3.11 or 3.12.
PYTHON ?= python3
VENV := .venv
PEERS := .venv-peers
MXNET_PEERS := .venv-mxnet-peers
MXDGL_DATA ?= ../shared/data
REAL_GRAPHS ?= $(wildcard $(addprefix $(MXDGL_DATA)/edgelists/, \
  git_edges.csv wiki-Vote.txt chameleon_edges.csv))
BIN := $(VENV)/bin
STAND_IN := build/plugin/.stand-in
CUDA_MXNET := build/cuda-mxnet
NOSE_TESTS ?= tests/python/operators
CXX_SOURCES := $(shell find src examples benchmarks tests \
  -name '*.cc' -o -name '*.h' -o -name '*.cu' -o -name '*.cuh')

.PHONY: demo test test-cpp test-nose test-package test-cuda-mxnet compile-cuda \
  gpu-check lint format docs bench clean

demo: $(VENV)/.installed
	$(BIN)/python examples/demo.py

# Two processes share the cores, so idle threads must not spin.
test: $(STAND_IN)
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-nose: $(VENV)/.installed
	$(BIN)/nosetests $(NOSE_TESTS)

test-package: $(VENV)/.installed
	.ci/check-package $(BIN)/python

test-cpp: $(STAND_IN)
	OMP_WAIT_POLICY=passive $(BIN)/cmake --build build/plugin --target fuzz

# The package on mx.gpu() in MXNet's CUDA wheel, without a GPU. See docs/gpu.md.
test-cuda-mxnet: $(STAND_IN) $(CUDA_MXNET)/.installed
	tests/cuda_mxnet/install $(CUDA_MXNET) build/plugin/tests/cpp/libstand_in_gpu.so
	PYTHONPATH=$(abspath $(CUDA_MXNET)/site):$(abspath tests) \
	  LD_LIBRARY_PATH=$(abspath $(CUDA_MXNET)/lib) \
	  MXDGL_LIBRARY=$(abspath build/plugin/tests/cpp/libmxdgl_stand_in.so) \
	  $(BIN)/pytest --numprocesses 2 tests/cuda_mxnet $(ARGS)

compile-cuda: $(STAND_IN)
	$(BIN)/cmake --build build/plugin --target mxdgl_cuda

# This one sets nothing up, and uses no network. See docs/gpu.md.
gpu-check:
	PYTHON="$(PYTHON)" tests/gpu/check

lint: $(VENV)/.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CXX_SOURCES)

format: $(VENV)/.installed
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CXX_SOURCES)

# It fails on a broken link, and on a public name that has no docstring.
docs: $(VENV)/.installed
	$(BIN)/mkdocs build
	@echo "Open build/site/index.html"

bench: $(VENV)/.installed $(PEERS)/.installed $(MXNET_PEERS)/.tried
	$(BIN)/pip install --quiet matplotlib "$$($(BIN)/pip freeze | grep '^numpy==')"
	$(BIN)/python benchmarks/run.py --peers $(PEERS)/bin/python --files $(REAL_GRAPHS) \
	  $$(test -f $(MXNET_PEERS)/.installed && echo --mxnet-peers $(MXNET_PEERS)/bin/python) $(ARGS)

clean:
	rm -rf build $(VENV) $(PEERS) $(MXNET_PEERS)

$(VENV)/.tools:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet 'scikit-build-core>=0.11' cmake ninja
	$(BIN)/pip install --quiet --no-deps mxnet==1.9.1
	touch $@

# Without build isolation, the build folder stays valid and only changed files are compiled again.
$(VENV)/.installed: $(VENV)/.tools pyproject.toml CMakeLists.txt $(shell find cmake src -type f)
	@echo "Building mxdgl. The first build takes a few minutes."
	PATH="$(abspath $(BIN)):$$PATH" SKBUILD_BUILD_DIR=build/plugin \
	  $(BIN)/pip install --quiet --no-build-isolation --editable '.[dev]'
	touch $@

$(STAND_IN): $(VENV)/.installed tests/cpp/CMakeLists.txt $(filter tests/%,$(CXX_SOURCES))
	$(BIN)/cmake -S . -B build/plugin -DMXDGL_TESTS=ON --log-level=WARNING
	$(BIN)/cmake --build build/plugin --target mxdgl_stand_in
	touch $@

$(CUDA_MXNET)/.installed: | $(VENV)/.tools
	$(BIN)/pip install --quiet --no-deps --target $(CUDA_MXNET)/site mxnet-cu117==1.9.1
	touch $@

$(PEERS)/.installed: benchmarks/peers.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --requirement $<
	$(PEERS)/bin/pip install --quiet --no-deps dgl==1.1.3
	touch $@

# It needs a NumPy that Python 3.12 cannot have, and the benchmarks can do without it.
$(MXNET_PEERS)/.tried: benchmarks/peers-mxnet.txt
	$(PYTHON) -m venv $(MXNET_PEERS)
	-$(MXNET_PEERS)/bin/pip install --quiet --requirement $< && touch $(MXNET_PEERS)/.installed
	touch $@
