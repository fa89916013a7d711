"""Times the Python package, and prints the tables of docs/benchmarks.md's section on it.

It needs the installed package, PyTorch and transformers. Without a GPU it prints only the
calls on the CPU.
"""

import contextlib
import functools
import statistics
import time
from collections.abc import Callable

import numpy as np
import torch
import transformers

import twinrand.torch

Work = Callable[[], object]
CALLS = 2000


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


def print_steps() -> None:
    config = transformers.GPT2Config(attn_implementation="eager")
    with torch.device("cuda"):
        model = transformers.GPT2LMHeadModel(config).train()
    optimizer = torch.optim.AdamW(model.parameters())

    def step_time(batch: torch.Tensor) -> float:
        start = time.perf_counter()
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(batch, labels=batch, use_cache=False).loss
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) * 1e3

    print("\n| GPT-2's batch | Plain, ms | Under `as_card`, ms | Slowdown |")
    print("|---|--:|--:|--:|")
    blocks: list[contextlib.AbstractContextManager[None]]
    blocks = [contextlib.nullcontext(), twinrand.torch.as_card("a100")]
    for shape in (8, 1024), (1, 1024), (1, 128):
        batch = torch.randint(config.vocab_size, shape, device="cuda")
        times: list[list[float]] = [[], []]
        # The two take turns, so that a drift of the clocks reaches both.
        for _ in range(3):
            for block, own in zip(blocks, times):
                with block:
                    own += [step_time(batch) for _ in range(6)][1:]
        plain, ours = map(statistics.median, times)
        cells = f"{plain:.1f} | {ours:.1f} | {ours / plain - 1:.1%}"
        print(f"| {shape[0]} × {shape[1]} | {cells} |")


if __name__ == "__main__":
    print_calls()
    if torch.cuda.is_available():
        print_steps()
