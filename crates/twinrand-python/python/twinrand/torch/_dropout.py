"""The dropouts that PyTorch composes of other operators, composed as they are for CUDA.

They run above autograd, which so gives their gradients. One that returns NotImplemented
leaves the call to PyTorch.
"""

import functools
import math
from typing import Any

import torch
from torch import Tensor

from ._kernels import Kernel
from ._scope import required_card

# The product of SELU's two constants.
ALPHA = 1.7580993408473766


def draws(input: Tensor, p: float, train: bool) -> bool:
    return bool(train and 0 < p < 1 and input.numel() > 0)


def fused(input: Tensor, p: float, train: bool) -> Any:
    if not draws(input, p, train):
        return NotImplemented
    return torch.native_dropout(input, p, True)[0]


def unfused(
    input: Tensor,
    p: float,
    train: bool,
    *,
    of_channels: bool,
    is_alpha: bool,
    in_place: bool,
) -> Any:
    if not draws(input, p, train) or (of_channels and input.dim() < 2):
        return NotImplemented
    noise = new_noise(input, of_channels).bernoulli_(1 - p)
    multiply = input.mul_ if in_place else input.mul
    if not is_alpha:
        # A GPU divides by multiplying with the reciprocal, which can round in another way.
        return multiply(noise.mul_(1 / (1 - p)))
    scale = 1 / math.sqrt((ALPHA * ALPHA * p + 1) * (1 - p))
    shift = noise.add(-1).mul_(ALPHA * scale)
    # In 16 bits, only a GPU adds a number without rounding it first.
    wide = torch.promote_types(shift.dtype, torch.float32)
    shift = shift.to(wide).add_(ALPHA * scale * p).to(shift.dtype)
    return multiply(noise.mul_(scale)).add_(shift)


def new_noise(input: Tensor, of_channels: bool) -> Tensor:
    if of_channels:
        return input.new_empty((*input.shape[:2], *[1] * (input.dim() - 2)))
    # Its strides decide which element gets which number.
    keeps_strides = required_card().version >= (2, 5)
    layout = torch.preserve_format if keeps_strides else torch.contiguous_format
    return torch.empty_like(input, memory_format=layout)


UNFUSED: dict[str, Kernel] = {
    name: functools.partial(
        unfused,
        of_channels="feature" in name,
        is_alpha="alpha" in name,
        in_place=name.endswith("_"),
    )
    for name in (
        "dropout_",
        "feature_dropout",
        "feature_dropout_",
        "alpha_dropout",
        "alpha_dropout_",
        "feature_alpha_dropout",
        "feature_alpha_dropout_",
    )
}
DROPOUTS = UNFUSED | {"dropout": fused}
