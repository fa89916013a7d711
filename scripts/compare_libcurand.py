"""Runs programs on cuRAND and on the stand-in for it, compares what they print, and then times them.

It runs in the folder that `cargo xtask gpu-test` builds, and needs nvcc, cuRAND and CuPy.
With folders as arguments, it compares the C clients with the `libcurand.so.10` of each instead.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path

OURS = Path("libcurand/lib").resolve()
PRELOADED = {"LD_PRELOAD": str(OURS / "libtwinrand_curand.so")}
INSTALLED = {
    "LD_LIBRARY_PATH": f"{OURS}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
}

CALLS = [
    "library tables scrambled_tables orderings philox",
    "default xorwow",
    "mrg32k3a mtgp32",
    "mt19937",
    "quasi_default sobol32 scrambled_sobol32",
    "sobol64 scrambled_sobol64",
]
STREAMS = ["two_streams", "threads", "contexts", "memory", "graphs", "discrete", "exit"]
CUPY_SHARES = 5


@dataclass
class Client:
    name: str
    command: list[str]
    with_ours: dict[str, str]
    with_both: dict[str, str] = field(default_factory=dict)

    def lines(self, arguments: str, ours: bool) -> list[str]:
        """What it prints, and a last line if it complains, fails, or was not given the library that was meant."""
        with tempfile.TemporaryDirectory() as folder:
            tracing = {"LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": f"{folder}/trace"}
            variables = os.environ | tracing | self.with_both
            variables |= self.with_ours if ours else {}
            command = self.command + arguments.split()
            done = subprocess.run(
                command, env=variables, capture_output=True, text=True, check=False
            )
            traces = b"".join(
                trace.read_bytes() for trace in Path(folder).iterdir()
            ).splitlines()
        bound = {
            f" to {OURS}/".encode() in line
            for line in traces
            if b"symbol `curandCreate" in line
        }
        faults = [f"status {done.returncode}"] * (
            done.returncode != 0
        ) + done.stderr.splitlines()
        faults += ["the wrong library"] * (bound != {ours})
        return done.stdout.splitlines() + [
            f"FAULT with {'ours' if ours else 'cuRAND'}: {faults}"
        ] * bool(faults)


CUPY = Client("CuPy", [sys.executable, "scripts/cupy_client.py"], PRELOADED)
CUDARC = Client("cudarc", ["./cudarc_curand"], INSTALLED)
CPP = Client("C++", ["./streams"], INSTALLED)
C = Client("C", ["./calls"], PRELOADED)
SEQUENCES = Client("C, at random", ["./sequences"], PRELOADED)
C_RUNS = [
    *((C, parts) for parts in CALLS),
    # A new ordering makes MTGP32 give stale memory, so it is left to the calls above.
    *((SEQUENCES, f"{kind} 1 150 300000") for kind in (101, 121, 142, 161, 201, 204)),
]
RUNS = [
    *((CUPY, f"{share} {CUPY_SHARES}") for share in range(CUPY_SHARES)),
    (CUDARC, "bytes"),
    *((CPP, part) for part in STREAMS),
    *C_RUNS,
]


def build() -> None:
    nvcc = "nvcc -arch=native -O2 -lcurand -lcuda -o"
    commands = [
        f"{nvcc} streams clients/streams.cu",
        f"{nvcc} calls -DON_GPU clients/calls.c",
        f"{nvcc} sequences -DON_GPU clients/sequences.c",
    ]
    for command in commands:
        subprocess.run(command.split(), check=True)


def compare_bytes(runs: list[tuple[Client, str]]) -> bool:
    all_same = True
    with ThreadPoolExecutor() as pool:
        outputs = [
            [pool.submit(client.lines, part, ours) for ours in (False, True)]
            for client, part in runs
        ]
        for (client, part), both in zip(runs, outputs):
            expected, found = (output.result() for output in both)
            different = [
                pair for pair in zip_longest(expected, found) if pair[0] != pair[1]
            ]
            print(
                f"{client.name} {part}: {len(different)} of {len(expected)} lines differ"
            )
            for theirs, ours in different:
                print(f"  cuRAND: {theirs}\n  ours:   {ours}")
            all_same &= bool(expected) and not different
    return all_same


def compare_times() -> None:
    print(
        "\n| Client | Work | n | cuRAND, µs | Ours, µs | Ratio |\n|---|---|--:|--:|--:|--:|"
    )
    for client in [CPP, CUDARC, CUPY]:
        for theirs, ours in zip(
            client.lines("times", False), client.lines("times", True), strict=True
        ):
            work, before = theirs.rsplit(" | ", 1)
            slow, fast = float(before), float(ours.removeprefix(f"{work} | "))
            print(
                f"| {client.name} | {work} | {slow:.1f} | {fast:.1f} | {slow / fast:.2f} |"
            )


def compare_version(folder: str) -> bool:
    print(folder)
    path = f"{Path(folder).resolve()}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    with_both = {"LD_LIBRARY_PATH": path.rstrip(":")}
    return compare_bytes(
        [(replace(client, with_both=with_both), part) for client, part in C_RUNS]
    )


if __name__ == "__main__":
    build()
    if sys.argv[1:]:
        same = False not in [compare_version(folder) for folder in sys.argv[1:]]
    else:
        same = compare_bytes(RUNS)
        compare_times()
    sys.exit(0 if same else "the stand-in differs from cuRAND")
