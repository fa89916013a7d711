"""Which kernel `scaled_dot_product_attention` takes on a card.

The conditions are those of PyTorch 2.11's `sdp_utils.cpp`. Where another release may have
others, a call with dropout is refused.
"""

import contextlib
import dataclasses
import enum
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from ._patch import all_patched
from ._refusals import refusal
from ._scope import Card, current_card

Capability = tuple[int, int]


class Backend(enum.IntEnum):
    """With PyTorch's numbers."""

    math = 0
    flash = 1
    efficient = 2
    cudnn = 3

    @property
    def is_enabled(self) -> bool:
        return bool(SWITCHES[self][0]())


def switch(name: str) -> tuple[Any, Any]:
    """Its getter and its setter. Older releases lack cuDNN's."""
    names = f"{name}_sdp_enabled", f"enable_{name}_sdp"
    return getattr(torch.backends.cuda, names[0], bool), getattr(
        torch.backends.cuda, names[1], bool
    )


ORDERED = [*Backend]
SWITCHES = dict(zip(Backend, map(switch, ["math", "flash", "mem_efficient", "cudnn"])))

# The last is a kernel that other kinds of device supply.
FLASH_FIRST, CUDNN_FIRST = [1, 2, 0, 3, 4], [3, 1, 2, 0, 4]
# The first release whose kernel is known to draw as ours does. Before 2.11, PyPI's wheels
# have a cuDNN that PyTorch itself distrusts.
KNOWN_SINCE = {Backend.flash: (2, 4), Backend.efficient: (2, 4), Backend.cudnn: (2, 11)}


