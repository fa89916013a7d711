"""The operators that draw in a kernel of their own, with the arguments of their schemas.

PyTorch builds the factories, the `_like` forms and the rest out of these. They run below
autograd. One that returns NotImplemented leaves the call to PyTorch.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Generator, Tensor

from .._native import dropout_width
from .._parameters import require_rates
from ._card import draw, part
from ._places import is_on_real_gpu
from ._refusals import refusal
from ._scope import draws_for_host, is_called_from, required_card

Kernel = Callable[..., Any]

INT64_RANGE = -(2**63), 2**63 - 1
# The threads of a block of PyTorch's fills.
BLOCK = 256
FUSED = f"{__package__}._fused"

# They came with PyTorch 2.3.
UINT16 = getattr(torch, "uint16", None)
WIDE_UNSIGNED = UINT16, getattr(torch, "uint32", None)


def require(holds: object, message: str) -> None:
    if not holds:
        raise RuntimeError(message)


def fill(operator: str, *defaults: float) -> Kernel:
    """An in-place fill. The dispatcher leaves out arguments that have their defaults."""

    def kernel(
        self: Tensor, *given: float, generator: Generator | None = None
    ) -> Tensor:
        arguments = *given, *defaults[len(given) :]
        if self.is_complex() and operator in ("uniform", "normal"):
            parts = torch.view_as_real(self)
            draw(f"complex_{operator}", parts, *arguments, generator=generator)
            return self
        return draw(operator, self, *arguments, generator=generator)

    return kernel


normal_ = fill("normal", 0.0, 1.0)


def random_from(
    self: Tensor, low: int, high: int | None, generator: Generator | None = None
) -> Tensor:
    if high is None and self.dtype in WIDE_UNSIGNED:
        high = 2 ** (8 * self.element_size())
    if high is None:
        return draw("random", self, low, generator=generator)
    if self.dtype == UINT16:
        return random_uint16(self, low, high, generator)
    if (low, high) == INT64_RANGE:
        # A compiled graph's seeds. Every card and release has the same, and only PyTorch's
        # own kernel can be captured in a CUDA graph.
        if is_on_real_gpu(self) and self.numel() <= BLOCK and not torch.version.hip:
            return NotImplemented
        is_inductors = is_called_from("torch._inductor") and not is_on_real_gpu(self)
        if is_inductors and not (required_card().is_machine or is_called_from(FUSED)):
            raise refusal(
                "the numbers of code that Inductor has made without twinrand",
                "set torch._inductor.config.fallback_random = True",
            )
    return draw("randint", self, low, high, generator=generator)


def random_uint16(self: Tensor, low: int, high: int, generator: Any) -> Tensor:
    """The library has no such type. The remainders are those of an int16 with as many values."""
    require(
        0 <= low < high <= 2**16,
        f"randint: {low} up to {high} must be a range within uint16's",
    )
    signed, half = self.view(torch.int16), 2**15
    draw("randint", signed, low - half, high - half, generator=generator)
    signed.bitwise_xor_(-half)
    return self


def random_to(self: Tensor, high: int, generator: Generator | None = None) -> Tensor:
    return random_from(self, 0, high, generator)


def bernoulli_each(
    self: Tensor, p: Tensor, generator: Generator | None = None
) -> Tensor:
    require(p.is_floating_point(), f"the probabilities must be floats, not {p.dtype}")
    # PyTorch's conversion, which decides the strides and so the order too.
    decides = p if draws_for_host(self) else self
    dtype = torch.float64 if decides.dtype == torch.float64 else torch.float32
    p = p.to(self.device, dtype)
    p = p if p.shape == self.shape else p.expand(self.shape)
    return draw("bernoulli_each", self, p, generator=generator)


def bernoulli_out(
    p: Tensor, *, generator: Generator | None = None, out: Tensor
) -> Tensor:
    return bernoulli_each(resized(out, p.shape), p, generator)


def resized(out: Tensor, shape: tuple[int, ...]) -> Tensor:
    # `resize_` would make a strided tensor of the right shape contiguous.
    return out if out.shape == shape else out.resize_(shape)


def normal_each(
    mean: Tensor | float,
    std: Tensor | float = 1.0,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
) -> Tensor:
    tensors = [it for it in (mean, std) if isinstance(it, Tensor)]
    shape = torch.broadcast_tensors(*tensors)[0].shape
    out = tensors[0].new_empty(shape) if out is None else resized(out, shape)
    if not isinstance(std, Tensor):
        return normal_(out, 0.0, std, generator=generator).add_(mean)
    require(not std.is_complex(), "normal expects standard deviation to be non-complex")
    require((std >= 0).all(), "normal expects all elements of std >= 0.0")
    if not isinstance(mean, Tensor):
        mean = out.new_full((), mean)
    return normal_(out, generator=generator).mul_(std).add_(mean)


def poisson(rates: Tensor, generator: Generator | None = None) -> Tensor:
    try:
        require_rates(rates)
    except ValueError as error:
        raise RuntimeError(f"poisson: {error}") from None
    return draw("poisson", rates.new_empty(rates.shape), rates, generator=generator)


def gamma(alpha: Tensor, generator: Generator | None = None) -> Tensor:
    return draw("gamma", alpha.new_empty(alpha.shape), alpha, generator=generator)


def binomial(count: Tensor, p: Tensor, generator: Generator | None = None) -> Tensor:
    tensors = count.contiguous(), p.expand(count.shape).contiguous()
    return draw("binomial", count.new_empty(count.shape), *tensors, generator=generator)


def dirichlet(alpha: Tensor, generator: Generator | None = None) -> Tensor:
    out, rows = alpha.new_empty(alpha.shape), max(1, math.prod(alpha.shape[:-1]))
    return draw("dirichlet", out, alpha.contiguous(), rows, generator=generator)


def multinomial(
    weights: Tensor,
    samples: int,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
) -> Tensor:
    require(weights.dim() in (1, 2), "prob_dist must be 1 or 2 dim")
    require(samples > 0, "cannot sample n_sample <= 0 samples")
    rows = weights.shape[:-1]
    classes = weights.new_empty((*rows, samples), dtype=torch.int64)
    if classes.numel():
        operator = "multinomial_with_replacement" if replacement else "multinomial"
        draw(operator, classes, weights, math.prod(rows), generator=generator)
    return classes if out is None else resized(out, classes.shape).copy_(classes)


def randperm(n: int, *, generator: Generator | None = None, out: Tensor) -> Any:
    # `sparse_` shuffles with the CPU's own stream, even for a CUDA tensor.
    if (
        out.is_cpu
        and not required_card().is_machine
        and is_called_from("torch.nn.init")
    ):
        return NotImplemented
    require(n >= 0, f"n must be non-negative, got {n}")
    if resized(out, (n,)).is_contiguous():
        return draw("randperm", out, generator=generator)
    return out.copy_(draw("randperm", out.new_empty(n), generator=generator))


def native_dropout(input: Tensor, p: float, train: bool | None) -> Any:
    if train is False:
        return NotImplemented
    if shard := part.get():
        width = vector_width(shard.whole)
    elif input.is_contiguous() and not input.storage_offset():
        # The library assumes as much.
        width = None
    else:
        width = vector_width(input)
    out, mask = torch.empty_like(input), torch.empty_like(input, dtype=torch.bool)
    draw("native_dropout", out, mask, input, p, width, in_logical_order=width == 1)
    return out, mask


def vector_width(input: Tensor) -> int:
    if not is_dense(input):
        return 1
    # On the card the storage would be aligned, so only the place in it counts.
    offset = input.storage_offset() * input.element_size()
    require(input.is_floating_point(), f"dropout takes floats, not {input.dtype}")
    return dropout_width(
        required_card().release, str(input.dtype), input.numel(), offset
    )


def is_dense(tensor: Tensor) -> bool:
    """`empty_like` keeps the strides of a tensor without gaps or overlap, and no others."""
    like = torch.empty_like(tensor, device="meta")
    return bool(tensor.is_contiguous() or like.stride() == tensor.stride())


def rrelu(
    self: Tensor,
    noise: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    generator: Generator | None = None,
    *,
    out: Tensor | None = None,
    in_place: bool = False,
) -> Any:
    if not training:
        return NotImplemented
    # Autograd needs the slopes, and what becomes of -1 shows them.
    slopes = self.new_full(self.shape, 1).masked_fill_(self <= 0, -1)
    draw(
        "rrelu",
        slopes,
        slopes,
        lower,
        upper,
        generator=generator,
        in_logical_order=True,
    )
    noise.copy_(slopes.neg_().masked_fill_(~(self <= 0), 1))
    if in_place:
        return self.mul_(noise)
    out = self.new_empty(self.shape) if out is None else resized(out, self.shape)
    return torch.mul(self, noise, out=out)


KERNELS: dict[str, Kernel] = {
    "uniform_": fill("uniform", 0.0, 1.0),
    "normal_": normal_,
    "log_normal_": fill("log_normal", 1.0, 2.0),
    "exponential_": fill("exponential", 1.0),
    "cauchy_": fill("cauchy", 0.0, 1.0),
    "geometric_": fill("geometric"),
    "random_": fill("random"),
    "random_.from": random_from,
    "random_.to": random_to,
    "bernoulli_.float": fill("bernoulli", 0.5),
    "bernoulli_.Tensor": bernoulli_each,
    "bernoulli.out": bernoulli_out,
    **{
        f"normal.{tensors}{out}": normal_each
        for tensors in ("Tensor_float", "float_Tensor", "Tensor_Tensor")
        for out in ("", "_out")
    },
    "poisson": poisson,
    "_standard_gamma": gamma,
    "binomial": binomial,
    "_sample_dirichlet": dirichlet,
    "multinomial": multinomial,
    "multinomial.out": multinomial,
    "randperm.generator_out": randperm,
    "native_dropout": native_dropout,
    "rrelu_with_noise": rrelu,
    "rrelu_with_noise.out": rrelu,
    "rrelu_with_noise_": functools.partial(rrelu, in_place=True),
}
# A CPU's `native_dropout` is made of `bernoulli_`.
HOST_KERNELS = KERNELS.keys() - {"native_dropout"}
