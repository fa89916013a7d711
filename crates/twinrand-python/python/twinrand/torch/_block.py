"""`as_card`, and what it changes in PyTorch while any block is open."""

import contextlib
import functools
import gc
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

import torch

from .._installed import default_release
from .._native import Uninterrupted
from . import _dispatch, _dtensor, _init, _position, _recompute
from ._decorator import decorated
from ._scope import DATA_LOADING, Card, Scope, is_called_from, open_scopes, own_scopes

Function = TypeVar("Function", bound=Callable[..., Any])

_lock = threading.Lock()
_changes = contextlib.ExitStack()


class Block(Uninterrupted):
    """It can be open several times at once."""

    def __init__(self, card: Card, *, is_of_one_task: bool = False) -> None:
        self._card, self._is_of_one_task = card, is_of_one_task

    def _prepare(self) -> None:
        # The slow imports come here, where Ctrl-C works.
        _changers()
        _dispatch.registrations(_dispatch.device_keys())
        outer = (scope for scope in own_scopes.get() if not scope.has_closed)
        own_scopes.set((*outer, Scope(self, self._card, self._is_of_one_task)))

    def _open(self) -> None:
        # Since `_prepare`, a signal's handler may have used a block of its own.
        *_, scope = (it for it in own_scopes.get() if it.block is self and it.is_new)
        with _alone():
            if not open_scopes:
                with contextlib.ExitStack() as changes:
                    for changer in _changers():
                        changes.enter_context(changer())
                    _changes.push(changes.pop_all())
            open_scopes.append(scope)
            scope.is_open = True

    def _close(self) -> None:
        with _alone():
            scopes = [scope for scope in open_scopes if scope.block is self]
            own = [scope for scope in scopes if scope in own_scopes.get()]
            _leave((own or scopes)[-1:])


class as_card(Block):
    """A block, or a decorator, in which every random operator gives what it would give
    for a CUDA tensor on `card`, wherever the tensor is.

        with twinrand.torch.as_card("a100"):
            torch.manual_seed(42)
            latent = torch.randn(4, 64, 64)

    The position is kept in PyTorch's own generators, so seeding, saving and restoring
    work as usual, and a later block goes on where this one stopped. A DataLoader keeps
    the CPU's stream. An operator that cannot be reproduced raises NotImplementedError.

    Args:
        card: a name such as "a100", "RTX 4090" or `torch.cuda.get_device_name()`, or the
            multiprocessors and the threads of each, as in "132x2048".
        release: the version of PyTorch on that card. The default is the installed one.
    """

    def __init__(self, card: str, release: str | None = None) -> None:
        release = default_release(of_gpu=True) if release is None else release
        super().__init__(Card(card, release))

    def __call__(self, function: Function) -> Function:
        of_one_task = Block(self._card, is_of_one_task=True)
        return cast(Function, decorated(function, self, of_one_task))


@functools.cache
def _changers() -> list[Callable[[], AbstractContextManager[None]]]:
    changers: list[Callable[[], AbstractContextManager[None]]] = [
        _dispatch.registered,
        _init.patched_init,
        _position.watching_cuda_seeds,
        functools.partial(_recompute.patched_autograd, Block),
    ]
    if torch.distributed.is_available():
        changers.append(_dtensor.changer())
    return changers


@contextlib.contextmanager
def _alone() -> Iterator[None]:
    """The collector could finish a decorated generator, which opens a block."""
    with _lock:
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_collecting:
                gc.enable()


def _leave(scopes: list[Scope]) -> None:
    for scope in scopes:
        scope.is_open, scope.has_closed = False, True
        open_scopes.remove(scope)
    if not open_scopes:
        _changes.close()


def _after_fork_in_child() -> None:
    _lock.release()
    if is_called_from(DATA_LOADING):
        # A loader's worker is outside the blocks, as it is after `spawn`.
        with _alone():
            _leave([scope for scope in open_scopes if not scope.is_in_data_loading])


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire,
        after_in_parent=_lock.release,
        after_in_child=_after_fork_in_child,
    )
