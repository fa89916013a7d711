"""What a trace says of each operator, so that PyTorch's own kernel and ours give one line."""

import functools
import re
from typing import Any

import torch
from torch import Tensor

from ._kernels import KERNELS, Kernel
from ._places import is_on_gpu
from ._recurrent import RECURRENT, Stack
from ._scope import draws_for_gpu
from ._trace import Subject, recorded

ATTENTION = re.compile("_scaled_dot_product_(flash|efficient|cudnn)_attention")


def traced(op: Any, kernel: Kernel) -> Kernel:
    name = op.name().removeprefix("aten::")

    def tracing(keys: object, *args: Any, **kwargs: Any) -> Any:
        run, given = (
            functools.partial(kernel, keys, *args, **kwargs),
            [*args, *kwargs.values()],
        )
        first = next(it for it in given if isinstance(it, Tensor))
        generator = next((it for it in given if isinstance(it, torch.Generator)), None)
        if first.is_meta:
            return run()
        if name in RECURRENT:
            if not (
                Stack.of(name, *args).draws
                and (is_on_gpu(first) or draws_for_gpu(first))
            ):
                return run()
            subject = Subject(name.partition(".")[0], [*first.shape], torch.bool)
            return recorded(run, lambda _: subject, first, always_draws=True)
        if backend := ATTENTION.fullmatch(name):
            # A nested tensor has only some of its lengths.
            shape = (
                [first.size(0), first.size(1)]
                if first.is_nested
                else [*first.shape[:3], args[1].shape[2]]
            )
            subject = Subject(f"{backend[1]}_attention", shape, torch.bool)
            return recorded(run, lambda _: subject, first)
        return recorded(run, functools.partial(of_result, name), first, generator)

    is_drawing = name in KERNELS or name in RECURRENT or ATTENTION.fullmatch(name)
    return tracing if is_drawing else kernel


def of_result(name: str, result: Any) -> Subject:
    # Dropout's mask, since its output has the last bits of the model's arithmetic.
    values = result[1] if isinstance(result, tuple) else result
    is_drawn_alone = not name.startswith(("rrelu", "normal."))
    operator = name.partition(".")[0].strip("_")
    return Subject(
        operator, [*values.shape], values.dtype, values if is_drawn_alone else None
    )
