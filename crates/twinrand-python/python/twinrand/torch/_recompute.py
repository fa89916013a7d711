"""A checkpoint draws the same again, whichever block is open when `backward` comes.

PyTorch's reentrant checkpoint is a custom `autograd.Function`, and so are those of other
libraries. Any such function's backward therefore runs in the block of its forward.
"""

import contextlib
import functools
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch.autograd.function import BackwardCFunction

from .._imports import once_imported
from ._compat import untraced
from ._patch import patched
from ._scope import Card, current_card, outside_blocks

# The methods of a function's context that autograd calls.
BACKWARDS = [it for it in ("apply", "apply_boxed") if it in vars(BackwardCFunction)]
# Where that context keeps its `Origin`.
ORIGIN = "_twinrand_origin"

# `context` is that of the outermost function that this thread has started last.
_latest = threading.local()


class Origin(NamedTuple):
    """The block in which something was made, or None if it was made outside."""

    card: Card | None

    def run(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if self.card is current_card():
            return function(*args, **kwargs)
        if self.card is None:
            return outside_blocks(functools.partial(function, *args, **kwargs))
        with self.card.block(self.card):
            return function(*args, **kwargs)


class Tied(functools.partial[Any]):
    """A function that runs in the block of its origin."""


def note_draw() -> None:
    """A function whose forward draws keeps its card even once every block has closed.
    The others do not, since to open a block takes milliseconds."""
    # Autograd turns forward-mode gradients off for a function's forward.
    if torch._C._is_fwd_grad_enabled():
        return
    reference = vars(_latest).pop("context", None)
    if reference and (context := reference()) is not None:
        for name in BACKWARDS:
            method = functools.partial(class_method, reference, name)
            setattr(context, name, Tied(vars(context)[ORIGIN].run, method))


def class_method(reference: Callable[[], Any], name: str, *args: object) -> Any:
    """A strong reference would keep the context, and the graph, until the collector ran."""
    context = reference()
    return getattr(type(context), name)(context, *args)


@contextlib.contextmanager
def patched_autograd() -> Iterator[None]:
    outside = Origin(None)

    def start_function(context: object) -> None:
        vars(context)[ORIGIN] = Origin(current_card())
        if torch._C._is_fwd_grad_enabled():
            _latest.context = weakref.ref(context)

    def as_its_forward(backward: Callable[..., Any]) -> Callable[..., Any]:
        def method(context: object, *args: object) -> Any:
            return vars(context).get(ORIGIN, outside).run(backward, context, *args)

        return method

    def set_recompute(frame: object, function: Callable[..., Any]) -> None:
        origin = Origin(current_card())
        vars(frame)["recompute_fn"] = Tied(origin.run, function)

    def get_recompute(frame: object) -> Tied:
        function = vars(frame)["recompute_fn"]
        return function if isinstance(function, Tied) else Tied(outside.run, function)

    with contextlib.ExitStack() as changes:
        start = untraced(start_function)
        changes.enter_context(patched(BackwardCFunction, "__init__", start))
        for name in BACKWARDS:
            method = as_its_forward(vars(BackwardCFunction)[name])
            changes.enter_context(patched(BackwardCFunction, name, method))
        # The checkpoint that is not reentrant.
        recompute = property(get_recompute, set_recompute)
        changes.enter_context(
            once_imported(
                "torch.utils.checkpoint",
                lambda it: patched(it._CheckpointFrame, "recompute_fn", recompute),
            )
        )
        yield
