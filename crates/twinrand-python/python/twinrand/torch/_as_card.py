"""`as_card`: every draw is the card's."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _dtensor, _position
from ._block import Block
from ._decorator import decorated
from ._scope import Card

Function = TypeVar("Function", bound=Callable[..., Any])


class CardBlock(Block):
    changers = (*Block.changers, _position.watching_cuda_seeds, _dtensor.sharded)


class as_card(CardBlock):
    """A block, or a decorator, in which every random operator gives what it would give
    for a CUDA tensor on `card`, wherever the tensor is.

        with twinrand.torch.as_card("a100"):
            torch.manual_seed(42)
            latent = torch.randn(4, 64, 64)

    The position is kept in PyTorch's own generators, so seeding, saving and restoring
    work as usual, and a later block goes on where this one stopped. A DataLoader keeps
    the CPU's stream. An operator that cannot be reproduced raises NotImplementedError.
    For a program that draws on the CPU as well as on a GPU, use `emulate`.

    Args:
        card: a name such as "a100", "RTX 4090" or `torch.cuda.get_device_name()`, or the
            multiprocessors and the threads of each, as in "132x2048".
        release: the version of PyTorch on that card. The default is the installed one.
    """

    def __init__(self, card: str, release: str | None = None) -> None:
        super().__init__(Card(card, release, CardBlock))

    def __call__(self, function: Function) -> Function:
        of_one_task = CardBlock(self._card, is_of_one_task=True)
        return cast(Function, decorated(function, self, of_one_task))
