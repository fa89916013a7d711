"""A dispatch mode belongs to one thread, so each has to join the virtual GPU."""

import contextlib
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import torch

from .._patch import patched
from .._places import thread
from .operators import Placing

AUTOCAST = torch._C.DispatchKey.AutocastCUDA
# PyTorch 2.4 frees a mode that only its stack holds, in the middle of popping it.
MODE = Placing()


def join_thread() -> None:
    torch._C._push_on_torch_dispatch_stack(MODE)
    # A CUDA tensor would bring this key along. It is masked until autocast is turned on.
    torch._C._dispatch_tls_set_dispatch_key_included(AUTOCAST, True)
    thread.has_joined = True


@contextlib.contextmanager
def thread_joined() -> Iterator[None]:
    if thread.has_joined:
        yield
        return
    join_thread()
    try:
        yield
    finally:
        leave_thread()


def leave_thread() -> None:
    if not thread.has_joined:
        return
    thread.has_joined = False
    torch._C._dispatch_tls_set_dispatch_key_included(AUTOCAST, False)
    # A generator that is suspended inside another mode leaves that one above ours.
    modes = [torch._C._pop_torch_dispatch_stack(None)]
    while modes[-1] is not MODE:
        modes.append(torch._C._pop_torch_dispatch_stack(None))
    for mode in reversed(modes[:-1]):
        torch._C._push_on_torch_dispatch_stack(mode)


def joining() -> AbstractContextManager[None]:
    """Subclasses replace `run`, but every thread begins in this method."""
    original = threading.Thread._bootstrap_inner  # type: ignore[attr-defined]

    def begin(self: Any) -> None:
        with thread_joined():
            original(self)

    return patched(threading.Thread, "_bootstrap_inner", begin)
