"""The default release is that of the installed PyTorch."""

import subprocess
import sys
from pathlib import Path

import pytest

import twinrand

PROGRAM = """
import pickle, sys
sys.path[:0] = {paths!r}
if {is_absent}:
    sys.modules["torch"] = None
import twinrand
named = twinrand.TorchCuda(0, "a100", "2.4"), twinrand.TorchCpu(0, release="2.4.1+rocm6.1")
assert [pickle.loads(pickle.dumps(it)).release for it in named] == ["2.4", "2.4"]
for make in lambda: twinrand.TorchCuda(0, "a100"), lambda: twinrand.TorchCpu(0):
    try:
        print(make().release)
    except ValueError as error:
        print(error)
"""


def defaults(folder, version_file):
    if version_file:
        (folder / "torch").mkdir()
        (folder / "torch/__init__.py").write_text("raise SystemExit('imported')")
        (folder / "torch/version.py").write_text(version_file)
    paths = [str(folder), str(Path(twinrand.__file__).parents[1])]
    program = PROGRAM.format(paths=paths, is_absent=not version_file)
    return subprocess.check_output([sys.executable, "-c", program], text=True)


@pytest.mark.parametrize(
    ("version_file", "of_gpu", "of_cpu"),
    [
        (None, "2.11", "2.11"),
        ("__version__ = '2.16.0+cu132'\ncuda: str = '13.2'", "2.16", "2.16"),
        ("__version__ = '2.12.1+cu126'\ncuda: str = '12.6'", "2.12+cu126", "2.12"),
        ("__version__ = '2.5.1.post303'\ncuda = '11.8'", "2.5+cu118", "2.5"),
        ("__version__ = '2.9.0a0+50eac8.nv25.9'\ncuda = '13.0'", "2.9+cu130", "2.9"),
        ("__version__ = '2.7.1+cpu'\ncuda: str = None", "2.7", "2.7"),
        ("__version__ = '2.8.0+rocm6.4'\ncuda = None\nhip = '6.4'", "2.8", "2.8"),
    ],
)
def test_it_is_found_without_an_import(tmp_path, version_file, of_gpu, of_cpu):
    assert defaults(tmp_path, version_file).split() == [of_gpu, of_cpu]


@pytest.mark.parametrize("version", ["1.13.1", "2.0.1", "2.99.0", "3.0.0.dev1"])
def test_an_unknown_one_is_refused(tmp_path, version):
    messages = defaults(tmp_path, f"__version__ = '{version}'").splitlines()
    assert len(messages) == 2
    assert all(version in it and 'release="2.' in it for it in messages)


def test_it_is_that_of_the_imported_one():
    import torch

    expected = twinrand.TorchCuda(0, "a100", torch.__version__).release
    assert twinrand.TorchCuda(0, "a100").release == expected
    assert twinrand.TorchCpu(0).release == expected.partition("+")[0]
