#!/usr/bin/env python3
"""Count the values of PyTorch's CPU generator whose last bits are not twinrand's.

python3 scripts/count_torch_cpu_f64.py target/release/twinrand
"""

import argparse
import subprocess

import torch
from record_torch import call
from record_torch_cpu import run

SEED = 42
N = 2**22
TRUNCATED: dict[str, float] = {"mean": 0, "std": 1, "a": -2, "b": 2}
CALLS: list[tuple[str, dict[str, float]]] = [
    ("normal", {"mean": 0, "std": 1}),
    ("normal_non_contiguous", {"mean": 0, "std": 1}),
    ("log_normal", {"mean": 0, "std": 1}),
    ("exponential", {"rate": 1}),
    ("cauchy", {"median": 0, "sigma": 1}),
    ("geometric", {"p": 0.01}),
    ("trunc_normal", TRUNCATED),
    *[("poisson", {"rate": rate}) for rate in [5, 1e3, 1e6, 1e9, 1e12]],
]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("twinrand", help="the path of the binary")
    binary = parser.parse_args().twinrand
    typed = [("f64", *each) for each in CALLS] + [("f32", "trunc_normal", TRUNCATED)]
    for dtype, op, parameters in typed:
        bits = torch.int64 if dtype == "f64" else torch.int32
        flags = {"generator": "torch_cpu", "dtype": dtype, "format": "raw"}
        flags |= {name: str(value) for name, value in parameters.items()}
        command = [binary, "gen", op, f"-n{N}", f"--seed={SEED}"]
        command += [f"--{name}={value}" for name, value in flags.items()]
        data = bytearray(subprocess.check_output(command))
        ours = torch.frombuffer(data, dtype=bits)

        torch.manual_seed(SEED)
        request = call(op, dtype, N, **parameters)
        if op == "poisson":
            request["rate"] = [request["rate"]]
        [theirs] = run(request)
        places = (theirs.contiguous().view(bits) - ours).abs()
        differing = places.nonzero().flatten()
        print(
            f"{dtype} {op} {parameters}: {len(differing) / N:.3%} differ,",
            f"by up to {places.max()} last places, first at {differing[:1].tolist()}",
        )


if __name__ == "__main__":
    main()
