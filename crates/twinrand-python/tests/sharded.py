"""One rank of `test_sharding.py`: every part is compared with the tensor made whole."""

import functools
import itertools
import os

import pytest
import torch
import torch.distributed as dist
import torch.distributed.tensor as dtensor
import torch.nn.functional as F
from programs.operators import ramp
from torch import nn
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.tensor import Partial, Replicate, Shard
from torch.distributed.tensor.placement_types import _StridedShard
from torch.utils._python_dispatch import TorchDispatchMode

from twinrand.torch import as_card

# 512 threads, so that small tensors take several rounds.
CARD = "2x256"


def in_inference_mode(x):
    with torch.inference_mode():
        return F.dropout(x.clone(), 0.3)


CALLS = {
    "uniform_": lambda x: x.uniform_(-1, 2),
    "normal_": lambda x: x.normal_(1, 2),
    "exponential_": lambda x: x.exponential_(),
    "cauchy_": lambda x: x.cauchy_(),
    "log_normal_": lambda x: x.log_normal_(),
    "geometric_": lambda x: x.geometric_(0.3),
    "random_": lambda x: x.random_(3, 90),
    "bernoulli_": lambda x: x.bernoulli_(0.3),
    "bernoulli": torch.bernoulli,
    "rand_like": torch.rand_like,
    "randn_like": lambda x: torch.randn_like(x, dtype=torch.bfloat16),
    "randint_like": lambda x: torch.randint_like(x, 9),
    "normal": lambda x: torch.normal(x, x),
    "poisson": torch.poisson,
    "gamma": torch._standard_gamma,
    "dropout": lambda x: F.dropout(x, 0.3),
    "dropout in place": lambda x: F.dropout(x, 0.3, inplace=True),
    "dropout in inference mode": in_inference_mode,
    "kaiming_uniform_": nn.init.kaiming_uniform_,
    "trunc_normal_": lambda x: nn.init.trunc_normal_(x, std=0.02),
    "own generator": lambda x: x.normal_(generator=torch.Generator().manual_seed(9)),
}


class Watch(TorchDispatchMode):
    """Fails at any communication, and at any new tensor of more than `most` elements."""

    def __init__(self, most):
        super().__init__()
        self.most = most

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if dtensor.DTensor in types:
            return NotImplemented
        assert "c10d" not in op.namespace, op
        result = op(*args, **(kwargs or {}))
        if type(result) is torch.Tensor and not result.is_meta:
            assert result.numel() <= self.most, op
        return result


def spread(whole, mesh, placements):
    """Each rank cuts out its own part, where PyTorch allows it."""
    own = {"src_data_rank": None} if torch.__version__ >= "2.7" else {}
    return dtensor.distribute_tensor(whole.clone(), mesh, placements, **own)


def compare(name, call, whole, sharded):
    torch.manual_seed(5)
    expected, after = call(whole), torch.get_rng_state()
    torch.manual_seed(5)
    found = call(sharded)
    where = name, found.shape, found.placements
    assert torch.equal(torch.get_rng_state(), after), where
    own = spread(expected, found.device_mesh, found.placements).to_local()
    assert found.shape == expected.shape and torch.equal(found.to_local(), own), where


def check_operators(mesh, placements, shape):
    whole = ramp("cpu", *shape)
    for name, call in CALLS.items():
        compare(name, call, whole.clone(), spread(whole, mesh, placements))
    for name in "rand", "randn":
        torch.manual_seed(5)
        found = getattr(dtensor, name)(shape, device_mesh=mesh, placements=placements)
        torch.manual_seed(5)
        expected = spread(getattr(torch, name)(shape), mesh, placements)
        assert torch.equal(found.to_local(), expected.to_local()), (name, placements)


def check_transposed(mesh):
    for shape in (38, 50), (37, 51):
        whole = ramp("cpu", *shape)
        for name, call in CALLS.items():
            compare(name, call, whole.clone().T, spread(whole, mesh, [Shard(0)]).T)


def check_gradient(mesh):
    x = spread(torch.ones(37, 50), mesh, [Shard(1)]).requires_grad_()
    y = F.dropout(x)
    y.backward(torch.ones_like(y))
    assert torch.equal(x.grad.to_local(), y.to_local())


