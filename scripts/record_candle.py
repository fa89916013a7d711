#!/usr/bin/env python3
"""Record PyTorch's side of twinrand-candle's tests. It needs an H100, diffusers and transformers.

python3 scripts/record_candle.py > crates/twinrand-candle/tests/torch.txt
"""

import hashlib
from collections.abc import Iterator
from typing import Any
from unittest import mock

import diffusers
import torch
from torch import nn

Tensors = Iterator[tuple[str, torch.Tensor]]
FLOATS = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
}
INTEGERS = {
    "u8": torch.uint8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
}


def tiny_pipeline() -> Any:
    """Stable Diffusion with an ancestral scheduler. The model's size decides no draw."""
    unet = diffusers.UNet2DConditionModel(
        sample_size=64,
        block_out_channels=(32,),
        down_block_types=("DownBlock2D",),
        mid_block_type=None,
        up_block_types=("UpBlock2D",),
    )
    scheduler = diffusers.EulerAncestralDiscreteScheduler(steps_offset=1)
    unused = ["vae", "text_encoder", "tokenizer", "safety_checker", "feature_extractor"]
    return diffusers.StableDiffusionPipeline(
        unet=unet.half(),
        scheduler=scheduler,
        requires_safety_checker=False,
        **dict.fromkeys(unused),
    )


def diffusion(device: str) -> Tensors:
    """All that diffusers draws in a run of 20 steps."""
    drawn = []

    def randn(*args: Any, original: Any = torch.randn, **kwargs: Any) -> torch.Tensor:
        drawn.append(original(*args, **kwargs))
        return drawn[-1].clone()

    # The scheduler hands its tensors to NumPy, so they must be made on the CPU.
    with torch.device("cpu"), mock.patch("torch.randn", randn):
        tiny_pipeline().to(device)(
            prompt_embeds=torch.zeros(1, 1, 1280),
            guidance_scale=1,
            num_inference_steps=20,
            generator=torch.Generator(device).manual_seed(42),
            output_type="latent",
        )
    names = ["latents"] + [f"noise{step}" for step in range(20)]
    return zip(names, drawn, strict=True)


def noise(_: str) -> Tensors:
    for name, dtype in FLOATS.items():
        yield f"randn-{name}", torch.randn(3, 5, 7, dtype=dtype)
        yield f"rand-{name}", torch.rand(300_001, dtype=dtype)
    yield "rand-f64", torch.rand(33, dtype=torch.float64)
    yield "scalar", torch.rand(())
    yield "empty", torch.randn(2, 0)
    for name, dtype in INTEGERS.items():
        yield f"randint-{name}", torch.randint(3, 100, (9, 4), dtype=dtype)


def weights(_: str) -> Tensors:
    for name, layer in [("linear", nn.Linear(300, 70)), ("conv", nn.Conv2d(3, 8, 5))]:
        yield f"{name}-weight", layer.weight
        yield f"{name}-bias", layer.bias
    yield "xavier", nn.init.xavier_uniform_(torch.empty(64, 32))
    yield "kaiming", nn.init.kaiming_normal_(torch.empty(16, 4, 3, 3))


def tokens(_: str) -> Tensors:
    for name, dtype in FLOATS.items():
        rows = torch.rand(6, 32_000, dtype=dtype)
        yield f"batch-{name}", torch.multinomial(rows, 1)
        yield f"row-{name}", torch.multinomial(rows[4], 1)
    rows = torch.rand(50, 40)
    yield "distinct", torch.multinomial(rows.t().contiguous(), 7)
    yield "repeating", torch.multinomial(rows[10:], 90, replacement=True)


def main() -> None:
    versions = f"PyTorch {torch.__version__} and diffusers {diffusers.__version__}"
    print(f"# {versions} on an {torch.cuda.get_device_name()}.")
    print("# The generator's device, the test, the tensor, and its bytes' SHA-256.")
    for device in ["cpu", "cuda"]:
        torch.set_default_device(device)
        for test in [diffusion, noise, weights, tokens]:
            torch.manual_seed(42)
            for name, tensor in test(device):
                data = tensor.detach().cpu().flatten().view(torch.uint8).numpy()
                digest = hashlib.sha256(data.tobytes()).hexdigest()
                print(device, test.__name__, name, digest)


if __name__ == "__main__":
    main()
