"""Run the steps that `dump_step` wrote through JAX, in turns with PyTorch. It needs no TensorFlow.

This times the device program alone, without TensorFlow's dispatch or input pipeline.
"""

import argparse
import json
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch shares the GPU

import jax
import jax.extend
import numpy as np
import torch

from benchmarks import shapes
from benchmarks.torch_model import training_step

jax.config.update("jax_enable_x64", True)  # the step's counters are int64


def replayed_step(program: Path) -> Callable[[], float]:
    backend = jax.extend.backend.get_backend()
    options = jax.extend.backend.get_compile_options(num_replicas=1, num_partitions=1)
    executable = backend.compile_and_load(program.read_text(), backend.devices()[:1], options)
    with np.load(program.with_suffix(".npz")) as saved:
        arguments = [jax.device_put(saved[name]) for name in saved.files]

    def step() -> float:
        loss, *arguments[2:] = executable.execute(arguments)
        return float(jax.block_until_ready([loss, arguments])[0])

    return step


def seconds(step: Callable[[], float]) -> float:
    started = time.perf_counter()
    step()
    return time.perf_counter() - started


def main(folder: Path, rounds: int) -> None:
    device = "cpu" if jax.default_backend() == "cpu" else "cuda"
    print(f"{jax.devices()[0].device_kind}; JAX {jax.__version__}; PyTorch {torch.__version__}\n")
    print("| Step | Loss, TensorFlow | Loss, JAX | Tokens/s | PyTorch | Ratio |")
    print("|---" * 6 + "|")
    programs = sorted(folder.glob("*.mlir"))
    with ThreadPoolExecutor() as pool:  # compiling takes far longer than the timing
        steps = list(pool.map(replayed_step, programs))
    for program, ours in zip(programs, steps, strict=True):
        facts = json.loads(program.with_suffix(".json").read_text())
        losses = [ours() for _ in facts["losses"]]
        # A GPU draws other noise for the VAE seed, and rounds in another way.
        exact = device == "cpu" and facts["precision"] == "float32"
        np.testing.assert_allclose(losses, facts["losses"], rtol=1e-5 if exact else 0.05)
        half = facts["precision"] != "float32"
        theirs = training_step(
            facts["words"], facts["method"], facts["batch"], shapes.LENGTH, device, half
        )
        theirs()
        times = [(seconds(ours), seconds(theirs)) for _ in range(rounds)]
        rates = [
            facts["batch"] * shapes.LENGTH / statistics.median(t) for t in zip(*times, strict=True)
        ]
        print(
            f"| {program.stem} | {facts['losses'][-1]:.5f} | {losses[-1]:.5f} | {rates[0]:,.0f} "
            f"| {rates[1]:,.0f} | {statistics.median(b / a for a, b in times):.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=30)
    args = parser.parse_args()
    main(args.folder, args.rounds)
