"""The operators whose outputs lie in another order in a GPU's memory than in a CPU's.

A dropout that follows draws in that order. `tests/programs/layouts.py` is the survey.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._prims_common import suggest_memory_format

from .._strides import in_order, memory_order

aten = torch.ops.aten
Order = Callable[..., list[int]]


def row_major(input: Tensor, *_rest: object) -> list[int]:
    return [*range(input.dim())]


def like_input(input: Tensor, *_rest: object) -> list[int]:
    return memory_order(torch.empty_like(input, device="meta"))


def channels_last_if(is_last: bool, input: Tensor) -> list[int]:
    return [0, *range(2, input.dim()), 1] if is_last else row_major(input)


def is_channels_last(tensor: Tensor) -> bool:
    return bool(suggest_memory_format(tensor) != torch.contiguous_format)


def of_convolution(input: Tensor, weight: Tensor, *_rest: object) -> list[int]:
    can = torch.backends.cudnn.enabled and input.dtype != torch.float64
    return channels_last_if(can and any(map(is_channels_last, (input, weight))), input)


def of_batch_norm(input: Tensor, weight: Any, bias: Any, *_rest: object) -> list[int]:
    """cuDNN's kernel has two layouts, and PyTorch's own follows the input."""
    is_cudnns = (
        torch.backends.cudnn.enabled
        and input.dim() > 2
        and not (weight is None or bias is None)
        and input.dtype != torch.bfloat16
        and weight.dtype in (torch.float32, torch.float64)
    )
    return (
        channels_last_if(is_channels_last(input), input)
        if is_cudnns
        else like_input(input)
    )


ROW_MAJOR = """
    reflection_pad2d reflection_pad3d replication_pad2d replication_pad3d max_unpool2d
    max_unpool3d pixel_unshuffle channel_shuffle roll
"""
ORDERS: dict[Any, Order] = {
    **{getattr(aten, name).default: row_major for name in ROW_MAJOR.split()},
    aten.convolution.default: of_convolution,
    aten.native_batch_norm.default: of_batch_norm,
    aten.log_sigmoid_forward.default: like_input,
}


def laid_out(result: Any, order: list[int]) -> Any:
    if isinstance(result, Tensor):
        return in_order(result, order)
    return in_order(result[0], order), *result[1:]
