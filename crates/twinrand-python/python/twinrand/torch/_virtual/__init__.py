"""The virtual GPU: `cuda` on a machine that has none. `_places.py` says where a tensor is."""

import contextlib
from collections.abc import Iterator

import torch

from .._patch import patched
from .._places import virtual
from . import (
    autocast,
    composites,
    creation,
    generators,
    runtime,
    storage,
    tensors,
    threads,
)
from .threads import join_thread, thread_joined

__all__ = ["OLDEST", "has_real_gpu", "join_thread", "plugged_in", "thread_joined"]

OLDEST = (2, 4)


def has_real_gpu() -> bool:
    # Unlike `is_available`, this starts no driver, after which a `fork` would lose the GPU.
    return not virtual.is_plugged_in and bool(torch.cuda.device_count())


@contextlib.contextmanager
def plugged_in() -> Iterator[None]:
    with (
        patched(virtual, "is_plugged_in", True),
        runtime.answering(),
        generators.of_the_gpu(),
        tensors.answering(),
        creation.on_either_side(),
        storage.saved_with_marks(),
        autocast.of_the_gpu(),
        composites.as_on_gpu(),
        threads.joining(),
    ):
        yield
