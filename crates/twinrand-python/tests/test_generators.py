"""The generators, against the originals' recordings, the wheel, and NumPy's habits."""

import copy
import ctypes
import importlib.util
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import twinrand
from twinrand import Curand, TorchCpu, TorchCuda

MAKERS = {
    "philox": lambda: Curand("philox", 7, offset=3),
    "xorwow": lambda: Curand(seed=7, ordering="seeded"),
    "mtgp32": lambda: Curand("mtgp32", 7),
    "sobol": lambda: Curand("seeded_sobol32", 7, dimensions=2),
    "torch_cuda": lambda: TorchCuda(7, "t4", "2.16"),
    "torch_cpu": lambda: TorchCpu(7, "windows"),
}
every_generator = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


def same(found, expected):
    found, expected = np.asarray(found), np.asarray(expected)
    described = [(it.dtype, it.shape, it.tobytes()) for it in (found, expected)]
    return described[0] == described[1]


def test_the_originals_first_numbers():
    assert Curand("philox", 1234).bits(2).tolist() == [0x2090B348, 0xDA7CF0AB]
    first = TorchCuda(10, "a100", "2.11").normal(size=3).tolist()
    assert [round(value, 4) for value in first] == [-0.1029, 1.6810, -0.2708]


@pytest.mark.parametrize("seed", [0, -1, 2**64 - 1])
def test_the_cpu_generator_is_the_wheels(seed):
    rng, x = TorchCpu(seed), torch.linspace(0.1, 9, 24).view(4, 6)
    torch.manual_seed(seed)
    assert same(rng.normal(size=(4, 6)), torch.randn(4, 6))
    assert same(
        rng.uniform(-1, 2, 9, "float64"), torch.empty(9).double().uniform_(-1, 2)
    )
    assert same(rng.randint(3, 99, 9), torch.randint(3, 99, (9,)))
    assert same(rng.randperm(50), torch.randperm(50))
    assert same(rng.poisson(x), torch.poisson(x))
    assert same(rng.poisson(4, 9), torch.poisson(torch.full([9], 4.0)))
    assert same(rng.normal_each(x[0], x), torch.normal(x[0], x))
    assert same(rng.multinomial(x, size=(4, 2)), torch.multinomial(x, 2))
    assert same(rng.multinomial(x.numpy()), torch.multinomial(x, 1)[:, 0])
    assert rng.multinomial([1, 5, 2]) == torch.tensor([1.0, 5, 2]).multinomial(1).item()
    assert same(rng.dirichlet(x), torch._sample_dirichlet(x))
    assert rng.get_state() == bytes(torch.get_rng_state().tolist())

    torch.rand(5)
    rng.set_state(torch.get_rng_state())
    assert rng.uniform() == torch.rand(()).item()


@every_generator
def test_size_dtype_and_out(make):
    expected = make().normal(1, 2, (3, 4), np.float64)
    assert (expected.shape, expected.dtype) == ((3, 4), np.float64)
    out = np.empty((3, 4))
    assert make().normal(1, 2, out=out) is out and same(out, expected)
    tensor = torch.empty(3, 4, dtype=torch.float64)
    make().normal(std=2, mean=1, size=(3, 4), dtype="float64", out=tensor)
    assert same(tensor, expected)
    assert make().uniform(size=0).shape == (0,)
    assert make().uniform(size=2).dtype == np.float32


def test_multinomial_without_a_wait():
    rng, weights = TorchCuda(1, "a100"), np.array([[0.0, 2.0], [-1.0, 1.0]])
    assert rng.multinomial_no_wait(weights).tolist() == [1, -1]
    with pytest.raises(ValueError, match="one sample a row"):
        rng.multinomial_no_wait(weights, size=(2, 2))


def test_no_size_gives_a_number():
    assert type(Curand().uniform()) is float and type(Curand().poisson(3)) is int
    assert Curand().uniform(()).shape == ()


