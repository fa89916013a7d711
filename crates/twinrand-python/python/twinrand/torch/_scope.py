"""Which block, if any, a draw belongs to."""

import contextvars
import dataclasses
import functools
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import FrameType
from typing import Any

import torch

from .._installed import default_release
from .._native import Engine, Hardware
from . import _host
from ._compat import INSTALLED
from ._places import is_on_real_gpu, is_on_virtual_gpu, virtual

# What these draw on the CPU, the GPU run draws there too: a loader's order and its samples.
DATA_LOADING = "torch.utils.data.", "torchdata."


class Card:
    """With `is_machine` it is `emulate`'s, and tensors on the CPU keep the CPU's stream."""

    def __init__(
        self,
        name: str,
        release: str | None,
        block: Callable[["Card"], AbstractContextManager[None]],
        *,
        is_machine: bool = False,
    ) -> None:
        release = default_release(of_gpu=True) if release is None else release
        # An engine for each GPU, so that each keeps its scratch memory. -1 is the CPU.
        self.engines = {-1: Engine.torch_cuda(0, name, release)}
        self.name, self.release = name, self.engines[-1].release()
        self.version = tuple(map(int, self.release.partition("+")[0].split(".")))
        self.block, self.is_machine = block, is_machine
        self.hardware = Hardware(name)
        self.capabilities = {capability for _, capability in self.hardware.models}
        # Whether PyTorch may put cuDNN's attention first.
        self.suits_cudnn = any(major in (9, 10) for major, _ in self.capabilities)
        # Only where PyTorch's own CPU stream will not do.
        self.host = _host.engine_for(self.version) if is_machine else None

    @property
    def has_installed_release(self) -> bool:
        return self.version == INSTALLED and self.release == default_release(
            of_gpu=True
        )

    @functools.cached_property
    def is_the_gpu(self) -> bool:
        """Whether every GPU here is such a card, so that PyTorch's own kernels will do."""
        if not self.is_machine or virtual.is_plugged_in or torch.version.hip:
            return False
        if not self.has_installed_release:
            return False
        gpus = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
        return all(
            it.multi_processor_count == self.hardware.multiprocessors
            and it.max_threads_per_multi_processor == self.hardware.threads
            and {(it.major, it.minor)} == self.capabilities
            for it in gpus
        )

    @functools.cached_property
    def borrows_gpu(self) -> bool:
        """Whether `emulate` runs on a real GPU of another kind."""
        return self.is_machine and not (virtual.is_plugged_in or self.is_the_gpu)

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

    block: Any
    card: Card | None
    # Whether the thread's other asyncio tasks stay outside it.
    is_of_one_task: bool = False
    is_open: bool = False
    has_closed: bool = False
    # Whether its first draw under `as_card` was on the CPU.
    draws_on_cpu: bool | None = None
    thread: int = dataclasses.field(default_factory=threading.get_ident)
    is_in_data_loading: bool = dataclasses.field(
        default_factory=lambda: is_called_from(DATA_LOADING)
    )

    @property
    def is_new(self) -> bool:
        return not (self.is_open or self.has_closed)


# In the order in which they were opened.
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
    raise RuntimeError("another thread closed the block during this operator")


def draws_for_gpu(tensor: Any) -> bool:
    """Whether we draw for this tensor, as the card would."""
    scope = current_scope()
    if not (scope and scope.card):
        return False
    if scope.card.is_machine:
        if is_on_real_gpu(tensor):
            return not scope.card.is_the_gpu
        return is_on_virtual_gpu(tensor)
    is_loaded = tensor.is_cpu and is_called_from(DATA_LOADING)
    return scope.is_in_data_loading or not is_loaded


def draws_for_host(tensor: Any) -> bool:
    """Whether we draw for this tensor, as the card's host would."""
    card = current_card()
    return bool(card and card.host and tensor.is_cpu and not is_on_virtual_gpu(tensor))


def outside_blocks(function: Callable[[], Any]) -> Any:
    context = contextvars.copy_context()
    context.run(own_scopes.set, (Scope(None, None, is_open=True),))
    return context.run(function)
