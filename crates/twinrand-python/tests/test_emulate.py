"""How `emulate` behaves. `test_emulated_programs.py` holds its numbers to a GPU's."""

import io
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from programs import fused
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint

from twinrand import TorchCpu, TorchCuda
from twinrand.torch import as_card, emulate
from twinrand.torch._places import has_real_gpu
from twinrand.torch._virtual import autocast

LONG = 1 << 19
virtual = pytest.mark.skipif(has_real_gpu(), reason="the GPU is real")


def normals(seed, card, calls=1):
    rng = TorchCuda(seed, card)
    return [torch.from_numpy(rng.normal(size=LONG)) for _ in range(calls)]


def randn():
    return torch.randn(LONG, device="cuda").cpu()


def python(source, **environment):
    command, environment = [sys.executable, "-c", source], os.environ | environment
    return subprocess.check_output(command, env=environment, text=True)


def test_a_seed_from_before_and_the_position_last_from_block_to_block():
    torch.manual_seed(5)
    found = [emulate("t4")(randn)() for _ in range(2)]
    assert all(map(torch.equal, found, normals(5, "t4", 2)))


def test_the_innermost_card_holds():
    with emulate("t4"):
        for card in "a100", None:
            torch.manual_seed(5)
            found = emulate(card)(randn)() if card else randn()
            assert torch.equal(found, *normals(5, card or "t4"))


def test_a_checkpoint_is_recomputed_on_its_card_after_the_block():
    with emulate("t4"):
        x = torch.ones(LONG, device="cuda", requires_grad=True)
        y = checkpoint(F.dropout, x, use_reentrant=False)
        loss = y.sum()
    with emulate("a100"):
        loss.backward()
        assert torch.equal(x.grad, y)


def test_as_card_inside_refuses_to_draw_on_both_sides():
    with emulate("t4"), as_card("a100"):
        torch.manual_seed(5)
        assert torch.equal(randn(), *normals(5, "a100"))
        with pytest.raises(RuntimeError, match="emulate"):
            torch.rand(1)


@virtual
def test_pytorch_is_as_it_was_afterwards():
    owners = (
        torch,
        torch._C,
        torch.cuda,
        torch.Tensor,
        torch.UntypedStorage,
        threading.Thread,
    )

    def snapshot():
        keys = (
            torch._C._dispatch_tls_local_include_set(),
            torch._C._len_torch_dispatch_stack(),
        )
        functions = [
            {k: id(v) for k, v in vars(it).items() if callable(v)} for it in owners
        ]
        return functions, dict(os.environ), str(keys), [*sys.meta_path]

    emulate("t4")(randn)()
    before = snapshot()
    with pytest.raises(KeyError), emulate("t4"):
        x = torch.ones(2, device="cuda")
        raise KeyError
    assert snapshot() == before
    assert not (torch.cuda.is_available() or x.is_cuda)
    with pytest.raises((RuntimeError, AssertionError)):
        torch.ones(2, device="cuda")


@virtual
def test_a_checkpoint_from_the_virtual_gpu_is_a_gpus():
    file = io.BytesIO()
    with emulate("t4"):
        torch.save(torch.ones(2, device="cuda"), file)
    with pytest.raises(RuntimeError, match="on a CUDA device"):
        torch.load(io.BytesIO(file.getvalue()))


@virtual
def test_the_machine_has_the_card():
    with emulate("NVIDIA GeForce RTX 4090"):
        found = torch.cuda.get_device_properties(0)
    assert (found.major, found.minor, found.multi_processor_count) == (8, 9, 128)
    TorchCuda(0, found.name)


