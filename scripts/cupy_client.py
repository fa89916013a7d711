"""CuPy's `random` module, on whichever cuRAND the process has. Nothing here knows of twinrand.

`cupy_client.py K N` prints hashes of the K-th of N shares of its calls, and `cupy_client.py times` microseconds.
"""

import hashlib
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy

DISTRIBUTIONS: dict[str, tuple[Any, ...]] = {
    "beta": (2, 3),
    "binomial": (20, 0.3),
    "chisquare": (3,),
    "choice": (1000,),
    "exponential": (2,),
    "f": (3, 5),
    "gamma": (2.5,),
    "geometric": (0.2,),
    "gumbel": (),
    "hypergeometric": (10, 20, 5),
    "laplace": (),
    "logistic": (),
    "lognormal": (0.5, 0.3),
    "logseries": (0.5,),
    "negative_binomial": (5, 0.4),
    "noncentral_chisquare": (3, 2),
    "noncentral_f": (3, 5, 2),
    "normal": (0.5, 2),
    "pareto": (3,),
    "poisson": (7,),
    "power": (3,),
    "randint": (-5, 1000),
    "random_sample": (),
    "rayleigh": (2,),
    "standard_cauchy": (),
    "standard_exponential": (),
    "standard_gamma": (2.5,),
    "standard_normal": (),
    "standard_t": (4,),
    "triangular": (0, 1, 3),
    "uniform": (-1, 2),
    "vonmises": (0, 2),
    "wald": (1, 2),
    "weibull": (2,),
    "zipf": (2,),
}
# The values of `curandRngType_t`.
METHODS = {"xorwow": 101, "mrg32k3a": 121, "mtgp32": 141, "mt19937": 142, "philox": 161}
SIZES = [1, 1001, 1 << 20]


def show(label: str, values: Any) -> None:
    print(label, "|", hashlib.sha256(values.get().tobytes()).hexdigest())


def distribution(name: str) -> None:
    cupy.random.seed(1234)
    for size in SIZES:
        show(
            f"{name} of {size}",
            getattr(cupy.random, name)(*DISTRIBUTIONS[name], size=size),
        )


def method(name: str) -> None:
    rng = cupy.random.RandomState(1234, METHODS[name])
    for stream in [cupy.cuda.Stream.null, cupy.cuda.Stream(non_blocking=True)]:
        with stream:
            for size in SIZES:
                for dtype in ["float32", "float64"]:
                    for call in ["random_sample", "standard_normal", "lognormal"]:
                        show(
                            f"{name} {call} of {size} {dtype}",
                            getattr(rng, call)(size=size, dtype=dtype),
                        )
            show(f"{name} permutation", rng.permutation(1001))
        rng.seed(99)


def times() -> None:
    for name, dtype in [
        ("standard_normal", "float32"),
        ("standard_normal", "float64"),
        ("random_sample", "float32"),
    ]:
        fill = getattr(cupy.random, name)
        for power, calls in [(10, 200), (20, 200), (28, 1)]:
            batches = []
            for _ in range(18):
                start = time.perf_counter()
                for _ in range(calls):
                    fill(1 << power, dtype=dtype)
                cupy.cuda.runtime.deviceSynchronize()
                batches.append((time.perf_counter() - start) * 1e6 / calls)
            print(
                f"`{name}`, f{dtype[-2:]} | 2^{power} | {statistics.median(batches[3:])}"
            )


def main() -> None:
    if sys.argv[1] == "times":
        times()
        return
    jobs: list[Callable[[], None]] = [partial(method, name) for name in METHODS]
    jobs += [partial(distribution, name) for name in DISTRIBUTIONS]
    for job in jobs[int(sys.argv[1]) :: int(sys.argv[2])]:
        job()


if __name__ == "__main__":
    main()
