"""From a method's `size`, `dtype` and `out` to a call of the engine."""

import math
import sys
from collections.abc import Sequence
from typing import Any, Protocol, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._arrays import NUMBERS, export, export_numpy, export_torch, is_array, refuse_mask
from ._dtypes import dtype_name, numpy_dtype, numpy_name
from ._native import Engine, Memory, Operator
from ._parameters import as_numpy, converted, float_type, readable, require_rates


class HasDlpack(Protocol):
    def __dlpack_device__(self) -> Any: ...


class HasCudaInterface(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


class TorchDType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...


Array = HasDlpack | HasCudaInterface
Input = Array | ArrayLike
Size = SupportsIndex | Sequence[SupportsIndex]
DType = DTypeLike | TorchDType | None

# The number of rows of a matrix is not asked for, since the array has a shape.
ROWS = "rows"
# The one input whose shape is not the output's.
WEIGHTS = "weights"
RATE = "rate"


class Method:
    """What a call needs to know of an operator."""

    def __init__(self, operator: Operator) -> None:
        self.operator = operator
        self.kinds = {name: kind for name, kind, _ in operator.parameters}
        self.inputs = [name for name, kind in self.kinds.items() if kind == "Input"]
        self.usual_dtype = np.dtype(numpy_name(operator.usual_dtype))


def by_name(operators: list[Operator]) -> dict[str, Method]:
    return {operator.name: Method(operator) for operator in operators}


CURAND = by_name(Operator.of_curand())
TORCH = by_name(Operator.of_torch())
ROCRAND = by_name(Operator.of_rocrand())
PADDLE = by_name(Operator.of_paddle())
CUTLASS4 = by_name(Operator.of_cutlass4())
TOKENS = TORCH["multinomial_no_wait"]


class Draws:
    # Not in `__dict__`, which belongs to a subclass and its copies.
    __slots__ = ("_engine",)
    _engine: Engine

    def _draw(
        self,
        method: Method,
        arguments: tuple[Any, ...],
        size: Any,
        dtype: Any,
        out: Any,
    ) -> Any:
        if "numpy.ma" in sys.modules:
            refuse_masks(method, arguments)
        if out is not None:
            if size is not None or dtype is not None:
                require_agreement(out, size, dtype)
            if method is TOKENS and (tensors := usual_tokens(arguments[0], out)):
                self._engine.fill(method.operator, *tensors)
            elif method.inputs:
                self._fill_from_arrays(method, dict(zip(method.kinds, arguments)), out)
            else:
                self._engine.fill(method.operator, arguments, *export(out, True))
            return out
        if method.inputs:
            named = dict(zip(method.kinds, arguments))
            out = new_output(method, named, size, dtype)
            self._fill_from_arrays(method, named, out)
        else:
            dtype = method.usual_dtype if dtype is None else numpy_dtype(dtype)
            out = np.empty(() if size is None else size, dtype)
            self._engine.fill(method.operator, arguments, export_numpy(out))
        return out.item() if size is None and out.ndim == 0 else out

    def _fill_from_arrays(
        self, method: Method, named: dict[str, Any], out: Any
    ) -> None:
        memory = Memory.of(*export(out, True))
        shape = tuple(memory.shape)
        for name, kind in method.kinds.items():
            if kind not in ("Input", "Output"):
                continue
            given = array = named[name]
            if kind == "Input":
                if isinstance(out, np.ndarray) or not is_array(given):
                    dtype = input_dtype(method, given, memory)
                    spread = None if name == WEIGHTS else shape
                    array = converted(given, name, dtype, spread, out)
                array = readable(array)
            named[name] = Memory.of(*export(array, kind == "Output"))
            # To look at rates on a GPU would make the call wait.
            if name == RATE and not (is_array(given) and named[name].is_on_gpu):
                require_rates(given)
            found = tuple(named[name].shape)
            if name == WEIGHTS and ROWS in named:
                named[ROWS] = count_rows(found, shape)
            elif name == WEIGHTS:
                if count_rows(found, shape) != math.prod(shape):
                    raise ValueError(f"out needs one sample a row, but has {shape}")
            elif found != shape:
                raise ValueError(f"{name} has shape {found}, but out has {shape}")
            elif ROWS in named:
                named[ROWS] = max(1, math.prod(shape[:-1]))
        self._engine.fill(method.operator, tuple(named.values()), memory)


def usual_tokens(weights: Any, out: Any) -> tuple[tuple[Memory], Any, Any] | None:
    """The engine's arguments in the fewest steps, since a server draws for each token."""
    torch = sys.modules.get("torch")
    if not (torch and type(weights) is type(out) is torch.Tensor):
        return None
    if not weights.ndim or weights.shape[:-1] != out.shape or weights.is_neg():
        return None
    given = Memory.of(*export_torch(torch, weights, False))
    return (given,), *export_torch(torch, out, True)


def refuse_masks(method: Method, arguments: tuple[Any, ...]) -> None:
    for name, value in zip(method.kinds, arguments):
        if not isinstance(value, NUMBERS):
            refuse_mask(value, name)


def require_agreement(out: Any, size: Any, dtype: Any) -> None:
    memory = Memory.of(*export(out, False))
    shape, found = tuple(memory.shape), numpy_name(memory.dtype)
    if size is not None and np.broadcast_shapes(size) != shape:
        raise ValueError(f"size is {size}, but out has shape {shape}")
    if dtype is not None and dtype_name(dtype) != found:
        raise TypeError(f"dtype is {dtype_name(dtype)}, but out has {found}")


def new_output(method: Method, named: dict[str, Any], size: Any, dtype: Any) -> Any:
    """An array with the inputs' shape and type, unless `size` and `dtype` say otherwise."""
    if dtype is None:
        floats = filter(None, (float_type(named[name]) for name in method.inputs))
        follows = method.usual_dtype.kind == "f" and [*map(numpy_dtype, floats)]
        dtype = np.result_type(*follows) if follows else method.usual_dtype
    if size is None:
        shapes = (as_numpy(named[name], name).shape for name in method.inputs)
        size = np.broadcast_shapes(*shapes)
        size = size[:-1] if WEIGHTS in named else size
    return np.empty(size, numpy_dtype(dtype))


def input_dtype(method: Method, value: Any, out: Memory) -> str:
    if method.usual_dtype.kind == "f" and "f" in out.dtype:
        return numpy_name(out.dtype)
    # What `torch.tensor` makes of Python's floats.
    return float_type(value) or "float32"


def count_rows(weights: tuple[int, ...], out: tuple[int, ...]) -> int:
    rows = weights[:-1]
    if not weights or rows not in (out, out[:-1]):
        raise ValueError(
            f"weights of shape {weights} need an output of shape {rows}, "
            f"or with one more dimension for the samples, but it has {out}"
        )
    return math.prod(rows)
