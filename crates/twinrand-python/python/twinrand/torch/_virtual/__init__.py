"""The virtual GPU: `cuda` on a machine that has none. `_places.py` says where a tensor is."""

import contextlib
from collections.abc import Iterator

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

__all__ = ["join_thread", "plugged_in", "thread_joined"]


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
