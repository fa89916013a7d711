"""Where a tensor is, given that the GPU may be virtual.

A tensor on the virtual GPU is a CPU tensor whose storage has a mark. So views, `.data`
and tied weights are where their storage is.
"""

import threading
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ._compat import fake_mode

GPU = torch.device("cuda", 0)
CPU = torch.device("cpu")
# The compiler's fake tensors have no storage to speak of, and a fake CUDA tensor needs a
# driver. To the compiler the virtual GPU is a CPU with this number.
TRACED_GPU = torch.device("cpu", 100)

ATTRIBUTE = "_twinrand_mark"


class Mark(NamedTuple):
    is_gpu: bool
    is_pinned: bool = False
    # If the place is a guess, the call from Python during which it may still be settled.
    guessed_in: object = None
    # Whether a later call may settle it too.
    stays_loose: bool = False


ON_HOST, ON_GPU, PINNED = Mark(False), Mark(True), Mark(False, is_pinned=True)


class Virtual:
    is_plugged_in = False


class Thread(threading.local):
    # Whether its operators pass marks on.
    has_joined = False
    # Whether it is inside an operator of the virtual GPU, whose temporaries have no marks.
    is_inside_gpu = False
    was_last_on_gpu = False


virtual, thread = Virtual(), Thread()


def named(device: Any) -> Any:
    return (
        torch.device("cuda", device)
        if isinstance(device, int)
        else torch.device(device)
    )


class inside_gpu:
    """A block in which the thread is, or is not, inside an operator of the virtual GPU."""

    def __init__(self, is_inside: bool) -> None:
        self._is_inside = is_inside

    def __enter__(self) -> None:
        self._before, thread.is_inside_gpu = thread.is_inside_gpu, self._is_inside

    def __exit__(self, *_exception: object) -> None:
        thread.is_inside_gpu = self._before


def storages(tensor: Any) -> list[Any]:
    try:
        return [tensor.untyped_storage()]
    except (NotImplementedError, RuntimeError):
        pass
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        return storages(torch._C._functorch.get_unwrapped(tensor))
    with torch._C._DisableTorchDispatch(), torch.no_grad():
        if tensor.is_sparse:
            parts = [tensor._values(), tensor._indices()]
        elif tensor.layout in (torch.sparse_csr, torch.sparse_bsr):
            parts = [tensor.values(), tensor.crow_indices(), tensor.col_indices()]
        elif tensor.layout in (torch.sparse_csc, torch.sparse_bsc):
            parts = [tensor.values(), tensor.ccol_indices(), tensor.row_indices()]
        else:
            parts = []
    return [part.untyped_storage() for part in parts]


def mark_of(tensor: Tensor) -> Mark:
    try:
        # Every operator of the virtual GPU asks, so the usual tensor makes no list.
        return getattr(tensor.untyped_storage(), ATTRIBUTE, ON_HOST)
    except (NotImplementedError, RuntimeError):
        marks = (getattr(it, ATTRIBUTE, ON_HOST) for it in storages(tensor))
        return next(marks, ON_HOST)


def set_mark(tensor: Tensor, mark: Mark) -> None:
    for storage in storages(tensor):
        setattr(storage, ATTRIBUTE, mark)


def real_device(tensor: Tensor) -> Any:
    return super(Tensor, tensor).device


def is_on_real_gpu(tensor: Tensor) -> bool:
    return bool(super(Tensor, tensor).is_cuda)


def is_on_virtual_gpu(tensor: Tensor) -> bool:
    if not virtual.is_plugged_in:
        return False
    device = real_device(tensor)
    if device != CPU:
        return bool(device == TRACED_GPU)
    return thread.is_inside_gpu or mark_of(tensor).is_gpu


def is_on_gpu(tensor: Tensor) -> bool:
    return is_on_real_gpu(tensor) or is_on_virtual_gpu(tensor)


def is_tracing() -> bool:
    return fake_mode() is not None


def has_real_gpu() -> bool:
    # Unlike `is_available`, this starts no driver, after which a `fork` would lose the GPU.
    return not virtual.is_plugged_in and bool(torch.cuda.device_count())
