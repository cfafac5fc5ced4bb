PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
# tests/recycling.py replaces a worker whose memory has grown too large.
PYTEST := $(BIN)/pytest -n 2 --dist worksteal

.PHONY: demo paper docs test test-all lint bench bench-peers bench-words bench-gpu

.venv/installed: setup.cfg constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) '.[dev]' --editable ./pretrained/words
	touch $@

.venv/installed-bench: .venv/installed
	$(INSTALL) '.[bench]'
	touch $@

demo: .venv/installed
	$(BIN)/python recipes/pronounce.py

# The paper's four methods on the demo's dictionary, or on the corpus in DATA.
paper: .venv/installed
	$(BIN)/python recipes/paper_table.py $(if $(DATA),--data '$(DATA)') $(FLAGS)

# The reference of the public interface, from the docstrings.
docs: .venv/installed
	$(INSTALL) '.[docs]'
	$(BIN)/python docs/reference.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(PYTEST) -m 'not slow'

# The TensorFlow of the oldest TF Serving that docs/shipping.md names.
.peers/oldest/installed:
	$(PYTHON) -m venv .peers/oldest
	.peers/oldest/bin/pip install --quiet 'tensorflow==2.20.*' 'tensorflow-text==2.20.*'
	touch $@

# The lowest ONNX Runtime that the small install allows.
ONNX_RUNTIME := $(shell sed -n 's/^ *onnxruntime>=//p' setup.cfg)
.peers/oldest-onnx/installed: setup.cfg
	$(PYTHON) -m venv .peers/oldest-onnx
	.peers/oldest-onnx/bin/pip install --quiet 'onnxruntime==$(ONNX_RUNTIME)' lazy_loader regex sentencepiece
	touch $@

test-all: lint .venv/installed-bench .peers/oldest/installed .peers/oldest-onnx/installed
	$(PYTEST)

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(PARTS)

.peers/installed:
	PYTHON=$(PYTHON) bash benchmarks/install_peers.sh

bench-peers: .venv/installed-bench .peers/installed
	$(BIN)/python -m benchmarks loops decoding

.peers/words/installed:
	$(PYTHON) -m venv .peers/words
	.peers/words/bin/pip install --quiet phonetisaurus==0.3.0 yoyodyne==0.5.27
	touch $@

bench-words: .venv/installed .peers/words/installed
	$(BIN)/python -m benchmarks.words $(TASKS)

# On a GPU machine. JAX and PyTorch get their CUDA builds, in an environment of their own.
bench-gpu: .venv/installed
	$(BIN)/python -m benchmarks.dump_step build/steps
	$(PYTHON) -m venv .peers/gpu
	.peers/gpu/bin/pip install --quiet 'jax[cuda13]==0.10.2' torch
	.peers/gpu/bin/python -m benchmarks.replay_step build/steps
