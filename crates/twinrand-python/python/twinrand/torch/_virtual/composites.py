"""Composite operators that move an argument to another's device, which to C++ is no move."""

from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Tensor

from .. import _compat
from .._dispatch import new_library

CTC_LOSS = torch.ops.aten.ctc_loss.Tensor


def ctc_loss(_keys: object, log_probs: Tensor, *rest: Any) -> Any:
    moved = (it.to(log_probs.device) if isinstance(it, Tensor) else it for it in rest)
    return _compat.composed(CTC_LOSS, log_probs, *moved)


def moving() -> AbstractContextManager[None]:
    kernel = _compat.untraced(ctc_loss)
    return new_library([(CTC_LOSS, kernel, key) for key in ("AutogradCPU", "BackendSelect")])
