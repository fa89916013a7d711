"""How a block behaves. `test_recordings.py` holds its numbers to a GPU's."""

import importlib
import re
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import torch.nn.functional as F
from programs import operators
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

import twinrand
from twinrand import TorchCuda
from twinrand.torch import _dispatch, as_card

LONG = operators.LONG


def normals(seed, card, calls=1):
    rng = TorchCuda(seed, card)
    return [torch.from_numpy(rng.normal(size=LONG)) for _ in range(calls)]


def test_a_block_goes_on_and_leaves_the_cpu_stream_alone():
    torch.manual_seed(5)
    plain = [torch.randn(3) for _ in range(3)]
    torch.manual_seed(5)
    outside, inside, block = [torch.randn(3)], [], twinrand.torch.as_card("a100")
    for again in block, block, as_card("a100"):
        with again:
            inside.append(torch.randn(LONG))
        outside.append(torch.randn(3))
    assert all(map(torch.equal, outside, plain))
    assert all(map(torch.equal, inside, normals(5, "a100", 3)))


def test_blocks_nest_and_decorate():
    @as_card("t4")
    def draw():
        torch.manual_seed(5)
        return torch.randn(LONG)

    with as_card("a100"):
        assert torch.equal(draw(), *normals(5, "t4"))
        assert torch.equal(draw.__wrapped__(), *normals(5, "a100"))


def test_nothing_is_left_after_a_block_that_fails():
    def changeable():
        tables = map(torch._C._dispatch_dump, ["aten::normal_", "aten::dropout"])
        return *tables, nn.init._no_grad_trunc_normal_

    before = changeable()
    with pytest.raises(KeyError), as_card("a100"):
        assert not set(changeable()) & set(before)
        raise KeyError
    assert changeable() == before


def test_the_release_is_the_installed_one_unless_named():
    def draw(*release):
        torch.manual_seed(5)
        with as_card("a100", *release):
            return torch.empty(999).exponential_()

    assert torch.equal(draw(), draw(torch.__version__))
    assert not torch.equal(draw("2.11"), draw("2.16"))
    with pytest.raises(ValueError, match="release must be"):
        as_card("a100", "1.13")


def test_a_thread_follows_its_own_block_or_else_the_open_one():
    def draw():
        return torch.randn(LONG, generator=torch.Generator().manual_seed(5))

    def in_own_block(card):
        with as_card(card):
            both_open.wait(60)
            values = draw()
            both_open.wait(60)
        return values

    both_open = threading.Barrier(2)
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(in_own_block, ["a100", "t4"]))
        with as_card("v100"):
            found.append(pool.submit(draw).result())
    for values, card in zip(found, ["a100", "t4", "v100"]):
        assert torch.equal(values, *normals(5, card))


def at_block(blocks):
    state = torch.Generator().manual_seed(5).get_state()
    struct.pack_into("=I?", state.numpy(), len(state) - 8, blocks, True)
    return torch.Generator().set_state(state)


def test_a_cpu_generator_keeps_every_offset_up_to_its_limit():
    rng = TorchCuda(5, "a100")
    # As a float32, this count is a signalling NaN.
    generator, blocks = at_block(0x7F800001), 0x7F800001
    rng.set_state((5 + (4 * blocks << 64)).to_bytes(16, "little"))
    with as_card("a100"):
        for _ in range(2):
            assert torch.rand((), generator=generator).item() == rng.uniform()
        with pytest.raises(RuntimeError, match=r"below 2\^34"):
            torch.rand(1, generator=at_block(2**32 - 1))


def test_meta_and_fake_tensors_draw_nothing():
    from torch._subclasses import FakeTensorMode

    before = torch.get_rng_state()
    for mode in torch.device("meta"), FakeTensorMode():
        with as_card("a100"), mode:
            layer = nn.Linear(4, 4)
            assert F.dropout(layer(torch.randn(3, 4))).shape == (3, 4)
            if layer.weight.is_meta:
                nn.init.trunc_normal_(layer.weight)
    assert torch.equal(torch.get_rng_state(), before)


def test_a_dispatch_mode_sees_the_operator_and_gets_the_cards_numbers():
    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            seen.append(op)
            return op(*args, **kwargs)

    seen = []
    torch.manual_seed(5)
    with as_card("a100"), Watch():
        values = torch.randn(LONG)
    assert seen == [torch.ops.aten.randn.default]
    assert torch.equal(values, *normals(5, "a100"))


@pytest.fixture(scope="module")
def lazy():
    """PyTorch's lazy tensors are a device whose memory we cannot reach."""
    importlib.import_module("torch._lazy.ts_backend").init()
    return "lazy"


