#!/usr/bin/env python3
"""Record random call sequences from PyTorch's CPU generator. No GPU is needed.

python3 scripts/record_torch_cpu.py --seed 7 > fresh.jsonl
twinrand verify fresh.jsonl
"""

import argparse
import ctypes
import hashlib
import json
import math
import platform
import random
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
from record_torch import (
    DTYPES,
    FLOATS,
    RANDINT_BOUNDS,
    SIGNED_OR_BYTE,
    TRUNCATIONS,
    Call,
    call,
)

LONGEST_PERMUTATION = {"u8": 256, "i8": 128, "i16": 2**15, "f16": 2049, "f32": 2**24}
RELEASE = tuple(int(number) for number in torch.__version__.split(".")[:2])
IS_ARM = platform.machine() in ["aarch64", "arm64"]
HAS_MKL = RELEASE < (2, 7) and not IS_ARM


def tiled(values: Sequence[float], n: int, dtype: str) -> torch.Tensor:
    """A tensor of `n` elements that repeats `values`."""
    once = torch.tensor(values, dtype=torch.float64).to(DTYPES[dtype])
    return once.repeat(math.ceil(n / len(values)))[:n].clone()


def run(call: Call) -> Sequence[torch.Tensor]:
    """The outputs of a call on the default generator."""
    if call["op"] == "rng_state":
        return [torch.get_rng_state()]
    if call["op"] == "data_loader_order":
        loader = torch.utils.data.DataLoader(range(call["n"]), call["n"], shuffle=True)
        return [next(iter(loader))]
    out = torch.empty(call["n"], dtype=DTYPES[call["dtype"]])
    if "shape" in call:
        memory, out = out, out.as_strided(call["shape"], call["out_strides"])
        fill(out, call)
        return [memory]
    return fill(out, call)


def fill(out: torch.Tensor, call: Call) -> Sequence[torch.Tensor]:
    """The outputs of a call, for which an operator that works in place gets `out`."""
    dtype, n = call["dtype"], call["n"]
    match call["op"]:
        case "uniform":
            out.uniform_(call["low"], call["high"])
        case "normal":
            out.normal_(call["mean"], call["std"])
        case "normal_non_contiguous":
            out = out.new_empty(2 * n)[::2].normal_(call["mean"], call["std"])
        case "normal_each":
            mean, std = (tiled(call[name], n, dtype) for name in ["mean", "std"])
            out = torch.normal(mean, std)
        case "normal_each_mean":
            out = torch.normal(tiled(call["mean"], n, dtype), call["std"])
        case "normal_each_std":
            out = torch.normal(call["mean"], tiled(call["std"], n, dtype))
        case "complex_normal":
            torch.view_as_complex(out.view(-1, 2)).normal_(call["mean"], call["std"])
        case "trunc_normal":
            torch.nn.init.trunc_normal_(
                out, call["mean"], call["std"], call["a"], call["b"]
            )
        case "log_normal":
            out.log_normal_(call["mean"], call["std"])
        case "exponential":
            out.exponential_(call["rate"])
        case "cauchy":
            out.cauchy_(call["median"], call["sigma"])
        case "geometric":
            out.geometric_(call["p"])
        case "randint":
            out.random_(call["low"], call["high"])
        case "random" if "low" in call:
            out.random_(call["low"], None)
        case "random":
            out.random_()
        case "bernoulli" if isinstance(call["p"], list):
            out.bernoulli_(tiled(call["p"], n, call["p_dtype"]))
        case "bernoulli":
            out.bernoulli_(call["p"])
        case "dropout":
            out = torch.dropout(tiled(call["input"], n, dtype), call["p"], True)
        case "native_dropout":
            values = tiled(call["input"], n, dtype)
            return list(torch.native_dropout(values, call["p"], True))
        case "feature_dropout":
            values = tiled(call["input"], n, dtype).view(1, -1, call["channel_len"], 1)
            out = torch.nn.functional.dropout2d(values, call["p"])
        case "alpha_dropout":
            values = tiled(call["input"], n, dtype).view(1, -1, call["channel_len"], 1)
            out = torch.nn.functional.feature_alpha_dropout(values, call["p"], True)
        case "randperm":
            out = torch.randperm(n, dtype=DTYPES[dtype])
        case "poisson":
            out = torch.poisson(tiled(call["rate"], n, dtype))
        case "gamma":
            out = torch._standard_gamma(tiled(call["alpha"], n, dtype))
        case "dirichlet":
            alpha = tiled(call["alpha"], n, dtype).view(call["rows"], -1)
            out = torch._sample_dirichlet(alpha)
        case "binomial":
            count, p = (tiled(call[name], n, dtype) for name in ["count", "p"])
            out = torch.binomial(count, p)
        case "rrelu":
            values = tiled(call["input"], n, dtype)
            out = torch.rrelu(values, call["lower"], call["upper"], True)
        case "multinomial" | "multinomial_with_replacement" as op:
            rows, kind = call["rows"], call["weights_dtype"]
            weights = tiled(call["weights"], rows * call["categories"], kind)
            out = torch.multinomial(weights.view(rows, -1), n, op != "multinomial")
        case op:
            raise ValueError(f"there is no op {op!r}")
    return [out]


