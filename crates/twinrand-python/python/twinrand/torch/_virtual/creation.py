"""The functions that make a tensor from data. Their move to a device passes dispatch modes by."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.utils._device import DeviceContext

from .._compat import skipped, untraced
from .._patch import StandIn, all_patched, patched
from .._places import CPU, GPU, PINNED, is_tracing, named, set_mark, virtual
from .._refusals import refusal
from .devices import is_marked, names_gpu, placed, traced

SPARSE = [
    f"sparse_{it}_tensor" for it in ("coo", "csr", "csc", "bsr", "bsc", "compressed")
]
LEGACY = (
    "Float",
    "Double",
    "Half",
    "BFloat16",
    "Byte",
    "Char",
    "Short",
    "Int",
    "Long",
    "Bool",
)
SET_DEFAULT_TYPE = torch.set_default_tensor_type


def default_device() -> Any:
    modes = reversed(torch.overrides._get_current_function_mode_stack())
    devices = [it.device for it in modes if isinstance(it, DeviceContext)]
    return devices[0] if devices else None


@untraced
def create(original: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if not virtual.is_plugged_in:
        return original(*args, **kwargs)
    like = next(
        (it for it in (*args[:1], *kwargs.values()) if isinstance(it, Tensor)), None
    )
    given = kwargs.pop("device", None)
    if given is None and original is not torch._C.TensorBase.new_tensor:
        given = default_device()
    device = named(given) if given is not None else CPU if like is None else like.device
    to_gpu = names_gpu(device)
    if not (to_gpu or device.type == "cpu"):
        return original(*args, **kwargs, device=device)
    is_pinned, needs_grad = (
        kwargs.pop("pin_memory", False),
        kwargs.pop("requires_grad", False),
    )
    if is_tracing():
        result = traced(original(*args, **kwargs, device=CPU), device)
    else:
        # The result may share the data's memory, so only a copy can change sides.
        result = placed(original(*args, **kwargs, device=CPU), to_gpu)
        if is_pinned:
            set_mark(result, PINNED)
    return result.requires_grad_() if needs_grad else result


class Creator(StandIn):
    @skipped
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not torch.compiler.is_dynamo_compiling():
            return create(self.original, args, kwargs)
        # A break in the graph would change the seeds of its draws.
        device = kwargs.pop("device", None)
        result = self.original(*args, **kwargs)
        return result if device is None else result.to(device)


CREATORS = {
    name: Creator(getattr(torch, name))
    for name in ("tensor", "as_tensor", "asarray", *SPARSE)
}
for name in "tensor", "as_tensor", "sparse_coo_tensor":
    # TorchScript goes by identity.
    torch.jit._builtins._register_builtin(CREATORS[name], f"aten::{name}")


class LegacyType(type):
    """`torch.cuda.FloatTensor` and its like."""

    of_host: Any

    def __call__(cls, *args: Any, device: Any = None) -> Any:
        return cls.of_host(
            *(it.cpu() if isinstance(it, Tensor) else it for it in args)
        ).to(GPU if device is None else device)

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls.of_host) and is_marked(value)


LEGACY_TYPES = {
    name: LegacyType(
        name,
        (),
        {
            "__module__": "torch.cuda",
            "of_host": getattr(torch, name),
            "dtype": getattr(torch, name).dtype,
            "is_cuda": True,
        },
    )
    for name in (f"{it}Tensor" for it in LEGACY)
}


def set_default_tensor_type(kind: Any) -> None:
    if isinstance(kind, LegacyType) or ".cuda." in str(kind):
        raise refusal(
            "a CUDA tensor type as the default, on the virtual GPU",
            way_round='Call torch.set_default_device("cuda"), which draws the same.',
        )
    SET_DEFAULT_TYPE(kind)


def new_tensor(*args: Any, **kwargs: Any) -> Any:
    return create(torch._C.TensorBase.new_tensor, args, kwargs)


@contextlib.contextmanager
def on_either_side() -> Iterator[None]:
    with (
        all_patched(torch, **CREATORS, set_default_tensor_type=set_default_tensor_type),
        all_patched(torch.cuda, **LEGACY_TYPES),
        patched(Tensor, "new_tensor", untraced(new_tensor)),
    ):
        yield