FAR_CALLS = {
    "randn": lambda x: torch.randn(LONG, device=x.device),
    "randint_like": lambda x: torch.randint_like(x, 9),
    "randperm": lambda x: torch.randperm(9, device=x.device),
    "uniform_": lambda x: x.clone().uniform_(),
    "bernoulli": torch.bernoulli,
    "bernoulli_": lambda x: x.clone().bernoulli_(0.3),
    "multinomial": lambda x: x.multinomial(2),
    "normal": lambda x: torch.normal(x, x),
    "dropout": lambda x: torch.cat(operators.with_gradient(F.dropout, x)),
    "dropout in place": lambda x: F.dropout(x.clone(), inplace=True),
    "trunc_normal_": lambda x: nn.init.trunc_normal_(x.clone()),
}


@pytest.mark.parametrize("call", FAR_CALLS.values(), ids=FAR_CALLS)
def test_a_device_that_can_only_be_copied_to(call, lazy):
    results = []
    for device in "cpu", lazy:
        with as_card("a100"):
            torch.manual_seed(5)
            results.append(call(operators.ramp(device, 6, 8)))
    assert results[1].device.type == lazy and torch.equal(results[1].cpu(), results[0])


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("std must be", lambda x: x.normal_(0, -1)),
        ("std >= 0", lambda x: torch.normal(x, -x)),
        ("probability", lambda x: torch.bernoulli(x * 2)),
        ("weight", lambda x: torch.multinomial(-x, 1)),
        ("rate must be at least 0", lambda x: torch.poisson(-x)),
        ("rate must be at least 0", lambda x: torch.poisson(x * torch.nan)),
        ("samples", lambda x: torch.multinomial(x, 5)),
        ("cannot write", lambda x: x.int().normal_()),
        ("overlap", lambda x: x.expand(2, 4).uniform_()),
        ("leaf Variable", lambda x: x.requires_grad_().uniform_()),
    ],
)
def test_bad_arguments_raise_as_in_pytorch(message, call):
    before = torch.get_rng_state()
    with as_card("a100"), pytest.raises(RuntimeError, match=message):
        call(torch.ones(4))
    assert torch.equal(torch.get_rng_state(), before)


def test_draws_on_both_sides_point_to_emulate(lazy):
    with as_card("a100"):
        torch.rand(3)
        with pytest.raises(RuntimeError, match="both on the CPU.*emulate"):
            torch.rand(3, device=lazy)


def test_code_that_inductor_made_elsewhere_is_refused():
    def noise(x):
        return x.normal_()

    with as_card("a100"):
        torch.manual_seed(5)
        traced = torch.compile(noise, backend="aot_eager")(torch.empty(LONG))
        assert torch.equal(traced, *normals(5, "a100"))
        # The call with which Inductor's code seeds its own kernels. To compile it takes long.
        seeds = "torch.randint(-(2**63), 2**63 - 1, [1])"
        with pytest.raises(NotImplementedError, match="fallback_random"):
            eval(seeds, {"__name__": "torch._inductor.runtime", "torch": torch})


def noisy(x):
    return F.dropout(x, 0.3) + torch.rand_like(x)


def broken(x):
    start = nn.init.trunc_normal_(x.clone())
    return start * torch.rand(1, generator=torch.default_generator).item()


@pytest.mark.parametrize(
    ("function", "transform"),
    [
        (noisy, lambda function: lambda x: torch.func.vjp(function, x)[0]),
        (broken, lambda function: torch.compile(function, backend="eager")),
    ],
)
def test_a_transformed_function_draws_the_same(function, transform):
    results = []
    with as_card("a100"):
        for form in function, transform(function):
            torch.manual_seed(5)
            results.append(form(torch.ones(64)))
    assert torch.equal(*results)


def tagged_operators():
    names = torch._C._dispatch_get_all_op_names()
    names = [name.removeprefix("aten::") for name in names if name.startswith("aten::")]
    random = torch.Tag.nondeterministic_seeded
    return [name for name in names if random in _dispatch.operator_named(name).tags]


# They draw only for a dropout of their own, which `test_fused.py` covers.
FUSED = re.compile(r"attention|rnn|lstm|^gru|cudnn|_fused_dropout|_mem_eff_dropout")
# Tagged, though they draw nothing.
IDLE = {"_fused_sdp_choice", "_nested_tensor_softmax_with_shape"}


def argument_for(argument, dtype):
    kind = str(argument.type)
    by_name = {"from": 0, "low": 0, "p": 0.5, "train": True, "training": True}
    if kind == "Tensor":
        if argument.name == "high":
            return torch.tensor(3)
        if argument.name == "out1":
            return torch.empty(3, 4, dtype=torch.bool)
        return torch.full((3, 4), 0.5, dtype=dtype if argument.is_out else None)
    if argument.name in by_name:
        return by_name[argument.name]
    if argument.has_default_value():
        return argument.default_value
    return {"int": 3, "float": 0.5, "List[int]": [3, 4]}.get(kind)


