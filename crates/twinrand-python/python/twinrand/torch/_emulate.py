"""`emulate`: the program is on a machine with the card."""

import contextlib
import importlib
from typing import Any, cast

from .._run import Run
from . import _compat, _trace
from ._as_card import Function
from ._block import Block
from ._decorator import decorated
from ._places import has_real_gpu
from ._scope import Card


class Machine(Block):
    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self._run = Run.inherited()._replace(card=card.name, release=card.release)
        self._environments: list[contextlib.ExitStack] = []
        self._virtual: Any = None
        if not has_real_gpu():
            _compat.require((2, 4), "a virtual GPU")
            self._virtual = importlib.import_module("._virtual", __package__)
            self.changers = (*Block.changers, self._virtual.plugged_in)

    def __enter__(self) -> None:
        with contextlib.ExitStack() as own:
            own.enter_context(self._run.passed_on())
            if self._virtual:
                own.enter_context(self._virtual.thread_joined())
            super().__enter__()
            self._environments.append(own.pop_all())

    def __exit__(self, *exception: object) -> None:
        with self._environments.pop():
            super().__exit__(*exception)


class emulate(Machine):
    """A block, or a decorator, in which the program is on a machine with `card`.

        with twinrand.torch.emulate("a100"):
            torch.manual_seed(42)
            model = torch.nn.Linear(8, 8).cuda()  # the numbers of that machine's CPU
            noise = torch.randn(8, device="cuda")  # the card's

    With an NVIDIA GPU at hand, `cuda` is that GPU. Without one it is a virtual device on
    the CPU. It holds for the whole process, and for the Python processes that it starts.
    What cannot be followed raises NotImplementedError.

    Args:
        card: a name such as "a100", "RTX 4090" or `torch.cuda.get_device_name()`, or the
            multiprocessors and the threads of each, as in "132x2048".
        release: the version of PyTorch on that machine. The default is the installed one.
    """

    def __init__(self, card: str, release: str | None = None) -> None:
        super().__init__(Card(card, release, Machine, is_machine=True))

    def __call__(self, function: Function) -> Function:
        return cast(Function, decorated(function, self, self))


def run_for_good(run: Run) -> None:
    """Begins a run that ends with the process."""
    if run.trace:
        _trace.start(run.trace)
    if run.card is None:
        Block(None).open_for_good()
        return
    machine = emulate(run.card, run.release)
    machine.open_for_good()
    if machine._virtual:
        machine._virtual.join_thread()
