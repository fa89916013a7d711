"""The dropouts that PyTorch composes of other operators, composed as they are for CUDA.

They run above autograd, which so gives their gradients. One that returns NotImplemented
leaves the call to PyTorch.
"""

import functools
import math
from typing import Any

import torch
from torch import Tensor

from ._card import draw, flat
from ._kernels import Kernel


def draws(input: Tensor, p: float, train: bool) -> bool:
    return bool(train and 0 < p < 1 and input.numel() > 0)


def fused(input: Tensor, p: float, train: bool) -> Any:
    if not draws(input, p, train):
        return NotImplemented
    return torch.native_dropout(input, p, True)[0]


def unfused(
    input: Tensor, p: float, train: bool, *, of_channels: bool, in_place: bool
) -> Any:
    if not draws(input, p, train) or (of_channels and input.dim() < 2):
        return NotImplemented
    if of_channels:
        noise = input.new_empty((*input.shape[:2], *[1] * (input.dim() - 2)))
    else:
        noise = torch.empty_like(input)
    # A GPU divides by multiplying with the reciprocal, which can round in another way.
    noise.bernoulli_(1 - p).mul_(1 / (1 - p))
    return input.mul_(noise) if in_place else input * noise


def alpha(input: Tensor, p: float, train: bool, *, name: str) -> Any:
    """In 16 bits, only a GPU adds the shift without rounding it first. So the values are
    the library's, and PyTorch's own steps only record the gradient."""
    is_plain = not (input.is_cuda or input.is_meta or input._python_dispatch)
    is_short = input.dtype in (torch.float16, torch.bfloat16)
    if not (draws(input, p, train) and is_plain and is_short):
        return NotImplemented
    if name.startswith("feature"):
        values = input.detach().clone(memory_format=torch.contiguous_format)
        channel_len = math.prod(input.shape[2:])
    else:
        values, channel_len = input.detach().clone(), 1
    with torch.random.fork_rng(devices=[]):
        draw("alpha_dropout", flat(values), flat(values), p, channel_len)
    composite = torch.DispatchKey.CompositeImplicitAutograd
    result = getattr(torch.ops.aten, name).default._op_dk(composite, input, p, train)
    result.data.copy_(values)
    return result


DROPOUTS: dict[str, Kernel] = {
    "dropout": fused,
    "dropout_": functools.partial(unfused, of_channels=False, in_place=True),
    "feature_dropout": functools.partial(unfused, of_channels=True, in_place=False),
    "feature_dropout_": functools.partial(unfused, of_channels=True, in_place=True),
    **{
        name: functools.partial(alpha, name=name)
        for form in ("alpha_dropout", "feature_alpha_dropout")
        for name in (form, f"{form}_")
    },
}
