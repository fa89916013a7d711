"""The benchmark's Python peers. `twinrand-bench` starts this script.

It reads lines of `WORK N CLOCK`, and answers each with the median time in microseconds
and the digest of the last output, both made as in `bench/src/gpu.rs`. For peak memory the
number is in bytes. If a row fails, the answer is the error.
"""

import hashlib
import re
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch

SEED = 42
SHAPES = [0.5, 1.0, 2.5, 7.0, 40.0]
RATES = [0.7, 4.5, 30.0, 100.0, 5000.0]
PROBABILITIES = [0.01, 0.25, 0.5, 0.7, 0.95]
DTYPES = {
    "f64": torch.float64,
    "f32": torch.float32,
    "bf16": torch.bfloat16,
    "u8": torch.uint8,
    "i64": torch.int64,
}
WARM_UP_CALLS = 3
BATCHES, BATCH_CALLS = 15, 32
PIECE_BYTES = 1 << 22
PIECES_AT_ONCE = 16
STATE_WORDS = 12
# nvcc stores whatever a register holds in the padding of a curandState.
PADDING_WORD = 9
INIT_KERNEL = """
#include <curand_kernel.h>
extern "C" __global__ void init(curandState *states, unsigned long long seed) {
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    curandState state;
    curand_init(seed, thread, 0, &state);
    states[thread] = state;
}
"""

Call = Callable[[], torch.Tensor]


