"""The release of the installed PyTorch, found without importing it."""

import ast
import functools
import importlib.util
import sys
from pathlib import Path
from typing import Any

from ._native import release_of, releases


def default_release(*, of_gpu: bool) -> str | None:
    """None if there is no PyTorch. Only a GPU's numbers depend on the build's CUDA."""
    build = installed_build()
    if "__version__" not in build:
        return None
    version = build["__version__"].partition("+")[0]
    # Not the version's own suffix, which the builds of conda and of NVIDIA lack.
    if of_gpu and build.get("cuda"):
        version += "+cu" + "".join(build["cuda"].split(".")[:2])
    try:
        return release_of(version)
    except ValueError:
        oldest, *_, newest = releases()
        raise ValueError(
            f"the default release is the installed PyTorch's, and the numbers of {version} "
            f"are not known. Name a release from {oldest} to {newest} to get its numbers, "
            f'as in release="{newest}"'
        ) from None


def installed_build() -> dict[str, Any]:
    """The variables of `torch.version`, or none."""
    if module := sys.modules.get("torch.version"):
        return vars(module)
    try:
        spec = importlib.util.find_spec("torch")
    except (ImportError, ValueError):
        # Something blocks the import, or has put a stand-in there.
        return {}
    # A folder that happens to have the name has no origin.
    return constants_beside(spec.origin) if spec and spec.origin else {}


@functools.cache
def constants_beside(origin: str) -> dict[str, Any]:
    path = Path(origin).with_name("version.py")
    if not path.is_file():
        raise ValueError(
            f"the installed PyTorch has no {path}: import it first, or name a release"
        )
    constants = {}
    for line in ast.parse(path.read_bytes()).body:
        match line:
            case ast.Assign([ast.Name(name)], ast.Constant(value)) | ast.AnnAssign(
                ast.Name(name), _, ast.Constant(value)
            ):
                constants[name] = value
    return constants
