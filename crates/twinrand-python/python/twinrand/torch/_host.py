"""The stream of the GPU machine's CPU, where the local PyTorch has another."""

import functools
import platform
import sys
from typing import Any

import torch
from torch import Tensor

from .._arrays import tensor_memory
from .._draw import Method
from .._native import Engine
from . import _position
from ._compat import INSTALLED
from ._strides import memory_order


@functools.cache
def local_platform() -> str:
    """Its name among `TorchCpu`'s platforms."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return "arm"
    if torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return "portable"
    return "linux" if sys.platform == "linux" else sys.platform


def engine_for(version: tuple[int, ...]) -> Engine | None:
    """None if the local stream is that of x86-64 Linux at this release."""
    lacks_mkl = version <= (2, 6) and not torch.backends.mkl.is_available()
    if version == INSTALLED and local_platform() == "linux" and not lacks_mkl:
        return None
    return Engine.torch_cpu(0, "linux", ".".join(map(str, version)))


def draw(
    engine: Engine,
    method: Method,
    out: Tensor,
    arguments: tuple[object, ...],
    generator: torch.Generator,
) -> Tensor:
    packed = target = out
    given: list[Any] = [*arguments]
    if method.inputs:
        # With inputs the library takes no strides. PyTorch goes by the output's.
        order = memory_order(out)
        target = out.permute(order)
        packed = target.contiguous()
        given = [
            (it.permute(order) if it.shape == out.shape else it).contiguous()
            if isinstance(it, Tensor)
            else it
            for it in given
        ]
    memory, *given = (
        tensor_memory(torch, it) if isinstance(it, Tensor) else it
        for it in (packed, *given)
    )
    with _position.lock:
        engine.set_rng_state(generator.get_state().numpy().tobytes())
        engine.fill(method.operator, tuple(given), memory)
        state = bytearray(engine.rng_state())
        generator.set_state(torch.frombuffer(state, dtype=torch.uint8))
    if packed is not target:
        target.copy_(packed)
    return out