HOST_DRAWS = """
import hashlib, torch, twinrand.torch
from torch import nn
def draws():
    torch.manual_seed(3)
    x = torch.rand(40, 50)
    yield from (x, torch.randn(999), torch.randn(9).double(), torch.randn_like(x.T), torch.randperm(99))
    yield from nn.Conv2d(9, 9, 3).parameters()
    yield from (torch.bernoulli(x.T), torch.poisson(x * 30), torch.multinomial(x, 9), torch.normal(x, x))
    yield from (torch.multinomial(x, 9, True), nn.functional.dropout(x.T), nn.RReLU()(x - 0.5))
    yield from (torch.randint(2**30, [9]), x.clone().cauchy_(), torch._standard_gamma(x), torch.randn(99, dtype=torch.cfloat))
    yield torch.randn(99, generator=torch.Generator().manual_seed(4))
    yield torch.get_rng_state()
def show():
    print([hashlib.sha256(it.detach().numpy().tobytes()).hexdigest()[:8] for it in draws()])
show()
twinrand.torch.emulate("a100")(show)()
"""


@pytest.mark.skipif(
    torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"),
    reason="this is not the GPU machine's processor",
)
def test_the_host_is_x86_linux_on_any_processor():
    plain, emulated = python(HOST_DRAWS).splitlines()
    portable, drawn = python(HOST_DRAWS, ATEN_CPU_CAPABILITY="default").splitlines()
    assert plain == emulated == drawn != portable


@pytest.mark.parametrize("release", ["2.4", "2.6"])
def test_the_host_has_the_named_release(release):
    def draws():
        torch.manual_seed(3)
        empty = torch.empty(999)
        return (
            empty.clone().bernoulli_(0.3),
            empty.clone().exponential_(),
            torch.randn(999),
        )

    rng = TorchCpu(3, release=release)
    expected = (
        rng.bernoulli(0.3, 999, "float32"),
        rng.exponential(size=999),
        rng.normal(size=999),
    )
    found = emulate("a100", release)(draws)()
    assert [it.numpy().tobytes() for it in found] == [it.tobytes() for it in expected]
    assert not all(map(torch.equal, found, draws()))


def test_the_hosts_trunc_normal_has_the_named_release():
    with emulate("a100", "2.16"):
        torch.manual_seed(3)
        found = nn.init.trunc_normal_(torch.empty(999))
    assert (
        found.numpy().tobytes()
        == TorchCpu(3, release="2.16").trunc_normal(size=999).tobytes()
    )


def test_a_child_process_is_on_the_machine_too():
    source = f"import torch; torch.manual_seed(5); print(torch.randn({LONG}, device='cuda')[-1].item())"
    with emulate("t4"):
        assert float(python(source)) == normals(5, "t4")[0][-1]


@pytest.mark.parametrize(
    ("card", "dtype", "words"),
    [
        ("h200", torch.bfloat16, 2 * 40 * 40),
        ("b200", torch.bfloat16, 2 * 40 * 40),
        ("a100", torch.bfloat16, 2 * 32),
        ("4090", torch.float16, 2 * 32),
        ("128x1536", torch.float16, 2 * 32),
        ("t4", torch.float16, 2 * 40 * 40),
        ("t4", torch.bfloat16, 4),
    ],
)
def test_attention_takes_the_cards_kernel(card, dtype, words):
    with emulate(card, "2.11"):
        torch.manual_seed(0)
        fused.kept("cuda", (1, 2, 40, 40), 0.5, dtype)
        assert torch.cuda.default_generators[0].get_offset() == words


@pytest.mark.parametrize(
    ("card", "release", "message"),
    [
        ("7x1024", "2.11", "Name the card's model"),
        ("a100", "2.2", "not known.*SDPBackend.MATH"),
        ("h200", "2.9", "depends on the build"),
        ("h200", "2.11+cu126", "depends on the build"),
    ],
)
def test_attention_that_may_differ_is_refused(card, release, message):
    with emulate(card, release):
        with pytest.raises(NotImplementedError, match=message):
            fused.kept("cuda", (1, 2, 8, 8), 0.5, torch.float16)
        with sdpa_kernel(SDPBackend.MATH):
            assert not fused.kept("cuda", (1, 2, 8, 8), 0.5, torch.float16).all()


