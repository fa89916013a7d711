"""The random operators that twinrand cannot reproduce, and the ways round them."""

from collections.abc import Callable
from typing import Any

import torch

UNFUSED_ATTENTION = (
    "use torch.nn.attention.sdpa_kernel(SDPBackend.MATH), "
    'or attn_implementation="eager" in transformers, or no dropout in attention'
)
UNFUSED_RNN = "set torch.backends.cudnn.enabled = False"


def refusal(what: str, way_round: str) -> NotImplementedError:
    return NotImplementedError(
        f"as_card cannot reproduce {what}. Both here and on the card, {way_round}."
    )


def has_fused_attention() -> bool:
    # Older releases lack the last.
    switches = "flash_sdp_enabled", "mem_efficient_sdp_enabled", "cudnn_sdp_enabled"
    return any(getattr(torch.backends.cuda, name, bool)() for name in switches)


def has_fused_rnn() -> bool:
    return bool(torch.backends.cudnn.enabled)


# Operators for which a card would choose a fused kernel, which a CPU would never reach.
CHOOSERS: dict[str, Callable[[], bool]] = {
    "scaled_dot_product_attention": has_fused_attention,
    **{
        f"{cell}.{form}": has_fused_rnn
        for cell in ("lstm", "gru", "rnn_tanh", "rnn_relu")
        for form in ("input", "data")
    },
}


def guard(op: Any, applies: Callable[[], bool] = lambda: True) -> Callable[..., Any]:
    """A kernel that refuses `op`, unless it has a dropout and that is off."""
    schema, name = op._schema.arguments, op.name()
    names = [argument.name for argument in schema]
    defaults = {argument.name: argument.default_value for argument in schema}
    if "attention" in name:
        way_round = UNFUSED_ATTENTION
    elif "rnn" in name or name.removeprefix("aten::") in CHOOSERS:
        way_round = UNFUSED_RNN
    else:
        way_round = "use another operator, or draw its numbers from another generator"

    def kernel(*args: object, **kwargs: object) -> Any:
        given = defaults | dict(zip(names, args)) | kwargs
        p = given.get("dropout_p", given.get("dropout"))
        if p == 0 or not given.get("train", True) or not applies():
            return NotImplemented
        raise refusal(name if p is None else f"{name} with dropout", way_round)

    return kernel


# They take a key in place of a generator, and each device has its own float arithmetic.
STATELESS = {"_philox_normal_", "_philox_uniform_", "_philox_uniform_.Tensor"}


def refuse_off_gpu(name: str) -> Callable[..., Any]:
    def kernel(self: torch.Tensor, *_args: object, **_kwargs: object) -> Any:
        if self.is_cuda:
            return NotImplemented
        raise refusal(f"aten::{name} off a GPU", "draw from a generator, not a key")

    return kernel
