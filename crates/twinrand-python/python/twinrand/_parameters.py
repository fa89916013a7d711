"""Bringing an array parameter into a form that the library takes."""

import sys
from typing import Any

import numpy as np

from ._arrays import is_array, is_cupy, is_tensor
from ._dtypes import dtype_name, numpy_dtype


def as_numpy(value: Any, name: str) -> Any:
    if is_tensor(value):
        value = value.detach().resolve_neg()
        # Which is exact, and needs no bfloat16 in NumPy.
        value = value.float() if dtype_name(value.dtype) == "bfloat16" else value
    elif hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        value = np.from_dlpack(value)
    array = np.asarray(value)
    if array.dtype.kind not in "biuf" and array.dtype.name != "bfloat16":
        raise TypeError(f"{name} must hold real numbers, but holds {array.dtype}")
    return array


def float_type(value: Any) -> str | None:
    """The name of an array's type, if that is one of floats."""
    if not is_array(value):
        return None
    name = dtype_name(
        (value if is_tensor(value) else as_numpy(value, "an array")).dtype
    )
    return name if "float" in name else None


def converted(value: Any, name: str, dtype: str, shape: Any, out: Any) -> Any:
    """Values on the host, with this type and any `shape`, on the device of `out`."""
    array = as_numpy(value, name)
    if shape is not None and array.shape != shape:
        array = np.broadcast_to(array, shape).copy()
    if is_tensor(out) or (dtype == "bfloat16" and is_tensor(value)):
        torch, device = sys.modules["torch"], out.device if is_tensor(out) else "cpu"
        exact = torch.from_numpy(array.astype(np.float64))
        return exact.to(getattr(torch, dtype)).to(device)
    array = array.astype(numpy_dtype(dtype), copy=False)
    if is_cupy(out):
        with out.device:
            return sys.modules["cupy"].asarray(array)
    return array


def readable(array: Any) -> Any:
    """The array, or else a copy whose dimensions lie in the same order."""
    if is_tensor(array):
        return array.resolve_neg()
    if isinstance(array, np.ndarray):
        has_odd_strides = any(it < 0 or it % array.itemsize for it in array.strides)
        if has_odd_strides or not (array.flags.aligned and array.dtype.isnative):
            return array.astype(array.dtype.newbyteorder("="))
    elif is_cupy(array) and any(stride < 0 for stride in array.strides):
        return array.copy(order="K")
    return array


def require_rates(rates: Any) -> None:
    """Where PyTorch's kernel asserts, the library's gives a count of 0."""
    rates = rates if is_tensor(rates) else as_numpy(rates, "rate")
    is_sound = rates >= 0
    if not is_sound.all():
        first = rates[~is_sound][0].item()
        raise ValueError(f"each rate must be at least 0, but one is {first}")
