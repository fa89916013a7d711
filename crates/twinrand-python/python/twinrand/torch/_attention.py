"""`scaled_dot_product_attention`, with the draws and the strides of the card's kernel."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from . import _compat, _position
from ._attention_choice import KNOWN_SINCE, SWITCHES, Backend, Call, choose
from ._fused import attention_mask
from ._inductor import OLDEST
from ._places import is_on_real_gpu, is_tracing
from ._refusals import refusal
from ._scope import required_card
from ._strides import in_order, memory_order

ATTENTION = torch.ops.aten.scaled_dot_product_attention.default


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
    with _position.lock:
        backend = choose(call, card)
    if backend is not Backend.math and not 0 <= call.dropout_p < 1:
        raise RuntimeError(
            f"dropout_p must be at least 0 and below 1, not {call.dropout_p}"
        )

    # No kernel's draws depend on the card, so the GPU's own will do if it can run.
    is_math = backend is Backend.math
    if is_math or (is_real and _compat.INSTALLED >= KNOWN_SINCE[backend]):
        with only(backend):
            if is_math or torch._fused_sdp_choice(*args, **kwargs) == backend:
                return _compat.composed(ATTENTION, *args, **kwargs)
    if call.dropout_p:
        if _compat.INSTALLED < OLDEST and is_tracing():
            raise refusal(
                f"compiled attention with dropout with PyTorch {torch.__version__}",
                way_round="Install PyTorch 2.9 or later.",
            )
        out = with_mask(call, backend)
    else:
        with only(Backend.flash):
            out = _compat.composed(ATTENTION, *args, **kwargs)
    return in_order(out, output_order(call, backend))


@contextlib.contextmanager
def only(wanted: Backend) -> Iterator[None]:
    """Leaves one fused kernel on, and math, so that PyTorch's choice cannot fail."""
    # The switches are the whole process's.
    with _position.lock, contextlib.ExitStack() as undo:
        for backend, (is_enabled, enable) in SWITCHES.items():
            is_on = backend in (wanted, Backend.math)
            if is_enabled() != is_on:
                enable(is_on)
                undo.callback(enable, not is_on)
        yield


def with_mask(call: Call, backend: Backend) -> Tensor:
    """The formula, with the kernel's mask. Like the kernels, it works in at least 32 bits."""
    query, key, value = (it.float() for it in call.tensors)
    heads, mask = query.shape[1], call.attn_mask
    if call.enable_gqa:
        key, value = (
            it.repeat_interleave(heads // it.shape[1], 1) for it in (key, value)
        )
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
            weights = (
                scores.masked_fill(is_empty, 0).softmax(3).masked_fill(is_empty, 0)
            )
        kept = attention_mask(weights.detach(), backend.name, call.dropout_p, None)
        out = torch.where(kept, weights, 0) @ value / (1 - call.dropout_p)
    return out.to(call.query.dtype)


def output_order(call: Call, backend: Backend) -> list[int]:
    query, size = call.query.detach(), call.query.shape[3]
    if backend is Backend.efficient:
        return [0, 2, 1, 3]
    if backend is Backend.cudnn:
        if size == call.value.shape[3]:
            return memory_order(torch.empty_like(query))
        return sorted(
            range(4), key=lambda at: query.stride(at) or math.inf, reverse=True
        )
    # Flash attention takes heads of a multiple of 8, with the queries before the heads.
    padded = torch.nn.functional.pad(query, (0, -size % 8)) if size % 8 else query
    return memory_order(torch.empty_like(padded.transpose(1, 2)).transpose(1, 2))
