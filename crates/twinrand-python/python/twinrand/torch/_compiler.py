"""`torch.compile` in a block: what Dynamo sees of devices, and when its code may be used again."""

import contextlib
import dataclasses
import sys
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import torch
from torch._subclasses.fake_tensor import FakeTensor

from .._imports import once_imported
from . import _compat, _inductor
from ._inductor import UNNUMBERED
from ._patch import all_patched, patched
from ._places import CPU, GPU, TRACED_GPU, virtual
from ._refusals import Refusal, refusal
from ._scope import current_card


class Compilations:
    # The last code that Dynamo had made when the last block closed.
    known: object = None


def machine() -> object:
    """What compiled code takes for granted."""
    card = current_card()
    return card and (card.name, card.release, card.is_machine, virtual.is_plugged_in)


@contextlib.contextmanager
def following() -> Iterator[None]:
    with (
        fakes_on_traced_gpu(),
        once_imported("torch._dynamo.variables.tensor", showing_the_gpu),
        once_imported("torch._dynamo.output_graph", guarding_graphs),
        once_imported("torch._inductor.compile_fx", _inductor.compiling_as_the_card),
    ):
        forget_code_from_outside()
        try:
            yield
        finally:
            Compilations.known = last_compiled()


def last_compiled() -> object:
    frames = sys.modules.get("torch._dynamo.convert_frame")
    codes = getattr(getattr(frames, "output_codes", None), "seen", [])
    return codes[-1] if codes else None


def forget_code_from_outside() -> None:
    """It has no guard against a block, and would draw its own numbers."""
    if (last := last_compiled()) and last is not Compilations.known:
        torch._dynamo.reset()


@contextlib.contextmanager
def fakes_on_traced_gpu() -> Iterator[None]:
    original_new, original_device = FakeTensor.__new__, vars(FakeTensor)["device"]

    def new(
        cls: Any, mode: Any, elem: Any, device: Any, *rest: Any, **more: Any
    ) -> Any:
        device = torch.device(device)
        if device == UNNUMBERED or (device.type == "cuda" and virtual.is_plugged_in):
            device = TRACED_GPU if virtual.is_plugged_in else CPU
        return original_new(cls, mode, elem, device, *rest, **more)

    def device(fake: Any) -> Any:
        found = original_device.fget(fake)
        # Whether Inductor fuses a hand-written attention, dropout and all, depends on it.
        is_asked = sys._getframe(1).f_code.co_filename.endswith("fuse_attention.py")
        return GPU if is_asked and _inductor.stands_for_gpu(found) else found

    def describe(*args: object, **kwargs: object) -> Any:
        found = original_describe(*args, **kwargs)
        is_marked = virtual.is_plugged_in and found.device == GPU
        return dataclasses.replace(found, device=TRACED_GPU) if is_marked else found

    with contextlib.ExitStack() as changes:
        if _compat.INSTALLED >= (2, 4):
            describer = torch._subclasses.meta_utils.MetaTensorDescriber
            original_describe = describer.describe_tensor
            changes.enter_context(patched(describer, "describe_tensor", describe))
            methods = {"__new__": staticmethod(new), "device": property(device)}
            changes.enter_context(all_patched(FakeTensor, **methods))
        yield


@contextlib.contextmanager
def showing_the_gpu(variables: Any) -> Iterator[None]:
    """The program's own code sees `cuda`, while the compiler traces it too."""
    variable = variables.TensorVariable
    original = variable.specialize

    def specialize(value: Any) -> dict[str, Any]:
        found: dict[str, Any] = original(value)
        return found | {"device": GPU} if found["device"] == TRACED_GPU else found

    def is_cpu(tensor: Any, _translator: object) -> Any:
        return variables.ConstantVariable.create(tensor.device.type == "cpu")

    methods = {"specialize": staticmethod(specialize), "method_attr_is_cpu": is_cpu}
    with all_patched(variable, **methods):
        yield


@contextlib.contextmanager
def guarding_graphs(graphs: Any) -> Iterator[None]:
    original = graphs.OutputGraph.call_user_compiler
    original_subgraph = graphs.OutputGraph.compile_subgraph

    def call_user_compiler(graph: Any, *args: object, **kwargs: object) -> Any:
        if not current_card():
            return original(graph, *args, **kwargs)
        if _compat.INSTALLED < _inductor.OLDEST:
            if virtual.is_plugged_in:
                what = (
                    f"torch.compile on a virtual GPU with PyTorch {torch.__version__}"
                )
                return raising(refusal(what, way_round="Install PyTorch 2.9 or later."))
            return original(graph, *args, **kwargs)
        add_guards(graph)
        try:
            # A graph from the cache would have the choices of the card that made it.
            with torch._functorch.config.patch(enable_autograd_cache=False):
                return original(graph, *args, **kwargs)
        except Exception as error:
            if isinstance(cause := getattr(error, "inner_exception", None), Refusal):
                return raising(cause)
            raise

    def compile_subgraph(graph: Any, *args: Any, **kwargs: Any) -> Any:
        reasons = (getattr(it, "reason", "") for it in (*args, *kwargs.values()))
        if current_card() and any(_compat.UNTRACED in str(it) for it in reasons):
            raise refusal(
                "this compiled function, whose graph would end at a call that twinrand "
                "has replaced, and so draw other seeds",
                "move that call out of the compiled function",
            )
        return original_subgraph(graph, *args, **kwargs)

    with contextlib.ExitStack() as changes:
        owner = graphs.OutputGraph
        changes.enter_context(patched(owner, "call_user_compiler", call_user_compiler))
        if _compat.INSTALLED >= _inductor.OLDEST:
            changes.enter_context(patched(owner, "compile_subgraph", compile_subgraph))
        yield


def raising(error: Refusal) -> Callable[..., NoReturn]:
    """After an error of its compiler's, Dynamo may run the function with eager mode's numbers."""

    def refuse(*_inputs: object) -> NoReturn:
        raise error

    return refuse


def add_guards(graph: Any) -> None:
    from torch._dynamo.guards import GuardBuilder, install_guard
    from torch._dynamo.source import AttrSource, GlobalStateSource

    now = machine()

    def same_machine(builder: Any, _guard: object) -> None:
        check = _compat.untraced(lambda _frame: machine() == now)
        builder.guard_manager.root.add_lambda_guard(
            check, ["twinrand's card"], *[None] * (_compat.INSTALLED >= (2, 11))
        )

    install_guard(GlobalStateSource().make_guard(same_machine))
    if virtual.is_plugged_in:
        # Dynamo's own check of a tensor's device does not see a mark.
        for argument in graph.graphargs:
            if (
                isinstance(argument.fake_tensor, FakeTensor)
                and not argument.pass_arg_as_tensor
            ):
                is_cuda = AttrSource(argument.source, "is_cuda")
                install_guard(is_cuda.make_guard(GuardBuilder.EQUALS_MATCH))
