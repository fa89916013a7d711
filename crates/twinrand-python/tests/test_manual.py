"""Every example of the manual and the READMEs, against the installed wheel."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import twinrand

ROOT = Path(__file__).parents[3]
PAGES = [
    it.relative_to(ROOT).as_posix()
    for pattern in ("README.md", "CONTRIBUTING.md", "docs/*.md", "crates/*/README.md")
    for it in sorted(ROOT.glob(pattern))
]
# The README's two commands. CI runs the second, and the wheel holds the same program as the first.
CARGO = {
    "cargo run --release -p twinrand-cli --": "twinrand",
    "cargo test --workspace": "true",
}


def blocks(page):
    text = (ROOT / page).read_text()
    return re.findall(r"^```(\S*)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


def file_name(source):
    found = re.match(r"(?:#|//) (\w+\.(?:py|c))\n", source)
    return found and found[1]


@pytest.fixture
def shell(tmp_path):
    for _, source in (block for page in PAGES for block in blocks(page)):
        if name := file_name(source):
            (tmp_path / name).write_text(source)
    ours = {"PATH": os.path.dirname(sys.executable)}
    if "TWINRAND_CURAND_LIB" in os.environ:
        # As the CUDA toolkit has it.
        library = Path(os.environ["TWINRAND_CURAND_LIB"])
        (tmp_path / "libcurand.so").symlink_to(library / "libcurand.so.10")
        ours |= {
            "CPATH": os.environ["TWINRAND_CURAND_INCLUDE"],
            "LIBRARY_PATH": str(tmp_path),
            "LD_LIBRARY_PATH": str(library),
        }
    environment = os.environ | {
        name: os.pathsep.join(filter(None, [first, os.environ.get(name)]))
        for name, first in ours.items()
    }

    def run(script):
        for command, same in CARGO.items():
            script = script.replace(command, same)
        command = ["bash", "-e", "-o", "pipefail", "-c", script]
        out = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        return out.replace(str(tmp_path), "…")

    return run


@pytest.mark.parametrize("page", PAGES)
def test_every_example_runs(page, shell):
    for language, source in blocks(page):
        if file_name(source):
            used = (
                file_name(source) in it
                for kind, it in blocks(page)
                if kind in ("sh", "console")
            )
            assert any(used)
        elif language == "python":
            exec(source, {})  # noqa: S102
        elif language == "sh":
            shell(source)
        elif language == "console":
            for command, shown in re.findall(
                r"^\$ (.*)\n((?:[^$].*\n)*)", source, re.MULTILINE
            ):
                assert shell(command) == shown
        elif language == "rust":
            assert (
                "candle" in page
                or f'"{page}"' in (ROOT / "tests/src/lib.rs").read_text()
            )
        else:
            assert language in ("cuda", "json", "text", "toml")


def test_the_manual_lists_every_method():
    rows = re.findall(
        r"^\| (`[A-Z][\w`, ]*`) \| (`.*`) \|$",
        (ROOT / "docs/python.md").read_text(),
        re.MULTILINE,
    )
    listed = {name: set() for name in twinrand.__all__}
    for classes, methods in rows:
        for name in re.findall(r"\w+", classes):
            listed[name] |= set(re.findall(r"\w+", methods))
    for name, methods in listed.items():
        bases = getattr(twinrand, name).__mro__
        [operators] = (it for it in bases if it.__name__.endswith("Methods"))
        assert methods == {it for it in vars(operators) if not it.startswith("_")}, name
