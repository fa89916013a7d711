"""The benchmark's Python peers. `twinrand-bench` starts this script.

It reads lines of `WORK N`, and answers each with the median time in microseconds and
the digest of the last output, both made as in `bench/src/gpu.rs`.
"""

import hashlib
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch

SEED = 42
SHAPES = [0.5, 1.0, 2.5, 7.0, 40.0]
RATES = [0.7, 4.5, 30.0, 100.0, 5000.0]
DTYPES = {
    "f32": torch.float32,
    "bf16": torch.bfloat16,
    "u8": torch.uint8,
    "i64": torch.int64,
}
WARM_UP_CALLS = 3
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


def tiled(values: list[float], n: int) -> torch.Tensor:
    return torch.tensor(values, device="cuda").repeat(n // len(values) + 1)[:n].clone()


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
    if name in ("gamma", "poisson", "dropout"):
        values = tiled(RATES if name == "poisson" else SHAPES, n)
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
        "randperm": lambda: torch.randperm(n, out=out),
    }
    return fills[name]


def digest(tensor: torch.Tensor) -> str:
    everything = tensor.contiguous().view(-1).view(torch.uint8)
    pieces: list[bytes] = []
    with ThreadPoolExecutor(PIECES_AT_ONCE) as pool:
        for part in everything.split(PIECE_BYTES * PIECES_AT_ONCE):
            host = [piece.numpy() for piece in part.cpu().split(PIECE_BYTES)]
            pieces += pool.map(lambda piece: hashlib.sha256(piece).digest(), host)
    return hashlib.sha256(b"".join(pieces)).hexdigest()


def cpu_generator(work: str, n: int) -> tuple[float, str]:
    """A fill by the CPU generator, and for a `cuda` row its copy, by the wall clock."""
    device, _, name, dtype = work.split("/")
    made = torch.empty(n, dtype=DTYPES[dtype])
    out = made.to(device)
    torch.manual_seed(SEED)
    times = []
    for _ in range(1 + (5 if n > 1 << 24 else 15)):
        start = time.perf_counter()
        # On the CPU the two are one tensor, and nothing is copied.
        out.copy_(made.normal_() if name == "normal" else made.uniform_())
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1e6)
    return statistics.median(times[1:]), digest(out)


def measure(work: str, n: int) -> tuple[float, str]:
    if "torch_cpu" in work:
        return cpu_generator(work, n)
    call = operator(work, n)
    torch.manual_seed(SEED)
    events = [
        (torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True))
        for _ in range(15 if n > 1 << 24 else 101)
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
    times = [start.elapsed_time(end) * 1e3 for start, end in events]
    if work.endswith("states"):
        out[:, PADDING_WORD] = 0
    return statistics.median(times), digest(out)


def first_call(n: int) -> tuple[float, str]:
    out = torch.empty(n, device="cuda")
    torch.manual_seed(0)
    torch.cuda.synchronize()
    start = time.perf_counter()
    out.normal_()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e6, digest(out)


def main() -> None:
    if "--first-call" in sys.argv:
        print(*first_call(int(sys.argv[-1])))
        return
    for line in sys.stdin:
        work, n = line.split()
        print(*measure(work, int(n)), flush=True)
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
