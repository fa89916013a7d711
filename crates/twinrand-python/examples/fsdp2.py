"""Initialises a model under FSDP2, with the same weights for any number of ranks.

    torchrun --standalone --nproc-per-node 4 crates/twinrand-python/examples/fsdp2.py

Each rank has a GPU if the machine has enough, and otherwise all use the CPU.
"""

import hashlib
import os

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

import twinrand.torch


def new_model() -> nn.Module:
    layers = nn.Embedding(1001, 384), nn.Linear(384, 1000), nn.LayerNorm(1000)
    return nn.Sequential(*layers, nn.Linear(1000, 3))


def digest(weights: list[torch.Tensor]) -> str:
    parts = (weight.detach().cpu().numpy().tobytes() for weight in weights)
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def main() -> None:
    has_gpus = torch.cuda.device_count() >= int(os.environ["LOCAL_WORLD_SIZE"])
    device = "cuda" if has_gpus else "cpu"
    dist.init_process_group("nccl" if has_gpus else "gloo")
    mesh = init_device_mesh(device, (dist.get_world_size(),))

    # On the meta device the model takes no memory, so no rank ever holds all of it.
    with torch.device("meta"):
        model = new_model()
    fully_shard(model, mesh=mesh).to_empty(device=device)
    with twinrand.torch.as_card("a100"):
        torch.manual_seed(42)
        for layer in model:
            layer.reset_parameters()

    # The rest only shows the result, beside that of a model that was never sharded.
    found = digest([weight.full_tensor() for weight in model.parameters()])
    if dist.get_rank() == 0:
        with twinrand.torch.as_card("a100"):
            torch.manual_seed(42)
            is_same = found == digest(list(new_model().parameters()))
        print(f"weights {found}:", "as on one card" if is_same else "wrong")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
