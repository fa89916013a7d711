"""Operators that a GPU has for more types than a CPU, most of them for 16-bit floats."""

import re
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

HALVES = torch.float16, torch.bfloat16, torch.complex32
LACKING = re.compile("(implemented for|dtype) '?(Complex)?(Half|BFloat16)")


def in_any_type(
    op: Callable[..., Any], args: Any, kwargs: dict[str, Any], *, writes: object = False
) -> Any:
    try:
        return op(*args, **kwargs)
    except RuntimeError as error:
        tensors = (it for it in tree_leaves((args, kwargs)) if isinstance(it, Tensor))
        half = next((it.dtype for it in tensors if it.dtype in HALVES), None)
        # What an operator writes in place would go to a copy.
        if writes or not (half and LACKING.search(str(error))):
            raise
    return in_32_bits(op, args, kwargs, half)


def in_32_bits(
    op: Callable[..., Any], args: Any, kwargs: dict[str, Any], half: torch.dtype
) -> Any:
    """The results are in `half`."""
    args, kwargs = tree_map_only(Tensor, widened, (args, kwargs))
    return tree_map_only(Tensor, lambda it: narrowed(it, half), op(*args, **kwargs))


def widened(tensor: Tensor) -> Tensor:
    wide = torch.promote_types(tensor.dtype, torch.float32)
    return tensor.to(wide) if tensor.dtype in HALVES else tensor


def narrowed(tensor: Tensor, half: torch.dtype) -> Tensor:
    if tensor.dtype == torch.complex64:
        return tensor.to(torch.complex32)
    return tensor.to(half.to_real()) if tensor.dtype == torch.float32 else tensor


def histc(input: Tensor, bins: int = 100, *ends: float) -> Tensor:
    if input.is_floating_point():
        return torch.histc(input, bins, *ends)
    return torch.histc(input.double(), bins, *map(int, ends)).to(input.dtype)


ON_GPU: dict[Any, Callable[..., Any]] = {torch.ops.aten.histc.default: histc}
