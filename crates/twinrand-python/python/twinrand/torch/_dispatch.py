"""Putting the kernels into PyTorch's dispatcher.

A dispatch mode would send every operator through Python. These registrations cost the
others nothing, and also catch the calls that PyTorch makes from C++.
"""

import contextlib
import functools
import re
from collections.abc import Iterator
from typing import Any

import torch
from torch import DispatchKey

from ._dropout import DROPOUTS
from ._kernels import KERNELS, Kernel
from ._refusals import CHOOSERS, guard

# It comes after autograd, tensor subclasses and modes, and just before any device's kernel.
BELOW_AUTOGRAD = "BackendSelect"

# Kernels that are tagged as random but draw nothing: a backward one repeats what the
# forward one drew, and cuDNN's dropout state is handed its seed.
IDLE = re.compile("backward|no_dropout|_fused_sdp_choice|_cudnn_init_dropout_state")


def operator_named(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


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


def device_keys() -> list[str]:
    accelerator = torch.accelerator.current_accelerator()
    devices = ["cpu", "xla", *([accelerator.type] if accelerator else [])]
    return sorted({torch._C._dispatch_key_for_device(device) for device in devices})


@functools.cache
def refused() -> set[str]:
    """Whatever draws in a device's own kernel and has none here, in any release."""
    own = set[str]().union(*map(random_operators, device_keys()))
    return {name for name in own - KERNELS.keys() if not IDLE.search(name)}


def below_autograd(op: Any, ours: Kernel) -> Kernel:
    def kernel(keys: torch.DispatchKeySet, *args: object, **kwargs: object) -> Any:
        with torch._C.DisableTorchFunction():
            # A meta tensor draws nothing. A sparse or nested one comes back with its values.
            has_values = keys.has(DispatchKey.Dense) and not keys.has(DispatchKey.Meta)
            if has_values and (result := ours(*args, **kwargs)) is not NotImplemented:
                return result
            return op.redispatch(
                keys.remove(DispatchKey.BackendSelect), *args, **kwargs
            )

    return kernel


def composite(op: Any, ours: Kernel) -> Kernel:
    def kernel(_keys: torch.DispatchKeySet, *args: object, **kwargs: object) -> Any:
        with torch._C.DisableTorchFunction():
            if (result := ours(*args, **kwargs)) is not NotImplemented:
                return result
            return op._op_dk(DispatchKey.CompositeImplicitAutograd, *args, **kwargs)

    return kernel


@functools.cache
def registrations() -> list[tuple[Any, Kernel, str]]:
    """Each operator, its kernel and its dispatch key."""
    guards = {name: guard(operator_named(name)) for name in refused()}
    composites = DROPOUTS | {
        name: guard(operator_named(name), applies) for name, applies in CHOOSERS.items()
    }
    table = []
    # In inference mode a composite operator is not taken apart at autograd's keys.
    for name, ours in (KERNELS | guards | composites).items():
        op = operator_named(name)
        table.append((op, below_autograd(op, ours), BELOW_AUTOGRAD))
        if name in composites:
            table += [
                (op, composite(op, ours), f"Autograd{key}") for key in device_keys()
            ]
    return table


@contextlib.contextmanager
def registered() -> Iterator[None]:
    library = torch.library.Library("aten", "IMPL")
    try:
        for op, kernel, key in registrations():
            library.impl(op, kernel, key, with_keyset=True)
        yield
    finally:
        library._destroy()
