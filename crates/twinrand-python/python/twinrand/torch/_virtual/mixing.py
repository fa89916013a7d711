"""Which operators take tensors from both sides, and where their results are."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .._places import ON_GPU, ON_HOST, Mark, mark_of, set_mark
from .devices import placed

# The first argument decides, and the others may be anywhere.
CROSSING = {
    *(
        "copy_",
        "_foreach_copy_",
        "copy",
        "set_",
        "resize_as_",
        "is_same_size",
        "is_set_to",
    ),
    *("_pack_padded_sequence", "bernoulli_", "bernoulli"),
    *("_foreach_addcdiv_", "_foreach_addcmul_", "_nested_tensor_from_mask"),
    # Later releases make these of an assignment to indices, which they have moved.
    *("index_fill_", "masked_fill_"),
}
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_", "_unsafe_index_put"}
# Not even a tensor without dimensions may come from the other side.
STRICT = {"cat", "stack", "equal"}
# Where a tensor keeps the note that its gradient is moved back.
HOOKED = "_twinrand_moves_gradient"


def settle(
    op: Any,
    facts: Any,
    args: Any,
    kwargs: dict[str, Any],
    tensors: list[Tensor],
    python_call: Callable[[], object],
) -> Mark:
    """The mark of the results, or PyTorch's error."""
    marks = [*map(mark_of, tensors)]
    call = python_call() if any(it.guessed_in for it in marks) else None
    is_loose = [it.stays_loose or bool(call and it.guessed_in == call) for it in marks]
    known = [
        (it, mark) for it, mark, loose in zip(tensors, marks, is_loose) if not loose
    ]
    is_gpu = any(mark.is_gpu for _, mark in known)
    if not is_gpu and any(is_loose) and not any(it.dim() for it, _ in known):
        return marks[is_loose.index(True)]
    if facts.name in CROSSING | INDEXING and not is_loose[0]:
        is_gpu = marks[0].is_gpu
    result = ON_GPU if is_gpu else ON_HOST
    for tensor, loose in zip(tensors, is_loose):
        if loose:
            set_mark(tensor, result)

    strangers = [it for it, mark in known if mark.is_gpu != is_gpu]
    if facts.name in INDEXING:
        indices = [it for it in strangers if any(it is index for index in args[1])]
        # One value under one mask is a `masked_fill_`, for which PyTorch moves the mask.
        is_fill = len(args) > 2 and args[2].numel() == 1 and len(args[1]) == 1
        is_moved = is_fill and all(it.dtype == torch.bool for it in indices)
        if not (is_gpu or is_moved) and any(it.dim() for it in indices):
            raise RuntimeError(
                "indices should be either on cpu or on the same device as the indexed "
                "tensor (cpu)"
            )
        strangers = [
            it for it in strangers if not any(it is index for index in indices)
        ]
    if facts.name not in CROSSING:
        written = [
            args[at] if at < len(args) else kwargs.get(name)
            for at, name in facts.written
        ]
        for tensor in strangers:
            is_written = any(tensor is it for it in written)
            if tensor.dim() or is_written or facts.name in STRICT:
                raise RuntimeError(
                    "Expected all tensors to be on the same device, but found at least two "
                    f"devices, cuda:0 and cpu! (when checking the arguments of {op.name()})"
                )
    for tensor in strangers:
        send_gradient_back(tensor, not is_gpu)
    return result


def send_gradient_back(tensor: Tensor, is_gpu: bool) -> None:
    """Autograd would, if it could tell the devices apart."""
    if tensor.requires_grad and not hasattr(tensor, HOOKED):
        setattr(tensor, HOOKED, True)
        tensor.register_hook(functools.partial(placed, on_gpu=is_gpu))
