"""`nn.init.trunc_normal_`, whose arithmetic rounds differently on a CPU."""

from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Tensor

from . import _dtensor
from ._card import draw, flat
from ._compat import INSTALLED, skipped, untraced
from ._patch import patched
from ._scope import current_card, draws_for_gpu, draws_for_host

# The first release that draws again where it used to invert the CDF.
REJECTS = (2, 12)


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
        arguments, card = (mean, std, a, b), current_card()
        operator = "trunc_normal"
        if (
            card
            and draws_for_host(tensor)
            and (card.version < REJECTS) != (INSTALLED < REJECTS)
        ):
            operator += "_inverting" if card.version < REJECTS else "_rejecting"
        elif not draws_for_gpu(tensor):
            return original(tensor, *arguments, generator=generator)
        values = torch.empty_like(tensor)
        if values.is_meta:
            return tensor
        if not values._python_dispatch:
            draw(operator, flat(values), *arguments, generator=generator)
            return tensor.copy_(values)
        is_sharded = card and not card.is_machine
        if is_sharded and _dtensor.trunc_normal_(
            values, *arguments, generator=generator
        ):
            return tensor.copy_(values)
        return original(tensor, *arguments, generator=generator)

    ours = untraced(torch.no_grad()(trunc_normal_))

    def unless_compiling(*args: Any, **kwargs: Any) -> Any:
        # On the card it would be part of the graph, with the graph's own numbers.
        return (original if torch.compiler.is_compiling() else ours)(*args, **kwargs)

    # Inductor's numbers are followed from 2.9 on.
    either = skipped(unless_compiling) if INSTALLED >= (2, 9) else ours
    return patched(torch.nn.init, "_no_grad_trunc_normal_", either)
