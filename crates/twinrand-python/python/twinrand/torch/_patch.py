"""Replacing attributes for a while."""

import contextlib
from collections.abc import Iterator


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