@pytest.mark.filterwarnings("ignore:.*(resized|amed tensors)")
def test_every_random_operator_is_reproduced_or_refused():
    """A new operator fails here until it has a kernel, or is known to be fused."""
    names = tagged_operators()
    assert len(names) > 100
    taken = {op for op, _, _ in _dispatch.registrations(_dispatch.device_keys())}
    for name in names:
        op = _dispatch.operator_named(name)
        if FUSED.search(name) or name in IDLE:
            has_kernel = any(map(op.has_kernel_for_dispatch_key, ["CPU", "CUDA"]))
            is_exempt = _dispatch.IDLE.search(name) or "attention" in name
            assert not has_kernel or is_exempt or op in taken, name
            continue
        dtype = torch.int64 if name.startswith("multinomial") else None
        args, kwargs = [], {}
        for argument in op._schema.arguments:
            if argument.kwarg_only:
                kwargs[argument.name] = argument_for(argument, dtype)
            else:
                args.append(argument_for(argument, dtype))
        before = torch.manual_seed(5).get_state()
        with as_card("a100"):
            op(*args, **kwargs)
        after = torch.get_rng_state()
        assert torch.equal(after[:-8], before[:-8]), (
            f"{name} drew from the CPU's stream"
        )
        assert after[-8:].any(), f"{name} did not draw from the card's stream"


def test_an_operator_without_a_kernel_is_refused(monkeypatch):
    monkeypatch.delitem(_dispatch.KERNELS, "poisson")
    monkeypatch.setattr(_dispatch, "registrations", _dispatch.registrations.__wrapped__)
    with as_card("a100"), pytest.raises(NotImplementedError, match="aten::poisson"):
        torch.poisson(torch.ones(3))


@pytest.mark.skipif(not hasattr(torch, "uint16"), reason="it came with PyTorch 2.3")
@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        ("uint16", 0, 2**16),
        ("uint16", 40_000, 50_001),
        ("uint16", 7, None),
        ("uint32", 2**32 - 999, None),
    ],
)
def test_unsigned_integers_are_those_of_a_wider_type(dtype, low, high):
    dtype = getattr(torch, dtype)
    end = high or torch.iinfo(dtype).max + 1
    expected = TorchCuda(5, "a100").randint(low, end, (LONG // 8, 8))
    torch.manual_seed(5)
    with as_card("a100"):
        found = torch.empty(LONG // 8, 8, dtype=dtype).T.random_(low, high).T
        with pytest.raises(RuntimeError, match="range"):
            torch.randint(end + 2**16, (3,), dtype=dtype)
    assert (found.numpy() == expected).all()


@pytest.mark.parametrize("name", ["manual_seed", "manual_seed_all"])
def test_a_seed_for_the_gpus_alone_is_not_passed_over(name):
    with as_card("a100"):
        seed_gpus = getattr(torch.cuda, name)
        torch.manual_seed(5)
        for seed in 6, 5:
            seed_gpus(seed)
            if seed == 5:
                # Both have one seed, as after transformers' `set_seed`.
                assert torch.equal(torch.randn(LONG), *normals(5, "a100"))
                seed_gpus(seed)
            with pytest.raises(RuntimeError, match=f"torch.manual_seed.{seed}"):
                torch.randn(3)
        torch.manual_seed(6)
        assert torch.equal(torch.randn(LONG), *normals(6, "a100"))


def test_stateless_floats_are_refused_off_a_gpu():
    if not hasattr(torch.ops.aten, "_philox_normal_"):
        pytest.skip("this release has no stateless operators")
    key = torch.zeros(2, dtype=torch.uint64)
    with as_card("a100"), pytest.raises(NotImplementedError, match="_philox_normal_"):
        torch.ops.aten._philox_normal_(torch.empty(8), key)


@pytest.mark.parametrize("dropout", [F.dropout, F.alpha_dropout])
@pytest.mark.parametrize(("release", "is_row_major"), [("2.4", True), ("2.5", False)])
def test_unfused_dropout_lays_out_its_noise_as_the_release_does(
    dropout, release, is_row_major
):
    kept = TorchCuda(5, "a100", release).bernoulli(0.7, 600) == 1
    torch.manual_seed(5)
    with as_card("a100", release):
        found = dropout(torch.ones(30, 20).T, 0.3, True, True) > 0
    assert ((found if is_row_major else found.T).flatten().numpy() == kept).all()
