"""Streams and contexts that come and go. A fault here can end the process, so each test has its own."""

import ctypes
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from test_gpu import MAKERS, N, OnlyDlpack, OnlyInterface, hold_up

from twinrand import TorchCuda
from twinrand.torch import as_card

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

CHECKS = {}
NON_BLOCKING = 1


def check(function):
    CHECKS[function.__name__] = function
    return function


def driver(name, *arguments):
    assert getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments) == 0, name


def made(name, *arguments):
    handle = ctypes.c_void_p()
    driver(name, ctypes.byref(handle), *arguments)
    return handle


def pairs():
    return [(make(), make()) for make in MAKERS.values()]


def fill_on_current_stream(generators):
    for rng, twin in generators:
        out = torch.empty(N, device="cuda")
        hold_up()
        rng.normal(out=out.zero_())
        assert out.cpu().numpy().tobytes() == twin.normal(size=N).tobytes()
    torch.manual_seed(5)
    found = torch.randn(N, device="cuda").cpu().numpy()
    assert found.tobytes() == TorchCuda(5, "a100").normal(size=N).tobytes()


def go_on_elsewhere(generators):
    for rng, twin in generators:
        assert (
            pickle.loads(pickle.dumps(rng)).uniform() == twin.uniform() == rng.uniform()
        )


@check
@as_card("a100")
def destroyed_streams():
    torch.zeros(1, device="cuda")
    generators = pairs()
    for round in range(4):
        stream = made("cuStreamCreate", NON_BLOCKING)
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.value)):
            fill_on_current_stream(generators)
        driver("cuStreamDestroy_v2", stream)
        if round == 1:
            fill_on_current_stream(generators)
    go_on_elsewhere(generators)


@check
def work_left_on_a_destroyed_stream():
    for rng, twin in pairs():
        outs = torch.zeros(4, N, device="cuda")
        torch.cuda.synchronize()
        for index, out in enumerate(outs):
            stream = made("cuStreamCreate", NON_BLOCKING)
            with torch.cuda.stream(torch.cuda.ExternalStream(stream.value)):
                if index == 1:
                    hold_up()
                rng.uniform(out=out)
            driver("cuStreamDestroy_v2", stream)
        torch.cuda.synchronize()
        expected = np.stack([twin.uniform(size=N) for _ in outs])
        assert outs.cpu().numpy().tobytes() == expected.tobytes()


def in_green_contexts(use):
    torch.zeros(1, device="cuda")
    generators = pairs()
    for _ in range(3):
        green = torch.cuda.GreenContext.create(num_sms=16, device_id=0)
        use(green, generators)
        torch.cuda.synchronize()
        del green
    fill_on_current_stream(generators)
    go_on_elsewhere(generators)


@check
@as_card("a100")
def green_streams():
    def use(green, generators):
        with torch.cuda.stream(green.Stream()):
            fill_on_current_stream(generators)

    in_green_contexts(use)


@check
@as_card("a100")
def current_green_contexts():
    def use(green, generators):
        torch.cuda.empty_cache()
        green.set_context()
        fill_on_current_stream(generators)
        green.pop_context()

    in_green_contexts(use)


class DriverArray:
    """Memory of the current context, as PyCUDA has it."""

    def __init__(self, stream):
        self.address = made("cuMemAlloc_v2", ctypes.c_size_t(4 * N))
        data = {"data": (self.address.value, False), "stream": stream}
        self.__cuda_array_interface__ = data | {"shape": (N,), "typestr": "<f4"}

    def tobytes(self):
        host = ctypes.create_string_buffer(4 * N)
        driver("cuCtxSynchronize")
        driver("cuMemcpyDtoH_v2", host, self.address, ctypes.c_size_t(4 * N))
        return host.raw


@check
@as_card("a100")
def other_contexts():
    generators = pairs()
    for _ in range(2):
        fill_on_current_stream(generators)
        context = made("cuCtxCreate_v2", 0, 0)
        for stream in None, 1, 2, made("cuStreamCreate", NON_BLOCKING).value:
            for rng, twin in generators:
                out = DriverArray(stream)
                # The array's context need not be the current one.
                with ThreadPoolExecutor(1) as pool:
                    pool.submit(rng.uniform, out=out).result()
                assert out.tobytes() == twin.uniform(size=N).tobytes()
                assert rng.uniform(out=out).tobytes() == twin.uniform(size=N).tobytes()
        driver("cuCtxDestroy_v2", context)
    go_on_elsewhere(generators)


@check
def a_worker_thread_is_left_without_a_context():
    def fill(rng, out):
        rng.normal(out=out)
        return made("cuCtxGetCurrent").value

    for rng, twin in pairs():
        tensor = torch.zeros(N, device="cuda")
        for out in OnlyInterface(tensor), tensor:
            with ThreadPoolExecutor(1) as pool:
                assert pool.submit(fill, rng, out).result() is None
            assert tensor.cpu().numpy().tobytes() == twin.normal(size=N).tobytes()


@check
def parameters_on_other_streams():
    rng, twin = TorchCuda(7, "a100"), TorchCuda(7, "a100")
    for wrap in OnlyInterface, OnlyInterface, OnlyDlpack:
        out, rates = torch.zeros(2, N, device="cuda")
        ours, theirs = torch.cuda.Stream(), torch.cuda.Stream()
        torch.cuda.synchronize()
        for busy in theirs, ours:
            with torch.cuda.stream(busy):
                hold_up()
            with torch.cuda.stream(theirs):
                given = wrap(rates.fill_(9))
                with torch.cuda.stream(ours):
                    target = OnlyInterface(out)
                rng.poisson(given, out=target)
                rates.zero_()
            torch.cuda.synchronize()
            assert out.cpu().numpy().tobytes() == twin.poisson(9, N).tobytes()


@pytest.mark.parametrize("name", CHECKS)
def test_in_a_process_of_its_own(name):
    subprocess.run([sys.executable, __file__, name], check=True, timeout=300)


if __name__ == "__main__":
    CHECKS[sys.argv[1]]()
