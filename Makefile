PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
# tests/recycling.py replaces a worker whose memory has grown too large.
PYTEST := $(BIN)/pytest -n 2 --dist worksteal

.PHONY: demo docs test test-all lint bench bench-peers bench-words bench-gpu

.venv/installed: setup.cfg constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) '.[dev]'
	touch $@

.venv/installed-bench: .venv/installed-bench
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
