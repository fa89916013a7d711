"""Random operators on a DTensor: each rank runs the plain operator on its own box."""

import contextlib
import functools
import math
import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor, Placement, Replicate, Shard, _random

from ._card import Part, draw, part
from ._dispatch import built_of_others, composite, operator_named
from ._dropout import DROPOUTS
from ._kernels import KERNELS, Kernel, require
from ._scope import current_card
from ._strides import flat, memory_order
from ._top_k import top_k
from ._tracker import tracking


def unshardable(what: str) -> NotImplementedError:
    return NotImplementedError(
        f"as_card cannot make one rank's part of {what}. "
        "Redistribute the tensor to Replicate() first."
    )


def bounds_of(spec: Any) -> list[tuple[int, int]]:
    """The start and the end of this rank's part along each dimension."""
    coordinate = spec.mesh.get_coordinate()
    if coordinate is None:
        return [(0, 0)] * len(spec.shape)
    kept: list[Sequence[int]] = [range(extent) for extent in spec.shape]
    for placement, ranks, rank in zip(spec.placements, spec.mesh.shape, coordinate):
        if placement.is_partial():
            raise unshardable("a tensor with a Partial placement")
        if not placement.is_replicate():
            kept[placement.dim] = shard_of(kept[placement.dim], placement, ranks, rank)
    if any(own and own[-1] - own[0] != len(own) - 1 for own in kept):
        raise unshardable("a strided shard whose pieces are not neighbours")
    return [(own[0], own[-1] + 1) if own else (0, 0) for own in kept]


def shard_of(
    indices: Sequence[int], placement: Any, ranks: int, rank: int
) -> Sequence[int]:
    if type(placement) is Shard or not indices:
        size = math.ceil(len(indices) / ranks)
        return indices[rank * size : (rank + 1) * size]
    # Each release cuts an uneven strided shard in its own way.
    line = torch.tensor(indices).view(*[1] * placement.dim, -1)
    shards, _ = placement._split_tensor(line, ranks, with_padding=False)
    return list(shards[rank].flatten().tolist())


def whole_of(spec: Any) -> Tensor:
    dtype = spec.tensor_meta.dtype
    return torch.empty_strided(spec.shape, spec.stride, dtype=dtype, device="meta")


@contextlib.contextmanager
def drawing_part(
    spec: Any, whole: Tensor, result: Tensor | None = None
) -> Iterator[None]:
    """`result` has the strides of the whole result, if they are not those of `whole`."""
    if current_card() is None:
        raise NotImplementedError(
            "a DTensor cannot draw PyTorch's own numbers while an as_card block is open. "
            "If it is in a checkpoint that was made outside, call backward outside too."
        )
    with torch.device("cpu"):
        bounds = bounds_of(spec)
    box = Part(whole, bounds, memory_order(whole if result is None else result))
    token = part.set(None if spec.is_replicated() else box)
    try:
        yield
    finally:
        part.reset(token)


def trunc_normal_(out: Tensor, *law: float, generator: torch.Generator | None) -> bool:
    """Fills a DTensor without gaps, or returns False to leave the tensor to PyTorch."""
    if not isinstance(out, DTensor):
        return False
    if out._spec.is_replicated():
        draw("trunc_normal", flat(out._local_tensor), *law, generator=generator)
        return True
    with drawing_part(out._spec, whole_of(out._spec)):
        try:
            draw("trunc_normal", out._local_tensor, *law, generator=generator)
        except NotImplementedError:
            # The ranks must agree on when to stop rejecting. From 2.12 on, PyTorch's own
            # loop does that.
            if torch.__version__ >= "2.12":
                return False
            raise unshardable("a trunc_normal_ that rejects") from None
    return True


def aligned(
    tensor: Tensor, shape: torch.Size, mesh: Any, to: Sequence[Placement]
) -> Any:
    """The tensor, broadcast to `shape` and with these placements."""
    if not isinstance(tensor, DTensor):
        tensor = DTensor.from_local(tensor, mesh, [Replicate()] * mesh.ndim)
    if tensor.shape != shape:
        tensor = tensor.expand(shape)
    return tensor if tensor.placements == tuple(to) else tensor.redistribute(mesh, to)


