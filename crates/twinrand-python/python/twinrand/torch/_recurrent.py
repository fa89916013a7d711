"""`nn.LSTM`, `nn.GRU` and `nn.RNN` as cuDNN runs them: a layer at a time, with its masks."""

import dataclasses
import functools
from typing import Any

import torch
from torch import Tensor

from .._native import position_of
from . import _compat, _places, _position, _rnn_states
from ._card import draw
from ._kernels import Kernel
from ._refusals import refusal
from ._scope import required_card

CELLS = "lstm", "gru", "rnn_tanh", "rnn_relu"


@dataclasses.dataclass
class Stack:
    """The arguments of both forms of an operator. Only a packed input has `sizes`."""

    input: Tensor
    sizes: list[Tensor]
    hidden: Tensor | list[Tensor]
    weights: list[Tensor]
    has_biases: bool
    layers: int
    p: float
    train: bool
    is_bidirectional: bool
    is_batch_first: bool = False

    @classmethod
    def of(cls, name: str, input: Tensor, *rest: Any) -> "Stack":
        sizes = [rest[0]] if name.endswith(".data") else []
        return cls(input, sizes, *rest[len(sizes) :])

    @property
    def is_cudnns(self) -> bool:
        return bool(torch.backends.cudnn.enabled and self.input.numel())

    @property
    def draws(self) -> bool:
        return self.is_cudnns and self.train and self.p > 0


def recurrent(name: str, *args: Any) -> Any:
    stack = Stack.of(name, *args)
    is_virtual = _places.is_on_virtual_gpu(stack.input)
    if not (stack.draws or (is_virtual and stack.is_cudnns)):
        return NotImplemented
    if stack.draws and _places.is_tracing():
        raise refusal("an RNN with dropout in a traced graph", "leave it to eager mode")
    cell, _, form = name.partition(".")
    op, dtype = getattr(getattr(torch.ops.aten, cell), form), stack.input.dtype
    if _places.is_on_real_gpu(stack.input):
        return by_layers(op, stack)
    # cuDNN's autocast has one type, whichever was asked for.
    if is_virtual and torch.is_autocast_enabled() and dtype != torch.float64:
        dtype = torch.float16

    def widened(tensor: Tensor) -> Tensor:
        return tensor.to(dtype).to(torch.promote_types(dtype, torch.float32))

    tensors = stack.input, stack.hidden, stack.weights
    stack.input, stack.hidden, stack.weights = torch.utils._pytree.tree_map(
        widened, tensors
    )
    with torch._C._DisableAutocast():
        return tuple(it.to(dtype) for it in by_layers(op, stack))


def by_layers(op: Any, stack: Stack) -> tuple[Tensor, ...]:
    x = stack.input.transpose(0, 1) if stack.is_batch_first else stack.input
    states = states_for(x) if stack.draws else None
    is_lstm = not isinstance(stack.hidden, Tensor)
    hidden = [*stack.hidden] if is_lstm else [stack.hidden]
    ways, each = 1 + stack.is_bidirectional, len(stack.weights) // stack.layers

    def layer(at: int, input: Tensor) -> Any:
        first = [it[at * ways : (at + 1) * ways] for it in hidden]
        return _compat.composed(
            op,
            input,
            *stack.sizes,
            first if is_lstm else first[0],
            stack.weights[at * each : (at + 1) * each],
            *(stack.has_biases, 1, 0.0, stack.train, stack.is_bidirectional),
            *([] if stack.sizes else [False]),
        )

    lasts = []
    for at in range(stack.layers):
        if states is None or at == 0:
            x, *last = layer(at, x)
        else:
            # Each direction has a mask of its own. No operator runs one direction alone.
            runs = [layer(at, dropped(x, states, stack.p)) for _ in range(ways)]
            x, *last = (
                torch.cat(
                    [run[part].chunk(ways, dim)[way] for way, run in enumerate(runs)],
                    dim,
                )
                for part, dim in enumerate([-1, *[0] * len(hidden)])
            )
        lasts.append(last)
    x = x.contiguous().transpose(0, 1) if stack.is_batch_first else x.contiguous()
    return x, *map(torch.cat, zip(*lasts))


def states_for(x: Tensor) -> Tensor:
    _rnn_states.notice_rewinds()
    length, own = (
        required_card().hardware.rnn_states_len,
        _rnn_states.kept.get(x.device),
    )
    if own is None or len(own.states) != length:
        # Later calls may be outside inference mode.
        with torch.inference_mode(False):
            states = draw("rnn_states", x.new_empty(length, dtype=torch.int64))
        generator = _position.holder_for(x, None)
        own = _rnn_states.Kept(states, generator, position_of(generator))
        _rnn_states.kept[x.device] = own
    return own.states


def dropped(x: Tensor, states: Tensor, p: float) -> Tensor:
    kept = x.new_empty(x.shape, dtype=torch.bool)
    if p == 1:
        # The states move on all the same.
        return x * draw("rnn_mask", kept, states, 0.5).zero_()
    return x * draw("rnn_mask", kept, states, p) / (1 - p)


RECURRENT: dict[str, Kernel] = {
    name: functools.partial(recurrent, name)
    for name in (f"{cell}.{form}" for cell in CELLS for form in ("input", "data"))
}
