"""The draws of fused kernels, as operators that a compiled graph can hold.

`after` is the draw that has to come first, which only the compiler looks at.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import _compat, _trace
from ._card import draw
from ._kernels import INT64_RANGE
from ._places import inside_gpu

# They stay defined, since compiled code may outlive a block.
library = torch.library.Library("twinrand", "DEF")


def operator(
    schema: str, empty: Callable[..., Tensor], *, draws: bool
) -> Callable[[Callable[..., Any]], Any]:
    """Defines an operator that fills a new tensor from `empty`, for the compiler as for real."""

    def define(fill: Callable[..., Any]) -> Any:
        real = _compat.untraced(lambda *args: fill(empty(*args), *args))
        if _compat.INSTALLED < (2, 4):
            return real
        # The tag keeps the compiler from merging two draws, or from repeating one.
        tags = [torch.Tag.nondeterministic_seeded] if draws else []
        name = library.define(schema, tags=tags)
        library.impl(name, real, "CompositeExplicitAutograd")
        torch.library.register_fake(f"twinrand::{name}", empty, lib=library)
        return getattr(torch.ops.twinrand, name).default

    return define


@operator(
    "attention_mask(Tensor weights, str backend, float p, Tensor? after) -> Tensor",
    lambda weights, *_: weights.new_empty(weights.shape, dtype=torch.bool),
    draws=True,
)
def attention_mask(
    out: Tensor, _weights: Tensor, backend: str, p: float, _after: object
) -> Any:
    lengths = () if backend == "efficient" else out.shape[2:]
    subject = _trace.Subject(f"{backend}_attention", [*out.shape], torch.bool)
    return _trace.recorded(
        lambda: draw(f"{backend}_mask", out, p, *lengths), lambda _: subject, out
    )


@operator(
    "seeds(int count, Device device, bool is_gpus, Tensor? after) -> Tensor",
    lambda count, device, *_: torch.empty(count, dtype=torch.int64, device=device),
    draws=True,
)
def seeds(
    out: Tensor, _count: int, _device: object, is_gpus: bool, _after: object
) -> Any:
    with inside_gpu(is_gpus):
        return out.random_(*INT64_RANGE)


@operator(
    "random(SymInt[] size, Tensor seed, str mode) -> Tensor",
    lambda size, seed, _: seed.new_empty(size, dtype=torch.float32),
    draws=False,
)
def random(out: Tensor, _size: object, seed: Tensor, mode: str) -> Any:
    with inside_gpu(True):
        return draw(f"compiled_{mode}", out, seed.item())


@operator(
    "randint(SymInt low, SymInt high, SymInt[] size, Tensor seed) -> Tensor",
    lambda _low, _high, size, seed: seed.new_empty(size),
    draws=False,
)
def randint(out: Tensor, low: int, high: int, _size: object, seed: Tensor) -> Any:
    with inside_gpu(True):
        return draw("compiled_randint", out, seed.item(), low, high)
