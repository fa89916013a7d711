"""The three generators. Their sampling methods are in `_methods.py`."""

from typing import Any

from ._draw import Draws
from ._methods import CurandMethods, TorchMethods
from ._native import Engine


class Generator(Draws):
    # What makes another generator of this class, which then takes the state.
    _arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments, self._engine.state()

    def __setstate__(self, state: str) -> None:
        self._engine = self._engine.resumed(state)


class Curand(Generator, CurandMethods):
    """A generator of cuRAND's host API.

    Args:
        kind: "philox", "xorwow", "mrg32k3a", "mtgp32", "mt19937", "sobol32" or "sobol64",
            or either Sobol with "scrambled_" or "seeded_" in front.
        seed: from 0, the default, to 2^64 - 1. cuRAND's Sobol generators have none.
        offset: as `curandSetGeneratorOffset`.
        ordering: "default", "best", "legacy", "seeded" or "interleaved".
        dimensions: those of a Sobol generator's points.
    """

    def __init__(
        self,
        kind: str = "xorwow",
        seed: int | None = None,
        *,
        offset: int | None = None,
        ordering: str | None = None,
        dimensions: int | None = None,
    ) -> None:
        self._engine = Engine.curand(kind, seed, offset, ordering, dimensions)
        self._arguments = (kind,)

    def seed(self, seed: int) -> None:
        """Sets the seed and rewinds."""
        self._engine.seed(seed)


def unsigned(seed: int) -> int:
    """PyTorch reads a negative seed as its 64 bits."""
    return int(seed) + 2**64 if -(2**63) <= seed < 0 else seed


class TorchGenerator(Generator, TorchMethods):
    def seed(self, seed: int) -> None:
        """`manual_seed`: sets the seed and rewinds."""
        self._engine.seed(unsigned(seed))

    def get_state(self) -> bytes:
        """The bytes of `torch.Generator.get_state()`."""
        return self._engine.rng_state()

    def set_state(self, state: Any) -> None:
        """Takes the result of `get_state`, or of `torch.Generator.get_state`."""
        if not isinstance(state, bytes):
            state = bytes(iter(state.tolist() if hasattr(state, "tolist") else state))
        self._engine.set_rng_state(state)


class TorchCuda(TorchGenerator):
    """PyTorch's CUDA generator, as `torch.manual_seed(seed)` leaves it on a card.

    Args:
        seed: from -2^63 to 2^64 - 1.
        card: a name such as "a100", "RTX 4090" or `torch.cuda.get_device_name()`, or the
            multiprocessors and the threads of each, as in "132x2048".
        release: PyTorch's version. The default is "2.11".
    """

    def __init__(self, seed: int, card: str, release: str | None = None) -> None:
        self._engine = Engine.torch_cuda(unsigned(seed), card, release)
        self._arguments = (0, card)


class TorchCpu(TorchGenerator):
    """PyTorch's CPU generator, as `torch.manual_seed(seed)` leaves it.

    Args:
        seed: from -2^63 to 2^64 - 1. Only its low 32 bits decide the numbers.
        platform: "linux" or "windows": where PyTorch ran, on x86-64.
    """

    def __init__(self, seed: int, platform: str = "linux") -> None:
        self._engine = Engine.torch_cpu(unsigned(seed), platform)
        self._arguments = (0,)
