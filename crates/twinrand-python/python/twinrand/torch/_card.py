"""Drawing into a tensor on any device, as the current block's card would."""

import contextvars
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._arrays import tensor_memory, torch_stream
from .._draw import TORCH, Method
from .._native import Memory, Operator
from . import _host, _position, _rnn_states
from ._places import CPU, is_on_gpu, is_on_virtual_gpu, real_device
from ._recompute import note_draw
from ._scope import Card, current_scope, required_card

METHODS = TORCH | {it.name: Method(it) for it in Operator.of_fused()}


class Part(NamedTuple):
    """The box of a larger tensor that a rank's local tensor stands for."""

    # A meta tensor with the shape and the strides of the operator's whole input.
    whole: Tensor
    bounds: list[tuple[int, int]]
    # The dimensions as the whole's elements take their numbers, the outermost first.
    order: list[int]


part: contextvars.ContextVar[Part | None] = contextvars.ContextVar("part", default=None)


def draw(
    operator: str,
    out: Tensor,
    *arguments: object,
    generator: torch.Generator | None = None,
    in_logical_order: bool = False,
) -> Tensor:
    """Runs one of the library's operators into `out`, and returns that."""
    card = required_card()
    try:
        note_draw()
        holder = _position.holder_for(out, generator)
        if card.host and not is_on_gpu(out):
            return _host.draw(card.host, TORCH[operator], out, arguments, holder)
        # On 2.1, a fake tensor gets this far as a meta one.
        if not (card.is_machine or out.is_meta):
            require_one_side(out)
        if _rnn_states.kept:
            _rnn_states.notice_rewinds()
        if holder is torch.default_generator:
            _position.refuse_missed_seed()
        tensors, box = [out, *arguments], None
        if shard := part.get():
            order = sorted(shard.order) if in_logical_order else shard.order
            box = (
                [shard.whole.shape[at] for at in order],
                [shard.bounds[at] for at in order],
            )
            if out.numel():
                tensors = each_tensor(lambda it: it.permute(order), tensors)
        fill(card, holder, METHODS[operator], tensors, box)
        return out
    except (TypeError, ValueError) as error:
        # PyTorch's operators refuse their arguments with a RuntimeError.
        raise RuntimeError(f"{operator}: {error}") from None


def fill(card: Card, holder: Any, method: Method, tensors: list[Any], box: Any) -> None:
    """The first of `tensors` is the output, and the rest are the operator's arguments."""
    stream = torch_stream(torch, tensors[0])
    if stream is None and real_device(tensors[0]) != CPU:
        near = each_tensor(Tensor.cpu, tensors)
        fill(card, holder, method, near, box)
        for kind, far, copy in zip(["Output", *method.kinds.values()], tensors, near):
            if kind == "Output":
                far.copy_(copy)
        return
    capsule, *given = [
        tensor_memory(torch, it) if isinstance(it, Tensor) else it for it in tensors
    ]
    engine = card.engine(tensors[0].get_device() if stream else -1)
    # A mode's Python code would let signals and threads in while the position moves.
    with _position.lock, torch._C.DisableTorchFunction():
        engine.fill_from(
            holder, method.operator, tuple(given), Memory.of(capsule, stream), box
        )


def require_one_side(out: Tensor) -> None:
    """`as_card` takes a CPU's draws for the GPU's, which they are not if there is one too."""
    scope, is_cpu = current_scope(), out.is_cpu and not is_on_virtual_gpu(out)
    if scope and scope.draws_on_cpu is None:
        scope.draws_on_cpu = is_cpu
    if scope and scope.draws_on_cpu != is_cpu:
        raise RuntimeError(
            "this as_card block draws both on the CPU and on an accelerator, and would "
            "give both the card's numbers. Use twinrand.torch.emulate, under which the "
            "CPU keeps its own."
        )


def each_tensor(change: Callable[[Tensor], object], values: list[Any]) -> list[Any]:
    return [change(it) if isinstance(it, Tensor) else it for it in values]
