"""Which of PyTorch's generators holds a card's position. `position.rs` reads and moves it."""

import contextlib
import functools
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import torch

from .._native import position_of
from ._patch import patched
from ._places import is_on_real_gpu, is_on_virtual_gpu

# Held for each draw, since PyTorch's own lock on a generator is out of our reach.
# A signal's handler may draw while its thread holds it.
lock = threading.RLock()

# Those of the virtual GPU's generators, by address. An operator's kernel may be handed
# another Python object for the same generator.
virtual_positions = weakref.WeakValueDictionary[int, Any]()

# A seed that only the GPUs were given, and the CPU generator's position at the time.
_cuda_seed: tuple[int, tuple[int, int]] | None = None


def _unlock() -> None:
    global lock
    lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock)


def holder_for(out: torch.Tensor, given: torch.Generator | None) -> Any:
    """What holds the position of a draw into `out`."""
    is_virtual = is_on_virtual_gpu(out)
    if given is None:
        if not (is_virtual or is_on_real_gpu(out)):
            return torch.default_generator
        given = torch.cuda.default_generators[max(0, out.get_device())]
    holder = virtual_positions.get(given._cdata, given) if virtual_positions else given
    found, expected = holder.device.type, "cuda" if is_virtual else out.device.type
    if found != expected:
        raise RuntimeError(
            f"Expected a '{expected}' device type for generator but found '{found}'"
        )
    return holder


def refuse_missed_seed() -> None:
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
