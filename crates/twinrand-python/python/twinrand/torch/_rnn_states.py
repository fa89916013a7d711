"""The states of cuDNN's RNN dropout. A device keeps them until its generator is seeded or set."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from .._native import position_of
from ._patch import patched


@dataclasses.dataclass
class Kept:
    states: Tensor
    generator: Any
    # Where the generator last was.
    position: tuple[int, int]


# By device.
kept: dict[torch.device, Kept] = {}


def notice_rewinds() -> None:
    """A generator's own methods cannot be watched, but a new seed or a step back shows."""
    for device, own in [*kept.items()]:
        (seed, offset), own.position = own.position, position_of(own.generator)
        if own.position[0] != seed or own.position[1] < offset:
            kept.pop(device, None)


def forgetting(function: Callable[..., Any], device_type: str) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: object, **kwargs: object) -> Any:
        for device in [it for it in kept if it.type == device_type]:
            kept.pop(device, None)
        return function(*args, **kwargs)

    return call


@contextlib.contextmanager
def watching_seeds() -> Iterator[None]:
    # Each function of `torch.cuda` that seeds or sets a generator goes through this.
    lazy_call = forgetting(torch.cuda.random._lazy_call, "cuda")
    set_state = forgetting(torch.set_rng_state, "cpu")
    with (
        patched(torch.cuda.random, "_lazy_call", lazy_call),
        patched(torch, "set_rng_state", set_state),
        patched(torch.random, "set_rng_state", set_state),
    ):
        yield
