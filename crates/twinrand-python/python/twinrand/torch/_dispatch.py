"""Putting the kernels into PyTorch's dispatcher.

A dispatch mode would send every operator through Python. These registrations cost the
others nothing, and also catch the calls that PyTorch makes from C++.
"""

import contextlib
import functools
import re
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet

from . import _compat, _position, _subjects, _usual
from ._attention import attention
from ._dropout import DROPOUTS, UNFUSED, fused
from ._kernels import HOST_KERNELS, KERNELS, Kernel
from ._places import thread, virtual
from ._recurrent import RECURRENT
from ._refusals import STATELESS, guard, is_any_cards, refusal, refuse_off_gpu
from ._scope import draws_for_gpu, draws_for_host
from ._trace import trace

# Operators for which a card chooses a fused kernel, which a CPU would never reach.
CHOOSERS: dict[str, Kernel] = {"scaled_dot_product_attention": attention, **RECURRENT}

# It comes after autograd, tensor subclasses and modes, and just before any device's kernel.
BELOW_AUTOGRAD = "BackendSelect"

# Kernels that are tagged as random but draw nothing: a backward one repeats what the
# forward one drew, and cuDNN's dropout state is handed its seed.
IDLE = re.compile("backward|no_dropout|_fused_sdp_choice|_cudnn_init_dropout_state")


def operator_named(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def all_operators() -> set[str]:
    return {
        name.removeprefix("aten::") for name in torch._C._dispatch_get_all_op_names()
    }


def random_operators(key: str) -> set[str]:
    """PyTorch's operators that are tagged as random, and have a kernel for this key."""
    found = set()
    for full_name in torch._C._dispatch_get_registrations_for_dispatch_key(key):
        if full_name.startswith("aten::"):
            packet, _, overload = full_name.partition(".")
            *_, tags = torch._C._get_operation_overload(packet, overload) or [()]
            if torch.Tag.nondeterministic_seeded in tags:
                found.add(full_name.removeprefix("aten::"))
    return found


@functools.cache
def built_of_others() -> dict[str, DispatchKey]:
    """The random operators that only call others below autograd, and their kernel's key."""
    keys = "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional"
    return {
        name: getattr(DispatchKey, key)
        for key in keys
        for name in random_operators(key)
    }


def device_keys() -> tuple[str, ...]:
    """The devices that this process has kernels for."""
    keys = "CPU", "CUDA", "MPS", "XPU", "HPU", "MTIA", "XLA", "Lazy", "PrivateUse1"
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    return tuple(key for key in keys if has_kernel("aten::empty.memory_format", key))


def needs_guard(name: str, device: str) -> bool:
    # A trace has to see even the draws that are right as they are.
    is_right = device == "CUDA" and is_any_cards(name) and trace.file is None
    return not (is_right or IDLE.search(name))


def attempt(
    ours: Kernel,
    args: tuple[object, ...],
    kwargs: dict[str, object],
    *,
    serves_host: bool = False,
) -> Any:
    first = next(it for it in (*args, *kwargs.values()) if isinstance(it, Tensor))
    if draws_for_gpu(first) or (serves_host and draws_for_host(first)):
        return ours(*args, **kwargs)
    return NotImplemented


def below_autograd(name: str, ours: Kernel) -> Kernel:
    op, dense, meta = operator_named(name), DispatchKey.Dense, DispatchKey.Meta
    is_a_draw, serves_host = name in KERNELS, name in HOST_KERNELS

    def kernel(keys: DispatchKeySet, *args: object, **kwargs: object) -> Any:
        if is_a_draw and virtual.is_plugged_in and not thread.has_joined:
            raise refusal(
                "a draw in a thread that is older than the virtual GPU",
                way_round="Start the thread inside the block, or use python -m twinrand.",
            )
        with torch._C.DisableTorchFunction():
            # A meta tensor draws nothing. A sparse or nested one comes back with its values.
            if keys.has(dense) and not keys.has(meta):
                result = attempt(ours, args, kwargs, serves_host=serves_host)
                if result is not NotImplemented:
                    return result
            # Storing a card's position would undo a draw of PyTorch's own in between.
            with _position.lock if is_a_draw else contextlib.nullcontext():
                return _compat.run_on_device(op, keys, *args, **kwargs)

    return kernel


def composite(
    op: Any,
    ours: Kernel | None,
    key: DispatchKey = DispatchKey.CompositeImplicitAutograd,
) -> Kernel:
    """Tries our kernel, and then PyTorch's own for `key`."""

    def kernel(_keys: DispatchKeySet, *args: object, **kwargs: object) -> Any:
        with torch._C.DisableTorchFunction():
            if ours and (result := attempt(ours, args, kwargs)) is not NotImplemented:
                return result
            return op._op_dk(key, *args, **kwargs)

    return kernel


@functools.cache
def registrations(devices: tuple[str, ...]) -> list[tuple[Any, Kernel, str]]:
    """Each operator, its kernel and its dispatch key."""
    table, guards = [], {}
    for device in devices:
        for name in random_operators(device) - KERNELS.keys():
            op = operator_named(name)
            if key := built_of_others().get(name):
                # This device has a shortcut of its own, which would pass our kernels by.
                table.append((op, composite(op, None, key), device))
            elif needs_guard(name, device):
                guards[name] = guard(op)
    for name in STATELESS & all_operators():
        guards[name] = refuse_off_gpu(name)
    # In inference mode a composite operator gets this far in one piece.
    for name, ours in (KERNELS | guards | DROPOUTS | CHOOSERS).items():
        table.append((operator_named(name), below_autograd(name, ours), BELOW_AUTOGRAD))
    for device in devices:
        # A GPU's own `dropout` is fused already.
        dropouts = UNFUSED if device == "CUDA" else DROPOUTS
        for name, ours in (dropouts | CHOOSERS).items():
            op = operator_named(name)
            table.append((op, composite(op, ours), f"Autograd{device}"))
    # `torch.func` has its own `dropout`, which also asks for the tensor's device.
    op = operator_named("dropout")
    table.append((op, composite(op, fused), "FuncTorchDynamicLayerFrontMode"))
    if trace.file is None:
        table = [(op, _usual.first_trying(op, it, key), key) for op, it, key in table]
    else:
        table = [(op, _subjects.traced(op, it), key) for op, it, key in table]
    # Beside a graph break, `torch.compile` would otherwise trace our Python too.
    return [(op, _compat.untraced(kernel), key) for op, kernel, key in table]


def registered() -> AbstractContextManager[None]:
    return new_library(registrations(device_keys()))


@contextlib.contextmanager
def new_library(table: list[tuple[Any, Kernel, str]]) -> Iterator[None]:
    library = torch.library.Library("aten", "IMPL")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "(?s).*Overriding a previously registered"
            )
            for op, kernel, key in table:
                _compat.register(library, op, kernel, key)
        yield
    finally:
        _compat.destroy(library)
