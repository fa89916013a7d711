#!/usr/bin/env python3
"""Record cases on an AMD card, to check twinrand against it.

python3 scripts/record_rocm.py rocrand > rocrand.jsonl   # needs hipcc and rocRAND
python3 scripts/record_rocm.py torch > torch.jsonl       # needs PyTorch for ROCm
python3 scripts/record_rocm.py paddle > paddle.jsonl     # needs Paddle 3.3 for ROCm
twinrand verify rocrand.jsonl torch.jsonl paddle.jsonl
"""

import argparse
import hashlib
import importlib
import io
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROCRAND_CASES = Path(__file__).parent.parent / "tests/cases/rocrand.jsonl"
BYTES = {
    "u32": 4,
    "f32": 4,
    "f64": 8,
    "rocrand": 4,
    "rocrand4": 16,
    "rocrand_uniform": 4,
    "rocrand_uniform4": 16,
    "rocrand_uniform_double": 8,
    "rocrand_uniform_double2": 16,
}
HOST_FILLS = {
    "u32": "rocrand_generate(rng, (unsigned *)out",
    "f32": "rocrand_generate_uniform(rng, (float *)out",
    "f64": "rocrand_generate_uniform_double(rng, (double *)out",
}
ENGINES = {
    "philox": ("rocrand_state_philox4x32_10", "ROCRAND_RNG_PSEUDO_PHILOX4_32_10"),
    "xorwow": ("rocrand_state_xorwow", "ROCRAND_RNG_PSEUDO_XORWOW"),
}
PRELUDE = r"""
#include <hip/hip_runtime.h>
#include <rocrand/rocrand.h>
#include <rocrand/rocrand_kernel.h>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) \
    if (int status = (call)) { fprintf(stderr, "%s: %d\n", #call, status); exit(1); }

template <class T> __device__ void put(char *&out, T value) {
    memcpy(out, &value, sizeof value);
    out += sizeof value;
}

void print(char *out, size_t size) {
    std::vector<char> bytes(size);
    CHECK(hipGetLastError());
    CHECK(hipMemcpy(bytes.data(), out, size, hipMemcpyDeviceToHost));
    fwrite(bytes.data(), 1, size, stdout);
}
"""
TORCH_OPS = {"uniform", "randint", "bernoulli", "dropout", "native_dropout", "randperm"}
PADDLE_FLOATS = {"f16": "float16", "f32": "float32", "f64": "float64"}
PADDLE_DTYPES = PADDLE_FLOATS | {"i32": "int32", "i64": "int64"}


def expect(data: bytes) -> Json:
    digest = hashlib.sha256(data).hexdigest()
    return {"expect": {"sha256": digest, "head": data[:32].hex()}}


def output_size(call: Json) -> int:
    kind: str = call["dtype" if "dtype" in call else "op"]
    return int(call["n"]) * BYTES[kind] if "n" in call else 0


def device_function(name: str, case: Json) -> Iterator[str]:
    """C++ that runs a case of the device API in one thread, and prints its outputs."""
    setup = case["setup"]
    start = ", ".join(f"{setup[key]}ull" for key in ["seed", "subsequence", "offset"])
    yield f"__global__ void {name}_kernel(char *out) {{"
    yield f"{ENGINES[setup['generator']][0]} state; rocrand_init({start}, &state);"
    for call in case["calls"]:
        if "value" in call:
            yield f"{call['op']}({call['value']}ull, &state);"
        else:
            yield f"for (int i = 0; i < {call['n']}; i++) put(out, {call['op']}(&state));"
    yield f"}}\nvoid {name}(char *out) {{"
    yield f"hipLaunchKernelGGL({name}_kernel, dim3(1), dim3(1), 0, 0, out);"
    yield f"print(out, {sum(map(output_size, case['calls']))}); }}"


def host_function(name: str, case: Json) -> Iterator[str]:
    """The same for a case of the host API."""
    setup = case["setup"]
    yield f"void {name}(char *out) {{ rocrand_generator rng;"
    yield f"CHECK(rocrand_create_generator(&rng, {ENGINES[setup['generator']][1]}));"
    keys = [key for key in ["seed", "offset"] if key in setup]
    settings = [{"op": f"set_{key}", "value": setup[key]} for key in keys]
    for call in settings + case["calls"]:
        if "value" in call:
            yield f"CHECK(rocrand_{call['op']}(rng, {call['value']}ull));"
        else:
            yield f"CHECK({HOST_FILLS[call['dtype']]}, {call['n']}));"
            yield f"print(out, {output_size(call)});"
    yield "CHECK(rocrand_destroy_generator(rng)); }"


