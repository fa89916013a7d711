"""Replacing attributes for a while."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any, cast


class StandIn:
    """A function that equals the one that it replaces, which PyTorch keeps in tables."""

    def __init__(self, original: Any) -> None:
        functools.update_wrapper(cast(Any, self), original)
        self.original = original

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.original

    def __hash__(self) -> int:
        return hash(self.original)

    def __reduce__(self) -> str:
        return str(self.original.__name__)


@contextlib.contextmanager
def patched(owner: object, name: str, value: object) -> Iterator[None]:
    had_it, original = name in vars(owner), vars(owner).get(name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if had_it:
            setattr(owner, name, original)
        else:
            delattr(owner, name)


@contextlib.contextmanager
def all_patched(owner: object, **values: object) -> Iterator[None]:
    with contextlib.ExitStack() as changes:
        for name, value in values.items():
            changes.enter_context(patched(owner, name, value))
        yield
