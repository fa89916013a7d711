"""Inductor's code for a CPU, with the random numbers of its code for a GPU.

On a real GPU nothing is needed: only a graph's seeds come from the generator.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.fx.node import map_aggregate
from torch.utils._python_dispatch import _disable_current_modes

from . import _compat, _draw_order, _fused, _places
from ._patch import patched
from ._places import CPU, TRACED_GPU, inside_gpu, named, virtual
from ._refusals import refusal
from ._scope import current_card, required_card

aten = torch.ops.aten

# Before it, a `_like` form numbered its elements in another order.
OLDEST = (2, 9)
# In these, a kernel's tiling decides whether it takes four values from each block.
TILED = (2, 13), (2, 14)
# A graph draws its seeds once for `cuda:0`, and once more for `cuda`, which this stands for.
UNNUMBERED = torch.device("cpu", 101)
FALLBACK = "set torch._inductor.config.fallback_random = True"


def stands_for_gpu(device: Any) -> bool:
    card = current_card()
    takes_all = card and not card.is_machine
    return bool(device == TRACED_GPU or (takes_all and device.type == "cpu"))


@contextlib.contextmanager
def compiling_as_the_card(module: Any) -> Iterator[None]:
    original = module.compile_fx

    def compile_fx(graph: Any, inputs: Any, *rest: Any, **options: Any) -> Any:
        card = current_card()
        is_on_cpu = card and (virtual.is_plugged_in or not card.is_machine)
        is_on_cpu = is_on_cpu and _compat.INSTALLED >= OLDEST
        # It calls itself, and then names the inner compiler.
        if not is_on_cpu or rest or "inner_compile" in options:
            return original(graph, inputs, *rest, **options)
        settings = options.pop("config_patches", None) or {}
        spell_devices(graph)
        if not settings.get("fallback_random", torch._inductor.config.fallback_random):
            options["decompositions"] = (
                options.get("decompositions") or decompositions()
            )
        inner = functools.partial(compile_as_the_card, module.compile_fx_inner)
        # The cache would pass the inner compiler by.
        settings |= {"fx_graph_cache": False}
        return original(graph, inputs, inner, config_patches=settings, **options)

    with patched(module, "compile_fx", compile_fx):
        yield


def nodes_of(module: Any) -> list[Any]:
    graphs = [
        it.graph for it in module.modules() if isinstance(it, torch.fx.GraphModule)
    ]
    return [node for graph in graphs for node in graph.nodes]


def recompile(module: Any) -> None:
    for part in module.modules():
        if isinstance(part, torch.fx.GraphModule):
            part.recompile()


def spell_devices(module: Any) -> None:
    """Gives each call that names the GPU the stand-in for that spelling."""
    nodes = nodes_of(module)
    # A device that the program took from a tensor is that tensor's very object.
    values = (node.meta.get("example_value") for node in nodes)
    of_tensors = {id(getattr(it, "fake_device", None)) for it in values}
    for node in nodes:
        given = node.kwargs.get("device")
        if not isinstance(given, int | str | torch.device):
            continue
        device = named(given)
        draws = getattr(node.target, "__name__", "").startswith(("rand", "normal"))
        if device.type == "cuda" and virtual.is_plugged_in and not device.index:
            is_unnumbered = draws and device.index is None
            node.update_kwarg("device", UNNUMBERED if is_unnumbered else TRACED_GPU)
        elif draws and stands_for_gpu(device) and id(given) not in of_tensors:
            # Under `as_card`, a program that says "cpu" said "cuda".
            node.update_kwarg("device", UNNUMBERED)
    recompile(module)


def decompositions() -> dict[Any, Callable[..., Any]]:
    """Inductor's own, and the ones that it keeps for tensors off the CPU."""
    from torch._inductor.decomposition import select_decomp_table

    def bernoulli(x: Tensor, p: Any = 0.5, *, generator: object = None) -> Any:
        if generator is not None or (
            x.device.type == "cpu" and not stands_for_gpu(x.device)
        ):
            return NotImplemented
        return torch.rand_like(x, dtype=torch.float32) < p

    def bernoulli_(x: Tensor, p: Any = 0.5, *, generator: object = None) -> Any:
        ones = bernoulli(x, p, generator=generator)
        return ones if ones is NotImplemented else x.copy_(ones)

    return {
        **select_decomp_table(),
        aten.bernoulli.p: bernoulli,
        aten.bernoulli_.float: bernoulli_,
        aten.bernoulli_.Tensor: bernoulli_,
    }


