"""From a method's `size`, `dtype` and `out` to a call of the engine."""

import math
from collections.abc import Sequence
from typing import Any, Protocol, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._arrays import export, export_numpy, is_array
from ._native import Engine, Memory, Operator


class HasDlpack(Protocol):
    def __dlpack_device__(self) -> Any: ...


class HasCudaInterface(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


Array = HasDlpack | HasCudaInterface
Input = Array | ArrayLike
Size = SupportsIndex | Sequence[SupportsIndex]
DType = DTypeLike | None

# The number of rows of a matrix is not asked for, since the array has a shape.
ROWS = "rows"
# The one input whose shape is not the output's.
WEIGHTS = "weights"


class Method:
    """What a call needs to know of an operator."""

    def __init__(self, operator: Operator) -> None:
        self.operator = operator
        self.kinds = {name: kind for name, kind, _ in operator.parameters}
        self.inputs = [name for name, kind in self.kinds.items() if kind == "Input"]
        letter, bits = operator.usual_dtype[0], int(operator.usual_dtype[1:])
        self.usual_dtype = np.dtype(f"{letter}{bits // 8}")


CURAND = {operator.name: Method(operator) for operator in Operator.of_curand()}
TORCH = {operator.name: Method(operator) for operator in Operator.of_torch()}


class Draws:
    _engine: Engine

    def _draw(
        self,
        method: Method,
        arguments: tuple[Any, ...],
        size: Any,
        dtype: Any,
        out: Any,
    ) -> Any:
        if out is not None:
            if size is not None or dtype is not None:
                require_agreement(out, size, dtype)
            if method.inputs:
                named = dict(zip(method.kinds, arguments))
                return self._fill_from_arrays(method, named, out)
            memory, gpu, must_wait = export(out, True)
            self._engine.fill(method.operator, arguments, memory, gpu)
            if must_wait and gpu:
                gpu.synchronize()
            return out
        if method.inputs:
            named = dict(zip(method.kinds, arguments))
            out = new_output(method, named, size, dtype)
            self._fill_from_arrays(method, named, out)
        else:
            dtype = method.usual_dtype if dtype is None else dtype
            out = np.empty(() if size is None else size, dtype)
            self._engine.fill(method.operator, arguments, export_numpy(out))
        return out.item() if size is None and out.ndim == 0 else out

    def _fill_from_arrays(self, method: Method, named: dict[str, Any], out: Any) -> Any:
        memory, gpu, must_wait = export(out, True)
        shape = tuple(Memory.of(memory).shape)
        for name, kind in method.kinds.items():
            if kind not in ("Input", "Output"):
                continue
            array = named[name]
            if kind == "Input" and (isinstance(out, np.ndarray) or not is_array(array)):
                array = host_input(method, name, array, out, shape)
            named[name] = Memory.of(export(array, kind == "Output")[0])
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
        self._engine.fill(method.operator, tuple(named.values()), memory, gpu)
        if must_wait and gpu:
            gpu.synchronize()
        return out


def require_agreement(out: Any, size: Any, dtype: Any) -> None:
    shape = tuple(Memory.of(export(out, False)[0]).shape)
    if size is not None and np.broadcast_shapes(size) != shape:
        raise ValueError(f"size is {size}, but out has shape {shape}")
    if dtype is not None and dtype != out.dtype:
        name = np.dtype(dtype).name
        if name != str(out.dtype).rpartition(".")[2]:
            raise TypeError(f"dtype is {name}, but out has {out.dtype}")


def new_output(method: Method, named: dict[str, Any], size: Any, dtype: Any) -> Any:
    """An array with the inputs' shape and type, unless `size` and `dtype` say otherwise."""
    arrays = [
        np.asarray(named[name]) for name in method.inputs if is_array(named[name])
    ]
    if dtype is None:
        floats = [array.dtype for array in arrays if array.dtype.kind not in "biu"]
        follows = floats and method.usual_dtype.kind == "f"
        dtype = np.result_type(*floats) if follows else method.usual_dtype
    if size is None:
        size = np.broadcast_shapes(*(np.shape(named[name]) for name in method.inputs))
        size = size[:-1] if WEIGHTS in named else size
    return np.empty(size, dtype)


def host_input(
    method: Method, name: str, value: Any, out: Any, shape: tuple[int, ...]
) -> Any:
    """Converts and broadcasts a parameter, as NumPy's generators do."""
    array = np.asarray(value)
    if method.usual_dtype.kind == "f" and isinstance(out, np.ndarray):
        array = array.astype(out.dtype, casting="same_kind", copy=False)
    elif not is_array(value) or array.dtype.kind in "biu":
        # What `torch.tensor` makes of Python's floats.
        array = array.astype(np.float32, casting="same_kind")
    if name != WEIGHTS and array.shape != shape:
        array = np.broadcast_to(array, shape).copy()
    return array


def count_rows(weights: tuple[int, ...], out: tuple[int, ...]) -> int:
    rows = weights[:-1]
    if not weights or rows not in (out, out[:-1]):
        raise ValueError(
            f"weights of shape {weights} need an output of shape {rows}, "
            f"or with one more dimension for the samples, but it has {out}"
        )
    return math.prod(rows)
