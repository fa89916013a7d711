"""Which block, if any, a draw belongs to."""

import contextvars
import dataclasses
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from .._native import Engine

# What these draw on the CPU, the GPU run draws there too: a loader's order and its samples.
DATA_LOADING = "torch.utils.data.", "torchdata."


class Card:
    def __init__(self, name: str, release: str | None) -> None:
        # An engine for each GPU, so that each keeps its scratch memory. -1 is the CPU.
        self.engines = {-1: Engine.torch_cuda(0, name, release)}
        self.name, self.release = name, self.engines[-1].release()
        self.version = tuple(map(int, self.release.partition("+")[0].split(".")))

    def engine(self, ordinal: int) -> Engine:
        if ordinal not in self.engines:
            self.engines[ordinal] = Engine.torch_cuda(0, self.name, self.release)
        return self.engines[ordinal]


def is_called_from(modules: str | tuple[str, ...]) -> bool:
    frame: FrameType | None = sys._getframe()
    while frame and not str(frame.f_globals.get("__name__")).startswith(modules):
        frame = frame.f_back
    return frame is not None


@dataclasses.dataclass(eq=False)
class Scope:
    """One opening of a block. With no card, the draws in it are PyTorch's own."""

    block: object
    card: Card | None
    # Whether the thread's other asyncio tasks stay outside it.
    is_of_one_task: bool = False
    is_open: bool = False
    has_closed: bool = False
    thread: int = dataclasses.field(default_factory=threading.get_ident)
    is_in_data_loading: bool = dataclasses.field(
        default_factory=lambda: is_called_from(DATA_LOADING)
    )

    @property
    def is_new(self) -> bool:
        return not (self.is_open or self.has_closed)


# Those with a card, in the order in which they were opened.
open_scopes: list[Scope] = []
# Those around the running thread or task, the innermost last. Some may have closed.
own_scopes = contextvars.ContextVar[tuple[Scope, ...]]("own_scopes", default=())


def current_scope() -> Scope | None:
    """The innermost one around the caller. A thread without one, such as autograd's,
    follows the one that was opened last."""
    for scope in reversed(own_scopes.get()):
        if scope.is_open:
            return scope
    latest_first, thread = open_scopes[::-1], threading.get_ident()
    # A notebook runs each cell in a context of its own.
    of_thread = [it for it in latest_first if it.thread == thread]
    followed = [it for it in of_thread if not it.is_of_one_task]
    followed += [it for it in latest_first if it.thread != thread]
    return followed[0] if followed else None


def current_card() -> Card | None:
    scope = current_scope()
    return scope.card if scope else None


def required_card() -> Card:
    if card := current_card():
        return card
    raise RuntimeError("another thread closed the as_card block during this operator")


def draws_as_card(tensor: Any) -> bool:
    scope = current_scope()
    if not (scope and scope.card):
        return False
    is_loaded = tensor.is_cpu and is_called_from(DATA_LOADING)
    return scope.is_in_data_loading or not is_loaded


def outside_blocks(function: Callable[[], Any]) -> Any:
    context = contextvars.copy_context()
    context.run(own_scopes.set, (Scope(None, None, is_open=True),))
    return context.run(function)
