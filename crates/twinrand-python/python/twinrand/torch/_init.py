"""`nn.init.trunc_normal_`, whose arithmetic rounds differently on a CPU."""

import contextlib
import functools
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Tensor

from .._imports import once_imported
from . import _dtensor
from ._card import draw
from ._compat import INSTALLED, skipped, untraced
from ._inductor import OLDEST
from ._patch import patched
from ._places import is_on_gpu, is_tracing
from ._scope import current_card, draws_for_gpu, draws_for_host
from ._strides import flat
from ._trace import Subject, recorded

# The first release that draws again where it used to invert the CDF.
REJECTS = (2, 12)


@contextlib.contextmanager
def patched_init() -> Iterator[None]:
    # The public function looks this one up at each call, so it does not matter how or
    # when a program has imported that.
    original = torch.nn.init._no_grad_trunc_normal_

    def trunc_normal_(tensor: Tensor, arguments: Any, generator: Any) -> Any:
        card = current_card()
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

    @untraced
    def ours(
        tensor: Tensor, mean: Any, std: Any, a: Any, b: Any, generator: Any = None
    ) -> Any:
        # A trace has one line for it, whether it is our one draw or PyTorch's several.
        values = tensor if is_on_gpu(tensor) else None
        subject = Subject("trunc_normal", [*tensor.shape], tensor.dtype, values)
        run = functools.partial(trunc_normal_, tensor, (mean, std, a, b), generator)
        with torch.no_grad():
            return recorded(run, lambda _: subject, tensor, generator)

    @skipped
    def unless_tracing(*args: Any, **kwargs: Any) -> Any:
        # On the card it would be part of a compiled graph, with the graph's own numbers.
        is_traced = torch.compiler.is_dynamo_compiling() or is_tracing()
        return (original if is_traced else ours)(*args, **kwargs)

    def as_one_node(_dynamo: object) -> AbstractContextManager[object]:
        """So a graph that runs eagerly has the card's `erfinv`. The later form needs none."""
        if INSTALLED < REJECTS:
            torch.compiler.allow_in_graph(unless_tracing)
        return contextlib.nullcontext()

    name = "_no_grad_trunc_normal_"
    if INSTALLED < OLDEST:
        with patched(torch.nn.init, name, ours):
            yield
    else:
        with (
            patched(torch.nn.init, name, unless_tracing),
            once_imported("torch._dynamo", as_one_node),
        ):
            yield
