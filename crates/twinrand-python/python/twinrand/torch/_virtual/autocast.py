"""`torch.autocast`: CUDA's rules for marked tensors, and the CPU's for the others only.

The types matter to the draws, since they decide a dropout's mask and attention's kernel.
"""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet

from .. import _compat
from .._dispatch import all_operators, new_library, operator_named
from .._places import is_on_virtual_gpu
from .._refusals import refusal

Kernel = Callable[..., Any]
CUDA_KEY, CPU_KEY = DispatchKey.AutocastCUDA, DispatchKey.AutocastCPU
# The rule is that of the overload with a `dtype`, which the header spells in another form.
NORMS = {"norm.Scalar": "norm.ScalarOpt_dtype", "norm.ScalarOpt_dim": "norm.ScalarOpt_dim_dtype"}


@functools.cache
def rules() -> dict[str, str]:
    """Each operator's rule, from the lists in the installed PyTorch's header."""
    header = Path(torch.__file__).with_name("include") / "ATen/autocast_mode.h"
    lists = re.findall(r"#define AT_FORALL_(\w+)\(_\)((?:.*\\\n)+.*)", header.read_text())
    found = {
        name + (overload and f".{overload}"): rule
        for rule, entries in lists
        for name, overload in re.findall(r"_\((\w+)(?:, (\w+))?\)", entries)
    }
    found |= dict.fromkeys(NORMS, "NORM") | {"binary_cross_entropy": "BANNED"}
    known = all_operators()
    return {name: rule for name, rule in found.items() if name in known}


def tensors_in(args: tuple[Any, ...]) -> list[Tensor]:
    flat = (it for arg in args for it in (arg if isinstance(arg, list | tuple) else [arg]))
    return [it for it in flat if isinstance(it, Tensor)]


def is_eligible(value: object) -> bool:
    return (
        isinstance(value, Tensor)
        and value.is_floating_point()
        and value.dtype != torch.float64
        and is_on_virtual_gpu(value)
    )


def cast(value: Any, dtype: torch.dtype) -> Any:
    if isinstance(value, list | tuple):
        return [cast(it, dtype) for it in value]
    return value.to(dtype) if is_eligible(value) else value


def by_rule(name: str, rule: str, args: Any, kwargs: dict[str, Any]) -> Any:
    op, lower = operator_named(name), torch.get_autocast_dtype("cuda")
    if rule == "BANNED":
        raise RuntimeError(
            "torch.nn.functional.binary_cross_entropy and torch.nn.BCELoss are unsafe to "
            "autocast. Use their forms that take logits."
        )
    if rule == "NORM":
        # The dispatcher has left out the arguments that have their defaults.
        given = [*args, *(it.default_value for it in op._schema.arguments[len(args) :])]
        dtype = torch.float32 if is_eligible(args[0]) else args[0].dtype
        return operator_named(NORMS[name])(*given, dtype=dtype)
    if rule == "FP32_SET_OPT_DTYPE":
        is_given = any(isinstance(it, torch.dtype) for it in (*args, kwargs.get("dtype")))
        wide = {"dtype": torch.float32} if is_eligible(args[0]) and not is_given else {}
        return op(*args, **kwargs | wide)
    has_f32 = any(is_eligible(it) and it.dtype == torch.float32 for it in tensors_in(args))
    is_wide = rule == "FP32" or (rule == "PROMOTE" and has_f32)
    dtype = torch.float32 if is_wide else lower
    return op(*cast(args, dtype), **{key: cast(it, dtype) for key, it in kwargs.items()})


def cuda_kernel(name: str, rule: str) -> Kernel:
    op, ours = operator_named(name), DispatchKeySet(CUDA_KEY)

    def kernel(keys: DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        if not any(map(is_on_virtual_gpu, tensors_in(args))):
            return op.redispatch(keys - ours, *args, **kwargs)
        with torch._C._DisableAutocast(), torch._C.DisableTorchFunction():
            return by_rule(name, rule, args, kwargs)

    return kernel


def cpu_kernel(name: str) -> Kernel:
    op, ours = operator_named(name), DispatchKeySet(CPU_KEY)
    original = _compat.INSTALLED >= (2, 9) and torch.library.get_kernel(op, CPU_KEY)

    def kernel(keys: DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        if any(map(is_on_virtual_gpu, tensors_in(args))):
            return op.redispatch(keys - ours, *args, **kwargs)
        if not original:
            raise refusal(
                f'torch.autocast("cpu") beside a virtual GPU with PyTorch {torch.__version__}',
                way_round="Install PyTorch 2.9 or later.",
            )
        return original.call_boxed(keys, *args, **kwargs)

    return kernel


@contextlib.contextmanager
def of_the_gpu() -> Iterator[None]:
    of_cpu = torch._C._dispatch_get_registrations_for_dispatch_key(CPU_KEY.name)
    names = [it.removeprefix("aten::") for it in of_cpu if it.startswith("aten::")]
    table = [(it, cpu_kernel(it), CPU_KEY) for it in names]
    table += [(it, cuda_kernel(it, rule), CUDA_KEY) for it, rule in rules().items()]
    with new_library(
        [(operator_named(it), _compat.untraced(kernel), key.name) for it, kernel, key in table]
    ):
        yield
