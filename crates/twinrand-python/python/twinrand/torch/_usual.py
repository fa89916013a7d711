"""The usual dropout and attention under `emulate` on a real GPU, in the fewest steps.

A small batch's training step waits on the host, and makes dozens of these calls. Any other
call goes on to the general kernel.
"""

import dataclasses
import functools
from typing import Any

import torch
from torch import Tensor

from . import _position, _rnn_states
from ._attention_choice import KNOWN_SINCE, Backend, Call, choose, priorities_of
from ._card import METHODS, fill
from ._compat import INSTALLED, Keyless, given_keys
from ._kernels import Kernel
from ._recompute import note_draw
from ._scope import Card, current_card

CUDA = torch._C.DispatchKeySet(torch._C.DispatchKey.CUDA)
is_flash_enabled = torch._C._get_flash_sdp_enabled
DROPOUT = torch.ops.aten.native_dropout.default


def dropout(general: Kernel, input: Tensor, p: float, train: Any) -> Any:
    card = current_card()
    if not (
        card
        and card.borrows_gpu
        and train
        and 0 < p < 1
        and type(input) is Tensor
        and input.is_cuda
        and input.is_floating_point()
        and input.layout is torch.strided
        and not input.is_nested
        and not _rnn_states.kept
    ):
        return general(input, p, train)
    count, ordinal = input.numel(), input.get_device()
    threads = common_threads(card, ordinal)
    # Up to here both cards launch the same threads, whatever the layout.
    if count > threads:
        if not input.is_contiguous() or input.storage_offset():
            return general(input, p, train)
        # Up to here each thread of either card takes one vector of four or more.
        if count > 4 * threads or count % 4 or input.element_size() == 8:
            return our_dropout(card, input, p)
    note_draw()
    with _position.lock:
        return DROPOUT._handle.redispatch_boxed(CUDA, input, p, train)


def our_dropout(card: Card, input: Tensor, p: float) -> tuple[Tensor, Tensor]:
    note_draw()
    out, mask = torch.empty_like(input), torch.empty_like(input, dtype=torch.bool)
    generator = torch.cuda.default_generators[input.get_device()]
    fill(card, generator, METHODS["native_dropout"], [out, mask, input, p], None)
    return out, mask


@functools.lru_cache(64)
def common_threads(card: Card, ordinal: int) -> int:
    """How many both the card and this GPU hold, if the same kernel runs on them."""
    if not card.has_installed_release:
        return -1
    gpu = torch.cuda.get_device_properties(ordinal)
    own = gpu.multi_processor_count * gpu.max_threads_per_multi_processor
    return int(min(own, card.hardware.multiprocessors * card.hardware.threads))


@dataclasses.dataclass
class Verdict:
    """Whether the calls of one signature take flash attention as they are."""

    is_flash: bool = False


@functools.lru_cache(4096)
def verdict_on(*_signature: object) -> Verdict:
    return Verdict()


def attention(general: Kernel, *args: Any, **kwargs: Any) -> Any:
    card, query, key, value = current_card(), args[0], args[1], args[2]
    if not (
        card
        and card.borrows_gpu
        and type(query) is Tensor
        and not query.is_nested
        and (len(args) == 3 or args[3] is None)
        and is_flash_enabled()
    ):
        return general(*args, **kwargs)
    priorities, options = priorities_of(card), args[4:]
    first = priorities.order[0]
    verdict = verdict_on(
        (card, first, query.get_device(), options, kwargs.get("enable_gqa")),
        (query.dtype, query.shape, query.stride()),
        (key.dtype, key.shape, key.stride()),
        (value.dtype, value.shape, value.stride()),
    )
    if verdict.is_flash:
        flash = torch._scaled_dot_product_flash_attention
        return flash(query, key, value, *options, scale=kwargs.get("scale"))[0]
    # First, since a process's first call changes the order of the kernels.
    out = general(*args, **kwargs)
    if first == priorities.order[0]:
        verdict.is_flash = is_plain_flash(Call(*args, **kwargs), card)
    return out


def is_plain_flash(call: Call, card: Card) -> bool:
    """Whether the card takes flash attention whatever else is on, and this GPU can run it."""
    size = call.query.shape[-1]
    return (
        priorities_of(card).order[0] == Backend.flash
        and size % 8 == 0
        and size <= 192
        and call.query.numel() > 0
        and can_flash(call.query.get_device())
        and choose(call, card) is Backend.flash
    )


@functools.cache
def can_flash(ordinal: int) -> bool:
    is_built = getattr(torch.backends.cuda, "is_flash_attention_available", bool)()
    return bool(is_built and torch.cuda.get_device_capability(ordinal) >= (8, 0))


def first_trying(op: Any, general: Kernel, key: str) -> Kernel:
    if torch.version.hip or INSTALLED < KNOWN_SINCE[Backend.flash]:
        return general
    usual = {
        ("aten::native_dropout", "BackendSelect"): dropout,
        ("aten::scaled_dot_product_attention", "AutogradCUDA"): attention,
    }.get((op.name(), key))
    return Keyless(usual, given_keys(general)) if usual else general