class Exporter:
    """A library that has only DLPack's first version."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_any_dlpack_array_is_filled_in_place():
    array = np.zeros(10, np.float32)
    Curand().uniform(out=Exporter(array[2:8]))
    assert same(array[2:8], Curand().uniform(6)) and not array[[0, 1, 8, 9]].any()
    short = Curand().uniform(out=torch.empty(6, dtype=torch.bfloat16))
    assert torch.equal(short, torch.from_numpy(array[2:8]).bfloat16())


def test_strides_and_a_second_output():
    array = np.zeros((4, 6), np.float32)
    TorchCuda(1, "a100").uniform(out=array[:, ::2])
    assert same(array[:, ::2], TorchCuda(1, "a100").uniform(size=(4, 3)))
    assert not array[:, 1::2].any()
    mask = np.empty(50, bool)
    assert same(TorchCuda(1, "a100").native_dropout(mask, np.ones(50)), mask * 2.0)
    assert 0 < mask.sum() < 50


def test_autograd_notices_a_fill():
    weight, saved = torch.ones(3, requires_grad=True), torch.ones(3)
    with pytest.raises(ValueError, match="no_grad"):
        Curand().uniform(out=weight)
    loss = (weight * saved).sum()
    Curand().uniform(out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        loss.backward()


def read_only():
    array = np.empty(3, np.float32)
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "std must be", lambda rng: rng.normal(0, -1, 3)),
        (TypeError, "mean: ", lambda rng: rng.normal("a", 1, 3)),
        (TypeError, "low: ", lambda rng: rng.randint(0.5, 4, 3)),
        (TypeError, "cannot write i32", lambda rng: rng.normal(size=3, dtype="int32")),
        (TypeError, "dtype must be", lambda rng: rng.normal(size=3, dtype="complex64")),
        (TypeError, "byte order", lambda rng: rng.normal(size=3, dtype=">f4")),
        (ValueError, "negative dim", lambda rng: rng.normal(size=-1)),
        (MemoryError, "allocate", lambda rng: rng.normal(size=2**50)),
        (TypeError, "list has neither", lambda rng: rng.normal(out=[0.0])),
        (ValueError, "read-only", lambda rng: rng.normal(out=read_only())),
        (ValueError, "negative", lambda rng: rng.normal(out=np.empty(3)[::-1])),
        (ValueError, "overlap", lambda rng: rng.normal(out=torch.empty(1).expand(3))),
        (ValueError, "size is 4", lambda rng: rng.normal(size=4, out=np.empty(3))),
        (TypeError, "dtype is", lambda rng: rng.normal(dtype="f4", out=np.empty(3))),
        (ValueError, "broadcast", lambda rng: rng.poisson([1, 2], 3)),
        (
            ValueError,
            "shape",
            lambda rng: rng.poisson(torch.ones(2), out=torch.ones(3)),
        ),
        (ValueError, "shape", lambda rng: rng.multinomial(np.ones((2, 3)), 4)),
        (ValueError, "multiple of 4", lambda rng: rng.set_state(bytes(8) + b"\1" * 8)),
        (TypeError, "integer", lambda rng: rng.seed(-1.5)),
        (TypeError, "integer", lambda _: TorchCpu(np.float32(-1))),
        (TypeError, "integer", lambda _: TorchCuda(-1.5, "a100")),
        (OverflowError, "too", lambda rng: rng.seed(2**64)),
        (ValueError, "card .* is not understood", lambda _: TorchCuda(1, "a101")),
        (ValueError, "release must be", lambda _: TorchCuda(1, "a100", "1.0")),
        (ValueError, "release must be", lambda _: TorchCpu(1, release="2.99")),
        (TypeError, "str", lambda _: TorchCpu(1, release=2.7)),
        (ValueError, "generator must be", lambda _: Curand("pcg")),
        (ValueError, "has no", lambda _: Curand("mt19937", offset=1)),
    ],
)
def test_bad_input_raises_and_draws_nothing(error, message, call):
    rng = TorchCuda(1, "a100")
    with pytest.raises(error, match=message):
        call(rng)
    assert rng.get_state() == TorchCuda(1, "a100").get_state()


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_gpu_array_without_a_driver_raises():
    class Array:
        def __init__(self):
            self.__cuda_array_interface__ = {
                "data": (4096, False),
                "shape": (3,),
                "typestr": "<f4",
            }

    with pytest.raises(RuntimeError, match="GPU is available"):
        Curand().uniform(out=Array())


@every_generator
def test_a_copy_goes_on_by_itself(make):
    rng = make()
    rng.normal(size=100)
    copies = pickle.loads(pickle.dumps(rng)), copy.copy(rng), copy.deepcopy(rng)
    expected = rng.normal(size=50_000)
    assert all(same(it.normal(size=50_000), expected) for it in copies)


class Labelled(TorchCuda):
    __slots__ = ("in_a_slot",)

    def __init__(self, label):
        super().__init__(7, "t4", "2.4")
        self.label, self.in_a_slot, self.itself = label, [label], self


class Locked(Curand):
    def __init__(self):
        super().__init__("philox", 7)
        self.lock, self.label = threading.Lock(), "kept"

    def __getstate__(self):
        return {name: it for name, it in vars(self).items() if name != "lock"}

    def __setstate__(self, state):
        vars(self).update(state, lock=threading.Lock())


COPIERS = [copy.copy, copy.deepcopy] + [
    lambda rng, protocol=protocol: pickle.loads(pickle.dumps(rng, protocol))
    for protocol in (0, pickle.HIGHEST_PROTOCOL)
]


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_of_a_subclass_keeps_its_attributes(copier):
    for rng in Locked(), Labelled("kept"):
        rng.normal(size=100)
        twin = copier(rng)
        assert (type(twin), twin.label) == (type(rng), "kept")
        assert vars(twin).keys() == vars(rng).keys()
        assert same(twin.normal(size=100), rng.normal(size=100))
    assert (twin.in_a_slot, twin.release) == (["kept"], "2.4")
    assert twin.itself is (rng if copier is copy.copy else twin)


@pytest.mark.parametrize("name", ["mtgp32", "torch_cuda", "torch_cpu"])
def test_seed_rewinds(name):
    rng = MAKERS[name]()
    first = rng.uniform(size=9)
    rng.seed(7)
    assert same(rng.uniform(size=9), first)


def test_threads_share_a_generator():
    rng, twin = Curand("philox"), Curand("philox")
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: rng.bits(1000).tobytes(), range(100)))
    assert sorted(found) == sorted(twin.bits(1000).tobytes() for _ in range(100))


def test_a_fill_releases_the_gil():
    """Only then can this thread see an array of which a part is filled."""
    out, seen = np.zeros(1 << 24), False
    for _ in range(20):
        out[:] = 0
        filler = threading.Thread(target=Curand("philox").normal, kwargs={"out": out})
        filler.start()
        while filler.is_alive() and not seen:
            # Python's own objects, since NumPy would release the GIL too.
            values = (ctypes.c_double * len(out)).from_buffer(out)
            seen = len({value == 0 for value in values[:: len(out) // 8]}) == 2
        filler.join()
        if seen:
            return
    pytest.fail("no fill was seen in progress")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_during_a_fill_goes_on():
    rng, done = TorchCuda(1, "a100"), threading.Event()

    def keep_filling():
        while not done.is_set():
            rng.normal(size=1 << 20)

    def check():
        twin = copy.copy(rng)
        assert same(rng.normal(size=1 << 20), twin.normal(size=1 << 20))

    filler = threading.Thread(target=keep_filling)
    filler.start()
    try:
        for _ in range(5):
            time.sleep(0.01)
            child = multiprocessing.get_context("fork").Process(
                target=check, daemon=True
            )
            child.start()
            child.join(60)
            assert child.exitcode == 0
    finally:
        done.set()
        filler.join()


def test_the_package_needs_no_pytorch():
    program = "import sys; sys.modules['torch'] = None; import twinrand as t; t.Curand().bits()"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_written_methods_are_fresh():
    script = Path(__file__).parents[1] / "write_methods.py"
    spec = importlib.util.spec_from_file_location("write_methods", script)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    package = Path(twinrand.__file__).parent
    fresh = (package / "_methods.py").read_text() == module.source()
    assert fresh, "run `cargo xtask python --write`"
    assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
