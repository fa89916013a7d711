"""Marks that last through `torch.save`, `deepcopy` and a pipe to another process."""

import contextlib
from collections.abc import Iterator
from multiprocessing.reduction import ForkingPickler
from typing import Any

import torch
from torch import UntypedStorage
from torch.multiprocessing.reductions import reduce_storage

from .._compat import untraced
from .._patch import all_patched
from .._places import ATTRIBUTE, ON_GPU, ON_HOST, named
from .devices import names_gpu


def is_marked(storage: Any) -> bool:
    return getattr(storage, ATTRIBUTE, ON_HOST).is_gpu


def marked(storage: Any) -> Any:
    setattr(storage, ATTRIBUTE, ON_GPU)
    return storage


def copy_of(storage: Any) -> Any:
    with torch._C._DisableTorchDispatch():
        return UntypedStorage(storage.nbytes(), device=storage.device).copy_(storage)


def clone(storage: Any) -> Any:
    return marked(copy_of(storage)) if is_marked(storage) else copy_of(storage)


def cuda(storage: Any, device: Any = None, non_blocking: bool = False) -> Any:
    names_gpu(named(device or 0))
    return storage if is_marked(storage) else marked(copy_of(storage))


def tag(storage: Any) -> str | None:
    return (
        "cuda:0" if is_marked(getattr(storage, "_untyped_storage", storage)) else None
    )


def restore(storage: Any, location: str) -> Any:
    if not location.startswith("cuda"):
        return None
    names_gpu(named(location))
    marked(getattr(storage, "_untyped_storage", storage))
    return storage


def rebuilt(rebuild: Any, arguments: tuple[Any, ...]) -> Any:
    return marked(rebuild(*arguments))


def reduced(storage: Any) -> Any:
    found = reduce_storage(storage)
    return (rebuilt, found) if is_marked(storage) else found


@contextlib.contextmanager
def saved_with_marks() -> Iterator[None]:
    # The lowest number is asked first, and the CPU's is 10.
    package = 5, tag, restore
    torch.serialization.register_package(*package)
    ForkingPickler.register(UntypedStorage, reduced)
    try:
        with all_patched(UntypedStorage, clone=untraced(clone), cuda=untraced(cuda)):
            yield
    finally:
        ForkingPickler.register(UntypedStorage, reduce_storage)
        torch.serialization._package_registry.remove(package)