def output_of(source: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path, program = Path(folder, "cases.hip"), Path(folder, "cases")
        path.write_text(source)
        build = ["hipcc", "-O2", str(path), "-lrocrand", "-o", str(program)]
        subprocess.run(build, check=True, stdout=sys.stderr)
        return subprocess.check_output([program])


def rocrand_cases() -> Iterator[Json]:
    """The project's own cases, which were recorded on a CPU, run again on the card."""
    cases = [json.loads(line) for line in ROCRAND_CASES.read_text().splitlines()]
    lines = [PRELUDE]
    for index, case in enumerate(cases):
        function = host_function if case["api"] == "rocrand" else device_function
        lines += function(f"case_{index}", case)
    room = max(sum(map(output_size, case["calls"])) for case in cases)
    lines.append(f"int main() {{ char *out; CHECK(hipMalloc((void **)&out, {room}));")
    lines += [*(f"case_{index}(out);" for index in range(len(cases))), "}"]
    output = io.BytesIO(output_of("\n".join(lines)))
    for case in cases:
        for call in case["calls"]:
            if "n" in call:
                call |= expect(output.read(output_size(call)))
        yield case | {"origin": "rocRAND, on an AMD card"}


def torch_cases() -> Iterator[Json]:
    import record_torch
    import torch

    if not (torch.version.hip and torch.cuda.is_available()):
        sys.exit("PyTorch sees no AMD card")
    gpu, rng = torch.cuda.get_device_properties(0), random.Random(0)
    sms, threads = gpu.multi_processor_count, gpu.max_threads_per_multi_processor
    card = {"sm_count": sms, "threads_per_sm": threads, "amd": True}
    release = torch.__version__.partition("+")[0]
    generator = torch.cuda.default_generators[0]
    for index, case in enumerate(record_torch.Author(rng, sms * threads).cases()):
        calls = [call for call in case.calls if call["op"] in TORCH_OPS]
        if not calls:
            continue
        seed = case.seed or rng.getrandbits(64)
        generator.manual_seed(seed)
        yield {
            "id": f"torch-rocm-{case.topic}-{index:03}",
            "api": "torch",
            "origin": f"PyTorch {torch.__version__}, {gpu.name}",
            "setup": {"seed": seed, "offset": 0, **card, "release": release},
            "calls": [
                record_torch.recorded(call, record_torch.run, generator)
                for call in calls
            ],
        }


def paddle_programs(lengths: list[int]) -> Iterator[list[Json]]:
    numbers = [0.03125, 0.25, 0.5, 0.625, 0.875]
    operators: list[tuple[str, list[str], Json]] = [
        ("uniform", [*PADDLE_FLOATS], {"low": -0.3, "high": 1.7}),
        ("bernoulli", [*PADDLE_FLOATS], {"p": numbers}),
        ("dropout", [*PADDLE_FLOATS], {"input": numbers, "p": 0.3}),
        ("randint", ["i32", "i64"], {"low": -9, "high": 50257}),
        ("randperm", ["i32", "i64"], {}),
    ]
    for op, dtypes, parameters in operators:
        for dtype in dtypes:
            yield [{"op": op, "dtype": dtype, "n": n} | parameters for n in lengths]


def paddle_output(paddle: Any, call: Json) -> Any:
    dtype, n = PADDLE_DTYPES[call["dtype"]], call["n"]

    def tiled(values: list[float]) -> Any:
        return paddle.tile(paddle.to_tensor(values, dtype), [n // len(values) + 1])[:n]

    match call["op"]:
        case "uniform":
            return paddle.uniform([n], dtype, call["low"], call["high"])
        case "bernoulli":
            return paddle.bernoulli(tiled(call["p"]))
        case "dropout":
            return paddle.nn.functional.dropout(tiled(call["input"]), call["p"])
        case "randint":
            return paddle.randint(call["low"], call["high"], [n], dtype)
        case _:
            return paddle.randperm(n, dtype)


def paddle_cases(threads_per_sm: int) -> Iterator[Json]:
    paddle = importlib.import_module("paddle")
    if not paddle.is_compiled_with_rocm():
        sys.exit("this Paddle is not built for ROCm")
    gpu = paddle.device.cuda.get_device_properties()
    sms = gpu.multi_processor_count
    card = {"sm_count": sms, "threads_per_sm": threads_per_sm, "amd": True}
    lengths = [1001, sms * threads_per_sm + 7, 9 * sms * threads_per_sm + 2]
    for seed, calls in enumerate(paddle_programs(lengths), start=1):
        paddle.seed(seed)
        yield {
            "id": f"paddle-rocm-{calls[0]['op']}-{seed:02}",
            "api": "paddle",
            "origin": f"Paddle {paddle.__version__}, {gpu.name}",
            "setup": {"seed": seed, **card, "release": "3.3"},
            "calls": [
                call | expect(paddle_output(paddle, call).numpy().tobytes())
                for call in calls
            ],
        }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("system", choices=["rocrand", "torch", "paddle"])
    parser.add_argument(
        "--threads-per-sm",
        type=int,
        default=2048,
        help="the card's maxThreadsPerMultiProcessor, which Paddle does not report",
    )
    options = parser.parse_args()
    cases = {
        "rocrand": rocrand_cases(),
        "torch": torch_cases(),
        "paddle": paddle_cases(options.threads_per_sm),
    }
    try:
        for case in cases[options.system]:
            print(json.dumps(case))
    except (ImportError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot record {options.system}: {error}")


if __name__ == "__main__":
    main()