class Author:
    """Makes up calls, with lengths on both sides of every rule."""

    def __init__(self, rng: random.Random, longest: int) -> None:
        self.rng = rng
        self.longest = longest

    def real(self, low: float, high: float) -> float:
        return round(self.rng.uniform(low, high), 3)

    def reals(self, low: float, high: float) -> list[float]:
        return [self.real(low, high) for _ in range(7)]

    def length(self, most: int | None = None) -> int:
        """Around a block of normals, around the engine's 624 words, or long."""
        scale = self.rng.choice([18, 50, 1300, 1300, 70_000, self.longest])
        return self.rng.randint(0, min(scale, most or scale))

    def probability(self) -> float:
        return self.rng.choice([0, 1, *self.reals(0, 1)])

    def continuous(self) -> Call:
        normal = {"mean": self.real(-3, 3), "std": self.real(0.1, 2)}
        choices: dict[str, Call] = {
            "uniform": {"low": self.real(-9, 0), "high": self.real(0.1, 9)},
            "normal": normal,
            "normal_non_contiguous": normal,
            "normal_each": {"mean": self.reals(-3, 3), "std": self.reals(0, 2)},
            "normal_each_mean": normal | {"mean": self.reals(-3, 3)},
            "normal_each_std": normal | {"std": self.reals(0, 2)},
            "log_normal": normal,
            "exponential": {"rate": self.real(0.1, 5)},
            "cauchy": {"median": self.real(-1, 1), "sigma": self.real(0.1, 2)},
        }
        op = self.rng.choice(["uniform", "normal", *choices])
        return call(op, self.rng.choice(FLOATS), self.length(), **choices[op])

    def transposed(self) -> Call:
        rows, columns = self.rng.randint(2, 70), self.rng.randint(2, 70)
        choices: dict[str, Call] = {
            "uniform": {"low": -0.3, "high": 1.9},
            "normal": {"mean": 0.3, "std": 1.7},
            "exponential": {"rate": 2.5},
            "bernoulli": {"p": 0.3},
        }
        op, dtype = self.rng.choice(list(choices)), self.rng.choice(FLOATS)
        layout = {"shape": [rows, columns], "out_strides": [1, rows]}
        return call(op, dtype, rows * columns, **choices[op]) | layout

    def composed(self) -> Call:
        mean, std, a, b = self.rng.choice(TRUNCATIONS)
        if self.rng.random() < 0.3:
            dtype, n = self.rng.choice(["f16", "f32", "f64"]), 2 * self.length()
            return call("complex_normal", dtype, n, mean=mean, std=std)
        op, dtype = "trunc_normal", self.rng.choice(FLOATS)
        return call(op, dtype, self.length(70_000), mean=mean, std=std, a=a, b=b)

    def geometric(self) -> Call:
        # The small ones overflow the narrow types.
        dtype = self.rng.choice(FLOATS + SIGNED_OR_BYTE)
        p = self.rng.choice([1e-3, 1e-5, *self.reals(0.01, 0.99)])
        return call("geometric", dtype, self.length(), p=p)

    def integers(self) -> Call:
        dtype = self.rng.choice(list(RANDINT_BOUNDS))
        low, high = self.rng.choice(RANDINT_BOUNDS[dtype])
        forms = [call("randint", dtype, self.length(), low=low, high=high)] * 2
        if dtype in FLOATS + SIGNED_OR_BYTE:
            least = low if dtype == "i64" else self.rng.randint(0, 100)
            forms.append(call("random", dtype, self.length()))
            forms.append(call("random", dtype, self.length(), low=least))
        return self.rng.choice(forms)

    def bernoulli(self) -> Call:
        dtype = self.rng.choice(FLOATS + SIGNED_OR_BYTE)
        each: Call = {
            "p": [0, 1, *self.reals(0, 1)],
            "p_dtype": self.rng.choice(FLOATS),
        }
        parameters: Call = self.rng.choice([each, {"p": self.probability()}])
        return call("bernoulli", dtype, self.length(), **parameters)

    def dropout(self) -> Call:
        by_channel = ["feature_dropout", "alpha_dropout"]
        op = self.rng.choice(["dropout", "native_dropout", *by_channel])
        dtype, n = self.rng.choice(FLOATS), self.length()
        parameters: Call = {"p": self.probability(), "input": self.reals(-2, 2)}
        if op in by_channel:
            parameters["channel_len"] = size = self.rng.randint(1, 50)
            n = (n // size + 1) * size
        return call(op, dtype, n, **parameters)

    def permutation(self) -> Call:
        if self.rng.random() < 0.25:
            return {"op": "data_loader_order", "n": 1 + self.length(70_000)}
        dtype = self.rng.choice(FLOATS + SIGNED_OR_BYTE)
        return call("randperm", dtype, self.length(LONGEST_PERMUTATION.get(dtype)))

    def sampler(self) -> Call:
        n = self.length(70_000)
        shapes = [0, self.real(0.01, 0.1), self.real(0.1, 1), 1, self.real(1, 30)]
        rates = [0, 10, self.real(0, 10), self.real(10, 100), self.real(100, 60_000)]
        counts = [0, 1, *(self.rng.randint(1, 10**digits) for digits in range(1, 7))]
        p = [0, 1, 1e-5, 0.5, *self.reals(0, 1)]
        rows, wide = self.rng.randint(1, 300), self.rng.choice(["f32", "f64"])
        slopes: Call = {"lower": self.real(0, 0.2), "upper": self.real(0.2, 1)}
        forms = [
            call("poisson", self.rng.choice(FLOATS), n, rate=rates),
            call("gamma", wide, n, alpha=shapes),
            call("dirichlet", wide, (n // rows + 1) * rows, rows=rows, alpha=shapes),
            call("binomial", wide, n, count=counts, p=p),
            call("rrelu", wide, n, input=[0, *self.reals(-2, 2)], **slopes),
            call("rrelu", "bf16", n, input=self.reals(-2, 2), **slopes),
        ]
        return self.rng.choice(forms)

    def multinomial(self) -> Call:
        categories = 1 + self.length(70_000)
        few = self.rng.randint(1, categories // 64 + 1)
        n = self.rng.choice([1, few, self.rng.randint(1, categories), categories])
        return call(
            self.rng.choice(["multinomial", "multinomial_with_replacement"]),
            "i64",
            n,
            rows=self.rng.randint(1, 4),
            categories=categories,
            weights=self.reals(0.1, 5) + [0] * (categories > 1),
            weights_dtype=self.rng.choice(FLOATS),
        )

    def calls(self) -> list[Call]:
        makers: list[Callable[[], Call]] = [
            *[self.continuous] * 5,
            *[self.integers, self.dropout] * 2,
            self.composed,
            self.transposed,
            self.geometric,
            self.bernoulli,
            self.permutation,
            *[self.sampler] * 3,
            self.multinomial,
        ]
        return [self.rng.choice(makers)() for _ in range(8)]


def changed_calls() -> list[Call]:
    """A call for each way in which two releases or two builds differ, and for each f64 routine."""
    n, normal, inputs = 20_011, {"mean": 0.3, "std": 1.7}, [-1.3, 0.2, 7]
    race: Call = {"rows": 3, "categories": 9000, "weights": [1, 2.5, 0.3]}
    transposed = {"shape": [30, 7], "out_strides": [1, 30]}
    return [
        *(call("uniform", t, n, low=-0.37, high=1.9) for t in ["f16", "bf16"]),
        call("uniform", "f32", n, low=1000, high=1000.3),
        *(call("normal", t, n, **normal) for t in FLOATS),
        *(call("exponential", t, n, rate=2.5) for t in ["f16", "f32"]),
        call("log_normal", "f64", n, **normal),
        call("cauchy", "f64", n, median=0.3, sigma=1.7),
        call("trunc_normal", "bf16", n, mean=0, std=1, a=-1, b=2),
        call("randint", "i32", n, low=0, high=2**30),
        call("bernoulli", "u8", 210, p=0.3) | transposed,
        call("dropout", "f32", n, p=0.1, input=inputs),
        call("native_dropout", "bf16", n, p=0.1, input=inputs),
        call("multinomial", "i64", 900, weights_dtype="bf16", **race),
        call("multinomial", "i64", 9, weights_dtype="f64", **race),
        call("dirichlet", "f64", 3 * 1234, rows=3, alpha=[0.3, 1, 7]),
    ]


def long_cases() -> list[list[Call]]:
    """10^8 values of each kernel, and a permutation on each side of its change of method."""
    n, normal = 100_000_007, {"mean": 0.3, "std": 1.7}
    shares = [0.1, 0.25, 0.5, 0.77, 0.9, 0.99, 0.003]
    return [
        [call("uniform", t, n, low=-0.0371, high=1.9) for t in ["f32", "bf16", "f64"]],
        [call("normal", t, n, **normal) for t in ["f32", "f16", "bf16"]],
        [
            call(op, "f32", n, **normal)
            for op in ["normal_non_contiguous", "log_normal"]
        ],
        [
            call("exponential", "f32", n, rate=2.5),
            call("cauchy", "f32", n, median=0.3, sigma=1.7),
            call("geometric", "i32", n, p=0.01),
        ],
        [
            call("randint", "i32", n, low=-5, high=50257),
            call("randint", "i64", n, low=0, high=10**15),
            call("bernoulli", "u8", n, p=0.3),
        ],
        [call("bernoulli", "u8", n, p=shares, p_dtype=t) for t in FLOATS],
        [call("dropout", t, n, p=0.1, input=shares) for t in FLOATS],
        [
            call("normal_each", "bf16", n, mean=shares, std=shares[:5]),
            call(
                "feature_dropout",
                "f16",
                49 * 2_040_817,
                p=0.2,
                input=shares,
                channel_len=49,
            ),
        ],
        [
            call("normal", "f64", n, **normal),
            call("log_normal", "f64", n, **normal),
            call("cauchy", "f64", n, median=0.3, sigma=1.7),
            call("gamma", "f64", n, alpha=[0.01, *shares, 3, 40]),
        ],
        [call("randperm", "i32", size) for size in [214_748_363, 214_748_364]],
    ]


def is_comparable(call: Call) -> bool:
    """Whether this release has the call, and twinrand does not refuse it."""
    op, dtype = call["op"], call.get("dtype")
    if op == "trunc_normal" and RELEASE < (2, 12):
        return dtype in ["f16", "bf16"]
    if op == "exponential" and HAS_MKL:
        return dtype != "f64"
    if IS_ARM and op in ["dirichlet", "alpha_dropout"]:
        return dtype != "f64"
    if IS_ARM and op == "randint" and call["high"] == 2**63 - 1:
        return dtype not in FLOATS
    if dtype in ["u32", "u64"]:
        return RELEASE >= (2, 3)
    return RELEASE >= (2, 2) or "f16" not in call.values()


def recorded(call: Call) -> Call:
    """The call with what PyTorch gives for it."""
    outputs = [out.contiguous() for out in run(call)]
    data = b"".join(ctypes.string_at(out.data_ptr(), out.nbytes) for out in outputs)
    expect = {"sha256": hashlib.sha256(data).hexdigest(), "head": data[:32].hex()}
    return call | {"expect": expect}


def platform_name(capability: str) -> str:
    """twinrand's name for this build."""
    if IS_ARM:
        return "arm"
    if capability in ["DEFAULT", "NO AVX"]:
        return "portable"
    return "windows" if sys.platform == "win32" else "linux"


def case(name: str, seed: int, calls: list[Call], release: str) -> dict[str, Any]:
    """The calls from a new seed, and then the state that they leave."""
    capability = torch.backends.cpu.get_cpu_capability()
    setup = {"seed": seed, "platform": platform_name(capability), "release": release}
    torch.manual_seed(seed)
    done = [recorded(call) for call in calls if is_comparable(call)]
    return {
        "id": name,
        "api": "torch_cpu",
        "origin": f"PyTorch {torch.__version__}, {sys.platform}, {capability}",
        "setup": setup,
        "calls": [*done, recorded({"op": "rng_state"})],
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "--seed", type=int, help="decides the cases; by default they are new each time"
    )
    parser.add_argument("--cases", type=int, default=200, help="how many to record")
    parser.add_argument(
        "--longest", type=int, default=3_000_000, help="the most elements of a call"
    )
    parser.add_argument(
        "--long", action="store_true", help="record 10^8 values of each kernel instead"
    )
    parser.add_argument(
        "--changes", action="store_true", help="record what differs between builds"
    )
    parser.add_argument(
        "--release",
        default="{}.{}".format(*RELEASE),
        help="the release that the cases name; by default PyTorch's own",
    )
    options = parser.parse_args()
    # With more, a long row's sum depends on their number.
    torch.set_num_threads(1)

    def write(name: str, seed: int, calls: list[Call]) -> None:
        print(json.dumps(case(f"torch-cpu-{name}", seed, calls, options.release)))

    if options.long:
        for index, calls in enumerate(long_cases()):
            write(f"long-{index}", 2026 + index, calls)
        return
    if options.changes:
        build = platform_name(torch.backends.cpu.get_cpu_capability())
        write(f"{options.release}-{build}", 2026, changed_calls())
        return
    seed = random.getrandbits(32) if options.seed is None else options.seed
    rng = random.Random(seed)
    author = Author(rng, options.longest)
    for index in range(options.cases):
        write(f"fresh-{seed}-{index:03}", rng.getrandbits(64), author.calls())


if __name__ == "__main__":
    main()
