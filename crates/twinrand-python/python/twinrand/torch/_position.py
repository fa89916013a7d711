"""Which of PyTorch's generators holds a card's position. `position.rs` reads and moves it."""

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator

import torch

from .._native import position_of
from ._patch import patched

# Held for each draw, since PyTorch's own lock on a generator is out of our reach.
# A signal's handler may draw while its thread holds it.
lock = threading.RLock()

# A seed that only the GPUs were given, and the CPU generator's position at the time.
_cuda_seed: tuple[int, tuple[int, int]] | None = None


def _unlock() -> None:
    global lock
    lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock)


def generator_for(out: torch.Tensor, given: torch.Generator | None) -> torch.Generator:
    if given is not None:
        found, expected = given.device.type, out.device.type
        if found != expected:
            raise RuntimeError(
                f"Expected a '{expected}' device type for generator but found '{found}'"
            )
        return given
    if out.is_cuda:
        return torch.cuda.default_generators[out.get_device()]
    _refuse_missed_seed()
    return torch.default_generator


def _refuse_missed_seed() -> None:
    global _cuda_seed
    if missed := _cuda_seed:
        seed, then = missed
        if position_of(torch.default_generator) == then != (seed, 0):
            raise RuntimeError(
                f"torch.cuda.manual_seed({seed}) seeds only GPUs, and this tensor is on "
                f"none: call torch.manual_seed({seed}) to get the card's numbers"
            )
        _cuda_seed = None


def _noted(seed_gpus: Callable[[int], None]) -> Callable[[int], None]:
    @functools.wraps(seed_gpus)
    def noting(seed: int) -> None:
        global _cuda_seed
        seed_gpus(seed)
        seeds_cpu_too = sys._getframe(1).f_globals.get("__name__") == "torch.random"
        then = position_of(torch.default_generator)
        _cuda_seed = None if seeds_cpu_too else (int(seed) % 2**64, then)

    return noting


@contextlib.contextmanager
def watching_cuda_seeds() -> Iterator[None]:
    global _cuda_seed
    _cuda_seed = None
    with contextlib.ExitStack() as changes:
        for module in torch.cuda, torch.cuda.random:
            for name in "manual_seed", "manual_seed_all":
                noting = _noted(getattr(module, name))
                changes.enter_context(patched(module, name, noting))
        yield
