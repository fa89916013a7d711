"""Prints python/twinrand/_methods.py, from the installed package's list of operators.

The methods are written out so that editors and type checkers can read them.
"""

from twinrand._draw import ROWS
from twinrand._native import Operator

HEAD = '''\
# `cargo xtask python --write` writes this file, from the library's operators.
# fmt: off
"""The generators' sampling methods."""

from typing import Any, TypeVar, overload

from numpy.typing import NDArray

from ._draw import (
    CURAND,
    CUTLASS4,
    PADDLE,
    ROCRAND,
    TORCH,
    Array,
    Draws,
    DType,
    Input,
    Size,
)

Out = TypeVar("Out", bound=Array)
'''

TYPES = {
    "Real": "float",
    "Integer": "int",
    "Flag": "bool",
    "Input": "Input",
    "Output": "Array",
}

METHOD = '''
    @overload
    def {name}(self, {declared}*, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def {name}(self, {declared}*, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def {name}(self, {declared}size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def {name}(self, {declared}size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """{summary}

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default {dtype}).
        """
        return self._draw({table}["{name}"], {arguments}, size, dtype, out)
'''


def method(table: str, operator: Operator) -> str:
    declared, may_default = "", True
    for name, kind, default in reversed(operator.parameters):
        if name == ROWS:
            continue
        # Python has no parameter with a default before one without.
        may_default = may_default and default is not None
        optional = " | None" if default == "None" else ""
        value = f" = {default}" if may_default else ""
        declared = f"{name}: {TYPES[kind]}{optional}{value}, {declared}"
    names = ["None" if name == ROWS else name for name, _, _ in operator.parameters]
    has_input = any(kind == "Input" for _, kind, _ in operator.parameters)
    follows = has_input and operator.usual_dtype.startswith("f")
    return METHOD.format(
        name=operator.name,
        declared=declared,
        summary=operator.summary,
        dtype="the input's" if follows else operator.usual_dtype,
        table=table,
        arguments=f"({', '.join(names)}{',' if len(names) == 1 else ''})",
    )


def source() -> str:
    families = {
        "Curand": Operator.of_curand(),
        "Torch": Operator.of_torch(),
        "Rocrand": Operator.of_rocrand(),
        "Paddle": Operator.of_paddle(),
        "Cutlass4": Operator.of_cutlass4(),
    }
    return HEAD + "".join(
        f"\n\nclass {family}Methods(Draws):"
        + "".join(method(family.upper(), operator) for operator in operators)
        for family, operators in families.items()
    )


if __name__ == "__main__":
    print(source(), end="")
