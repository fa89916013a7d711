#!/usr/bin/env python3
"""Record PyTorch's operators on this machine's GPU, over random shapes and parameters.

python3 scripts/sweep_torch.py binomial dirichlet --values 1e8 > sweep.jsonl
twinrand verify sweep.jsonl
"""

import argparse
import math
import random
from collections.abc import Callable, Iterator, Sequence

import torch
import torch.nn.functional as F
from record_torch import DTYPES, FLOATS, SIGNED_OR_BYTE, Call, Case, call, record, tiled

# In one long row, PyTorch's running sums depend on timing from the fourth of CUB's tiles on.
DETERMINISTIC_CLASSES = {"f16": 11520, "bf16": 11520, "f32": 5760, "f64": 2688}

# The greatest integer that `random_` gives.
GREATEST = {name: torch.iinfo(DTYPES[name]).max for name in SIGNED_OR_BYTE} | {
    "f16": 2**11,
    "bf16": 2**8,
    "f32": 2**24,
    "f64": 2**53,
}


def run(call: Call) -> Sequence[torch.Tensor]:
    """The output of a call on the default generator."""
    dtype, n = call["dtype"], call["n"]

    def tensor(name: str) -> torch.Tensor:
        return tiled(call[name], n, dtype)

    def channels() -> torch.Tensor:
        return tensor("input").view(1, n // call["channel_len"], call["channel_len"])

    out = torch.empty(n, dtype=DTYPES[dtype], device="cuda")
    match call["op"]:
        case "random" if "low" in call:
            out.random_(call["low"], None)
        case "random":
            out.random_()
        case "complex_uniform":
            torch.view_as_complex(out.view(-1, 2)).uniform_(call["low"], call["high"])
        case "complex_normal":
            torch.view_as_complex(out.view(-1, 2)).normal_(call["mean"], call["std"])
        case "normal_each":
            out = torch.normal(tensor("mean"), tensor("std"))
        case "normal_each_mean":
            out = torch.normal(tensor("mean"), call["std"])
        case "normal_each_std":
            out = torch.normal(call["mean"], tensor("std"))
        case "dropout_in_place":
            out = F.dropout(tensor("input"), call["p"], training=True, inplace=True)
        case "feature_dropout":
            out = F.dropout1d(channels(), call["p"], training=True)
        case "alpha_dropout" if call["channel_len"] > 1:
            out = F.feature_alpha_dropout(channels(), call["p"], training=True)
        case "alpha_dropout":
            out = F.alpha_dropout(tensor("input"), call["p"], training=True)
        case "trunc_normal":
            torch.nn.init.trunc_normal_(
                out, call["mean"], call["std"], call["a"], call["b"]
            )
        case "rrelu":
            out = F.rrelu(tensor("input"), call["lower"], call["upper"], training=True)
        case "binomial":
            out = torch.binomial(tensor("count"), tensor("p"))
        case "dirichlet":
            out = torch._sample_dirichlet(tensor("alpha").view(call["rows"], -1))
        case "multinomial" | "multinomial_with_replacement" as op:
            rows, kind = call["rows"], call["weights_dtype"]
            weights = tiled(call["weights"], rows * call["categories"], kind)
            out = torch.multinomial(weights.view(rows, -1), n, op != "multinomial")
        case op:
            raise ValueError(f"there is no op {op!r}")
    return [out]


class Author:
    """Each operator's method makes up a call with about `n` values."""

    def __init__(self, rng: random.Random, list_len: int) -> None:
        self.rng = rng
        self.list_len = list_len

    def real(self, low: float, high: float) -> float:
        return round(self.rng.uniform(low, high), 4)

    def spread(self, least: float, most: float) -> float:
        """Every order of magnitude is as likely as any other."""
        return float(f"{least * (most / least) ** self.rng.random():.5g}")

    def size(self, most: int) -> int:
        return min(most, int(self.spread(1, most + 1)))

    def some(self, pick: Callable[[], float], *more: float) -> list[float]:
        """A list whose length varies, so that two of them make many pairs."""
        count = self.rng.randint(self.list_len, 2 * self.list_len)
        return [*(pick() for _ in range(count)), *more]

    def inputs(self) -> list[float]:
        return self.some(lambda: self.real(-3, 3), 0, -1e-7, -6e4)

    def stds(self) -> list[float]:
        return self.some(lambda: self.spread(1e-3, 1e3), 0)

    def drop(self) -> Call:
        p = self.rng.choices([self.real(0, 1), 0, 1], [10, 1, 1])[0]
        return {"input": self.inputs(), "p": p}

    def channels(self, n: int) -> Call:
        length = self.size(n)
        return {"n": n // length * length, "channel_len": length}

    def random(self, dtype: str, n: int) -> Call:
        least = {"u8": 0, "f16": -65504}.get(dtype, -GREATEST[dtype] - 1)
        lows = [self.rng.randint(least, GREATEST[dtype] - 1), least, 1]
        if dtype in ["i64", "bf16", "f32", "f64"]:
            lows += [-(2**63), -self.size(2**62)]
        return self.rng.choice([{}, {"low": self.rng.choice(lows)}])

    def complex_uniform(self, dtype: str, n: int) -> Call:
        return {"n": n + n % 2, "low": self.real(-9, 0), "high": self.real(0.1, 9)}

    def complex_normal(self, dtype: str, n: int) -> Call:
        return {"n": n + n % 2, "mean": self.real(-3, 3), "std": self.real(0.1, 9)}

    def normal_each(self, dtype: str, n: int) -> Call:
        return {"mean": self.inputs(), "std": self.stds()}

    def normal_each_mean(self, dtype: str, n: int) -> Call:
        return {"mean": self.inputs(), "std": self.spread(1e-3, 1e3)}

    def normal_each_std(self, dtype: str, n: int) -> Call:
        return {"mean": self.real(-3, 3), "std": self.stds()}

    def dropout_in_place(self, dtype: str, n: int) -> Call:
        return self.drop()

    def feature_dropout(self, dtype: str, n: int) -> Call:
        return self.drop() | self.channels(n)

    def alpha_dropout(self, dtype: str, n: int) -> Call:
        return self.drop() | self.rng.choice([{"channel_len": 1}, self.channels(n)])

    def trunc_normal(self, dtype: str, n: int) -> Call:
        mean, std = self.real(-1, 1), self.spread(0.01, 3)
        a, b = (round(mean + std * self.real(*z), 4) for z in [(-6, 0), (0.1, 6)])
        return {"mean": mean, "std": std, "a": a, "b": b}

    def rrelu(self, dtype: str, n: int) -> Call:
        bounds = {"lower": self.real(-0.5, 0.2), "upper": self.real(0.2, 2)}
        return {"input": self.inputs(), **bounds}

    def binomial(self, dtype: str, n: int) -> Call:
        # A large count magnifies the rounding of each logarithm.
        most = 6e4 if dtype == "f16" else self.rng.choice([100, 1e5, 1e9, 1e16])
        rare = self.some(lambda: self.spread(1e-7, 0.1))[::4]
        return {
            "count": self.some(lambda: round(self.spread(1, most)), 0, -1, 2.5, 40.5),
            "p": self.some(lambda: self.real(0, 1), *rare, 0, 0.5, 1, -1, 2),
        }

    def dirichlet(self, dtype: str, n: int) -> Call:
        classes = self.size(n)
        most = min(100, 5e4 / classes) if dtype == "f16" else 100
        alpha = self.some(lambda: self.spread(most / 1e4, most))
        return {"n": n // classes * classes, "rows": n // classes, "alpha": alpha}

    def multinomial(self, dtype: str, n: int) -> Call:
        """Of one sample, since among several PyTorch leaves the order of ties open."""
        classes = self.size(min(n, 2**24))
        return {
            "dtype": "i64",
            "n": 1,
            "rows": n // classes,
            "categories": classes,
            "weights": self.some(lambda: self.spread(1e-4, 1), *[0] * (classes > 1)),
            "weights_dtype": dtype,
        }

    def multinomial_with_replacement(self, dtype: str, n: int) -> Call:
        rows = self.rng.choice([1, self.size(n), self.size(n)])
        most = DETERMINISTIC_CLASSES[dtype] if rows == 1 else 4 * n // rows
        classes = self.rng.choice([self.size(most), self.rng.randint(1, most)])
        greatest = min(10, 5e4 / classes)
        return {
            "dtype": "i64",
            "n": max(n // rows, self.rng.randint(1, 3)),
            "rows": rows,
            "categories": classes,
            # A row of one class needs a weight.
            "weights": self.some(
                lambda: self.spread(greatest / 100, greatest), *[0, 0] * (classes > 2)
            ),
            "weights_dtype": dtype,
        }

    def cases(self, op: str, values: int, longest: int) -> Iterator[Case]:
        """At least `values` values in each type. Every fourth call is a long one."""
        for dtype in FLOATS + SIGNED_OR_BYTE * (op == "random"):
            if dtype == "bf16" and op.startswith("complex"):
                continue
            made = 0
            while made < values:
                sizes = [self.size(longest) for _ in range(3)]
                sizes.append(self.rng.randint(longest // 2, longest))
                calls = [
                    call(op, dtype, n) | getattr(self, op)(dtype, n) for n in sizes
                ]
                made += sum(map(values_of, calls))
                yield Case(op, calls)


def values_of(call: Call) -> int:
    if call["op"] == "multinomial":
        return math.prod([call["rows"], call["categories"]])
    return math.prod([call["n"], call["rows"] if "categories" in call else 1])


OPERATORS = [
    "random",
    "complex_uniform",
    "complex_normal",
    "normal_each",
    "normal_each_mean",
    "normal_each_std",
    "dropout_in_place",
    "feature_dropout",
    "alpha_dropout",
    "trunc_normal",
    "rrelu",
    "binomial",
    "dirichlet",
    "multinomial",
    "multinomial_with_replacement",
]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("operators", nargs="*", help=f"by default all: {', '.join(OPERATORS)}")
    add(
        "--values", type=float, default=1e8, help="the least for each operator and type"
    )
    add("--longest", type=float, default=4e6, help="the most values in a call")
    add(
        "--list", type=int, default=100, help="the least length of a list of parameters"
    )
    add("--seed", type=int, help="decides the cases; by default they are new each time")
    options = parser.parse_args()
    if unknown := set(options.operators) - set(OPERATORS):
        parser.error(f"there is no operator {unknown.pop()!r}")
    if not torch.cuda.is_available():
        parser.error("PyTorch sees no CUDA device")

    rng = random.Random(options.seed)
    author = Author(rng, options.list)
    cases = (
        case
        for op in options.operators or OPERATORS
        for case in author.cases(op, int(options.values), int(options.longest))
    )
    record("sweep", rng, lambda _: cases, run)


if __name__ == "__main__":
    main()
