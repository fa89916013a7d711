"""The order of a tensor's elements in memory."""

from torch import Tensor


def memory_order(tensor: Tensor) -> list[int]:
    return sorted(range(tensor.dim()), key=tensor.stride, reverse=True)


def in_order(tensor: Tensor, order: list[int]) -> Tensor:
    """The same values, with the dimensions in this order in memory."""
    inverse = sorted(range(len(order)), key=order.__getitem__)
    return tensor.permute(order).contiguous().permute(inverse)


def flat(dense: Tensor) -> Tensor:
    """The elements of a tensor without gaps, as they lie in memory."""
    return dense.as_strided([dense.numel()], [1])
