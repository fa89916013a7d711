"""Where a card's stream stands. It is kept in PyTorch's own generators."""

import os
import struct
import threading
from collections.abc import Callable

import torch

# The end of a CPU generator's state: a spare float32 normal, and whether there is one.
# No operator uses it, `set_state` keeps it and seeding clears it, so it can hold the
# number of Philox blocks that are spent.
SPARE = struct.Struct("=I?3x")
WORDS_PER_BLOCK = 4

# Reading a position, drawing and writing it back are one step, as in PyTorch.
_lock = threading.Lock()


def _unlock() -> None:
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock)


def advance(
    out: torch.Tensor,
    generator: torch.Generator | None,
    draw: Callable[[tuple[int, int]], int | None],
) -> None:
    """Calls `draw` with the seed and the offset for `out`, and stores the offset that
    it returns."""
    if generator is not None:
        found, expected = generator.device.type, out.device.type
        if found != expected:
            raise RuntimeError(
                f"Expected a '{expected}' device type for generator but found '{found}'"
            )
        has_offset = found != "cpu"
    elif has_offset := out.is_cuda:
        generator = torch.cuda.default_generators[out.get_device()]
    else:
        generator = torch.default_generator
    with _lock:
        seed = generator.initial_seed()
        if has_offset:
            generator.set_offset(draw((seed, generator.get_offset())))
            return
        state = generator.get_state()
        spare = state.numpy()[-SPARE.size :]
        blocks, is_set = SPARE.unpack(spare)
        offset = draw((seed, blocks * WORDS_PER_BLOCK if is_set else 0))
        if not offset:
            return
        if offset // WORDS_PER_BLOCK >= 2**32:
            raise RuntimeError(
                "a CPU generator holds a card's offset only below 2^34: seed it again"
            )
        SPARE.pack_into(spare, 0, offset // WORDS_PER_BLOCK, True)
        generator.set_state(state)
