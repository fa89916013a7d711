#!/usr/bin/env python3
"""Record PyTorch's CUDA operators on tensors with strides.

python3 scripts/record_torch_strides.py > strides.jsonl
twinrand verify strides.jsonl
"""

import argparse
import hashlib
import json
import math
import random
from collections.abc import Iterator
from typing import Any

import torch
from record_torch import DTYPES, FLOATS, tiled

Call = dict[str, Any]

FILLS: dict[str, tuple[str, Call]] = {
    "uniform": ("uniform_", {"low": -2, "high": 3}),
    "normal": ("normal_", {"mean": 1, "std": 2}),
    "log_normal": ("log_normal_", {"mean": 0, "std": 0.5}),
    "exponential": ("exponential_", {"rate": 2}),
    "cauchy": ("cauchy_", {"median": 0, "sigma": 1}),
    "geometric": ("geometric_", {"p": 0.2}),
    "bernoulli": ("bernoulli_", {"p": 0.4}),
    "randint": ("random_", {"low": -3, "high": 100}),
}


def reach(shape: list[int], strides: list[int]) -> int:
    return 1 + sum((n - 1) * stride for n, stride in zip(shape, strides, strict=True))


def some_strides(rng: random.Random, shape: list[int], *, gaps: bool) -> list[int]:
    """The axes in any order, and with `gaps` some padding and perhaps a step."""
    strides, stride = [0] * len(shape), rng.choice([1, 2]) if gaps else 1
    for axis in rng.sample(range(len(shape)), len(shape)):
        strides[axis] = stride
        stride = stride * shape[axis] + (rng.choice([0, 3]) if gaps else 0)
    return strides


def input_tensor(call: Call, name: str, dtype: str) -> torch.Tensor:
    shape, strides = call["shape"], call[f"{name}_strides"]
    return tiled(call[name], reach(shape, strides), dtype).as_strided(shape, strides)


def output_memory(call: Call, name: str, dtype: str) -> list[torch.Tensor]:
    """Bytes of 0xA5, and the tensor that lies in them."""
    shape, strides = call["shape"], call[f"{name}_strides"]
    size = reach(shape, strides) * DTYPES[dtype].itemsize
    memory = torch.full([size], 0xA5, dtype=torch.uint8, device="cuda")
    return [memory, memory.view(DTYPES[dtype]).as_strided(shape, strides)]


def run(call: Call) -> list[torch.Tensor]:
    """The memory of a call's outputs. A result that PyTorch allocates is copied there."""
    op, dtype = call["op"], call["dtype"]
    if op == "multinomial":
        weights = input_tensor(call, "weights", "f32")
        return [torch.multinomial(weights, call["n"]).contiguous().view(torch.uint8)]
    memory, out = output_memory(call, "out", dtype)
    if op == "bernoulli" and "p_strides" in call:
        out.bernoulli_(input_tensor(call, "p", "f32"))
    elif op == "poisson":
        out.copy_(torch.poisson(input_tensor(call, "rate", dtype)))
    elif op == "gamma":
        out.copy_(torch._standard_gamma(input_tensor(call, "alpha", dtype)))
    elif op == "native_dropout":
        source = input_tensor(call, "input", dtype)
        mask_memory, mask = output_memory(call, "mask", "u8")
        for to, result in zip(
            [out, mask], torch.native_dropout(source, call["p"], True), strict=True
        ):
            to.copy_(result)
        return [memory, mask_memory]
    else:
        method, parameters = FILLS[op]
        getattr(out, method)(*parameters.values())
    return [memory]


def calls(rng: random.Random, scale: int) -> Iterator[Call]:
    """Each operator, on one shape with strides of several kinds."""
    rank = rng.randint(2, 4)
    shape = [rng.choice([1, 2, 3, 4, 8]) for _ in range(rank - 1)]
    shape.insert(rng.randrange(rank), scale // math.prod(shape) + rng.randint(0, 3))

    def strides() -> list[int]:
        return some_strides(rng, shape, gaps=rng.random() < 0.5)

    def read_strides() -> list[int]:
        repeated = rng.randrange(3 * rank)
        return [0 if axis == repeated else s for axis, s in enumerate(strides())]

    def base(op: str, dtypes: list[str]) -> Call:
        sizes = {"n": math.prod(shape), "shape": shape, "out_strides": strides()}
        return {"op": op, "dtype": rng.choice(dtypes), **sizes}

    def values(most: float) -> list[float]:
        return [round(rng.uniform(0.01, most), 2) for _ in range(7)]

    for op in rng.sample(sorted(FILLS), 3):
        integers = ["i8", "i32", "i64"] if op in ("bernoulli", "randint") else []
        yield base(op, FLOATS + integers) | FILLS[op][1]
    coins = base("bernoulli", ["u8", "f32"]) | {"p": values(1)}
    yield coins | {"p_strides": read_strides()}
    yield coins | {"p_strides": coins["out_strides"]}
    yield base("poisson", FLOATS) | {"rate": values(99), "rate_strides": read_strides()}
    yield base("gamma", FLOATS) | {"alpha": values(4), "alpha_strides": read_strides()}
    for input_strides in (read_strides(), some_strides(rng, shape, gaps=False)):
        dropout = base("native_dropout", FLOATS) | {"p": 0.3, "input": values(9)}
        yield dropout | {"input_strides": input_strides, "mask_strides": strides()}
    rows, categories = rng.randint(2, 9), rng.randint(50, 5000)
    yield {
        "op": "multinomial",
        "dtype": "i64",
        "n": rng.choice([1, 3]),
        "rows": rows,
        "categories": categories,
        "weights": values(9),
        "shape": [rows, categories],
        "weights_strides": some_strides(rng, [rows, categories], gaps=True),
    }


def far_reaching_calls() -> Iterator[Call]:
    """Few elements, spread over more than 2^31 bytes, which PyTorch fills in pieces."""
    for shape, strides in [
        ([5, 400_001], [140_000_000, 2]),
        ([301, 2, 1000], [3000, 540_000_000, 1]),
    ]:
        sizes = {"n": math.prod(shape), "shape": shape, "out_strides": strides}
        yield {"op": "normal", "dtype": "f32", **sizes, **FILLS["normal"][1]}


def record(name: str, seed: int, program: Iterator[Call]) -> str:
    torch.manual_seed(seed)
    card, recorded = torch.cuda.get_device_properties(0), []
    for call in program:
        digest = hashlib.sha256()
        for memory in run(call):
            digest.update(memory.cpu().numpy().data)
        offset = torch.cuda.default_generators[0].get_offset()
        recorded.append(
            call | {"expect": {"sha256": digest.hexdigest(), "offset": offset}}
        )
    setup = {
        "seed": seed,
        "offset": 0,
        "sm_count": card.multi_processor_count,
        "threads_per_sm": card.max_threads_per_multi_processor,
    }
    origin = f"PyTorch {torch.__version__}, {card.name}"
    case = {"id": name, "api": "torch", "origin": origin, "setup": setup}
    return json.dumps(case | {"calls": recorded})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(2**32))
    parser.add_argument("--cases", type=int, default=12)
    parser.add_argument("--most", type=int, default=600_000, help="elements a tensor")
    parser.add_argument("--large", action="store_true", help="only tensors over 2 GiB")
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    if arguments.large:
        print(record("large-strides", arguments.seed, far_reaching_calls()))
        return
    for number in range(arguments.cases):
        scale = arguments.most if number % 3 == 0 else arguments.most // 300
        print(record(f"strides-{number}", rng.randrange(2**63), calls(rng, scale)))


if __name__ == "__main__":
    main()
