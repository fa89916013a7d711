"""`python -m twinrand`: runs a program with another card's numbers, traces it, or compares traces."""

import argparse
import os
import subprocess
import sys
from typing import NoReturn

from . import _stand_in
from ._diff import compare
from ._installed import default_release
from ._native import Hardware, release_of
from ._run import Run

USAGE = """\
%(prog)s [--card NAME [--release VERSION]] [--trace FILE] [--fast-curand]
           (script.py | -m module) [arguments]
       %(prog)s --diff A B
       %(prog)s --curand-path"""


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m twinrand",
        USAGE,
        "Runs an unchanged PyTorch program as on a machine with an NVIDIA card.",
        allow_abbrev=False,
    )
    option = parser.add_argument
    option("--card", metavar="NAME", help="the card, such as a100 or 'RTX 4090'")
    option(
        "--release", metavar="VERSION", help="its PyTorch (default: the installed one)"
    )
    option("--trace", metavar="FILE", help="write a line for each draw")
    option(
        "--fast-curand", action="store_true", help="preload the stand-in for libcurand"
    )
    option("--curand-path", action="store_true", help="print that library's path")
    option("--diff", nargs=2, metavar=("A", "B"), help="show where two traces part")
    option("-m", dest="module", nargs=argparse.REMAINDER, help="run a module")
    option("script", nargs=argparse.REMAINDER, help="the program and its arguments")
    return parser


def checked(options: argparse.Namespace, program: list[str]) -> Run:
    if options.card is None and options.trace is None and not options.fast_curand:
        raise ValueError("give --card, --trace, --fast-curand or --diff")
    if program in ([], ["-m"]):
        raise ValueError("name a script, or a module after -m")
    if options.card is None and options.release is not None:
        raise ValueError("--release needs --card")
    if options.card is not None:
        Hardware(options.card)
        if options.release is None:
            default_release(of_gpu=True)
        else:
            release_of(options.release)
    if options.trace is None:
        return Run(options.card, options.release)
    start_trace(options.trace)
    return Run(options.card, options.release, os.path.abspath(options.trace))


def start_trace(path: str) -> None:
    """Every process appends. `--trace train.py` is a slip, which must not empty the script."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if file.read(12) not in (b"", b'{"process": '):
                raise ValueError(
                    f"{path} exists and is not a trace, so it is left alone"
                )
    open(path, "wb").close()


def become(program: list[str], ours: dict[str, str]) -> NoReturn:
    """Python itself runs the program, so its status, signals and tracebacks are its own."""
    flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
    if {"-E", "-I", "-S"} & {*flags}:
        raise ValueError(
            "Python's -E, -I and -S would keep twinrand out of the program"
        )
    # That list lacks -u, without which a killed program's output is lost.
    unbuffered = ["-u"] if getattr(sys.stdout, "write_through", False) else []
    command = [sys.executable, *flags, *unbuffered, *program]
    environment = os.environ | ours
    if sys.platform == "win32":
        sys.exit(subprocess.call(command, env=environment))
    os.execve(sys.executable, command, environment)


def main() -> int:
    options = (usage := parser()).parse_args()
    module = [] if options.module is None else ["-m", *options.module]
    program = [*module, *options.script]
    asked = sum(it not in (None, False, []) for it in vars(options).values())
    try:
        if options.diff and asked > 1:
            raise ValueError("--diff takes two traces and nothing else")
        if options.curand_path:
            if asked > 1:
                raise ValueError("--curand-path takes nothing else")
            print(_stand_in.path())
            return 0
        if not options.diff:
            preloading = _stand_in.preloading() if options.fast_curand else {}
            become(program, checked(options, program).environment() | preloading)
        is_same, report = compare(*options.diff)
    except (OSError, ValueError) as error:
        usage.error(str(error))
    print(report)
    return 0 if is_same else 1


if __name__ == "__main__":
    sys.exit(main())
