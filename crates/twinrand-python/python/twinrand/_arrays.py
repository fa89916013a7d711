"""Other libraries' arrays: their memory, and the CUDA stream on which to use it."""

import sys
from typing import Any

import numpy as np

from ._native import Memory, Stream

# An array as a `Memory` or a DLPack capsule, and its stream, or None for the CPU.
Exported = tuple[object, Stream | None]

# `kDLCUDA` and `kDLCUDAManaged` in dlpack.h.
DLPACK_GPUS = (2, 13)
# DLPack's and the CUDA array interface's number for CUDA's default stream.
LEGACY_STREAM = 1
# Their arrays never change, which the DLPack that they export has no flag for.
IMMUTABLE_LIBRARIES = {"jax", "jaxlib", "tensorflow", "pyarrow"}
NUMBERS = float, int


def is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__")


def is_tensor(value: object) -> bool:
    return is_instance(value, "torch", "Tensor")


def is_cupy(value: object) -> bool:
    return is_instance(value, "cupy", "ndarray")


def is_instance(value: object, library: str, class_name: str) -> bool:
    """A library that nobody has imported has no arrays."""
    return isinstance(value, getattr(sys.modules.get(library), class_name, ()))


def refuse_mask(value: Any, name: str) -> None:
    """NumPy drops the masks of the arrays in a list too."""
    if isinstance(value, list | tuple):
        for item in value:
            if not isinstance(item, NUMBERS):
                refuse_mask(item, name)
    elif is_instance(value, "numpy.ma", "MaskedArray") and np.ma.is_masked(value):
        raise TypeError(f"{name} has masked elements: give them values with `filled`")


def export(array: Any, written: bool) -> Exported:
    if isinstance(array, np.ndarray):
        if type(array) is not np.ndarray:
            refuse_mask(array, "the array")
        return export_numpy(array), None
    if is_tensor(array):
        return export_torch(sys.modules["torch"], array, written)
    if is_cupy(array):
        return export_cupy(sys.modules["cupy"], array)
    if written and is_immutable(array):
        raise ValueError(f"the array to fill is a read-only {type(array).__name__}")
    interface = getattr(array, "__cuda_array_interface__", None)
    has_dlpack = hasattr(array, "__dlpack__")
    if interface and (interface.get("stream") or not has_dlpack):
        return export_cuda_interface(array, interface)
    if has_dlpack:
        return export_dlpack(array)
    raise TypeError(
        "an array must have DLPack or the CUDA array interface, "
        f"and {type(array).__name__} has neither"
    )


def is_immutable(array: Any) -> bool:
    libraries = {base.__module__.partition(".")[0] for base in type(array).__mro__}
    if libraries & IMMUTABLE_LIBRARIES:
        return True
    for name in "__cuda_array_interface__", "__array_interface__":
        match getattr(array, name, None):
            case {"data": (_, read_only)}:
                return bool(read_only)
    try:
        return is_array(array) and memoryview(array).readonly
    except (TypeError, ValueError, BufferError):
        return False


def export_numpy(array: Any) -> object:
    try:
        return array.__dlpack__()
    except (BufferError, TypeError):
        # NumPy keeps read-only arrays, and types such as bfloat16, out of DLPack.
        return described(array, array.__array_interface__, False)


def described(array: object, interface: Any, is_on_gpu: bool) -> Memory:
    """The memory of an array interface, whose strides count bytes."""
    (address, read_only), strides = interface["data"], interface.get("strides")
    # The interface has no name for bfloat16.
    dtype = getattr(array, "dtype", None)
    dtype = dtype if isinstance(dtype, np.dtype) else np.dtype(interface["typestr"])
    if not dtype.isnative or interface.get("mask") is not None:
        raise TypeError("an array must have this machine's byte order, and no mask")
    if strides is not None:
        if any(stride % dtype.itemsize for stride in strides):
            raise ValueError(f"the strides {strides} must be whole elements")
        strides = [stride // dtype.itemsize for stride in strides]
    shape = interface["shape"]
    return Memory(array, address, is_on_gpu, dtype.name, shape, strides, not read_only)


def torch_stream(torch: Any, tensor: Any) -> Stream | None:
    # A tensor on `emulate`'s virtual GPU says that it is on one.
    if not super(torch.Tensor, tensor).is_cuda or torch.version.hip:
        return None
    ordinal = tensor.get_device()
    return Stream(ordinal, torch._C._cuda_getCurrentRawStream(ordinal))


def export_torch(torch: Any, tensor: Any, written: bool) -> Exported:
    if tensor._python_dispatch or tensor.is_neg():
        raise TypeError(f"this {type(tensor).__name__} does not hold its own values")
    if written:
        if tensor.requires_grad and torch.is_grad_enabled():
            raise ValueError("a tensor that requires grad is filled only in no_grad")
        if not tensor.is_inference():
            # So autograd notices if it has saved the old values.
            torch.autograd.graph.increment_version(tensor)
    return tensor_memory(torch, tensor), torch_stream(torch, tensor)


def tensor_memory(torch: Any, tensor: Any) -> object:
    if tensor.dtype is torch.bool and torch.__version__.startswith("2.1."):
        # That release keeps the type out of DLPack.
        as_bytes = Memory.of(torch._C._to_dlpack(tensor.view(torch.uint8)))
        layout = tensor.shape, tensor.stride()
        return Memory(
            tensor, tensor.data_ptr(), as_bytes.is_on_gpu, "bool", *layout, True
        )
    return torch._C._to_dlpack(tensor)


def export_cupy(cupy: Any, array: Any) -> Exported:
    data, ordinal = (array.data.ptr, False), array.device.id
    interface = {"data": data, "shape": array.shape, "strides": array.strides}
    stream = Stream(ordinal, cupy.cuda.get_current_stream(ordinal).ptr)
    return described(array, interface, True), stream


def export_cuda_interface(array: Any, interface: Any) -> Exported:
    handle = interface.get("stream")
    stream = Stream(None, handle or LEGACY_STREAM, is_a_guess=handle is None)
    return described(array, interface, True), stream


def export_dlpack(array: Any) -> Exported:
    device_type, ordinal = array.__dlpack_device__()
    is_on_gpu = device_type in DLPACK_GPUS
    # DLPack cannot say which stream a library is on. The library makes ours wait for it.
    ours = {"stream": LEGACY_STREAM} if is_on_gpu else {}
    try:
        capsule = array.__dlpack__(**ours, max_version=(1, 0), copy=False)
    except TypeError:
        capsule = array.__dlpack__(**ours)
    stream = Stream(ordinal, LEGACY_STREAM, is_a_guess=True) if is_on_gpu else None
    return capsule, stream
