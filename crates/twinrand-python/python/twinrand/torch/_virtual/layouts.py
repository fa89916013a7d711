"""The operators whose outputs lie in another order in a GPU's memory than in a CPU's.

A dropout that follows draws in that order. `tests/programs/layouts.py` is the survey.
"""

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .._strides import in_order
from . import fourier

aten = torch.ops.aten
Order = Callable[..., list[int]]


def row_major(input: Tensor, *_rest: object) -> list[int]:
    return [*range(input.dim())]


def like_input(input: Tensor, *_rest: object) -> list[int]:
    like = torch.empty_like(input, device="meta")
    # A length of 1 lies inside the dimension whose stride it has.
    return sorted(row_major(like), key=lambda at: (-like.stride(at), -like.shape[at]))


def channels_last_if(is_last: bool, input: Tensor) -> list[int]:
    return [0, *range(2, input.dim()), 1] if is_last else row_major(input)


def is_channels_last(tensor: Tensor) -> bool:
    last = {4: torch.channels_last, 5: torch.channels_last_3d}.get(tensor.dim())
    return last is not None and bool(aten.is_strides_like_format(tensor, last))


def of_convolution(input: Tensor, weight: Tensor, *rest: Any) -> list[int]:
    """Only cuDNN's kernels put the channels last."""
    _bias, strides, _padding, _dilation, _is_transposed, output_padding, _groups = rest
    can = (
        torch.backends.cudnn.enabled
        and input.dtype != torch.float64
        and all(map(operator.lt, output_padding, strides))
    )
    planes = [input, weight]
    if input.dim() == 3:
        # It runs in two dimensions. An input that is not contiguous is copied first, and
        # a copy never counts as last.
        kept = planes if input.is_contiguous() else [weight]
        planes = [it.unsqueeze(2) for it in kept]
    return channels_last_if(can and any(map(is_channels_last, planes)), input)


def of_batch_norm(input: Tensor, weight: Any, bias: Any, *_rest: object) -> list[int]:
    """cuDNN's kernel has two layouts, and PyTorch's own follows the input."""
    is_cudnns = (
        torch.backends.cudnn.enabled
        and input.dim() > 2
        and not (weight is None or bias is None)
        and input.dtype != torch.bfloat16
        and weight.dtype in (torch.float32, torch.float64)
    )
    if is_cudnns:
        return channels_last_if(is_channels_last(input), input)
    return like_input(input)


ROW_MAJOR = """
    reflection_pad2d reflection_pad3d replication_pad2d replication_pad3d max_unpool2d
    max_unpool3d pixel_shuffle pixel_unshuffle channel_shuffle roll native_group_norm
"""
ORDERS: dict[Any, Order] = {
    **{getattr(aten, name).default: row_major for name in ROW_MAJOR.split()},
    aten.convolution.default: of_convolution,
    aten.native_batch_norm.default: of_batch_norm,
    aten._native_batch_norm_legit.default: like_input,
    aten._native_batch_norm_legit.no_stats: like_input,
    aten._native_batch_norm_legit_no_training.default: like_input,
    aten.log_sigmoid_forward.default: like_input,
    aten._linalg_svd.default: row_major,
    aten.linalg_eig.default: row_major,
    aten.nonzero_static.default: lambda _: [1, 0],
    aten._fft_c2c.default: fourier.complex_to_complex,
    aten._fft_r2c.default: fourier.real_to_complex,
    aten._fft_c2r.default: fourier.complex_to_real,
}
# Which of several outputs is meant, if not the first.
OUTPUTS = {aten._linalg_svd.default: 2, aten.linalg_eig.default: 1}


def laid_out(op: Any, result: Any, order: list[int]) -> Any:
    if isinstance(result, Tensor):
        return with_strides_of(result, order)
    at = OUTPUTS.get(op, 0)
    return *result[:at], with_strides_of(result[at], order), *result[at + 1 :]


def with_strides_of(tensor: Tensor, order: list[int]) -> Tensor:
    """Those of its lengths of 1 too, which can decide a later convolution's layout."""
    # An output that was not asked for is empty.
    if tensor.dim() != len(order):
        return tensor
    strides = torch.empty_permuted(tensor.shape, order, device="meta").stride()
    if tensor.stride() == strides:
        return tensor
    return in_order(tensor, order).as_strided(tensor.shape, strides)
