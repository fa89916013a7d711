"""A block, and what it changes in PyTorch while it is open."""

import contextlib
import gc
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from .._native import Uninterrupted
from . import _attention_choice, _compiler, _dispatch, _init, _recompute, _rnn_states
from ._scope import DATA_LOADING, Card, Scope, is_called_from, open_scopes, own_scopes

Changer = Callable[[], AbstractContextManager[None]]

_lock = threading.Lock()
# No two changers touch one thing, so they can be undone in any order.
_changes: dict[Changer, contextlib.ExitStack] = {}


class Block(Uninterrupted):
    """It can be open several times at once. Without a card it only lets a trace see draws."""

    changers: tuple[Changer, ...] = (
        _dispatch.registered,
        _init.patched_init,
        _recompute.patched_autograd,
        _attention_choice.watching_priorities,
        _rnn_states.watching_seeds,
        _compiler.following,
    )

    def __init__(self, card: Card | None, *, is_of_one_task: bool = False) -> None:
        self._card, self._is_of_one_task = card, is_of_one_task

    def open_for_good(self) -> None:
        """On the caller's own thread, which may be in the middle of importing PyTorch."""
        self._prepare()
        self._open()

    def _prepare(self) -> None:
        # The slow part comes here, where Ctrl-C works.
        _dispatch.registrations(_dispatch.device_keys())
        outer = (scope for scope in own_scopes.get() if not scope.has_closed)
        own_scopes.set((*outer, Scope(self, self._card, self._is_of_one_task)))

    def _open(self) -> None:
        # Since `_prepare`, a signal's handler may have used a block of its own.
        *_, scope = (it for it in own_scopes.get() if it.block is self and it.is_new)
        with _alone():
            try:
                for changer in self.changers:
                    if changer not in _changes:
                        undo = _changes[changer] = contextlib.ExitStack()
                        undo.enter_context(changer())
            except BaseException:
                _leave([])
                raise
            open_scopes.append(scope)
            scope.is_open = True

    def _close(self) -> None:
        with _alone():
            scopes = [scope for scope in open_scopes if scope.block is self]
            own = [scope for scope in scopes if scope in own_scopes.get()]
            _leave((own or scopes)[-1:])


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
    needed = {changer for scope in open_scopes for changer in scope.block.changers}
    for changer in reversed([it for it in _changes if it not in needed]):
        _changes.pop(changer).close()


def _after_fork_in_child() -> None:
    _lock.release()
    if is_called_from(DATA_LOADING):
        # A loader's worker is outside `as_card`, as it is after `spawn`.
        with _alone():
            takers = [it for it in open_scopes if it.card and not it.card.is_machine]
            _leave([scope for scope in takers if not scope.is_in_data_loading])


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire,
        after_in_parent=_lock.release,
        after_in_child=_after_fork_in_child,
    )
