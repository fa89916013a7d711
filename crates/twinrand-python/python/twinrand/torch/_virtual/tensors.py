"""A tensor's own methods, answering from its mark."""

import types
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Tensor

from .._compat import untraced
from .._patch import StandIn, all_patched
from .._places import (
    CPU,
    GPU,
    ON_GPU,
    PINNED,
    TRACED_GPU,
    is_tracing,
    mark_of,
    named,
    real_device,
    set_mark,
)
from .devices import is_marked, moved, names_gpu, placed, require_ordinal, traced

Base = torch._C.TensorBase
# As they are outside a block.
make_wrapper, export = Tensor._make_wrapper_subclass, Tensor.__dlpack__


def device(self: Tensor) -> Any:
    found = Base.device.__get__(self)
    return GPU if found == CPU and mark_of(self).is_gpu else found


def is_cuda(self: Tensor) -> bool:
    return Base.is_cuda.__get__(self) or is_marked(self)


def is_cpu(self: Tensor) -> bool:
    return Base.is_cpu.__get__(self) and not is_marked(self)


def get_device(self: Tensor) -> Any:
    return 0 if is_marked(self) else Base.get_device(self)


def to(self: Tensor, *args: Any, **kwargs: Any) -> Any:
    for name in "other", "tensor":
        args = (kwargs.pop(name), *args) if name in kwargs else args
    if args and isinstance(args[0], Tensor):
        args = args[0].device, args[0].dtype, *args[1:]
    is_positional = bool(args) and not isinstance(args[0], torch.dtype)
    given = args[0] if is_positional else kwargs.get("device")
    if given is None:
        return Base.to(self, *args, **kwargs)
    target, own = named(given), real_device(self)
    if not names_gpu(target) and (target.type != "cpu" or own.type != "cpu"):
        return Base.to(self, *args, **kwargs)
    # Only the type and the layout change here.
    staying = own if own.type == "cpu" else CPU
    if is_positional:
        result = Base.to(self, staying, *args[1:], **kwargs)
    else:
        result = Base.to(self, *args, **kwargs | {"device": staying})
    if is_tracing():
        return traced(result, target)
    # The compiler works out constants for real, and those take no marks.
    return result if target == TRACED_GPU else moved(self, result, names_gpu(target))


def cuda(
    self: Tensor, device: Any = None, non_blocking: bool = False, **layout: Any
) -> Any:
    target = GPU if device is None else named(device)
    if target.type != "cuda":
        raise RuntimeError(f"Invalid device, must be cuda device, not {target}")
    return to(self, target, **layout)


def cpu(self: Tensor, memory_format: Any = torch.preserve_format) -> Any:
    return to(self, CPU, memory_format=memory_format)


def type_as(self: Tensor, other: Tensor) -> Any:
    return to(self, other)


def type_(self: Tensor, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
    if dtype is None:
        name = Base.type(self)
        return name.replace("torch.", "torch.cuda.") if is_marked(self) else name
    if isinstance(dtype, torch.dtype):
        return Base.type(self, dtype, *args, **kwargs)
    name = dtype if isinstance(dtype, str) else f"{dtype.__module__}.{dtype.__name__}"
    legacy = getattr(torch, name.rpartition(".")[2])
    element = torch.get_default_dtype() if legacy is Tensor else legacy.dtype
    return to(self, GPU if ".cuda." in name else CPU, element)


def new(self: Tensor, *args: Any, device: Any = None) -> Any:
    result = Base.new(self, *args)
    if is_marked(self) and not (args and isinstance(args[0], Tensor)):
        set_mark(result, ON_GPU)
    return result if device is None else to(result, device)


def numpy(self: Tensor, *, force: bool = False) -> Any:
    if is_marked(self) and not force:
        raise TypeError(
            "can't convert cuda:0 device type tensor to numpy. "
            "Use Tensor.cpu() to copy the tensor to host memory first."
        )
    return Base.numpy(placed(self, False) if is_marked(self) else self, force=force)


def is_pinned(self: Tensor, device: object = None) -> bool:
    return mark_of(self).is_pinned


def pin_memory(self: Tensor, device: object = None) -> Any:
    if is_marked(self):
        raise RuntimeError(
            f"cannot pin '{self.type()}' only dense CPU tensors can be pinned"
        )
    if mark_of(self).is_pinned:
        return self
    set_mark(copy := self.clone(), PINNED)
    return copy


def share_memory_(self: Tensor) -> Any:
    if not is_marked(self):
        self._typed_storage()._share_memory_()
    return self


def __dlpack__(self: Tensor, **options: Any) -> Any:
    if is_marked(self):
        raise BufferError(
            "another library cannot use the virtual GPU: call Tensor.cpu() first"
        )
    return export(self, **options)


def refuse_interface(self: Tensor) -> None:
    raise AttributeError("a tensor on the virtual GPU has no CUDA array interface")


def make_wrapper_subclass(*args: Any, **kwargs: Any) -> Any:
    """Autograd would end the process if it met a wrapper on a GPU that has no driver."""
    device = kwargs.get("device")
    is_gpu = device is not None and named(device).type == "cuda"
    wrapper = make_wrapper(*args, **kwargs | ({"device": CPU} if is_gpu else {}))
    if is_gpu:
        require_ordinal(named(device).index or 0)
        set_mark(wrapper, ON_GPU)
    return wrapper


class Method(StandIn):
    """Like PyTorch's own methods, it first gives a subclass or a mode the call."""

    def __init__(self, ours: Any) -> None:
        super().__init__(getattr(Tensor, "type" if ours is type_ else ours.__name__))
        self._ours = ours

    def __get__(self, tensor: Tensor | None, _owner: object = None) -> Any:
        return self if tensor is None else types.MethodType(self, tensor)

    @untraced
    def __call__(self, tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
        if torch.overrides.has_torch_function_unary(tensor):
            return torch.overrides.handle_torch_function(
                self, (tensor,), tensor, *args, **kwargs
            )
        return self._ours(tensor, *args, **kwargs)


METHODS = [
    *map(Method, [to, cuda, cpu, type_, type_as, get_device, new, numpy, __dlpack__]),
    *map(Method, [is_pinned, pin_memory, share_memory_]),
]


def answering() -> AbstractContextManager[None]:
    return all_patched(
        Tensor,
        **{it.original.__name__: it for it in METHODS},
        **{it.__name__: property(untraced(it)) for it in (device, is_cuda, is_cpu)},
        record_stream=lambda _tensor, _stream: None,
        __cuda_array_interface__=property(refuse_interface),
        _make_wrapper_subclass=staticmethod(untraced(make_wrapper_subclass)),
    )
