"""What `torch.cuda` and `torch.accelerator` ask the driver.

The answers are given in `torch._C`, so the public functions stay as programs and the
compiler have imported them.
"""

import contextlib
import inspect
import time
import types
from collections.abc import Iterator
from typing import Any

import torch

from ..._imports import once_imported
from .._compat import INSTALLED
from .._patch import all_patched, patched
from .._places import GPU
from .._refusals import refusal
from .._scope import open_scopes
from .devices import require_ordinal

# No preset has a card's memory. Nothing is counted against it.
MEMORY = 80 * 2**30


def nothing(*_args: object, **_kwargs: object) -> None:
    pass


def properties(ordinal: int) -> types.SimpleNamespace:
    card = next(it.card for it in open_scopes[::-1] if it.card and it.card.is_machine)
    hardware = card.hardware
    name = hardware.models[0][0] if len(hardware.models) == 1 else card.name
    major, minor = min(card.capabilities, default=(8, 0))
    return types.SimpleNamespace(
        name=f"NVIDIA {name.upper().replace('-', ' ')}",
        major=major,
        minor=minor,
        total_memory=MEMORY,
        multi_processor_count=hardware.multiprocessors,
        max_threads_per_multi_processor=hardware.threads,
        max_threads_per_block=1024,
        warp_size=32,
        is_integrated=0,
        is_multi_gpu_board=0,
        uuid=f"virtual-{ordinal}",
    )


class Event:
    """All work is done by the time that it has been asked for."""

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        self._time: float | None = None

    def record(self, stream: object = None) -> None:
        self._time = time.perf_counter()

    def elapsed_time(self, end_event: "Event") -> float:
        if self._time is None or end_event._time is None:
            raise ValueError(
                "Both events must be recorded before calculating elapsed time."
            )
        return (end_event._time - self._time) * 1e3

    def query(self) -> bool:
        return True

    wait = synchronize = nothing


class Stream(torch.Stream):  # type: ignore[misc]
    device, device_index, cuda_stream, priority = GPU, 0, 0, 0

    def __new__(cls, *_args: object, **_kwargs: object) -> Any:
        return super().__new__(cls, "cpu")

    def __enter__(self) -> Any:
        return self

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    def query(self) -> bool:
        return True

    __init__ = __exit__ = wait_event = wait_stream = synchronize = nothing


if INSTALLED < (2, 6):
    # The compiler checks for these.
    torch._streambase._EventBase.register(Event)
    torch._streambase._StreamBase.register(Stream)


class CUDAGraph:
    def __init__(self, *_args: object, **_kwargs: object) -> None:
        raise refusal(
            "a CUDA graph on the virtual GPU",
            way_round="Call the function itself, which draws the same.",
        )


def cudnn_version() -> int | None:
    """That which PyTorch was built with, since none is loaded."""
    if not hasattr(torch._C, "_cudnn"):
        return None
    major, minor, patch = torch._C._cudnn.getCompileVersion()
    return int(major * 10_000 + minor * 100 + patch)


def exchange(ordinal: int) -> int:
    require_ordinal(ordinal)
    return -1 if ordinal < 0 else 0


def statistics(_ordinal: int) -> dict[str, Any]:
    zeros = dict.fromkeys(["current", "peak", "allocated", "freed"], 0)
    pools = dict.fromkeys(["all", "small_pool", "large_pool"], zeros)
    sizes = "allocated", "reserved", "active", "requested", "inactive_split"
    pooled = [
        *(f"{it}_bytes" for it in sizes),
        "allocation",
        "active",
        "segment",
        "inactive_split",
    ]
    return {
        **dict.fromkeys(pooled, pools),
        **dict.fromkeys(["oversize_allocations", "oversize_segments"], zeros),
        **dict.fromkeys(["num_ooms", "num_alloc_retries"], 0),
    }


