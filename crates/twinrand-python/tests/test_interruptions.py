"""Other threads and signals, in the middle of a draw or of a block's opening."""

import contextlib
import gc
import random
import signal
import sys
import threading
import time

import pytest
import torch
import torch.nn.functional as F
from torch.utils.data import RandomSampler

from twinrand import TorchCuda
from twinrand.torch import as_card

with_timers = pytest.mark.skipif(
    not hasattr(signal, "setitimer"), reason="there are no timers"
)


@contextlib.contextmanager
def repeating(work):
    done, interval = threading.Event(), sys.getswitchinterval()

    def repeat():
        while not done.is_set():
            work()

    thread = threading.Thread(target=repeat)
    sys.setswitchinterval(1e-6)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)


@pytest.mark.parametrize(
    "work",
    [
        lambda: torch.randn(20_000),
        lambda: F.alpha_dropout(torch.ones(20_000).bfloat16(), training=True),
    ],
)
def test_a_seed_is_kept_while_another_thread_draws(work):
    with as_card("a100"), repeating(work):
        for seed in range(500):
            torch.default_generator.manual_seed(seed)
            time.sleep(0.0005)
            assert torch.initial_seed() == seed


def test_a_loaders_draws_are_kept_while_another_thread_draws():
    def orders():
        torch.manual_seed(5)
        return [list(RandomSampler(range(20))) for _ in range(1000)]

    expected = orders()
    with as_card("a100"), repeating(lambda: torch.randn(9)):
        assert orders() == expected


@contextlib.contextmanager
def handling_alarms(handler):
    before = signal.signal(signal.SIGALRM, handler)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


@with_timers
def test_a_signal_handler_draws_numbers_of_its_own():
    firsts, handled = [], []

    def handler(*_):
        with as_card("a100"):
            handled.append(torch.rand(20_000)[0].item())
        if len(handled) < 200:
            signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 1e-3))

    torch.manual_seed(5)
    with as_card("a100"), handling_alarms(handler):
        handler()
        while len(handled) < 200:
            with as_card("a100"):
                firsts.append(torch.rand(20_000)[0].item())
    rng, found = TorchCuda(5, "a100"), firsts + handled
    assert sorted(found) == sorted(rng.uniform(size=20_000)[0].item() for _ in found)


def changeable():
    return (
        *map(torch._C._dispatch_dump, ["aten::normal_", "aten::dropout"]),
        torch.nn.init._no_grad_trunc_normal_,
        torch.cuda.manual_seed,
        dict(vars(torch.autograd.function.BackwardCFunction)),
        dict(vars(torch.utils.checkpoint._CheckpointFrame)),
    )


@with_timers
def test_ctrl_c_leaves_pytorch_as_it_was():
    def use_a_block():
        with as_card("a100"):
            torch.rand(3)

    use_a_block()
    # Python drops an interrupt that lands in a finaliser, such as of earlier tests' garbage.
    gc.collect()
    before, start = changeable(), time.perf_counter()
    use_a_block()
    duration = time.perf_counter() - start
    with handling_alarms(signal.default_int_handler):
        for _ in range(500):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-6, duration))
                use_a_block()
                time.sleep(1)
            assert changeable() == before


def test_a_handlers_block_may_come_just_before_ours_opens():
    class Interrupted(as_card):
        def _prepare(self):
            super()._prepare()
            with as_card("2x256"):
                pass

    before = changeable()
    torch.manual_seed(5)
    with Interrupted("1x256"):
        found = torch.rand(999).numpy()
    assert found.tobytes() == TorchCuda(5, "1x256").uniform(size=999).tobytes()
    assert changeable() == before