def check_narrow_truncation(mesh):
    for whole in torch.ones(37, 50), torch.ones(1, 999):
        call = functools.partial(nn.init.trunc_normal_, a=-1.5, b=1.0)
        compare("narrow", call, whole, spread(whole, mesh, [Shard(0)]))


def check_built_on_others(mesh):
    whole = ramp("cpu", 8, 16, 32)
    for placement in Shard(0), Shard(1), Shard(2):
        for call in (
            lambda x: F.dropout1d(x, 0.3),
            lambda x: F.alpha_dropout(x, 0.3, True),
            lambda x: torch.distributions.Normal(x, x, validate_args=False).sample(),
        ):
            compare("composite", call, whole, spread(whole, mesh, [placement]))
    rows = spread(whole, mesh, [Shard(0)])
    compare("rrelu", lambda x: F.rrelu(-x, training=True), whole, rows)
    compare("binomial", lambda x: torch.binomial(x * 64, x), whole, rows)


def check_rows(mesh):
    whole = ramp("cpu", 7, 300)
    for placement, samples in itertools.product([Shard(0), Replicate()], [1, 4]):
        sharded = spread(whole, mesh, [placement])
        compare("multinomial", lambda x, n=samples: x.multinomial(n), whole, sharded)
    tied = (whole > 0.9).bfloat16()
    for samples in 2, 32, 33, 200:
        sharded = spread(tied, mesh, [Shard(0)])
        compare("ties", lambda x, n=samples: x.multinomial(n), tied, sharded)
    mean = whole[0]
    sharded = spread(whole, mesh, [Shard(1)])
    compare("broadcast", lambda x: torch.normal(mean, x), whole, sharded)


def check_no_communication_and_no_whole(mesh):
    for call in CALLS.values():
        x = spread(ramp("cpu", 400, 200), mesh, [Shard(1)])
        with Watch(most=x.to_local().numel()):
            call(x)
    with pytest.raises(AssertionError, match="c10d"), Watch(most=x.numel()):
        x.full_tensor()


def check_refusals(mesh):
    x = spread(ramp("cpu", 8, 8), mesh, [Shard(1)])
    summed = dtensor.DTensor.from_local(torch.ones(8), mesh, [Partial()])
    for call in (
        lambda: x.multinomial(1),
        lambda: torch._sample_dirichlet(x),
        summed.normal_,
    ):
        with pytest.raises(NotImplementedError, match="Replicate"):
            call()


def main(rank, rendezvous):
    torch.set_num_threads(1)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", rendezvous, rank=rank, world_size=4)
    line, square = init_device_mesh("cpu", (4,)), init_device_mesh("cpu", (2, 2))
    shuffled, pair = DeviceMesh("cpu", [[0, 2], [1, 3]]), DeviceMesh("cpu", [1, 3])
    choices = Shard(0), Shard(1), Shard(2), Replicate()
    with as_card(CARD, "2.11"):
        # The second shape leaves a rank with nothing.
        for placement, shape in itertools.product(choices, [(7, 30, 22), (3, 5, 41)]):
            check_operators(line, [placement], shape)
        for placements in itertools.product(choices, choices):
            check_operators(square, placements, (7, 30, 22))
        check_operators(shuffled, [Shard(1), Shard(0)], (37, 50))
        # FSDP2 over tensor parallelism.
        check_operators(square, [_StridedShard(0, split_factor=2), Shard(0)], (36, 50))
        compare(
            "pair",
            CALLS["normal_"],
            torch.ones(9, 99),
            spread(torch.ones(9, 99), pair, [Shard(1)]),
        )
        check_transposed(line)
        check_gradient(line)
        check_narrow_truncation(line)
        check_rows(line)
        check_built_on_others(line)
        check_refusals(line)
        check_no_communication_and_no_whole(line)
    with as_card(CARD, "2.16"):
        check_operators(square, [Shard(2), Shard(0)], (7, 30, 22))
        check_no_communication_and_no_whole(line)
        if torch.__version__ >= "2.12":
            check_narrow_truncation(line)
        else:
            with pytest.raises(NotImplementedError, match="rejects"):
                check_narrow_truncation(line)
    dist.destroy_process_group()
