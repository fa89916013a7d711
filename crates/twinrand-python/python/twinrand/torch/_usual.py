"""The usual dropout and attention under `emulate` on a real GPU, in the fewest steps.

A small batch's training step waits on the host, and makes dozens of these calls. Any other
call goes on to the general kernel.
"""

import functools
from typing import Any

import torch
from torch import Tensor

from . import _position, _rnn_states
from ._attention_choice import (
    KNOWN_SINCE,
    SWITCHES,
    Backend,
    Call,
    choose,
    priorities_of,
)
from ._card import METHODS, fill
from ._compat import INSTALLED
from ._kernels import Kernel
from ._recompute import note_draw
from ._scope import Card, current_card

CUDA = torch._C.DispatchKey.CUDA
is_flash_enabled = SWITCHES[Backend.flash][0]
own_dropout = torch.ops.aten.native_dropout.default._op_dk


def other_card(keys: Any, tensor: Tensor) -> Card | None:
    card = current_card()
    if card and card.is_machine and type(tensor) is Tensor and keys.has(CUDA):
        return None if card.is_the_gpu else card
    return None


def dropout(general: Kernel, keys: Any, input: Tensor, p: float, train: Any) -> Any:
    card = other_card(keys, input)
    is_usual = card and train and 0 < p < 1 and input.is_floating_point()
    if (
        not (card and is_usual and input.is_contiguous())
        or input.storage_offset()
        or _rnn_states.kept
    ):
        return general(keys, input, p, train)
    note_draw()
    count, ordinal = input.numel(), input.get_device()
    if (
        count <= most_alike(card, ordinal)
        and count % 4 == 0
        and input.element_size() < 8
    ):
        with _position.lock:
            return own_dropout(CUDA, input, p, train)
    out, mask = torch.empty_like(input), torch.empty_like(input, dtype=torch.bool)
    generator = torch.cuda.default_generators[ordinal]
    fill(card, generator, METHODS["native_dropout"], [out, mask, input, p], None)
    return out, mask


@functools.lru_cache(64)
def most_alike(card: Card, ordinal: int) -> int:
    """Up to this length, each thread of either card takes one vector of four or more."""
    if not card.has_installed_release:
        return 0
    gpu = torch.cuda.get_device_properties(ordinal)
    own = gpu.multi_processor_count * gpu.max_threads_per_multi_processor
    return 4 * int(min(own, card.hardware.multiprocessors * card.hardware.threads))


# The calls that have been found to take flash attention as they are.
flashes: set[tuple[Any, ...]] = set()
MOST_KEPT = 4096


def attention(general: Kernel, keys: Any, *args: Any, **kwargs: Any) -> Any:
    query, key, value, *options = args
    card = other_card(keys, query)
    if not card or (options and options[0] is not None) or not is_flash_enabled():
        return general(keys, *args, **kwargs)
    signature = (
        *(card.name, card.release, priorities_of(card).order[0], query.get_device()),
        *(query.dtype, query.shape, query.stride(), key.dtype, key.shape, key.stride()),
        *(value.dtype, value.shape, value.stride(), *options, kwargs.get("enable_gqa")),
    )
    if signature not in flashes:
        # First, since a process's first call changes the order of the kernels.
        out = general(keys, *args, **kwargs)
        if (
            is_plain_flash(Call(*args, **kwargs), card)
            and signature[2] == priorities_of(card).order[0]
        ):
            if len(flashes) >= MOST_KEPT:
                flashes.clear()
            flashes.add(signature)
        return out
    flash = torch._scaled_dot_product_flash_attention
    return flash(query, key, value, *options[1:], scale=kwargs.get("scale"))[0]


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
    return functools.partial(usual, general) if usual else general
