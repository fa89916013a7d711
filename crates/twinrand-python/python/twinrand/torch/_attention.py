"""`scaled_dot_product_attention`, with the draws and the strides of the card's kernel."""

import contextlib
import math
from typing import Any

import torch
from torch import Tensor

from . import _compat, _position
from ._attention_choice import KNOWN_SINCE, Backend, Call, choose
from ._card import in_order, memory_order
from ._fused import attention_mask
from ._places import is_on_real_gpu
from ._refusals import refusal
from ._scope import required_card

aten = torch.ops.aten


def attention(*args: Any, **kwargs: Any) -> Any:
    call, card = Call(*args, **kwargs), required_card()
    is_real = is_on_real_gpu(call.query) and not torch.version.hip
    if is_real and card.is_the_gpu:
        return NotImplemented
    if any(it.is_nested for it in call.tensors):
        if call.dropout_p:
            raise refusal("attention with dropout on nested tensors", "pad them")
        return NotImplemented
    if len({it.dtype for it in call.tensors}) > 1 or not call.query.numel():
        return NotImplemented
    backend = choose(call, card)
    if backend is not Backend.math and not 0 <= call.dropout_p < 1:
        raise RuntimeError(f"dropout_p must be at least 0 and below 1, not {call.dropout_p}")

    def own_kernel() -> Any:
        return _compat.composed(aten.scaled_dot_product_attention.default, *args, **kwargs)

    if is_real and _compat.INSTALLED >= KNOWN_SINCE.get(backend, (2, 4)):
        # No kernel's draws depend on the card. The switches are the whole process's.
        with _position.lock, only(backend):
            if aten._fused_sdp_choice(*args, **kwargs) == backend:
                return own_kernel()
    if backend is Backend.math:
        with _position.lock, only(backend):
            return own_kernel()
    if call.dropout_p:
        out = with_mask(call, backend)
    else:
        with _position.lock, _compat.switched("math_sdp", True):
            out = own_kernel()
    return in_order(out, output_order(call, backend))


def only(backend: Backend) -> contextlib.ExitStack:
    """Math stays on, so that the choice cannot fail."""
    switches = contextlib.ExitStack()
    for other in Backend:
        name = "mem_efficient" if other is Backend.efficient else other.name
        if (is_wanted := other in (backend, Backend.math)) != other.is_enabled:
            switches.enter_context(_compat.switched(f"{name}_sdp", is_wanted))
    return switches


def with_mask(call: Call, backend: Backend) -> Tensor:
    """The formula, with the kernel's mask. Like the kernels, it works in at least 32 bits."""
    query, key, value = (it.float() for it in call.tensors)
    heads, mask = query.shape[1], call.attn_mask
    if call.enable_gqa:
        key, value = (it.repeat_interleave(heads // it.shape[1], 1) for it in (key, value))
    scale = 1 / math.sqrt(query.shape[3]) if call.scale is None else call.scale
    with torch._C._DisableAutocast():
        scores = (query * scale) @ key.mT
        if call.is_causal:
            future = scores.new_ones(scores.shape[2:], dtype=torch.bool).triu(1)
            scores = scores.masked_fill(future, -math.inf)
        if mask is None:
            weights = scores.softmax(3)
        else:
            is_bool = mask.dtype == torch.bool
            scores = torch.where(mask, scores, -math.inf) if is_bool else scores + mask
            # A row that is masked whole gives zeros.
            is_empty = scores.amax(3, keepdim=True) == -math.inf
            weights = scores.masked_fill(is_empty, 0).softmax(3).masked_fill(is_empty, 0)
        kept = attention_mask(weights.detach(), backend.name, call.dropout_p)
        out = torch.where(kept, weights, 0) @ value / (1 - call.dropout_p)
    return out.to(call.query.dtype)


def output_order(call: Call, backend: Backend) -> list[int]:
    if backend is Backend.efficient:
        return [0, 2, 1, 3]
    return memory_order(call.query)
