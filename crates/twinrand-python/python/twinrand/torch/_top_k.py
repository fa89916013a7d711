"""CUDA's `topk` on any device. Each device's own orders tied scores in another way."""

import torch
from torch import Tensor

# CUDA sorts from 2 to this many winners with a bitonic network, which is not stable.
SLOTS = 32


def top_k(scores: Tensor, k: int) -> Tensor:
    """The columns of each row's `k` greatest scores, which are at least 0."""
    values, columns = (it[:, :k] for it in scores.sort(descending=True, stable=True))
    if not 1 < k <= SLOTS:
        return columns
    # They are gathered by column, and those that tie with the last come after the rest.
    order = (columns + (values == values[:, -1:]) * scores.shape[1]).argsort()
    empty = 0, SLOTS - k
    columns = torch.nn.functional.pad(columns.gather(1, order), empty)
    values = torch.nn.functional.pad(values.gather(1, order), empty, value=-1)
    slots = torch.arange(SLOTS, device=scores.device)
    for size in 2, 4, 8, 16, 32:
        for stride in (it for it in (16, 8, 4, 2, 1) if it < size):
            first, second = slots & ~stride, slots | stride
            is_ordered = (values[:, second] < 0) | (
                values[:, first] > values[:, second]
            )
            swaps = is_ordered == (slots & size).bool()
            sources = torch.where(swaps, slots ^ stride, slots)
            columns, values = columns.gather(1, sources), values.gather(1, sources)
    return columns[:, :k]