def tiled(values: list[float], n: int, dtype: str = "f32") -> torch.Tensor:
    tile = torch.tensor(values, dtype=DTYPES[dtype], device="cuda")
    return tile.repeat(n // len(values) + 1)[:n].clone()


def curand_init(n: int) -> Call:
    import cupy

    kernel = cupy.RawKernel(INIT_KERNEL, "init", backend="nvcc")
    states = torch.zeros(n, STATE_WORDS, dtype=torch.int32, device="cuda")

    def call() -> torch.Tensor:
        kernel((n // 128,), (128,), (cupy.uint64(states.data_ptr()), cupy.uint64(SEED)))
        return states

    return call


def operator(work: str, n: int) -> Call:
    if work == "curand/xorwow/states":
        return curand_init(n)
    _, name, dtype = work.split("/")
    if shape := re.search(r"(?:(\d+)_samples_)?(\d+)_row", name):
        weights = tiled(SHAPES, n, dtype).view(int(shape[2]), -1)
        samples = n // 4 if "quarter" in name else int(shape[1] or 1)
        return lambda: torch.multinomial(weights, samples, "replacing" in name)
    if name == "bernoulli_each":
        probabilities = tiled(PROBABILITIES, n, dtype)
        return lambda: torch.bernoulli(probabilities)
    if name in ("gamma", "poisson", "dropout"):
        values = tiled(RATES if name == "poisson" else SHAPES, n, dtype)
        return {
            "gamma": lambda: torch._standard_gamma(values),
            "poisson": lambda: torch.poisson(values),
            "dropout": lambda: torch.nn.functional.dropout(values, 0.1),
        }[name]
    if name == "beta":
        beta = torch.distributions.Beta(tiled(SHAPES, n), tiled(SHAPES[:3], n))
        return lambda: beta.sample()
    if name.startswith("weighted_choice"):
        weights = tiled(SHAPES, 1 << 22)
        return lambda: torch.multinomial(weights, n, "without" not in name)
    out = torch.empty(n, dtype=DTYPES[dtype], device="cuda")
    fills: dict[str, Call] = {
        "uniform": out.uniform_,
        "normal": out.normal_,
        "exponential": out.exponential_,
        "bernoulli": lambda: out.bernoulli_(0.3),
        "randint": lambda: out.random_(0, 50257),
        "truncated_normal": lambda: torch.nn.init.trunc_normal_(out),
        "randperm": lambda: torch.randperm(n, out=out),
    }
    return fills[name]


def argmax_over_noise(weights: torch.Tensor) -> torch.Tensor:
    return (weights / torch.empty_like(weights).exponential_()).argmax(-1)


def tokens(work: str, n: int) -> tuple[float, str]:
    """A token from each row, in batches of calls with one wait."""
    import twinrand

    how, name, dtype = work.split("/")
    rows = int(re.findall(r"\d+", name)[0])
    weights = tiled(SHAPES, n, dtype).view(rows, -1)
    rng = twinrand.TorchCuda(SEED, torch.cuda.get_device_name())
    out = torch.empty(rows, dtype=torch.int64, device="cuda")
    compiled = torch.compile(argmax_over_noise, dynamic=False)
    call: Call = {
        "tokens_ours": lambda: rng.multinomial_no_wait(weights, out=out),
        "tokens_eager": lambda: argmax_over_noise(weights),
        "tokens_compiled": lambda: compiled(weights),
    }[how]

    def batch() -> None:
        for _ in range(BATCH_CALLS):
            call()

    torch.manual_seed(SEED)
    times = [wall_time(batch) / BATCH_CALLS for _ in range(1 + BATCHES)]
    return statistics.median(times[1:]), digest(call())


def digest(tensor: torch.Tensor) -> str:
    everything = tensor.contiguous().view(-1).view(torch.uint8)
    pieces: list[bytes] = []
    with ThreadPoolExecutor(PIECES_AT_ONCE) as pool:
        for part in everything.split(PIECE_BYTES * PIECES_AT_ONCE):
            host = [piece.numpy() for piece in part.cpu().split(PIECE_BYTES)]
            pieces += pool.map(lambda piece: hashlib.sha256(piece).digest(), host)
    return hashlib.sha256(b"".join(pieces)).hexdigest()


def wall_time(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e6


def cpu_generator(work: str, n: int) -> tuple[float, str]:
    """A fill by the CPU generator, and for a `cuda` row its copy."""
    device, _, name, dtype = work.split("/")
    # Zeros, so that no call pays for the first touch of the pages.
    made = torch.zeros(n, dtype=DTYPES[dtype])
    out = made.to(device)
    fill = made.normal_ if name == "normal" else made.uniform_
    torch.manual_seed(SEED)
    if device == "cuda":
        return wall_time(lambda: out.copy_(fill())), digest(out)
    times = [wall_time(fill) for _ in range(1 + (5 if n > 1 << 24 else 15))]
    return statistics.median(times[1:]), digest(out)


def between_events(call: Call, calls: int) -> tuple[list[float], torch.Tensor]:
    events = [
        (torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True))
        for _ in range(calls)
    ]
    stream = torch.cuda.current_stream()
    # PyTorch makes an event when it is first recorded, which must not be timed.
    for start, end in events:
        start.record(stream)
        end.record(stream)
    for _ in range(WARM_UP_CALLS):
        out = call()
    for start, end in events:
        start.record(stream)
        out = call()
        end.record(stream)
    torch.cuda.synchronize()
    return [start.elapsed_time(end) * 1e3 for start, end in events], out


def by_the_wall(call: Call, calls: int) -> tuple[list[float], torch.Tensor]:
    times = []
    for _ in range(WARM_UP_CALLS + calls):
        start = time.perf_counter()
        out = call()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1e6)
    return times[WARM_UP_CALLS:], out


def first_call(n: int) -> tuple[float, str]:
    if torch.cuda.is_initialized():
        raise RuntimeError("this process has used the GPU already")
    out = torch.empty(n, device="cuda")
    torch.manual_seed(0)
    torch.cuda.synchronize()
    return wall_time(out.normal_), digest(out)


def peak_memory(call: Call) -> int:
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    call()
    return int(torch.cuda.max_memory_allocated() - before)


def measure(work: str, n: int, clock: str) -> tuple[float, str]:
    if work == "first_call":
        return first_call(n)
    if work.startswith("tokens"):
        return tokens(work, n)
    if "torch_cpu" in work:
        return cpu_generator(work, n)
    call = operator(work, n)
    if work.startswith("peak_memory"):
        return peak_memory(call), "-"
    torch.manual_seed(SEED)
    timer = by_the_wall if clock == "Wall" else between_events
    times, out = timer(call, 15 if n > 1 << 24 else 101)
    if work.endswith("states"):
        out[:, PADDING_WORD] = 0
    return statistics.median(times), digest(out)


def main() -> None:
    for line in sys.stdin:
        work, n, clock = line.split()
        try:
            figure, output_digest = measure(work, int(n), clock)
            answer = f"{figure} {output_digest}"
        except Exception as error:  # noqa: BLE001 - it is the row's to report
            answer = repr(error)
        # The memory is given back first, since that would disturb the other side's timing.
        torch.cuda.empty_cache()
        print(answer, flush=True)


if __name__ == "__main__":
    main()
