#!/usr/bin/env bash
# Each peer gets an environment of its own: their dependencies clash with ours and each other's.
set -euo pipefail
cd "$(dirname "$0")/.."

"${PYTHON:-python3}" -m venv .peers/opennmt-py
.peers/opennmt-py/bin/pip install --quiet torch==2.13.0 configargparse pyonmttok pyyaml sacrebleu \
    numpy rapidfuzz pyahocorasick fasttext-wheel spacy
# Its own requirements would bring an old PyTorch.
.peers/opennmt-py/bin/pip install --quiet --no-deps OpenNMT-py==3.5.1

"${PYTHON:-python3}" -m venv .peers/opennmt-tf
.peers/opennmt-tf/bin/pip install --quiet tensorflow==2.13.1 tensorflow-addons==0.21.0 \
    OpenNMT-tf==2.32.0
touch .peers/installed
