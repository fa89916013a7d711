"""The random operators that twinrand cannot reproduce, and the ways round them."""

from collections.abc import Callable
from typing import Any

import torch

from ._places import is_on_real_gpu


class Refusal(NotImplementedError):
    """What twinrand cannot follow."""


def refusal(what: str, change: str = "", *, way_round: str = "") -> Refusal:
    """A `change` gives other numbers, so the run on the card needs it too."""
    way_round = way_round or f"Both here and on the card, {change}."
    return Refusal(f"twinrand cannot reproduce {what}. {way_round}")


def is_any_cards(name: str) -> bool:
    """Whether the operator draws the same on every NVIDIA GPU, as attention's kernels do."""
    return "attention" in name and not torch.version.hip


def guard(op: Any) -> Callable[..., Any]:
    """A kernel that refuses `op`, unless it has a dropout and that is off."""
    schema, name = op._schema.arguments, op.name()
    names = [argument.name for argument in schema]
    defaults = {argument.name: argument.default_value for argument in schema}
    if "attention" in name:
        change = "call scaled_dot_product_attention"
    elif "rnn" in name:
        change = "call nn.LSTM, nn.GRU or nn.RNN"
    else:
        change = "use another operator, or draw its numbers from another generator"

    def kernel(*args: Any, **kwargs: object) -> Any:
        given = defaults | dict(zip(names, args)) | kwargs
        p = given.get("dropout_p", given.get("dropout"))
        is_right = is_any_cards(name) and is_on_real_gpu(args[0])
        if p == 0 or not given.get("train", True) or is_right:
            return NotImplemented
        raise refusal(name if p is None else f"{name} with dropout", change)

    return kernel


# They take a key in place of a generator, and each device has its own float arithmetic.
STATELESS = {"_philox_normal_", "_philox_uniform_", "_philox_uniform_.Tensor"}


def refuse_off_gpu(name: str) -> Callable[..., Any]:
    def kernel(self: torch.Tensor, *_args: object, **_kwargs: object) -> Any:
        if is_on_real_gpu(self):
            return NotImplemented
        raise refusal(f"aten::{name} off a GPU", "draw from a generator, not a key")

    return kernel
