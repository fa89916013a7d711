"""cuRAND's and PyTorch's exact random numbers, for any card, on a GPU or on any CPU.

`Curand`, `TorchCuda` and `TorchCpu` are generators with NumPy's habits.
`twinrand.torch.as_card` makes an unchanged PyTorch program draw another card's numbers.
"""

import importlib
import os
from types import ModuleType
from typing import TYPE_CHECKING

from . import _native
from ._classes import Curand, TorchCpu, TorchCuda

__all__ = ["Curand", "TorchCpu", "TorchCuda"]
__version__ = _native.VERSION

if TYPE_CHECKING:
    from . import torch as torch
else:

    def __getattr__(name: str) -> ModuleType:
        # Only those who use it need PyTorch.
        if name == "torch":
            return importlib.import_module(".torch", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_native.before_fork,
        after_in_parent=_native.after_fork_in_parent,
        after_in_child=_native.after_fork_in_child,
    )
