"""DTensor is sharded by `_sharding.py` where PyTorch allows it, and refused elsewhere."""

import contextlib
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Generator, Tensor

from .._imports import once_imported
from ._compat import INSTALLED
from ._patch import patched
from ._tracker import tracking

OLDEST = (2, 5)


def sharded() -> AbstractContextManager[None]:
    if INSTALLED < OLDEST:
        return once_imported("torch.distributed._tensor", refused)

    def registered(_package: object) -> AbstractContextManager[None]:
        from . import _sharding

        return _sharding.registered()

    return once_imported("torch.distributed.tensor", registered)


def trunc_normal_(out: Tensor, *law: float, generator: Generator | None) -> bool:
    """Fills a DTensor without gaps, or returns False to leave the tensor to PyTorch."""
    if INSTALLED < OLDEST or not torch.distributed.is_available():
        return False
    from . import _sharding

    return _sharding.trunc_normal_(out, *law, generator=generator)


def refuse(*_arguments: object, **_keywords: object) -> None:
    raise NotImplementedError(
        f"as_card draws into a DTensor from PyTorch {OLDEST[0]}.{OLDEST[1]} on, "
        f"and this is {torch.__version__}"
    )


class RefusingTracker:
    """What DTensor's `rand` and `randn` call around their local fill."""

    _distribute_region = staticmethod(refuse)


@contextlib.contextmanager
def refused(package: Any) -> Iterator[None]:
    original = package.DTensor.__torch_dispatch__

    def dispatch(_class: Any, /, op: Any, *rest: object, **keywords: object) -> Any:
        if (
            torch.Tag.nondeterministic_seeded in op.tags
            and "attention" not in op.name()
        ):
            refuse()
        return original(op, *rest, **keywords)

    with (
        patched(package.DTensor, "__torch_dispatch__", classmethod(dispatch)),
        tracking(package, package.random, RefusingTracker()),
    ):
        yield
