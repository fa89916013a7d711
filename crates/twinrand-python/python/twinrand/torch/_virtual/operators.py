"""The dispatch mode that passes marks from an operator's inputs to its outputs."""

import functools
import sys
from types import FrameType
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet
from torch.utils._python_dispatch import TorchDispatchMode

from .._compat import untraced
from .._places import (
    CPU,
    ON_GPU,
    ON_HOST,
    PINNED,
    Mark,
    inside_gpu,
    is_tracing,
    mark_of,
    set_mark,
    thread,
    virtual,
)
from .._position import virtual_positions
from .._refusals import refusal
from . import lacking, layouts, mixing
from .devices import names_gpu

aten = torch.ops.aten
SEQUENCES = list, tuple
OWN_NAMESPACES = "aten", "prims", "profiler", "c10d", "_c10d_functional", "twinrand"


class Facts:
    """What the mode needs to know of an operator."""

    def __init__(self, op: Any) -> None:
        # `op` itself would take one more Python call to reach its native function.
        self.op, self.call, schema = op, op._op, op._schema
        self.gpu_call = lacking.ON_GPU.get(op, self.call)
        self.name = schema.name.partition("::")[2]
        aliases = [it.alias_info for it in schema.returns]
        self.is_view = bool(aliases) and all(it and not it.is_write for it in aliases)
        self.is_fresh = not any(aliases)
        self.written = [
            (at, it.name)
            for at, it in enumerate(schema.arguments)
            if it.alias_info and it.alias_info.is_write
        ]
        self.order = layouts.ORDERS.get(op)
        self.draws = torch.Tag.nondeterministic_seeded in op.tags

        def has_kernel(key: str) -> bool:
            return bool(torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), key))

        is_real = torch._C._dispatch_has_kernel(op.name())
        # A composite comes whole in inference mode, and an extension's operator always.
        is_composite = (
            is_real
            and has_kernel("CompositeImplicitAutograd")
            and not has_kernel("CPU")
        )
        is_foreign = is_real and op.namespace not in OWN_NAMESPACES
        self.is_opened = is_composite or (is_foreign and has_kernel("CPU"))
        self.is_foreign = is_foreign and not is_composite


# By the operator's address, since its hash is worked out in Python.
known: dict[int, Facts] = {}


def tensors_in(values: Any) -> list[Tensor]:
    found = []
    for value in values:
        if isinstance(value, Tensor):
            found.append(value)
        elif isinstance(value, SEQUENCES) and value and type(value[0]) is not int:
            found += tensors_in(value)
    return found


def python_call() -> object:
    """The instruction of the program's that PyTorch's C++ is now running."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__", "") in (
        __package__,
        "twinrand.torch",
    ):
        frame = frame.f_back
    return frame and (id(frame), frame.f_code, frame.f_lasti)


class Placing(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Otherwise the compiler would skip every function, which would draw as in eager mode."""
        return True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """`untraced` does that."""
        return False

    @untraced
    def __torch_dispatch__(
        self, op: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if not virtual.is_plugged_in or is_tracing():
            return op(*args, **kwargs)
        if types and any(
            it.__torch_dispatch__ is not Tensor.__torch_dispatch__ for it in types
        ):
            # The subclass calls the operator again, on what it wraps.
            return NotImplemented
        with torch._C.DisableTorchFunction():
            if (facts := known.get(id(op))) is None:
                if not isinstance(op, torch._ops.OpOverload):
                    return whole(op, args, kwargs)
                facts = known[id(op)] = Facts(op)
            if facts.is_opened:
                return self.opened(op, facts, args, kwargs)
            if facts.is_view:
                return facts.call(*args, **kwargs)
            return run(op, facts, args, kwargs)

    def opened(self, op: Any, facts: Facts, args: Any, kwargs: dict[str, Any]) -> Any:
        """Runs an operator with the mode still on, to see the ones that it calls."""
        keys = DispatchKeySet(DispatchKey.CPU)
        if torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), "BackendSelect"):
            keys = keys.add(DispatchKey.BackendSelect)
        tensors = tensors_in([*args, *kwargs.values()])
        is_gpus = facts.is_foreign and any(mark_of(it).is_gpu for it in tensors)
        state = is_gpus and torch.default_generator.get_state()
        torch._C._push_on_torch_dispatch_stack(self)
        try:
            call = functools.partial(op.redispatch, keys)
            if is_gpus and op.namespace == "torchvision":
                # Its own rule for autocast, which passes a CPU's tensors by.
                result = lacking.in_32_bits(call, args, kwargs, tensors[0].dtype)
            else:
                result = call(*args, **kwargs)
        finally:
            torch._C._pop_torch_dispatch_stack(None)
        if is_gpus:
            if not torch.default_generator.get_state().equal(state):
                raise refusal(
                    f"{op.name()}, which drew from the CPU's generator for a GPU's tensor",
                    "write its draws with PyTorch's own operators",
                )
            for tensor in tensors_in([result]) if facts.is_fresh else []:
                set_mark(tensor, ON_GPU)
        return result