@dataclasses.dataclass(slots=True)
class Call:
    query: Tensor
    key: Tensor
    value: Tensor
    attn_mask: Tensor | None = None
    dropout_p: float = 0.0
    is_causal: bool = False
    scale: float | None = None
    enable_gqa: bool = False

    @property
    def tensors(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.query, self.key, self.value


class Priorities:
    """The order in which one kind of card tries the kernels.

    Hopper and later put cuDNN first at a process's first attention. That overwrites an
    order which `sdpa_kernel` has set, and its end then undoes the change for good.
    """

    def __init__(self, first_order: list[int] | None) -> None:
        self.order, self.first_order = FLASH_FIRST, first_order

    def for_a_call(self) -> list[int]:
        if self.first_order:
            self.order, self.first_order = self.first_order, None
        return self.order


priorities = {False: Priorities(None), True: Priorities(CUDNN_FIRST)}


def priorities_of(card: Card) -> Priorities:
    return priorities[card.suits_cudnn and card.version >= (2, 11)]


@contextlib.contextmanager
def watching_priorities() -> Iterator[None]:
    if not hasattr(torch._C, "_get_sdp_priority_order"):
        yield
        return
    get_real, set_real = (
        torch._C._get_sdp_priority_order,
        torch._C._set_sdp_priority_order,
    )

    def own() -> Priorities | None:
        card = current_card()
        return priorities_of(card) if card and not card.is_the_gpu else None

    def get_order() -> list[int]:
        return [*mine.order] if (mine := own()) else get_real()

    def set_order(order: list[int]) -> None:
        if mine := own():
            mine.order = [*map(int, order)]
        else:
            set_real(order)

    # An order that was set around the block holds inside it.
    outer = get_real()
    with contextlib.ExitStack() as changes:
        if outer not in (FLASH_FIRST, CUDNN_FIRST):
            for mine in priorities.values():
                changes.enter_context(all_patched(mine, order=outer))
        functions = {
            "_get_sdp_priority_order": get_order,
            "_set_sdp_priority_order": set_order,
        }
        changes.enter_context(all_patched(torch._C, **functions))
        yield


def choose(call: Call, card: Card) -> Backend:
    order = [
        ORDERED[it] for it in priorities_of(card).for_a_call() if it < len(ORDERED)
    ]
    order = [it for it in order if it.is_enabled]
    choices = {
        next((it for it in order if can_run(it, call, capability)), None)
        # A card that is only numbers may be of any kind.
        for capability in card.capabilities or [(7, 0), (8, 0), (8, 6), (9, 0)]
    }
    if len(choices) > 1 and call.dropout_p:
        raise refusal(
            f"attention with dropout on {card.name}, whose kernel depends on the model",
            way_round="Name the card's model, such as a100.",
        )
    choice: Backend | None = max(choices, key=lambda it: -1 if it is None else it)
    if choice is None:
        raise RuntimeError("No available kernel. Aborting execution.")
    if call.dropout_p and (doubt := doubt_about(choice, call, card)):
        raise refusal(
            f"attention with dropout under PyTorch {card.release}: {doubt}",
            "use torch.nn.attention.sdpa_kernel(SDPBackend.MATH), "
            'or attn_implementation="eager" in transformers',
        )
    return choice


def can_run(backend: Backend, call: Call, capability: Capability) -> bool:
    if backend is Backend.math:
        return True
    query, key, value = call.tensors
    mask, dtype = call.attn_mask, query.dtype
    if not query.dim() == key.dim() == value.dim() == 4:
        return False
    (batch, heads, queries, size), keys = query.shape, key.shape[2]
    is_half = dtype == torch.float16 or (
        dtype == torch.bfloat16 and capability >= (8, 0)
    )
    has_rows = all(it.stride(3) == 1 for it in call.tensors)
    has_all_heads = heads == key.shape[1] == value.shape[1]
    is_grouped = call.enable_gqa and heads % key.shape[1] == heads % value.shape[1] == 0
    if not (batch == len(key) == len(value) and queries and keys):
        return False
    if size != key.shape[3] or (mask is not None and mask.stride(-1) != 1):
        return False
    if backend is Backend.efficient:
        step = 8 if is_half else 4 if capability >= (8, 0) else 1
        is_aligned = all(it > 0 and it % step == 0 for it in (size, value.shape[3]))
        has_type = is_half or dtype == torch.float32
        return has_type and is_aligned and has_rows and has_all_heads
    if not (is_half and capability >= (8, 0) and (has_rows or size == 1)):
        return False
    if not (has_all_heads or is_grouped):
        return False
    if backend is Backend.flash:
        trains = torch.is_grad_enabled() and any(
            it.requires_grad for it in call.tensors
        )
        has_less_memory = (8, 6) <= capability <= (8, 9) or capability[0] == 12
        is_too_wide = size > 192 and (size <= 224 or call.dropout_p > 0)
        return (
            mask is None
            and key.shape[1] == value.shape[1]
            and size == value.shape[3] <= 256
            and (queries == keys or not call.is_causal)
            and not (trains and has_less_memory and is_too_wide)
        )
    widest = 256 if capability == (9, 0) else 128
    is_strict = not torch.is_deterministic_algorithms_warn_only_enabled()
    return (
        all(it % 8 == 0 and it <= widest for it in (size, value.shape[3]))
        and keys > 1
        and (queries > 1 or not call.dropout_p)
        and (mask is None or (mask.dim() in (2, 4) and not mask.requires_grad))
        and not (torch.are_deterministic_algorithms_enabled() and is_strict)
    )


def doubt_about(choice: Backend, call: Call, card: Card) -> Any:
    """Why this release may take another kernel, or one that draws in another way."""
    query, key, value = call.tensors
    if not any(it.is_enabled for it in KNOWN_SINCE):
        return None
    if card.version < KNOWN_SINCE.get(choice, (2, 4)):
        return f"its {choice.name} kernel or its choice of one is not known"
    is_half = query.dtype in (torch.float16, torch.bfloat16)
    if is_half and Backend.cudnn.is_enabled:
        has_old_cudnn = card.version >= (2, 11) and "+cu12" in card.release
        if card.suits_cudnn and (
            card.version in ((2, 5), (2, 9), (2, 10)) or has_old_cudnn
        ):
            return "whether it prefers cuDNN's kernel depends on the build"
        is_wide = max(query.shape[-1], value.shape[-1]) > 128
        is_settled = card.version == (2, 11) and card.capabilities == {(9, 0)}
        if is_wide and card.suits_cudnn and card.version >= (2, 11) and not is_settled:
            return "cuDNN's limit on a head's size is not known"
    if card.version >= (2, 14) and query.dim() == 3:
        return "its fused kernels may take three dimensions"
    if card.version >= (2, 12) and query.dim() == 4:
        if choice is Backend.math and key.shape[1] != query.shape[1]:
            return "its fused kernels may take fewer heads of keys than of queries"
        # A compiled function does not know its inputs' offsets.
        steps = [
            step
            for it in call.tensors
            for step in (it.storage_offset(), *it.stride()[:3])
        ]
        is_odd = any(
            isinstance(it, int) and it * query.element_size() % 16 for it in steps
        )
        if choice is not Backend.math and is_odd:
            return (
                "its fused kernels may refuse tensors that are not aligned to 16 bytes"
            )
    return None
