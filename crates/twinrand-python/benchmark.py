"""Times the Python package, and prints the tables of docs/benchmarks.md's section on it.

It needs the installed package, PyTorch and transformers. With `CUDA_VISIBLE_DEVICES=`
it times the virtual GPU.
"""

import functools
import operator
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import transformers
from torch.nn.attention import SDPBackend, sdpa_kernel

import twinrand.torch

Work = Callable[[], object]
CALLS = 2000
# The training steps of a turn, after one that does not count.
STEPS = 2


def call_time(call: Work) -> float:
    """The median over 15 runs of calls in a row, in µs a call."""
    times = []
    for _ in range(15):
        start = time.perf_counter()
        for _ in range(CALLS):
            call()
        times.append((time.perf_counter() - start) / CALLS * 1e6)
    return statistics.median(times)


def print_calls() -> None:
    numpy, array = np.random.default_rng(0), np.empty(4, np.float32)
    generators: dict[str, twinrand.Curand | twinrand.TorchCuda | twinrand.TorchCpu] = {
        "Philox": twinrand.Curand("philox"),
        "XORWOW": twinrand.Curand("xorwow"),
        "`TorchCuda`": twinrand.TorchCuda(0, "a100"),
        "`TorchCpu`": twinrand.TorchCpu(0),
    }
    print(f"| Four uniforms into | {' | '.join(generators)} | Peer | Peer's time |")
    print(f"|---|{'--:|' * len(generators)}---|--:|")

    def row(name: str, peer: str, call: Work, **output: object) -> None:
        methods: list[Callable[..., object]] = [
            it.uniform for it in generators.values()
        ]
        times = [call_time(functools.partial(it, **output)) for it in methods]
        cells = " | ".join(f"{it:.1f}" for it in times)
        print(f"| {name} | {cells} | {peer} | {call_time(call):.1f} |")

    row("a new array", "NumPy", functools.partial(numpy.random, 4, np.float32), size=4)
    fill = functools.partial(numpy.random, dtype=np.float32, out=array)
    row("a NumPy array", "NumPy", fill, out=array)
    for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
        tensor = torch.empty(4, device=device)
        row(f"a {device.upper()} tensor", "PyTorch", tensor.uniform_, out=tensor)


def step_timer(device: str, dtype: torch.dtype) -> Callable[[tuple[int, int]], float]:
    """Times a training step of the 124M GPT-2 on a batch of some shape, in ms."""
    with torch.device(device):
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config()).train()
    optimizer = torch.optim.AdamW(model.parameters())

    def step_time(shape: tuple[int, int]) -> float:
        batch = torch.ones(shape, dtype=torch.int64, device=device)
        start = time.perf_counter()
        with torch.autocast(device, dtype, enabled=dtype != torch.float32):
            loss = model(batch, labels=batch, use_cache=False).loss
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        torch.get_device_module(device).synchronize()
        return (time.perf_counter() - start) * 1e3

    return step_time


def print_steps() -> None:
    emulate = twinrand.torch.emulate("a100")
    if torch.cuda.is_available():
        name, turns = "GPU, bf16", {(8, 1024): 10, (1, 1024): 80, (1, 128): 80}
        plain = ours = step_timer("cuda", torch.bfloat16)
    else:
        name, turns = "CPU, f32", {(1, 1024): 1, (1, 128): 16}
        plain = step_timer("cpu", torch.float32)
        ours = emulate(step_timer)("cuda", torch.float32)
    print(
        "\n| GPT-2 on | Batch | Plain, ms | Under `emulate`, ms | Slowdown | Middle half |"
    )
    print("|---|---|--:|--:|--:|--:|")
    for shape, count in turns.items():
        plain_times: list[float] = []
        our_times: list[float] = []
        # The two take turns, so that the machine's slow spells reach both.
        for _ in range(count):
            # The kernel that an A100 takes. Hopper's own choice is cuDNN's.
            with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]):
                plain_times += [plain(shape) for _ in range(1 + STEPS)][1:]
            with emulate:
                our_times += [ours(shape) for _ in range(1 + STEPS)][1:]
        before, after = map(statistics.median, (plain_times, our_times))
        # Each step is compared with its like in the turn before.
        ratios = map(operator.truediv, our_times, plain_times)
        low, middle, high = (
            it - 1 for it in statistics.quantiles(ratios, method="inclusive")
        )
        cells = f"{before:.1f} | {after:.1f} | {middle:.1%} | {low:.1%} to {high:.1%}"
        print(f"| {name} | {shape[0]} × {shape[1]} | {cells} |")


def print_start() -> None:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "start.py")
        script.write_text(
            'import torch\ntorch.rand(1, device="cuda" if torch.cuda.is_available() else "cpu")'
        )
        runners: list[list[str]] = [[], ["-m", "twinrand", "--card", "a100"]]
        times: list[list[float]] = [[], []]
        for _ in range(3):
            for runner, own in zip(runners, times):
                start = time.perf_counter()
                subprocess.run([sys.executable, *runner, script], check=True)
                own.append(time.perf_counter() - start)
    plain, ours = map(statistics.median, times)
    print(
        f"\nA program that draws once takes {plain:.2f} s, and {ours:.2f} s under the runner."
    )


if __name__ == "__main__":
    print_calls()
    print_steps()
    print_start()
