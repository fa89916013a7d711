"""The names of element types in NumPy, in PyTorch and in the library."""

import importlib
from typing import Any

import numpy as np

from ._arrays import is_instance


def dtype_name(dtype: Any) -> str:
    """NumPy's name of a type of NumPy's or of PyTorch's."""
    if is_instance(dtype, "torch", "dtype"):
        return str(dtype).removeprefix("torch.")
    if isinstance(dtype, str) and dtype == "bfloat16":
        return dtype
    return str(np.dtype(dtype).name)


def numpy_name(ours: str) -> str:
    """NumPy's name of one of the library's types, such as `f32`."""
    families = {"f": "float", "bf": "bfloat", "i": "int", "u": "uint", "bool": "bool"}
    family = ours.rstrip("0123456789")
    return families[family] + ours.removeprefix(family)


def numpy_dtype(dtype: Any) -> Any:
    try:
        return np.dtype(dtype)
    except (TypeError, ValueError):
        name = dtype_name(dtype)
    if name != "bfloat16":
        return np.dtype(name)
    try:
        return np.dtype(importlib.import_module("ml_dtypes").bfloat16)
    except ImportError:
        raise TypeError(
            "NumPy has no bfloat16: install ml_dtypes, or pass a tensor as out"
        ) from None
