"""cuRAND's and PyTorch's exact random numbers, for any card, on a GPU or on any CPU.

`Curand`, `TorchCuda`, `TorchCpu`, `Rocrand`, `Paddle` and `Cutlass4` are generators with
NumPy's habits.
`twinrand.torch.emulate` and `python -m twinrand` run an unchanged PyTorch program with
another card's numbers.
"""

import importlib
from typing import TYPE_CHECKING

__all__ = ["Curand", "Cutlass4", "Paddle", "Rocrand", "TorchCpu", "TorchCuda"]

if TYPE_CHECKING:
    from . import torch as torch
    from ._classes import Curand, Cutlass4, Paddle, Rocrand, TorchCpu, TorchCuda

    __version__: str
else:
    # The runner and pytest import this package into programs that may use none of it.

    def __getattr__(name: str) -> object:
        if name == "torch":
            return importlib.import_module(".torch", __name__)
        if name == "__version__":
            return importlib.import_module("._native", __name__).VERSION
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module("._classes", __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__, "__version__"})
