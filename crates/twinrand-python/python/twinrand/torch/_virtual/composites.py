"""Composite operators whose C++ looks at the device before the dispatch mode sees anything."""

import functools
from contextlib import AbstractContextManager
from typing import Any

from torch import Tensor

from .. import _compat
from .._dispatch import new_library, operator_named
from .._places import is_on_virtual_gpu
from .lacking import in_any_type

TRANSFORMS = [
    f"fft_{kind}fft{dimensions}"
    for kind in ("", "i", "r", "ir", "h", "ih")
    for dimensions in ("", "2", "n")
]


def ctc_loss(op: Any, _keys: object, log_probs: Tensor, *rest: Any) -> Any:
    """It moves the other tensors to the first one's device, which to C++ is no move."""
    moved = (it.to(log_probs.device) if isinstance(it, Tensor) else it for it in rest)
    return _compat.composed(op, log_probs, *moved)


def group_norm(op: Any, _keys: object, input: Tensor, *rest: Any) -> Any:
    """Only on a CPU does it keep the channels last."""
    return _compat.composed(
        op, input.contiguous() if is_on_virtual_gpu(input) else input, *rest
    )


def transform(op: Any, _keys: object, *args: Any) -> Any:
    """It takes 16-bit floats only from a GPU."""
    own = functools.partial(_compat.composed, op)
    return in_any_type(own, args, {}) if is_on_virtual_gpu(args[0]) else own(*args)


def as_on_gpu() -> AbstractContextManager[None]:
    kernels = {"ctc_loss.Tensor": ctc_loss, "group_norm": group_norm}
    kernels |= dict.fromkeys(TRANSFORMS, transform)
    return new_library(
        [
            (op, _compat.untraced(functools.partial(kernel, op)), key)
            for op, kernel in zip(map(operator_named, kernels), kernels.values())
            # Inference mode has only the second.
            for key in ("AutogradCPU", "BackendSelect")
        ]
    )
