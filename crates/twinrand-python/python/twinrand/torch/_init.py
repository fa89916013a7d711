"""`nn.init.trunc_normal_`, whose arithmetic rounds differently on a CPU."""

from contextlib import AbstractContextManager

import torch
from torch import Tensor

from . import _dtensor
from ._card import draw, flat
from ._patch import patched
from ._scope import draws_as_card


def patched_init() -> AbstractContextManager[None]:
    # The public function looks this one up at each call, so it does not matter how or
    # when a program has imported that.
    original = torch.nn.init._no_grad_trunc_normal_

    def trunc_normal_(
        tensor: Tensor,
        mean: float,
        std: float,
        a: float,
        b: float,
        generator: torch.Generator | None = None,
    ) -> Tensor:
        if not draws_as_card(tensor):
            return original(tensor, mean, std, a, b, generator=generator)
        values, arguments = torch.empty_like(tensor), (mean, std, a, b)
        if values.is_meta:
            return tensor
        if not values._python_dispatch:
            draw("trunc_normal", flat(values), *arguments, generator=generator)
            return tensor.copy_(values)
        if _dtensor.trunc_normal_(values, *arguments, generator=generator):
            return tensor.copy_(values)
        return original(tensor, *arguments, generator=generator)

    untraced = torch.compiler.disable(torch.no_grad()(trunc_normal_))
    return patched(torch.nn.init, "_no_grad_trunc_normal_", untraced)
