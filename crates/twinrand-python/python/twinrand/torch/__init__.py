"""An unchanged PyTorch program draws another card's numbers."""

# First, so that a PyTorch that is too old fails with its message.
from . import _compat  # noqa: F401
from ._block import as_card

__all__ = ["as_card"]
