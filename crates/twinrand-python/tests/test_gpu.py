"""What only a machine with an NVIDIA GPU can check."""

import contextlib
import os
import pickle

import numpy as np
import pytest
import torch
from programs import operators
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader

from twinrand import Curand, TorchCpu, TorchCuda
from twinrand.torch import as_card
from twinrand.torch._top_k import top_k

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

N = 1 << 20
MAKERS = {
    "philox": lambda: Curand("philox", 7),
    "xorwow": lambda: Curand("xorwow", 7),
    "mt19937": lambda: Curand("mt19937", 7),
    "torch_cuda": lambda: TorchCuda(7, "a100"),
    "torch_cpu": lambda: TorchCpu(7),
}


def hold_up():
    """Keeps the current stream busy, so that a fill on another would run too early."""
    torch.cuda._sleep(100_000_000)


@pytest.mark.parametrize("name", MAKERS)
def test_a_generator_follows_its_outputs(name):
    rng, twin = MAKERS[name](), MAKERS[name]()
    for stream in (
        torch.cuda.default_stream(),
        torch.cuda.Stream(),
        None,
        torch.cuda.Stream(),
    ):
        with torch.cuda.stream(stream):
            out = torch.empty(N, device="cuda" if stream else "cpu")
            hold_up()
            assert rng.normal(out=out.zero_()) is out
            assert out.cpu().numpy().tobytes() == twin.normal(size=N).tobytes()
    assert pickle.loads(pickle.dumps(rng)).uniform() == twin.uniform()


class OnlyDlpack:
    def __init__(self, tensor):
        self.__dlpack__ = tensor.__dlpack__
        self.__dlpack_device__ = tensor.__dlpack_device__


class OnlyInterface:
    def __init__(self, tensor):
        stream = torch.cuda.current_stream().cuda_stream
        own = {"version": 3, "stream": stream}
        self.__cuda_array_interface__ = tensor.__cuda_array_interface__ | own


@pytest.mark.parametrize("wrap", [OnlyDlpack, OnlyInterface])
def test_any_library_is_filled_in_the_order_of_its_stream(wrap):
    rng, twin = Curand("philox", 7), Curand("philox", 7)
    for _ in range(2):
        with torch.cuda.stream(torch.cuda.Stream()):
            out = torch.empty(N, device="cuda")
            hold_up()
            rng.uniform(out=wrap(out.zero_()))
            assert out.cpu().numpy().tobytes() == twin.uniform(N).tobytes()


def test_cupy_gets_its_own_generators_numbers():
    cupy = pytest.importorskip("cupy")
    theirs = cupy.random.RandomState(7, cupy.cuda.curand.CURAND_RNG_PSEUDO_XORWOW)
    rng = Curand("xorwow", 7)
    # Each stream is dropped before the generator moves to the next.
    for _ in range(3):
        expected = theirs.standard_normal(N, "float32").get()
        with cupy.cuda.Stream(non_blocking=True):
            out = rng.normal(out=cupy.zeros(N, "float32"))
            assert out.get().tobytes() == expected.tobytes()


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float64"])
def test_parameters_for_cupy_and_for_tensors(name):
    cupy, _ = pytest.importorskip("cupy"), pytest.importorskip("ml_dtypes")
    rates = np.arange(100).astype(name)
    for given, on_gpu in (rates[::-1], cupy.asarray(rates)[::-1]), (3.3, 3.3):
        expected = TorchCuda(7, "a100").poisson(given, 100, name).tobytes()
        out = cupy.empty(100, rates.dtype)
        assert TorchCuda(7, "a100").poisson(on_gpu, out=out).get().tobytes() == expected
        out = torch.empty(100, dtype=getattr(torch, name), device="cuda")
        TorchCuda(7, "a100").poisson(on_gpu, out=out)
        assert out.cpu().view(torch.uint8).numpy().tobytes() == expected


def test_jax_on_a_gpu_is_read_but_not_filled():
    rates = pytest.importorskip("jax.numpy").full(99, 9.0)
    if "gpu" not in {device.platform for device in rates.devices()}:
        pytest.skip("JAX has no GPU")
    out = TorchCuda(7, "a100").poisson(rates, out=torch.empty(99, device="cuda"))
    assert out.tolist() == TorchCuda(7, "a100").poisson(9, 99).tolist()
    with pytest.raises(ValueError, match="read-only"):
        Curand().uniform(out=rates)