def elementwise(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    name = op.overloadpacket.__name__
    tensors = [it for it in (*args, *kwargs.values()) if isinstance(it, Tensor)]
    written = kwargs.get("out", args[0] if name.endswith("_") else None)
    if written is None:
        shape = torch.broadcast_shapes(*(it.shape for it in tensors))
        sharded = [it for it in tensors if isinstance(it, DTensor)]
        model = max(sharded, key=lambda it: it.shape == shape)
        model = model if model.shape == shape else model.expand(shape)
        summed = [Replicate() if it.is_partial() else it for it in model.placements]
        model = aligned(model, shape, model.device_mesh, summed)
    else:
        require(isinstance(written, DTensor), f"{name} must write into a DTensor")
        model = written
    mesh, placements = model.device_mesh, model.placements
    if name == "_sample_dirichlet" and not model._spec.is_replicated():
        raise unshardable("a Dirichlet or a Beta sample")

    # The whole result's strides decide the order in which its elements draw.
    result = whole_of(model._spec)
    if written is None:
        keeps_strides = name.endswith("_like") or name == "native_dropout"
        usual = torch.preserve_format if keeps_strides else torch.contiguous_format
        result = torch.empty_like(
            result, memory_format=kwargs.get("memory_format") or usual
        )

    def local(value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        if value.dim() == 0 and not isinstance(value, DTensor):
            return value
        return aligned(value, model.shape, mesh, placements)._local_tensor

    def whole(shard: Tensor) -> DTensor:
        shape, stride = result.shape, result.stride()
        return DTensor.from_local(shard, mesh, placements, shape=shape, stride=stride)

    args, kwargs = (
        tuple(map(local, args)),
        {key: local(it) for key, it in kwargs.items()},
    )
    with drawing_part(model._spec, whole_of(model._spec), result):
        shards = op(*args, **kwargs)
    if written is not None:
        return written
    return tuple(map(whole, shards)) if isinstance(shards, tuple) else whole(shards)


def multinomial(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> DTensor:
    weights, samples, *rest = args
    replacement = any(rest)
    mesh, placements, own = (
        weights.device_mesh,
        weights.placements,
        weights._local_tensor,
    )
    if "out" in kwargs:
        raise unshardable("multinomial with out=")
    if weights._spec.is_replicated():
        return DTensor.from_local(op(own, *args[1:], **kwargs), mesh, placements)
    by_rows = weights.dim() == 2 and all(
        it.is_replicate() or it.is_shard(0) for it in placements
    )
    if not by_rows or (replacement and samples > 1):
        raise unshardable("multinomial, unless it is by rows and without replacement")
    require(0 < samples <= own.shape[1], "the samples must be from 1 to the classes")
    is_sound = (own.isfinite() & (own >= 0)).all() and (own > 0).any(1).all()
    require(is_sound, "the weights must be finite and at least 0, and some above 0")
    # PyTorch's method, whose noise is a plain fill.
    card = current_card()
    is_widened = card and card.version >= (2, 16) and own.element_size() == 2
    dtype = torch.float32 if is_widened else own.dtype
    noise = torch.empty_like(weights, dtype=dtype).exponential_(**kwargs)._local_tensor
    classes = top_k(own / noise, samples)
    shape, stride = torch.Size([len(weights), samples]), (samples, 1)
    return DTensor.from_local(
        classes.contiguous(), mesh, placements, shape=shape, stride=stride
    )


class Tracker:
    """What `torch.distributed.tensor.rand` and `randn` call around their local fill."""

    distribute_region_enabled = True

    def _distribute_region(self, spec: Any, generator: object = None) -> Any:
        # Up to PyTorch 2.9, this `spec` has no true strides.
        return drawing_part(spec, torch.empty(spec.shape, device="meta"))


def taken_apart(kernel: Kernel) -> Kernel:
    """In inference mode, a composite operator reaches DTensor in one piece."""
    return lambda op, args, kwargs: composite(op, kernel)(None, *args, **kwargs)


@functools.cache
def handlers() -> dict[Any, Kernel]:
    table = {operator_named(name): taken_apart(it) for name, it in DROPOUTS.items()}
    for name in KERNELS | built_of_others():
        op = operator_named(name)
        inputs = [it for it in op._schema.arguments if not it.is_out]
        # A factory with `out=` would give its part the size of the whole.
        is_factory = not any(str(it.type) == "Tensor" for it in inputs)
        if not is_factory and not re.search("attention|rnn|lstm", name):
            table[op] = multinomial if name.startswith("multinomial") else elementwise
    return table


@contextlib.contextmanager
def registered() -> Iterator[None]:
    table = DTensor._op_dispatcher._custom_op_handlers
    displaced = {op: table[op] for op in handlers() if op in table}
    table.update(handlers())
    try:
        with tracking(sys.modules["torch.distributed.tensor"], _random, Tracker()):
            yield
    finally:
        for op in handlers():
            del table[op]
        table.update(displaced)
