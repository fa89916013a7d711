#!/usr/bin/env python3
"""Record cases from PyTorch on this machine's GPU, to check a new card or release.

python3 scripts/record_torch.py --seed 7 > fresh.jsonl
twinrand verify fresh.jsonl
"""

import argparse
import hashlib
import json
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch

Call = dict[str, Any]
Runner = Callable[[Call], Sequence[torch.Tensor]]

DTYPES = {
    "u8": torch.uint8,
    "i8": torch.int8,
    "i16": torch.int16,
    # Releases before 2.3 have no such types.
    "u32": getattr(torch, "uint32", None),
    "i32": torch.int32,
    "u64": getattr(torch, "uint64", None),
    "i64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}
FLOATS = ["f16", "bf16", "f32", "f64"]
SIGNED_OR_BYTE = ["u8", "i8", "i16", "i32", "i64"]

# The first uniform of this seed is exactly 1, which most operators treat apart.
SEED_OF_ONE = 16390493

# Ranges on both sides of each rule: two words from 2^28 on, and float bounds that are pulled in.
RANDINT_BOUNDS = {
    "u8": [(0, 256), (3, 200)],
    "i8": [(-128, 128), (-7, -6)],
    "i16": [(-(2**15), 2**15), (-1000, 3)],
    "u32": [(0, 2**32), (5, 1000)],
    "i32": [(-(2**31), 2**31), (0, 2**28), (0, 2**28 - 1)],
    "u64": [(0, 2**63 - 1), (9, 77)],
    "i64": [(-(2**63), 2**63 - 1), (-(2**40), 2**50 + 1), (2**62, 2**62 + 10)],
    "f16": [(-5, 100), (-4099, 4100), (4097, 65505)],
    "bf16": [(0, 10), (-1003, 1000), (2**33 + 1, 2**40)],
    "f32": [(-9, 50257), (2**25 + 1, 2**26), (-(2**40) - 3, 2**40), (0, 2**63 - 1)],
    "f64": [(0, 1000), (-(2**60) - 3, 2**60), (2**55 + 1, 2**55 + 1000)],
}

# Mean, std, a and b: the defaults, timm's, both tails of `erfinv`, a half, and three with little mass.
TRUNCATIONS = [
    (0, 1, -2, 2),
    (0, 0.02, -2, 2),
    (0.1, 0.013, -0.5, 0.7),
    (0, 1.7, 0, 1000),
    (0.3, 1.9, -0.11, 0.53),
    (-0.07, 0.37, 0.41, 1.3),
    (1.3, 0.7, -3.1, -0.9),
]


@dataclass
class Case:
    """A program for one generator. Without a seed it gets a random seed and offset."""

    topic: str
    calls: list[Call]
    seed: int | None = None


def tiled(values: Sequence[float], n: int, dtype: str) -> torch.Tensor:
    """A tensor of `n` elements that repeats `values`."""
    once = torch.tensor(values, dtype=torch.float64).to(DTYPES[dtype]).cuda()
    return once.repeat(math.ceil(n / len(values)))[:n].clone()


def dropout_input(call: Call) -> torch.Tensor:
    """The input of a dropout, `misalignment` elements past the start of its allocation."""
    values, skip = (
        tiled(call["input"], call["n"], call["dtype"]),
        call.get("misalignment", 0),
    )
    return values.new_empty(skip + call["n"])[skip:].copy_(values)


def run(call: Call) -> Sequence[torch.Tensor]:
    """The outputs of a call on the default generator."""
    dtype, n = call["dtype"], call["n"]
    out = torch.empty(n, dtype=DTYPES[dtype], device="cuda")
    match call["op"]:
        case "uniform":
            out.uniform_(call["low"], call["high"])
        case "normal":
            out.normal_(call["mean"], call["std"])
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
        case "bernoulli" if isinstance(call["p"], list):
            out.bernoulli_(tiled(call["p"], n, call.get("p_dtype", "f32")))
        case "bernoulli":
            out.bernoulli_(call["p"])
        case "dropout":
            out = torch.nn.functional.dropout(
                dropout_input(call), call["p"], training=True
            )
        case "native_dropout":
            out, mask = torch.native_dropout(dropout_input(call), call["p"], True)
            return [out, mask]
        case "randperm":
            out = torch.randperm(n, dtype=DTYPES[dtype], device="cuda")
        case "poisson":
            out = torch.poisson(tiled(call["rate"], n, dtype))
        case "gamma":
            out = torch._standard_gamma(tiled(call["alpha"], n, dtype))
        case "multinomial":
            rows, kind = call.get("rows", 1), call.get("weights_dtype", "f32")
            weights = tiled(call["weights"], rows * call["categories"], kind)
            out = torch.multinomial(weights.view(rows, -1), n)
        case op:
            raise ValueError(f"there is no op {op!r}")
    return [out]


class Author:
    """Makes up cases whose lengths lie around the places where a card's launch changes."""

    def __init__(self, rng: random.Random, card_threads: int) -> None:
        self.rng = rng
        self.card_threads = card_threads

    def real(self, low: float, high: float) -> float:
        return round(self.rng.uniform(low, high), 3)

    def reals(self, low: float, high: float) -> list[float]:
        return [self.real(low, high) for _ in range(7)]

    def lengths(self) -> list[int]:
        """A short fill, one of a few rows, and one of several rounds."""
        threads = self.card_threads
        spans = [(1, 3000), (threads, 2 * threads), (4 * threads, 5 * threads)]
        return [self.rng.randint(*span) for span in spans]

    def parameters(self, op: str) -> Call:
        choices: dict[str, Call] = {
            "uniform": {"low": self.real(-9, 0), "high": self.real(0.1, 9)},
            "normal": {"mean": self.real(-3, 3), "std": self.real(0.1, 2)},
            "log_normal": {"mean": self.real(-3, 3), "std": self.real(0.1, 2)},
            "exponential": {"rate": self.real(0.1, 5)},
            "cauchy": {"median": self.real(-1, 1), "sigma": self.real(0.1, 2)},
            "geometric": {"p": self.real(0.2, 0.9)},
            "bernoulli": {"p": self.real(0, 1)},
        }
        return choices[op]

    def fills(self) -> Iterator[Case]:
        continuous = ["uniform", "normal", "log_normal", "exponential", "cauchy"]
        for op in [*continuous, "geometric", "bernoulli"]:
            for dtype in FLOATS if op in continuous else FLOATS + SIGNED_OR_BYTE:
                sizes = [0, *self.lengths()]
                yield Case(
                    op, [call(op, dtype, n, **self.parameters(op)) for n in sizes]
                )
            for dtype in ["bf16", "f32"]:
                yield Case(
                    "one", [call(op, dtype, 9, **self.parameters(op))], SEED_OF_ONE
                )
        for dtype, bounds in RANDINT_BOUNDS.items():
            for low, high in bounds:
                sizes = self.lengths()[::2]
                yield Case(
                    "randint",
                    [call("randint", dtype, n, low=low, high=high) for n in sizes],
                )

    def extremes(self) -> Iterator[Case]:
        """Values that overflow their type, are subnormal, or are not numbers."""
        for dtype in FLOATS + SIGNED_OR_BYTE:
            for p in [1e-3, 1e-6, 1e-9]:
                yield Case(
                    "overflow", [call("geometric", dtype, 999, p=p)], SEED_OF_ONE
                )
        for dtype in FLOATS:
            calls = [
                call("uniform", dtype, 999, low=2.5, high=2.5),
                call("uniform", dtype, 999, low=-1e-39, high=1e-39),
                call("normal", dtype, 999, mean=0, std=0),
                call("log_normal", dtype, 999, mean=0, std=300),
                call("exponential", dtype, 999, rate=1e38),
                call("cauchy", dtype, 999, median=0, sigma=1e37),
            ]
            yield Case("extreme", calls)
        yield Case("one", [call("bernoulli", "u8", 9, p=1)], SEED_OF_ONE)
        yield Case("one", [call("bernoulli", "u8", 9, p=[1])], SEED_OF_ONE)

    def tensors(self) -> Iterator[Case]:
        for dtype in FLOATS + SIGNED_OR_BYTE:
            calls = [
                call("bernoulli", dtype, n, p=[0, 1, *self.reals(0, 1)], p_dtype=kind)
                for n, kind in zip(
                    [0, *self.lengths()[:2], 1001, 1002], ["f32", *FLOATS], strict=True
                )
            ]
            yield Case("bernoulli", calls)
        for op in ["dropout", "native_dropout"]:
            for dtype in FLOATS:
                short, _, long = (n // 8 * 8 + 8 for n in self.lengths())
                shapes = [
                    (short, 0),
                    (short, 1),
                    (short, 2),
                    (short, 4),
                    (short + 2, 0),
                    (0, 0),
                ]
                if op == "native_dropout":
                    shapes = [
                        (long + 1, 0),
                        (long + 2, 0),
                        (long + 4, 0),
                        (2 * long, 0),
                    ]
                values = self.reals(-2, 2)
                calls = [
                    call(
                        op,
                        dtype,
                        n,
                        p=self.real(0.1, 0.9),
                        input=values,
                        misalignment=skip,
                    )
                    for n, skip in shapes
                ]
                calls += [
                    call(op, dtype, short, p=p, input=values) for p in [0, 1, 0.5]
                ]
                yield Case(op, calls)

    def samplers(self) -> Iterator[Case]:
        for dtype in FLOATS:
            sizes = [0, self.lengths()[0], 30011]
            rates = [
                0,
                self.real(0, 3),
                self.real(10, 64),
                self.real(64, 4000),
                self.real(4000, 9000),
            ]
            yield Case(
                "poisson", [call("poisson", dtype, n, rate=rates) for n in sizes]
            )
            shapes = [0, self.real(0.01, 0.1), self.real(0.1, 1), 1, self.real(1, 30)]
            yield Case("gamma", [call("gamma", dtype, n, alpha=shapes) for n in sizes])

    def permutations(self) -> Iterator[Case]:
        # Keys tie in about one call in ten, by PyTorch's choice of their width. From 21273 to 30083
        # elements they have all of 32 bits.
        for low, high, count in [(2, 300, 40), (21273, 30083, 40), (30084, 60000, 20)]:
            sizes = [self.rng.randint(low, high) for _ in range(count)]
            yield Case("randperm", [call("randperm", "i64", n) for n in sizes])
        yield Case(
            "randperm", [call("randperm", "i32", n) for n in [0, 1, *self.lengths()]]
        )
        longest = {
            "u8": 256,
            "i8": 128,
            "i16": 2**15,
            "f16": 2049,
            "f32": 5000,
            "f64": 5000,
        }
        for dtype, n in longest.items():
            yield Case("randperm", [call("randperm", dtype, n)])
        shapes = [
            (1, 1000, 1000),
            (7, 33, 5),
            (300, 1000, 1),
            (5000, 10, 10),
            (9, 50257, 40),
        ]
        for kind in FLOATS:
            calls = [
                call(
                    "multinomial",
                    "i64",
                    n,
                    rows=rows,
                    categories=categories,
                    weights=self.reals(0.1, 5),
                )
                | ({} if kind == "f32" else {"weights_dtype": kind})
                for rows, categories, n in shapes
            ]
            yield Case("multinomial", calls)

    def ties(self) -> Iterator[Case]:
        """Equal scores, in each of the ways in which `topk` selects and sorts."""
        shapes = [(5, 40), (300, 1000), (3, 50_257), (1, 1_000_003)]
        for kind in FLOATS:
            for weights in [[1, 0.3], [1] + [0, -0.0, 0] * 8, [60_000]]:
                race = {"weights": weights, "weights_dtype": kind}
                calls = [
                    call("multinomial", "i64", n, rows=rows, categories=size, **race)
                    for rows, size in shapes
                    for n in [self.rng.randint(2, 32), self.rng.randint(33, size)]
                ]
                yield Case("ties", calls)
        many = {"rows": 100_000, "categories": 1000, "weights": self.reals(0.1, 5)}
        for kind, n in [("bf16", 32), ("f16", 9), ("bf16", 50)]:
            yield Case(
                "many-ties", [call("multinomial", "i64", n, weights_dtype=kind, **many)]
            )

    def truncations(self) -> Iterator[Case]:
        for dtype in FLOATS:
            for mean, std, a, b in TRUNCATIONS:
                calls = [
                    call("trunc_normal", dtype, n, mean=mean, std=std, a=a, b=b)
                    for n in self.lengths()[:2]
                ]
                yield Case("trunc-normal", calls)

    def cases(self) -> Iterator[Case]:
        for group in [
            self.fills,
            self.extremes,
            self.tensors,
            self.samplers,
            self.permutations,
            self.ties,
            self.truncations,
        ]:
            yield from group()


def call(op: str, dtype: str, n: int, **parameters: object) -> Call:
    return {"op": op, "dtype": dtype, "n": n, **parameters}


def recorded(call: Call, run: Runner, generator: torch.Generator) -> Call:
    """The call with what PyTorch gives for it."""
    data = b"".join(
        out.flatten().cpu().view(torch.uint8).numpy().tobytes()
        for out in run(call)
        if out.numel()
    )
    digest = hashlib.sha256(data).hexdigest()
    return call | {
        "expect": {
            "sha256": digest,
            "head": data[:32].hex(),
            "offset": generator.get_offset(),
        }
    }


def record(
    name: str, rng: random.Random, cases: Callable[[int], Iterator[Case]], run: Runner
) -> None:
    """Prints a case file. `cases` is told how many threads the card holds."""
    gpu = torch.cuda.get_device_properties(0)
    card = {
        "sm_count": gpu.multi_processor_count,
        "threads_per_sm": gpu.max_threads_per_multi_processor,
    }
    release = {"release": torch.__version__}
    generator = torch.cuda.default_generators[0]
    for index, case in enumerate(cases(math.prod(card.values()))):
        # Just below 2^34, the block counter is about to carry into its second word.
        offsets = [0, 4 * rng.getrandbits(20), 2**34 - 8, 4 * rng.getrandbits(60)]
        seed, offset = (
            (case.seed, 0) if case.seed else (rng.getrandbits(64), rng.choice(offsets))
        )
        generator.manual_seed(seed)
        generator.set_offset(offset)
        line = {
            "id": f"torch-{name}-{case.topic}-{index:03}",
            "api": "torch",
            "origin": f"PyTorch {torch.__version__}, {gpu.name}",
            "setup": {"seed": seed, "offset": offset, **card, **release},
            "calls": [recorded(call, run, generator) for call in case.calls],
        }
        print(json.dumps(line))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "--seed", type=int, help="decides the cases; by default they are new each time"
    )
    rng = random.Random(parser.parse_args().seed)
    if not torch.cuda.is_available():
        parser.error("PyTorch sees no CUDA device")
    record("fresh", rng, lambda threads: Author(rng, threads).cases(), run)


if __name__ == "__main__":
    main()
