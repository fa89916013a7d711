"""The generators. Their sampling methods are in `_methods.py`."""

import operator
from types import MemberDescriptorType
from typing import Any, ClassVar

from ._draw import Draws
from ._installed import default_release
from ._methods import (
    CurandMethods,
    Cutlass4Methods,
    PaddleMethods,
    RocrandMethods,
    TorchMethods,
)
from ._native import Engine, Family


class Generator(Draws):
    _family: ClassVar[Family]

    @classmethod
    def _resumed(cls, state: str) -> "Generator":
        """Pickles call this by name. It runs no `__init__`, which a subclass may change."""
        generator = object.__new__(cls)
        generator._engine = Engine.resumed(cls._family, state)
        return generator

    def seed(self, seed: int) -> None:
        """Sets the seed and rewinds."""
        self._engine.seed(seed)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._resumed, (self._engine.state(),), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        """A subclass's attributes."""
        slots = {
            name: getattr(self, name)
            for base in type(self).__mro__
            for name, member in vars(base).items()
            if isinstance(member, MemberDescriptorType) and hasattr(self, name)
        }
        del slots["_engine"]
        return vars(self) | slots

    def __setstate__(self, state: dict[str, Any] | str) -> None:
        if isinstance(state, str):
            # The pickles of twinrand 0.1 have the engine's state here.
            state = {"_engine": Engine.resumed(self._family, state)}
        for name, value in state.items():
            object.__setattr__(self, name, value)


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

    # The public name is the one that pickles keep.
    __module__ = "twinrand"
    _family = Family.Curand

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


def unsigned(seed: int) -> int:
    """PyTorch reads a negative seed as its 64 bits."""
    seed = operator.index(seed)
    return seed + 2**64 if -(2**63) <= seed < 0 else seed


class TorchGenerator(Generator, TorchMethods):
    @property
    def release(self) -> str:
        """The release of PyTorch whose numbers it gives."""
        return self._engine.release()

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
        release: PyTorch's version, such as "2.7" or "2.7.1+cu118". The default is the
            installed PyTorch's, or "2.11" if there is none.
    """

    __module__ = "twinrand"
    _family = Family.TorchCuda

    def __init__(self, seed: int, card: str, release: str | None = None) -> None:
        release = default_release(of_gpu=True) if release is None else release
        self._engine = Engine.torch_cuda(unsigned(seed), card, release)


class TorchCpu(TorchGenerator):
    """PyTorch's CPU generator, as `torch.manual_seed(seed)` leaves it.

    Args:
        seed: from -2^63 to 2^64 - 1. Only its low 32 bits decide the numbers.
        platform: where PyTorch ran: "linux" or "windows" on x86-64, "portable" on
            x86-64 without AVX2, or "arm".
        release: PyTorch's version, such as "2.7". The default is the installed
            PyTorch's, or "2.11" if there is none.
    """

    __module__ = "twinrand"
    _family = Family.TorchCpu

    def __init__(
        self, seed: int, platform: str = "linux", release: str | None = None
    ) -> None:
        release = default_release(of_gpu=False) if release is None else release
        # Every build has the same CPU stream, whichever GPU it is for.
        release = release.partition("+")[0] if isinstance(release, str) else release
        self._engine = Engine.torch_cpu(unsigned(seed), platform, release)


class Rocrand(Generator, RocrandMethods):
    """A generator of rocRAND's host API, which is hipRAND's on an AMD card.

    Args:
        kind: "xorwow" or "philox".
        seed: from 0 to 2^64 - 1.
        offset: as `rocrand_set_offset`.
    """

    __module__ = "twinrand"
    _family = Family.Rocrand

    def __init__(self, kind: str = "xorwow", seed: int = 0, *, offset: int = 0) -> None:
        self._engine = Engine.rocrand(kind, seed, offset)


class Paddle(Generator, PaddleMethods):
    """Paddle's GPU generator, as `paddle.seed(seed)` leaves it on a card.

    Args:
        seed: from 0 to 2^64 - 1.
        card: as for `TorchCuda`.
        release: "3.3", "3.3+cu130" for a build with CUDA 13, or "2022".
        offset: the words that each of the generator's subsequences has spent.
    """

    __module__ = "twinrand"
    _family = Family.Paddle

    def __init__(
        self, seed: int, card: str, release: str = "3.3", *, offset: int = 0
    ) -> None:
        self._engine = Engine.paddle(seed, card, release, offset)


class Cutlass4(Generator, Cutlass4Methods):
    """CUTLASS 4's random fills. As there, each starts from the seed again.

    Args:
        seed: from 0 to 2^64 - 1.
        card: as for `TorchCuda`, for the fills of `cutlass::reference::device`. With
            neither this nor `threads`, they are those of `cutlass::reference::host`.
        threads: those of a launch on the device, in place of a card.
    """

    __module__ = "twinrand"
    _family = Family.Cutlass4

    def __init__(
        self, seed: int, card: str | None = None, *, threads: int | None = None
    ) -> None:
        self._engine = Engine.cutlass4(seed, card, threads)
