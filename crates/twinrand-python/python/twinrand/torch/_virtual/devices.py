"""The devices that a program names, and moving a tensor between them."""

from typing import Any

import torch
from torch import Tensor

from .._places import CPU, ON_GPU, ON_HOST, TRACED_GPU, mark_of, real_device, set_mark


def names_gpu(device: Any) -> bool:
    if device.type in ("cpu", "meta"):
        return bool(device == TRACED_GPU)
    if device.type != "cuda":
        # On a Mac, PyTorch takes a bare number for its own GPU.
        raise RuntimeError(f'the emulated machine has no {device}: its GPU is "cuda:0"')
    require_ordinal(device.index or 0)
    return True


def require_ordinal(ordinal: int) -> None:
    if ordinal > 0:
        error = getattr(torch, "AcceleratorError", RuntimeError)
        raise error(
            f"CUDA error: invalid device ordinal\nThe virtual machine has one GPU, so no cuda:{ordinal}."
        )


def is_marked(tensor: Tensor) -> bool:
    return mark_of(tensor).is_gpu and real_device(tensor) == CPU


def moved(source: Tensor, result: Tensor, to_gpu: bool) -> Tensor:
    """Places `result`, which is `source` itself or a conversion of it."""
    if result is source:
        if is_marked(source) == to_gpu:
            return source
        result = torch.ops.aten._to_copy(source)
    set_mark(result, ON_GPU if to_gpu else ON_HOST)
    if (was_on_gpu := is_marked(source)) != to_gpu and result.grad_fn:
        result.grad_fn.register_hook(
            lambda gradients, _: tuple(placed(it, was_on_gpu) for it in gradients)
        )
    return result


def placed(tensor: Any, on_gpu: bool) -> Any:
    return None if tensor is None else moved(tensor, tensor, on_gpu)


def traced(tensor: Tensor, device: Any) -> Tensor:
    """A move while the compiler traces."""
    device = TRACED_GPU if names_gpu(device) else device
    if real_device(tensor) == device:
        return tensor
    if isinstance(tensor.numel(), int) and tensor.numel() <= 1 and device == TRACED_GPU:
        # The compiler would copy so small a constant for real, which loses the number.
        return torch.empty(tensor.shape, dtype=tensor.dtype, device=device).copy_(
            tensor
        )
    # To the dispatch mode, only `pin_memory` shows that the device was meant.
    return torch.ops.aten._to_copy(tensor, device=device, pin_memory=False)
