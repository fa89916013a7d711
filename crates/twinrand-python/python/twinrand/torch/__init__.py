"""An unchanged PyTorch program draws another card's numbers."""

from ._block import as_card

__all__ = ["as_card"]