def is_gpus(value: Any) -> bool:
    """Whether a node's value, or the first of several, is on what stands for the GPU."""
    value = value[0] if isinstance(value, list | tuple) and value else value
    return isinstance(value, Tensor) and stands_for_gpu(value.device)


def compile_as_the_card(compile: Any, module: Any, *args: Any, **kwargs: Any) -> Any:
    """Takes a forward or a backward graph of ATen's operators."""
    [*_, output] = module.graph.nodes
    marked = [
        at
        for at, node in enumerate(output.args[0])
        if isinstance(node, torch.fx.Node) and is_gpus(node.meta.get("val"))
    ]
    draws_on_gpu = replace_draws(nodes_of(module))
    with _draw_order.fixed(module.graph, is_gpus, kwargs.get("is_inference", False)):
        recompile(module)
        compiled = compile(module, *args, **kwargs)
    if not virtual.is_plugged_in:
        return compiled
    run = compiled.current_callable

    def run_and_mark(inputs: list[Any]) -> Any:
        # Its buffers have no marks, so to the dispatch mode they would be the host's.
        with _disable_current_modes(), inside_gpu(draws_on_gpu):
            outputs = run(inputs)
        for at in marked:
            _places.set_mark(outputs[at], _places.ON_GPU)
        return outputs

    compiled.current_callable = run_and_mark
    return compiled


def replace_draws(nodes: list[Any]) -> bool:
    """Returns whether the draws that are left to eager operators are the GPU's."""
    from torch._inductor import inductor_prims as prims

    def settled(value: object) -> object:
        is_spelt = isinstance(value, torch.device) and (
            value == UNNUMBERED or (value.type == "cuda" and virtual.is_plugged_in)
        )
        return (TRACED_GPU if virtual.is_plugged_in else CPU) if is_spelt else value

    sides = set()
    for node in nodes:
        node.args, node.kwargs = map_aggregate((node.args, node.kwargs), settled)
        value = node.meta.get("val")
        if node.target is prims.seeds and (is_gpus(value) or virtual.is_plugged_in):
            node.target, node.args = _fused.seeds, (*node.args, is_gpus(value), None)
        elif node.target in (prims.random, prims.randint) and is_gpus(value):
            require_known_numbers()
            node.target = (
                _fused.random if node.target is prims.random else _fused.randint
            )
        elif "rng_state" in str(node.target) and virtual.is_plugged_in:
            raise refusal(
                "a compiled checkpoint around attention with dropout, or around a sampler",
                "compile the function that the checkpoint calls, and not its caller",
            )
        elif _draw_order.moves_generator(node):
            sides.add(is_gpus(value))
    if len(sides) > 1:
        raise refusal(
            "a compiled graph with eager samplers for both the CPU and the GPU",
            "move the CPU's draws out of the compiled function",
        )
    return True in sides


def require_known_numbers() -> None:
    versions = {_compat.INSTALLED, required_card().version}
    config = torch._inductor.config
    is_other = any(
        getattr(config, it, False) for it in ("use_rand4x", "align_random_eager")
    )
    if is_other or any(it < OLDEST or it in TILED for it in versions):
        names = " and ".join(".".join(map(str, it)) for it in sorted(versions))
        raise refusal(
            f"torch.compile's own random numbers with PyTorch {names}", FALLBACK
        )
