"""An unchanged PyTorch program draws another card's numbers."""

# First, so that a PyTorch that is too old fails with its message.
from . import _compat  # noqa: F401
from ._as_card import as_card
from ._emulate import emulate

__all__ = ["as_card", "emulate"]