def test_attention_has_its_values_and_gradients():
    """With a `p` that drops nothing, our formula is PyTorch's own."""
    torch.manual_seed(0)
    mask = torch.rand(5, 7) > 0.5
    mask[2] = False
    results = []
    for device, p in ("cpu", 0), ("cuda", 1e-12):
        with emulate("a100"):
            torch.manual_seed(1)
            q, k, v = (
                torch.randn(2, 3, n, 8).to(device).requires_grad_() for n in (5, 7, 7)
            )
            out = F.scaled_dot_product_attention(q, k, v, mask.to(device), p, scale=0.3)
            out.square().sum().backward()
            results.append([it.cpu() for it in (out, q.grad, k.grad, v.grad)])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_code_is_compiled_again_for_a_block_and_after_it():
    draw = torch.compile(lambda x: torch.rand_like(x))

    def seeded():
        torch.manual_seed(1)
        return draw(torch.ones(9))

    torch.compiler.reset()
    before, inside, after = seeded(), as_card("a100")(seeded)(), seeded()
    assert torch.equal(before, after) and not torch.equal(before, inside)
    assert torch.equal(inside, as_card("a100")(seeded)())


def unordered(q):
    return F.dropout(F.scaled_dot_product_attention(q, q, q, dropout_p=0.5))


def checkpointed(q):
    return checkpoint(
        F.scaled_dot_product_attention, q, q, q, None, 0.5, use_reentrant=False
    )


@virtual
@pytest.mark.parametrize(
    ("function", "release", "message"),
    [
        (unordered, "2.11", "order of the draws.*reorder_for_peak_memory"),
        (checkpointed, "2.11", "compiled checkpoint"),
        (torch.rand_like, "2.13", "fallback_random"),
    ],
)
def test_a_graph_that_cannot_be_followed_is_refused(function, release, message):
    torch.compiler.reset()
    with emulate("a100", release), torch._dynamo.config.patch(suppress_errors=True):
        q = torch.ones(1, 1, 8, 8, device="cuda", requires_grad=True)
        with pytest.raises(NotImplementedError, match=message):
            torch.compile(lambda q: function(q))(q)


@virtual
def test_a_thread_that_is_older_than_the_block_cannot_draw():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        with emulate("a100"), pytest.raises(NotImplementedError, match="older"):
            pool.submit(F.dropout, torch.ones(9, device="cuda")).result()


@virtual
def test_draws_whose_device_cannot_be_seen_are_refused():
    unit = torch.jit.CompilationUnit(
        "def f(x):\n  return torch.rand(2, dtype=x.dtype, device=x.device)\n"
    )

    @torch.library.custom_op("tests::noise", mutates_args=(), device_types="cpu")
    def noise(x: torch.Tensor) -> torch.Tensor:
        return torch.rand(x.shape)

    with emulate("a100"):
        x = torch.ones(2, device="cuda")
        with pytest.raises(RuntimeError, match="TorchScript"):
            unit.f(x)
        with pytest.raises(NotImplementedError, match="tests::noise"):
            noise(x)
        with pytest.raises(NotImplementedError, match="CUDA graph"):
            torch.cuda.CUDAGraph()


@virtual
def test_an_old_constructor_is_the_hosts_beside_the_gpus_work():
    with emulate("a100"):
        torch.manual_seed(3)
        x = torch.ones(2, device="cuda") + 1
        weight = torch.Tensor(2).uniform_()
        assert weight.is_cpu and weight.tolist() == TorchCpu(3).uniform(size=2).tolist()
        with pytest.raises(RuntimeError, match="same device"):
            torch.FloatTensor(2) + x


def test_autocasts_rules_are_those_of_pytorchs_header():
    header = Path(torch.__file__).with_name("include") / "ATen/autocast_mode.h"
    lists = dict(
        re.findall(r"#define AT_FORALL_(\w+)\(_\)((?:.*\\\n)+.*)", header.read_text())
    )
    ours = "lower", "f32", "f32 unless named", "widest"
    theirs = "LOWER_PRECISION_FP", "FP32", "FP32_SET_OPT_DTYPE", "PROMOTE"
    for rule, title in zip(ours, theirs):
        names = re.findall(r"_\((\w+)", lists[title])
        assert {autocast.RULES.get(it) for it in names} == {rule}
