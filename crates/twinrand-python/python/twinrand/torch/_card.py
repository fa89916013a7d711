"""Drawing into a tensor on any device, as the current block's card would."""

import contextvars
import functools
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._arrays import torch_stream
from .._draw import TORCH
from .._native import Engine
from . import _position


class Card:
    def __init__(self, name: str, release: str) -> None:
        self.name, self.release = name, release
        # An engine for each GPU, so that each keeps its scratch memory. -1 is the CPU.
        self.engines = {-1: Engine.torch_cuda(0, name, release)}

    def engine(self, ordinal: int) -> Engine:
        if ordinal not in self.engines:
            self.engines[ordinal] = Engine.torch_cuda(0, self.name, self.release)
        return self.engines[ordinal]


# Each with the thread that opened it.
open_blocks: list[tuple[int, Card]] = []


def current() -> Card | None:
    """The card of this thread's innermost block. A thread without one, such as
    autograd's, follows the block that was opened last."""
    blocks, thread = open_blocks[::-1], threading.get_ident()
    for opener, card in blocks:
        if opener == thread:
            return card
    return blocks[0][1] if blocks else None


def required_card() -> Card:
    if card := current():
        return card
    raise RuntimeError("another thread closed the as_card block during this operator")


class Part(NamedTuple):
    """The box of a larger tensor that a rank's local tensor stands for."""

    # A meta tensor with the shape and the strides of the operator's whole input.
    whole: Tensor
    bounds: list[tuple[int, int]]
    # The dimensions as the whole's elements take their numbers, the outermost first.
    order: list[int]


part: contextvars.ContextVar[Part | None] = contextvars.ContextVar("part", default=None)


def memory_order(tensor: Tensor) -> list[int]:
    return sorted(range(tensor.dim()), key=tensor.stride, reverse=True)


def flat(dense: Tensor) -> Tensor:
    """The elements of a tensor without gaps, as they lie in memory."""
    return dense.as_strided([dense.numel()], [1])


def draw(
    operator: str,
    out: Tensor,
    *arguments: object,
    generator: torch.Generator | None = None,
    in_logical_order: bool = False,
) -> Tensor:
    """Runs one of the library's operators into `out`, and returns that."""
    tensors, box = [out, *arguments], None
    if shard := part.get():
        order = sorted(shard.order) if in_logical_order else shard.order
        box = (
            [shard.whole.shape[at] for at in order],
            [shard.bounds[at] for at in order],
        )
        if out.numel():
            tensors = each_tensor(lambda it: it.permute(order), tensors)

    gpu = torch_stream(torch, out)
    is_reachable = gpu is not None or out.is_cpu
    near = tensors if is_reachable else each_tensor(Tensor.cpu, tensors)
    memory, *given = each_tensor(torch._C._to_dlpack, near)
    engine = required_card().engine(out.get_device() if gpu else -1)
    method = TORCH[operator]
    fill = functools.partial(
        engine.fill, method.operator, tuple(given), memory, gpu, box
    )
    try:
        _position.advance(out, generator, fill)
    except (TypeError, ValueError) as error:
        # PyTorch's operators refuse their arguments with a RuntimeError.
        raise RuntimeError(f"{operator}: {error}") from None
    if not is_reachable:
        for kind, far, copy in zip(["Output", *method.kinds.values()], tensors, near):
            if kind == "Output":
                far.copy_(copy)
    return out


def each_tensor(change: Callable[[Tensor], object], values: list[Any]) -> list[Any]:
    return [change(it) if isinstance(it, Tensor) else it for it in values]
