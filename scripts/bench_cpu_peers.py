"""The peers of the benchmark's `cpu` rows that run in Python, on one thread.

`twinrand-bench` runs this with `NAME N CALLS PARAMETER...`. The parameters repeat to
make N, and it prints the median time of the calls in microseconds, after one more.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np

MULTINOMIAL_ROWS = 64


def operator(name: str, n: int, parameters: list[float]) -> Callable[[], object]:
    rng = np.random.default_rng(0)
    singles = np.resize(np.array(parameters, dtype=np.float32), n)
    if name.endswith("gamma"):
        out = np.empty_like(singles)
        draw = partial(rng.standard_gamma, singles, dtype=np.float32, out=out)
        # The shapes are the scales too. `rng.gamma` has only float64, and is slower.
        return (
            draw if name == "gamma" else lambda: np.multiply(draw(), singles, out=out)
        )
    if name == "poisson":
        # NumPy would convert any other type at each call.
        rates = singles.astype(np.float64)
        return lambda: rng.poisson(rates)
    import torch

    torch.set_num_threads(1)
    weights = torch.from_numpy(singles).view(MULTINOMIAL_ROWS, -1)
    return lambda: torch.multinomial(weights, 1)


def main() -> None:
    name, n, calls, *parameters = sys.argv[1:]
    call = operator(name, int(n), [float(parameter) for parameter in parameters])
    times = []
    for _ in range(1 + int(calls)):
        start = time.perf_counter()
        call()
        times.append((time.perf_counter() - start) * 1e6)
    print(statistics.median(times[1:]))


if __name__ == "__main__":
    main()