def whole(op: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """An operator that holds graphs, such as `torch.cond`, is all on one side."""
    is_gpus = any(mark_of(it).is_gpu for it in tensors_in(args))
    with inside_gpu(is_gpus):
        result = op(*args, **kwargs)
    for tensor in tensors_in([result]) if is_gpus else []:
        set_mark(tensor, ON_GPU)
    return result


def run(op: Any, facts: Facts, args: Any, kwargs: dict[str, Any]) -> Any:
    tensors = tensors_in([*args, *kwargs.values()] if kwargs else args)
    marks = [*map(mark_of, tensors)]
    mark = marks[0] if marks else ON_HOST
    if marks.count(mark) < len(marks) or mark.guessed_in:
        if facts.name.startswith("_foreach") and isinstance(args[0], list | tuple):
            return one_by_one(op, facts, args, kwargs)
        mark = mixing.settle(op, facts, args, kwargs, tensors, python_call)
    mark = ON_HOST if mark.is_pinned else mark
    if kwargs and kwargs.get("device") is not None:
        mark = mark_for_device(op, kwargs, mark if tensors else None)
    is_gpu = thread.was_last_on_gpu = mark.is_gpu

    if facts.draws:
        check_draw(op, mark, [*args, *kwargs.values()])
        with inside_gpu(is_gpu):
            result = facts.call(*args, **kwargs)
    elif is_gpu:
        result = lacking.in_any_type(facts.gpu_call, args, kwargs, writes=facts.written)
        if facts.order:
            result = layouts.laid_out(op, result, facts.order(*args))
    else:
        result = facts.call(*args, **kwargs)

    if mark is ON_HOST:
        return result
    outputs = [result] if isinstance(result, Tensor) else tensors_in([result])
    for tensor in outputs[:1] if facts.name == "_pack_padded_sequence" else outputs:
        # A sparse tensor that is written gets new parts.
        if facts.is_fresh or (tensor.layout != torch.strided and facts.name != "copy_"):
            set_mark(tensor, mark)
    return result


def mark_for_device(op: Any, kwargs: dict[str, Any], of_inputs: Mark | None) -> Mark:
    """Takes the GPU and pinning out of `kwargs`, and returns the result's mark."""
    device, is_pinned = kwargs["device"], kwargs.get("pin_memory")
    if names_gpu(device):
        kwargs["device"] = CPU
        return ON_GPU
    if is_pinned:
        kwargs["pin_memory"] = False
        return PINNED
    # Python's functions always say whether to pin. C++ does not, and its "cpu" is most
    # often just the real device of some tensor.
    if device.type != "cpu" or is_pinned is not None:
        return ON_HOST
    if of_inputs is not None:
        return of_inputs
    # The old constructors, such as `torch.Tensor(3)`, look like C++ too.
    if op is aten.empty.memory_format and "layout" in kwargs:
        return Mark(False, guessed_in=python_call())
    return Mark(thread.was_last_on_gpu, guessed_in=python_call(), stays_loose=True)


def check_draw(op: Any, mark: Mark, arguments: list[Any]) -> None:
    if mark.guessed_in and mark.guessed_in == python_call():
        raise refusal(
            f"{op.name()} from TorchScript or C++, where the virtual GPU looks like the CPU",
            "draw in Python, or with a `_like` form",
        )
    generators = (it for it in arguments if isinstance(it, torch._C.Generator))
    if not mark.is_gpu and any(it._cdata in virtual_positions for it in generators):
        raise RuntimeError(
            "Expected a 'cpu' device type for generator but found 'cuda'"
        )


def one_by_one(op: Any, facts: Facts, args: Any, kwargs: dict[str, Any]) -> Any:
    """A `_foreach` operator takes lists whose tensors are on several devices."""
    count, results = len(args[0]), []
    for at in range(count):
        own = [it[at : at + 1] if isinstance(it, list | tuple) else it for it in args]
        tensors = tensors_in(own)
        mark = mixing.settle(op, facts, own, kwargs, tensors, python_call)
        for result in op(*own, **kwargs) or []:
            set_mark(result, ON_GPU if mark.is_gpu else ON_HOST)
            results.append(result)
    return results if op._schema.returns else None
