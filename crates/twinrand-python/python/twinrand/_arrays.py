"""Other libraries' arrays: their memory, and the CUDA stream on which to use it."""

import functools
import sys
from typing import Any

import numpy as np

from ._native import Gpu, Memory

# An array as a `Memory` or a DLPack capsule; its stream, or None for the CPU; and whether
# a fill must be waited for, because that may not be the stream of the array's library.
Exported = tuple[object, Gpu | None, bool]

# `kDLCUDA` and `kDLCUDAManaged` in dlpack.h.
DLPACK_GPUS = (2, 13)
# DLPack's and the CUDA array interface's number for CUDA's default stream.
LEGACY_STREAM = 1


def is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__")


def export(array: Any, written: bool) -> Exported:
    if isinstance(array, np.ndarray):
        return export_numpy(array), None, False
    torch = sys.modules.get("torch")
    if torch and isinstance(array, torch.Tensor):
        return export_torch(torch, array, written)
    if interface := getattr(array, "__cuda_array_interface__", None):
        return export_cuda_interface(array, interface)
    if hasattr(array, "__dlpack__"):
        return export_dlpack(array)
    raise TypeError(
        "an array must have DLPack or the CUDA array interface, "
        f"and {type(array).__name__} has neither"
    )


def export_numpy(array: Any) -> object:
    try:
        return array.__dlpack__()
    except BufferError:
        # NumPy keeps read-only arrays, and types such as bfloat16, out of DLPack.
        return described(array, array.__array_interface__, array.dtype, False)


def described(array: object, interface: Any, dtype: Any, is_on_gpu: bool) -> Memory:
    """The memory of an array interface, whose strides count bytes."""
    (address, read_only), strides = interface["data"], interface.get("strides")
    if not dtype.isnative or interface.get("mask") is not None:
        raise TypeError("an array must have this machine's byte order, and no mask")
    if strides is not None:
        if any(stride % dtype.itemsize for stride in strides):
            raise ValueError(f"the strides {strides} must be whole elements")
        strides = [stride // dtype.itemsize for stride in strides]
    shape = interface["shape"]
    return Memory(array, address, is_on_gpu, dtype.name, shape, strides, not read_only)


@functools.cache
def lasting_stream(ordinal: int, stream: int) -> Gpu:
    """A stream that is never destroyed: a default one, or one of PyTorch's pool."""
    return Gpu(ordinal, stream, None)


def torch_stream(torch: Any, tensor: Any) -> Gpu | None:
    if not tensor.is_cuda or torch.version.hip:
        return None
    ordinal = tensor.get_device()
    return lasting_stream(ordinal, torch._C._cuda_getCurrentRawStream(ordinal))


def export_torch(torch: Any, tensor: Any, written: bool) -> Exported:
    if tensor._python_dispatch or tensor.is_neg():
        raise TypeError(f"this {type(tensor).__name__} does not hold its own values")
    if written:
        if tensor.requires_grad and torch.is_grad_enabled():
            raise ValueError("a tensor that requires grad is filled only in no_grad")
        # So autograd notices if it has saved the old values.
        torch._C._increment_version((tensor,))
    return torch._C._to_dlpack(tensor), torch_stream(torch, tensor), False


def export_cuda_interface(array: Any, interface: Any) -> Exported:
    memory = described(array, interface, np.dtype(interface["typestr"]), True)
    stream = interface.get("stream")
    # The interface promises its stream only for as long as the array lives.
    owner = array if stream and stream > LEGACY_STREAM else None
    cupy = sys.modules.get("cupy")
    if cupy and isinstance(array, cupy.ndarray):
        owner = cupy.cuda.get_current_stream(array.device.id)
        stream = owner.ptr or LEGACY_STREAM
    # The interface does not name the GPU. Without DLPack, it is the current one.
    has_device = hasattr(array, "__dlpack_device__")
    ordinal = array.__dlpack_device__()[1] if has_device else None
    return memory, Gpu(ordinal, stream or LEGACY_STREAM, owner), stream is None


def export_dlpack(array: Any) -> Exported:
    device_type, ordinal = array.__dlpack_device__()
    gpu = lasting_stream(ordinal, 0) if device_type in DLPACK_GPUS else None
    # DLPack cannot say which stream a library is on. The library makes ours wait for it.
    stream = {"stream": LEGACY_STREAM} if gpu else {}
    try:
        capsule = array.__dlpack__(**stream, max_version=(1, 0), copy=False)
    except TypeError:
        capsule = array.__dlpack__(**stream)
    return capsule, gpu, gpu is not None
