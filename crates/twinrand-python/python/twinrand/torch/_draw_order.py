"""The order in which a compiled graph's draws move the generator.

Inductor knows of no order between two draws, unless one needs the other's result. It
takes the graph's own, or one of three others if that needs less memory. Which wins
depends on how the kernels for a GPU are fused, so a graph in which it matters is refused.
"""

import itertools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import torch

from . import _fused
from ._refusals import refusal


def moves_generator(node: Any) -> bool:
    if torch.Tag.nondeterministic_seeded not in getattr(node.target, "tags", ()):
        return False
    # PyTorch's own attention is left in a graph only where it has no dropout.
    return node.target.namespace != "aten" or "attention" not in node.target.name()


def fixed(
    graph: Any, is_gpus: Callable[[Any], bool], is_inference: bool
) -> AbstractContextManager[None]:
    """Makes the code for the CPU draw in the order of the code for the GPU."""
    from torch._inductor import config
    from torch._inductor.fx_passes.post_grad import reorder_for_locality

    if is_inference and config.reorder_for_locality:
        reorder_for_locality(graph)
    draws = [
        it for it in graph.nodes if moves_generator(it) and is_gpus(it.meta.get("val"))
    ]
    if len(draws) < 2 or only_draws(graph):
        return config.patch()  # type: ignore[no-any-return]
    for first, second in itertools.pairwise(draws):
        if config.reorder_for_peak_memory and not is_always_before(first, second):
            raise refusal(
                f"the order of the draws {first.name} and {second.name} in a compiled "
                "graph, which Inductor may swap to save memory",
                "set torch._inductor.config.reorder_for_peak_memory = False",
            )
        if second.target in (_fused.seeds, _fused.attention_mask) and size_of(first):
            second.update_arg(len(second.args) - 1, first)
    return config.patch(reorder_for_peak_memory=False)  # type: ignore[no-any-return]


def only_draws(graph: Any) -> bool:
    """Such a graph has the same buffers on a CPU, so Inductor orders it as for a GPU."""
    lookup = torch.ops.prims.inductor_lookup_seed.default
    own = _fused.seeds, _fused.random, _fused.randint, lookup
    return all(it.target in own for it in graph.nodes if it.op == "call_function")


def is_always_before(first: Any, second: Any) -> bool:
    # Each of the other orders begins with the smallest buffers that need no input.
    if first.target is _fused.seeds and size_of(first) <= size_of(second):
        return True
    seen: set[Any] = set()
    waiting = [second]
    while waiting:
        new = {*waiting.pop().all_input_nodes} - seen
        seen |= new
        waiting += [it for it in new if it > first]
    return first in seen


def size_of(node: Any) -> int:
    """In bytes, as Inductor estimates it. An operator with several outputs has none."""
    value = node.meta["val"]
    if not isinstance(value, torch.Tensor):
        return 0
    size = value.numel() * value.element_size()
    return size if isinstance(size, int) else size.node.hint or 0