IDLE = """
    _cuda_synchronize _cuda_emptyCache _cuda_ipc_collect _cuda_setStream _cuda_setMemoryFraction
    _cuda_resetPeakMemoryStats _cuda_resetAccumulatedMemoryStats _cuda_clearCublasWorkspaces
    _host_emptyCache _accelerator_synchronizeDevice _accelerator_setStream _accelerator_emptyCache
    _accelerator_resetPeakStats _accelerator_resetAccumulatedStats
"""
DRIVER = {
    **dict.fromkeys(IDLE.split(), nothing),
    "_cuda_getDeviceCount": lambda: 1,
    "_cuda_getDevice": lambda: 0,
    "_cuda_setDevice": require_ordinal,
    "_cuda_getArchFlags": lambda: "",
    "_cuda_getCurrentStream": lambda _: (0, 0, 0),
    "_cuda_getDefaultStream": lambda _: (0, 0, 0),
    "_cuda_getCurrentRawStream": lambda _: 0,
    "_cuda_memoryStats": statistics,
    "_get_accelerator": lambda *_: torch.device("cuda"),
    "_accelerator_getAccelerator": lambda: torch.device("cuda"),
    "_accelerator_deviceCount": lambda: 1,
    "_accelerator_getDeviceIndex": lambda: 0,
    "_accelerator_setDeviceIndex": require_ordinal,
    "_accelerator_exchangeDevice": exchange,
    "_accelerator_maybeExchangeDevice": exchange,
    "_accelerator_getStream": Stream,
    "_accelerator_isAllocatorInitialized": lambda: True,
    "_accelerator_getDeviceStats": statistics,
    "_accelerator_getMemoryInfo": lambda _: (MEMORY, MEMORY),
    # `DataParallel` over one GPU.
    "_scatter": lambda tensor, *_: [tensor.cuda()],
    "_mps_is_available": lambda: False,
}
MODULE = {
    "_initialized": True,
    "_cached_device_count": 1,
    "_get_device_properties": properties,
    "_exchange_device": exchange,
    "_maybe_exchange_device": exchange,
    "_cudart": types.SimpleNamespace(
        cudaMemGetInfo=lambda _: (MEMORY, MEMORY),
        cudaProfilerStart=lambda: 0,
        cudaProfilerStop=lambda: 0,
        cudaError=types.SimpleNamespace(success=0),
    ),
    "Stream": Stream,
    "Event": Event,
    "CUDAGraph": CUDAGraph,
}
MARKERS = "rangePushA", "rangePop", "markA", "rangeStartA", "rangeEnd"


def apart(answers: dict[str, Any]) -> dict[str, Any]:
    """The compiler tells functions by their identity, so no two names may share one."""

    def own(function: Any) -> Any:
        return lambda *args, **kwargs: function(*args, **kwargs)

    return {
        name: own(it) if inspect.isfunction(it) else it for name, it in answers.items()
    }


ANSWERS = {torch._C: apart(DRIVER), torch.cuda: apart(MODULE)}


def profiling_the_cpu(original: Any) -> Any:
    """The profiler would ask the driver for two events at each operator."""

    def start(*args: object, **kwargs: object) -> None:
        kwargs.pop("use_cuda", None)
        original(*args, **kwargs | {"use_cpu": True, "use_device": None})

    return start


@contextlib.contextmanager
def answering() -> Iterator[None]:
    profile = torch.autograd.profiler.profile
    with (
        all_patched(torch._C, **ANSWERS[torch._C]),
        all_patched(torch.cuda, **ANSWERS[torch.cuda]),
        patched(torch.cuda.graphs, "_cuda_isCurrentStreamCapturing", lambda: False),
        patched(
            torch.cuda.nvtx,
            "_nvtx",
            types.SimpleNamespace(**dict.fromkeys(MARKERS, nothing)),
        ),
        patched(profile, "__init__", profiling_the_cpu(profile.__init__)),
        patched(torch.nn.parallel._functions, "_get_stream", Stream),
        patched(torch.backends.cuda, "is_built", lambda: True),
        patched(torch.backends.cudnn.m, "version", cudnn_version),
        patched(torch.backends.cudnn.m, "is_acceptable", lambda _: False),
        # Lest the compiler ask an installed Triton for its driver.
        once_imported(
            "torch._dynamo.device_interface",
            lambda it: patched(it.CudaInterface, "is_available", staticmethod(bool)),
        ),
        # Lest an RNN ask cuDNN for a layout of its weights.
        patched(torch.nn.RNNBase, "flatten_parameters", nothing),
    ):
        # It keeps its first answer.
        forget = getattr(
            getattr(torch, "get_device_module", None), "cache_clear", nothing
        )
        forget()
        try:
            yield
        finally:
            forget()
