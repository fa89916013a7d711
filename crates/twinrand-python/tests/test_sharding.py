"""DTensor and FSDP2, in processes that talk over gloo."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch.distributed as dist
import torch.multiprocessing

from twinrand.torch import _compat, _dtensor, as_card

EXAMPLE = Path(__file__).parents[1] / "examples/fsdp2.py"
IS_TOO_OLD = _compat.INSTALLED < _dtensor.OLDEST
with_sharding = pytest.mark.skipif(IS_TOO_OLD, reason="this PyTorch is too old")


@pytest.mark.skipif(not IS_TOO_OLD, reason="this PyTorch can be sharded")
def test_an_older_dtensor_is_refused(tmp_path, monkeypatch):
    from torch.distributed import _tensor

    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    dist.init_process_group("gloo", f"file://{tmp_path}/file", rank=0, world_size=1)
    mesh = _tensor.DeviceMesh("cpu", [0])
    x = _tensor.distribute_tensor(torch.ones(8), mesh, [_tensor.Shard(0)])
    with as_card("a100"):
        for call in (
            x.normal_,
            lambda: torch.rand_like(x),
            lambda: torch.nn.functional.dropout(x),
            lambda: torch.nn.init.trunc_normal_(x),
            lambda: _tensor.rand(8, device_mesh=mesh),
        ):
            with pytest.raises(NotImplementedError, match="DTensor from PyTorch 2"):
                call()
        assert (x + x).to_local().tolist() == [2] * 8
    dist.destroy_process_group()


@with_sharding
def test_each_of_four_ranks_makes_its_part(tmp_path):
    import sharded

    torch.multiprocessing.spawn(sharded.main, (f"file://{tmp_path}/rendezvous",), 4)


@with_sharding
def test_fsdp2_starts_from_the_same_weights_on_any_number_of_ranks():
    def weights(ranks):
        torchrun = sys.executable, "-m", "torch.distributed.run", "--standalone"
        local = "--local-addr=127.0.0.1", f"--nproc-per-node={ranks}"
        environment = os.environ | {
            "GLOO_SOCKET_IFNAME": "lo",
            "CUDA_VISIBLE_DEVICES": "",
        }
        command = [*torchrun, *local, EXAMPLE]
        return subprocess.check_output(command, env=environment, text=True, timeout=600)

    printed = {weights(ranks) for ranks in (1, 2, 4)}
    assert len(printed) == 1 and "as on one card" in printed.pop()