def test_an_empty_tensor_moves_the_generator_as_on_the_cpu():
    rng, twin = TorchCuda(7, "a100"), TorchCuda(7, "a100")
    rng.poisson(3, out=torch.empty(0, device="cuda"))
    twin.poisson(3, 0)
    assert rng.get_state() == twin.get_state() != TorchCuda(7, "a100").get_state()


@pytest.mark.parametrize("name", ["uint16", "uint32"])
@pytest.mark.parametrize("bounds", [(999,), (40_000, 2**16), (0, None), (7, None)])
def test_unsigned_integers_are_the_gpus(name, bounds):
    dtype = getattr(torch, name)

    def draw():
        torch.manual_seed(3)
        values = torch.empty(N, dtype=dtype, device="cuda").random_(*bounds)
        return values.cpu().numpy().tobytes(), torch.rand(9, device="cuda").tolist()

    assert draw() == as_card(torch.cuda.get_device_name())(draw)()


@pytest.mark.parametrize("k", [1, 2, 5, 31, 32, 33, 200])
def test_a_shards_ties_are_in_the_gpus_order(k):
    scores = torch.randint(50, (9, 300)).bfloat16()
    assert torch.equal(top_k(scores, k), scores.cuda().topk(k).indices.cpu())


@pytest.mark.parametrize("use_reentrant", [False, True])
@pytest.mark.parametrize("is_made_inside", [False, True])
def test_a_checkpoint_draws_the_same_on_autograds_thread(use_reentrant, is_made_inside):
    x = torch.ones(N, device="cuda", requires_grad=True)
    blocks = [contextlib.nullcontext(), as_card("t4")]
    with blocks[is_made_inside]:
        y = checkpoint(torch.nn.functional.dropout, x, use_reentrant=use_reentrant)
    with blocks[not is_made_inside]:
        y.sum().backward()
    assert torch.equal(x.grad, y)


def test_a_loaders_draws_on_the_gpu_are_the_cards():
    loader = DataLoader([0], collate_fn=lambda _: torch.rand(N, device="cuda"))
    torch.manual_seed(3)
    with as_card("t4"):
        (found,) = loader
    assert found.cpu().numpy().tobytes() == TorchCuda(3, "t4").uniform(size=N).tobytes()


def test_arrays_on_two_devices_are_refused():
    rng, out = TorchCuda(7, "a100"), torch.empty(4, device="cuda")
    with pytest.raises(ValueError, match="on the CPU"):
        rng.poisson(torch.ones(4), out=out)
    rng.poisson(torch.full_like(out, 9), out=out)
    assert out.tolist() == TorchCuda(7, "a100").poisson(9, 4).tolist()


def test_a_forked_child_goes_on_on_the_cpu():
    rng, twin = Curand("xorwow", 7), Curand("xorwow", 7)
    rng.uniform(out=torch.empty(N, device="cuda"))
    expected = twin.uniform((2, N))[1]
    if (child := os.fork()) == 0:
        try:
            os._exit(0 if np.array_equal(rng.uniform(N), expected) else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("name", operators.CASES)
def test_another_card_is_the_same_on_both_devices(name):
    digest = as_card("a100", "2.16")(operators.digest)
    assert digest(name, "cuda") == digest(name, "cpu")


def test_the_position_is_that_of_pytorchs_own_generator():
    torch.manual_seed(3)
    expected = [torch.randn(N, device="cuda") for _ in range(3)]
    torch.manual_seed(3)
    first = torch.randn(N, device="cuda")
    with as_card(torch.cuda.get_device_name()), torch.cuda.stream(torch.cuda.Stream()):
        second = torch.empty(N, device="cuda")
        hold_up()
        second = second.zero_().normal_().cpu()
    found = first, second.cuda(), torch.randn(N, device="cuda")
    assert all(map(torch.equal, found, expected))


def test_what_cannot_be_followed_is_refused():
    q = torch.ones(1, 1, 64, 64, device="cuda", dtype=torch.float16)
    with as_card("a100"):
        with pytest.raises(NotImplementedError, match="_fused_dropout"):
            torch._fused_dropout(q, 0.1)
        with pytest.raises(RuntimeError, match="Expected a 'cuda' device type"):
            q.normal_(generator=torch.Generator())
        graph = torch.cuda.CUDAGraph()
        with pytest.raises(RuntimeError, match="captur"), torch.cuda.graph(graph):
            q.add_(1).normal_()
