"""CUDA generators: a seed and an offset, inside a CPU generator that operators will take."""

import contextlib
import secrets
import struct
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from .. import _rnn_states
from .._patch import patched
from .._places import GPU, named
from .._position import virtual_positions
from .devices import names_gpu

Real: Any = torch._C.Generator


class Position:
    """With the methods through which a draw reads and moves it."""

    def __init__(self, device: Any, seed: int) -> None:
        self.device, self.seed, self.offset = device, seed, 0

    def initial_seed(self) -> int:
        return self.seed

    def get_offset(self) -> int:
        return self.offset

    def set_offset(self, offset: int) -> None:
        self.offset = offset


class CudaGenerator(Real):  # type: ignore[misc]
    def __new__(cls, _device: object) -> Any:
        return super().__new__(cls)

    def __init__(self, device: Any) -> None:
        self._position = Position(device, super().initial_seed())
        virtual_positions[self._cdata] = self._position

    @property
    def device(self) -> Any:
        return self._position.device

    def initial_seed(self) -> int:
        return self._position.seed

    def get_offset(self) -> int:
        return self._position.offset

    def manual_seed(self, seed: int) -> "CudaGenerator":
        # The CPU's generator takes the same numbers, and refuses the same.
        return self._set(Real.initial_seed(super().manual_seed(seed)), 0)

    def seed(self) -> int:
        return self._set(secrets.randbits(53), 0).initial_seed()

    def set_offset(self, offset: int) -> "CudaGenerator":
        return self._set(self.initial_seed(), offset)

    def get_state(self) -> Tensor:
        state = struct.pack("<QQ", self.initial_seed(), self.get_offset())
        return torch.tensor([*state], dtype=torch.uint8, device="cpu")

    def set_state(self, state: Tensor) -> "CudaGenerator":
        if not (
            isinstance(state, Tensor) and state.dtype == torch.uint8 and state.is_cpu
        ):
            raise TypeError("RNG state must be a torch.ByteTensor")
        if state.numel() not in (8, 16):
            raise RuntimeError("RNG state is wrong size")
        return self._set(*struct.unpack("<QQ", bytes(state.tolist()).ljust(16, b"\0")))

    def clone_state(self) -> "CudaGenerator":
        return CudaGenerator(self.device)._set(self.initial_seed(), self.get_offset())

    def __reduce__(self) -> tuple[Any, ...]:
        """As PyTorch's own, so that either machine loads the other's."""
        state = self.initial_seed(), self.get_offset(), self.get_state()
        return torch.Generator, (self.device,), state

    def __setstate__(self, state: tuple[int, int, Tensor]) -> None:
        self.set_state(state[2])

    def _set(self, seed: int, offset: int) -> "CudaGenerator":
        if offset % 4 or not 0 <= offset < 2**64:
            raise RuntimeError("offset must be a multiple of 4")
        self._position.seed, self._position.offset = seed, offset
        if self is default:
            _rnn_states.kept.pop(GPU, None)
        return self


class Choosing(type(Real)):  # type: ignore[misc]
    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is not Generator:
            return super().__call__(*args, **kwargs)
        device = named([*args, *kwargs.values(), "cpu"][0])
        return CudaGenerator(device) if names_gpu(device) else Real(device)

    def __instancecheck__(cls, value: object) -> bool:
        return (
            isinstance(value, Real) if cls is Generator else cls in type(value).__mro__
        )


class Generator(Real, metaclass=Choosing):  # type: ignore[misc]
    """`torch.Generator`, whose CUDA form would need a driver."""

    # The name that pickles keep.
    __module__ = "torch"


# It lasts from block to block, as a GPU's does.
default: Any = None
default = CudaGenerator(GPU)
default.seed()


@contextlib.contextmanager
def of_the_gpu() -> Iterator[None]:
    with (
        patched(torch, "Generator", Generator),
        patched(torch.cuda, "default_generators", (default,)),
    ):
        # Without a GPU, PyTorch has kept the seeds that it was given for one.
        waiting = torch.cuda._lazy_seed_tracker
        for call in filter(None, waiting.get_calls()):
            call[0]()
        waiting.__init__()
        yield
