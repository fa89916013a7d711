"""The names that the pickles of twinrand 0.1 call, before they hand over a state.

Their arguments are ignored. The state has all that matters, and a card's name that was
taken then may be refused now.
"""

from . import _classes


def Curand(*_arguments: object) -> _classes.Curand:
    return object.__new__(_classes.Curand)


def TorchCuda(*_arguments: object) -> _classes.TorchCuda:
    return object.__new__(_classes.TorchCuda)


def TorchCpu(*_arguments: object) -> _classes.TorchCpu:
    return object.__new__(_classes.TorchCpu)
