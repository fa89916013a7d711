"""Drawing into a tensor on any device, as the current block's card would."""

import contextvars
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._arrays import tensor_memory, torch_stream
from .._draw import TORCH
from .._native import Memory
from . import _position
from ._recompute import note_draw
from ._scope import required_card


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
    note_draw()
    tensors: list[Any] = [out, *arguments]
    box = None
    if shard := part.get():
        order = sorted(shard.order) if in_logical_order else shard.order
        box = (
            [shard.whole.shape[at] for at in order],
            [shard.bounds[at] for at in order],
        )
        if out.numel():
            tensors = each_tensor(lambda it: it.permute(order), tensors)

    stream = torch_stream(torch, out)
    is_reachable = stream is not None or out.is_cpu
    near = tensors if is_reachable else each_tensor(Tensor.cpu, tensors)
    capsule, *given = each_tensor(functools.partial(tensor_memory, torch), near)
    engine = required_card().engine(out.get_device() if stream else -1)
    generator, method = _position.generator_for(out, generator), TORCH[operator]
    try:
        call = method.operator, tuple(given), Memory.of(capsule, stream), box
        # A mode's Python code would let signals and threads in while the position moves.
        with _position.lock, torch._C.DisableTorchFunction():
            engine.fill_from(generator, *call)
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
