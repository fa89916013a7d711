"""DTensor and FSDP2, in processes that talk over gloo."""

import os
import subprocess
import sys
from pathlib import Path

import sharded
import torch.multiprocessing

EXAMPLE = Path(__file__).parents[1] / "examples/fsdp2.py"


def test_each_of_four_ranks_makes_its_part(tmp_path):
    torch.multiprocessing.spawn(sharded.main, (f"file://{tmp_path}/rendezvous",), 4)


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
