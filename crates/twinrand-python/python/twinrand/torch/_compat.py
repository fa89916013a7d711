"""What differs between the releases of PyTorch that we run on."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._C._dynamo import eval_frame

INSTALLED = tuple(map(int, torch.__version__.split(".")[:2]))
if INSTALLED < (2, 1):
    raise ImportError(
        f"twinrand.torch needs PyTorch 2.1 or later, and this is {torch.__version__}"
    )

# Whether a kernel can be handed its call's dispatch keys, and go on with them.
HAS_KEYSETS = INSTALLED >= (2, 4)
# Whether Dynamo can be told what to do in all that a function calls.
HAS_STRATEGIES = not hasattr(eval_frame, "skip_code")
UNTRACED = "it belongs to twinrand"

# The mode in which the compiler traces, or None.
fake_mode: Callable[[], object] = (
    functools.partial(torch._C._get_dispatch_mode, torch._C._TorchDispatchModeKey.FAKE)
    if INSTALLED >= (2, 2)
    else torch._guards.detect_fake_mode
)


def require(oldest: tuple[int, int], what: str) -> None:
    if INSTALLED < oldest:
        raise NotImplementedError(
            f"{what} needs PyTorch {oldest[0]}.{oldest[1]} or later, "
            f"and this is {torch.__version__}"
        )


def untraced(function: Callable[..., Any]) -> Callable[..., Any]:
    """`torch.compiler.disable`, without the seconds that importing the compiler takes.
    Where it can, it marks the function itself, which costs a call nothing."""
    if HAS_STRATEGIES:
        set_strategy(getattr(function, "func", function), eval_frame._FrameAction.SKIP)
    else:
        function = with_dynamo_off(function)
    # Dynamo's own mark, with which it ends a graph at the call.
    vars(function).update(_torchdynamo_disable=True, _torchdynamo_disable_msg=UNTRACED)
    return function


def with_dynamo_off(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: object, **kwargs: object) -> Any:
        prior = eval_frame.set_eval_frame(None)
        try:
            return function(*args, **kwargs)
        finally:
            eval_frame.set_eval_frame(prior)

    return skipped(call)


def skipped(function: Callable[..., Any]) -> Callable[..., Any]:
    """Dynamo may follow a call of it from a graph, but starts no graph in it."""
    if HAS_STRATEGIES:
        set_strategy(function, eval_frame._FrameAction.DEFAULT)
    else:
        eval_frame.skip_code(function.__code__)
    return function


def set_strategy(function: Any, for_callees: object) -> None:
    strategy = eval_frame._FrameExecStrategy(eval_frame._FrameAction.SKIP, for_callees)
    eval_frame.set_code_exec_strategy(function.__code__, strategy)


class Keyless(functools.partial[Any]):
    """A kernel that does without its call's dispatch keys, which are slow to hand over."""


def composed(op: Any, /, *args: object, **kwargs: object) -> Any:
    """PyTorch's own form of an operator that is made of others."""
    return op._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)


def register(library: Any, op: Any, kernel: Callable[..., Any], key: str) -> None:
    """The kernel's first argument is the call's dispatch keys."""
    if isinstance(inspect.unwrap(kernel), Keyless):
        library.impl(op, kernel, key)
    elif HAS_KEYSETS:
        library.impl(op, kernel, key, with_keyset=True)
    else:
        library.impl(op, untraced(given_keys(kernel)), key)


def given_keys(kernel: Callable[..., Any]) -> Callable[..., Any]:
    def without_keys(*args: object, **kwargs: object) -> Any:
        tensors = (it for it in (*args, *kwargs.values()) if isinstance(it, Tensor))
        keys, *others = map(torch._C._dispatch_keys, tensors)
        for other in others:
            keys = keys | other
        return kernel(keys, *args, **kwargs)

    return without_keys


def run_on_device(op: Any, keys: Any, /, *args: object, **kwargs: object) -> Any:
    """Goes on from a kernel of BackendSelect's."""
    key_of = torch._C.DispatchKey
    below = keys & torch._C._dispatch_keyset_full_after(key_of.BackendSelect)
    if HAS_KEYSETS:
        return op.redispatch(below, *args, **kwargs)
    device = below.highestPriorityTypeId()
    candidates = (
        device,
        key_of.CompositeExplicitAutogradNonFunctional,
        key_of.CompositeExplicitAutograd,
        key_of.CompositeImplicitAutograd,
    )
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    key = next((it for it in candidates if has_kernel(op.name(), it)), device)
    return op._op_dk(key, *args, **kwargs)


def destroy(library: Any) -> None:
    if INSTALLED >= (2, 2):
        library._destroy()
    # 2.3 and before forget the names only when the object is collected.
    torch.library._impls -= library._op_impls
    library._op_impls.clear()
    library.m = None
