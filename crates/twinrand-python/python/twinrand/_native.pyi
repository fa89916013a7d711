from collections.abc import Sequence
from typing import ClassVar, NoReturn, final

from typing_extensions import Self

__all__ = [
    "VERSION",
    "Engine",
    "Family",
    "Hardware",
    "Memory",
    "Operator",
    "Stream",
    "Uninterrupted",
    "dropout_width",
    "position_of",
    "release_of",
    "releases",
    "run_command",
]

VERSION: str

@final
class Operator:
    @staticmethod
    def of_curand() -> list[Operator]: ...
    @staticmethod
    def of_torch() -> list[Operator]: ...
    @staticmethod
    def of_rocrand() -> list[Operator]: ...
    @staticmethod
    def of_paddle() -> list[Operator]: ...
    @staticmethod
    def of_cutlass4() -> list[Operator]: ...
    @staticmethod
    def of_fused() -> list[Operator]: ...
    @property
    def name(self) -> str: ...
    @property
    def summary(self) -> str: ...
    @property
    def usual_dtype(self) -> str: ...
    @property
    def parameters(self) -> list[tuple[str, str, str | None]]: ...

@final
class Hardware:
    def __new__(cls, name: str) -> Hardware: ...
    @property
    def multiprocessors(self) -> int: ...
    @property
    def threads(self) -> int: ...
    @property
    def models(self) -> list[tuple[str, tuple[int, int]]]: ...
    @property
    def rnn_states_len(self) -> int: ...

@final
class Family:
    Curand: ClassVar[Family]
    TorchCuda: ClassVar[Family]
    TorchCpu: ClassVar[Family]
    Rocrand: ClassVar[Family]
    Paddle: ClassVar[Family]
    Cutlass4: ClassVar[Family]

@final
class Stream:
    def __new__(
        cls, ordinal: int | None, handle: int, is_a_guess: bool = False
    ) -> Stream: ...

class Uninterrupted:
    def __new__(cls, *_arguments: object, **_keywords: object) -> Self: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

@final
class Memory:
    def __new__(
        cls,
        owner: object,
        address: int,
        is_on_gpu: bool,
        dtype: str,
        shape: Sequence[int],
        strides: Sequence[int] | None,
        writable: bool,
    ) -> Memory: ...
    @staticmethod
    def of(array: object, stream: Stream | None = None) -> Memory: ...
    @property
    def is_on_gpu(self) -> bool: ...
    @property
    def dtype(self) -> str: ...
    @property
    def shape(self) -> list[int]: ...

@final
class Engine:
    @staticmethod
    def curand(
        kind: str,
        seed: int | None,
        offset: int | None,
        ordering: str | None,
        dimensions: int | None,
    ) -> Engine: ...
    @staticmethod
    def torch_cuda(seed: int, card: str, release: str | None) -> Engine: ...
    @staticmethod
    def torch_cpu(seed: int, platform: str, release: str | None) -> Engine: ...
    @staticmethod
    def rocrand(kind: str, seed: int, offset: int) -> Engine: ...
    @staticmethod
    def paddle(seed: int, card: str, release: str, offset: int) -> Engine: ...
    @staticmethod
    def cutlass4(seed: int, card: str | None, threads: int | None) -> Engine: ...
    @staticmethod
    def resumed(family: Family, state: str) -> Engine: ...
    def fill(
        self,
        operator: Operator,
        arguments: tuple[object, ...],
        out: object,
        stream: Stream | None = None,
    ) -> None: ...
    def fill_from(
        self,
        generator: object,
        operator: Operator,
        arguments: tuple[object, ...],
        out: Memory,
        part: tuple[Sequence[int], Sequence[tuple[int, int]]] | None,
    ) -> None: ...
    def seed(self, seed: int) -> None: ...
    def state(self) -> str: ...
    def release(self) -> str: ...
    def rng_state(self) -> bytes: ...
    def set_rng_state(self, bytes: bytes) -> None: ...

def dropout_width(release: str, dtype: str, len: int, offset: int) -> int: ...
def releases() -> list[str]: ...
def release_of(version: str) -> str: ...
def position_of(generator: object) -> tuple[int, int]: ...
def run_command(arguments: Sequence[str]) -> NoReturn: ...
