"""A line of JSON for each draw, whoever makes it."""

import functools
import hashlib
import json
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._diff import Draw
from .._native import Hardware
from . import _host, _places, _position
from ._scope import current_card, draws_for_gpu, is_called_from

# Whose frames are not the caller's.
MACHINERY = "torch", "twinrand", "contextlib"


class Subject(NamedTuple):
    """What a line says of a draw. A fused kernel's values cannot be seen."""

    operator: str
    shape: list[int]
    dtype: torch.dtype
    values: Tensor | None = None


class Trace(threading.local):
    file: int | None = None
    # An operator's inner draws are part of it.
    is_inside_draw = False


trace = Trace()


def start(path: str) -> None:
    # Each line is one write, so several processes can share the file.
    Trace.file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)


def recorded(
    run: Callable[[], Any],
    describe: Callable[[Any], Subject],
    tensor: Tensor,
    generator: torch.Generator | None = None,
    *,
    always_draws: bool = False,
) -> Any:
    """Runs an operator, and writes a line if it has drawn for `tensor`'s device."""
    if trace.file is None or trace.is_inside_draw or _places.is_tracing():
        return run()
    # The compiler times kernels on random inputs, and puts the generator back.
    if is_called_from("torch._inductor.compile_fx"):
        return run()
    is_gpu = _places.is_on_gpu(tensor)
    holder = _position.holder_for(tensor, generator)
    # A graph's replays pass Python by, and nothing may be read during its capture.
    is_unseen = is_gpu and torch.cuda.is_current_stream_capturing()
    with _position.lock:
        before = (None, None) if is_unseen else position(holder)
        trace.is_inside_draw = True
        try:
            result = run()
        finally:
            trace.is_inside_draw = False
        if is_unseen or always_draws or position(holder) != before:
            operator, shape, dtype, values = describe(result)
            draw = Draw(
                process_name(),
                f"cuda:{max(0, tensor.get_device())}" if is_gpu else tensor.device.type,
                operator,
                shape,
                str(dtype).removeprefix("torch."),
                before[0],
                before[1],
                None if is_unseen or values is None else digest(values),
                caller(),
                *machine(tensor, is_gpu),
            )
            os.write(trace.file, f"{json.dumps(draw._asdict())}\n".encode())
    return result


def position(generator: Any) -> tuple[int, int | str]:
    """A CPU's generator does not count, so a hash of its state stands for its offset."""
    is_cpu = generator.device.type == "cpu"
    place = digest(generator.get_state()) if is_cpu else generator.get_offset()
    return generator.initial_seed(), place


def digest(values: Tensor) -> str:
    with torch._C._DisableTorchDispatch():
        packed = torch.empty(values.numel(), dtype=values.dtype, device="cpu")
        packed.copy_(values.detach().flatten())
        data = packed.view(torch.uint8).numpy() if len(packed) else b""
    return hashlib.sha256(data).hexdigest()[:16]


def caller() -> str:
    frame: FrameType | None = sys._getframe()
    while frame:
        module = str(frame.f_globals.get("__name__")).partition(".")[0]
        if module not in MACHINERY:
            return f"{frame.f_code.co_filename}:{frame.f_lineno}"
        frame = frame.f_back
    return "a thread of PyTorch's"


def process_name() -> str:
    """The same for the same process in another run."""
    name = f"rank {os.environ['RANK']}" if "RANK" in os.environ else "main"
    if multiprocessing.parent_process():
        name += f"/{multiprocessing.current_process().name}"
    return name


def machine(tensor: Tensor, is_gpu: bool) -> tuple[str, str]:
    """The card or the platform whose stream it is, and the release."""
    card = current_card()
    release = card.version if card else torch.__version__.split(".")[:2]
    if card and (is_gpu or draws_for_gpu(tensor)):
        name = model_name(card.name)
    elif is_gpu:
        name = model_name(torch.cuda.get_device_name(tensor.device))
    else:
        name = "linux" if card else _host.local_platform()
    return name, ".".join(map(str, release))


@functools.cache
def model_name(name: str) -> str:
    """One spelling for each card."""
    try:
        [(model, _)] = Hardware(name).models
    except ValueError:
        return name
    return model
