"""`as_card`, and what it changes in PyTorch while any block is open."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable
from typing import Any

import torch
import torch.utils.checkpoint

from . import _dispatch, _init
from ._card import Card, current, open_blocks
from ._patch import patched

_lock = threading.Lock()
_changes = contextlib.ExitStack()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire,
        after_in_parent=_lock.release,
        after_in_child=_lock.release,
    )


class as_card(contextlib.ContextDecorator):
    """A block, or a decorator, in which every random operator gives what it would give
    for a CUDA tensor on `card`, wherever the tensor is.

        with twinrand.torch.as_card("a100"):
            torch.manual_seed(42)
            latent = torch.randn(4, 64, 64)

    The position is kept in PyTorch's own generators, so seeding, saving and restoring
    work as usual, and a later block goes on where this one stopped. An operator that
    cannot be reproduced raises NotImplementedError.

    Args:
        card: a name such as "a100", "RTX 4090" or `torch.cuda.get_device_name()`, or the
            multiprocessors and the threads of each, as in "132x2048".
        release: the version of PyTorch on that card. The default is the installed one.
    """

    def __init__(self, card: str, release: str | None = None) -> None:
        installed = str(torch.__version__).partition("+")[0]
        self._card = Card(card, installed if release is None else release)

    def __enter__(self) -> None:
        _open(self._card)

    def __exit__(self, *exception: object) -> None:
        _close(self._card)


def _open(card: Card) -> None:
    with _lock:
        if not open_blocks:
            with contextlib.ExitStack() as changes:
                _change_pytorch(changes)
                _changes.push(changes.pop_all())
        open_blocks.append((threading.get_ident(), card))


def _close(card: Card) -> None:
    with _lock:
        places = [at for at, block in enumerate(open_blocks) if block[1] is card]
        own = [at for at in places if open_blocks[at][0] == threading.get_ident()]
        del open_blocks[(own or places)[-1]]
        if not open_blocks:
            _changes.close()


def _change_pytorch(changes: contextlib.ExitStack) -> None:
    changes.enter_context(_dispatch.registered())
    changes.enter_context(_init.patched_init())
    if torch.distributed.is_available():
        from . import _sharding

        changes.enter_context(_sharding.registered())

    # A checkpoint must draw the same again, even if `backward` comes after the block.
    reentrant = torch.utils.checkpoint.CheckpointFunction
    frame = torch.utils.checkpoint._CheckpointFrame
    forward = staticmethod(_keeping_card(reentrant.forward))
    changes.enter_context(patched(reentrant, "forward", forward))
    changes.enter_context(patched(frame, "__init__", _keeping_card(frame.__init__)))


def _keeping_card(method: Callable[..., Any]) -> Callable[..., Any]:
    """Ties the function that a method is given to the card of the time of the call."""

    @functools.wraps(method)
    def wrapper(owner: object, function: Callable[..., Any], *rest: object) -> Any:
        card = current()

        def in_block(*args: object, **kwargs: object) -> Any:
            assert card
            _open(card)
            try:
                return function(*args, **kwargs)
            finally:
                _close(card)

        return method(owner, in_block if card else function, *rest)

    return wrapper
