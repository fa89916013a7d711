"""Which draws belong to a block: those of checkpoints, coroutines and loaders."""

import asyncio
import contextlib
import functools
import inspect
import itertools

import pytest
import torch
import torch.nn.functional as F
from torch.utils import data
from torch.utils.checkpoint import checkpoint

from twinrand import TorchCuda
from twinrand.torch import as_card

# A tensor of 999 elements tells these cards apart.
CARDS = None, "1x256", "2x256"


def block(card):
    return as_card(card) if card else contextlib.nullcontext()


def draw():
    return torch.rand(999, generator=torch.Generator().manual_seed(5))


def card_in_force():
    values = draw().numpy().tobytes()
    for card in CARDS[1:]:
        if values == TorchCuda(5, card).uniform(size=999).tobytes():
            return card
    return None


class OwnCheckpoint(torch.autograd.Function):
    """As those of Megatron and DeepSpeed."""

    @staticmethod
    def forward(ctx, function, x):
        ctx.function, ctx.state = function, torch.get_rng_state()
        ctx.save_for_backward(x)
        return function(x)

    @staticmethod
    def backward(ctx, gradient):
        x = ctx.saved_tensors[0].detach().requires_grad_()
        with torch.random.fork_rng([]), torch.enable_grad():
            torch.set_rng_state(ctx.state)
            ctx.function(x).backward(gradient)
        return None, x.grad


CHECKPOINTS = {
    "reentrant": functools.partial(checkpoint, use_reentrant=True),
    "not reentrant": functools.partial(checkpoint, use_reentrant=False),
    "own": OwnCheckpoint.apply,
}


@pytest.mark.filterwarnings("ignore:None of the inputs have requires_grad")
@pytest.mark.parametrize(("made", "run"), list(itertools.product(CARDS, CARDS)))
@pytest.mark.parametrize("checkpointed", CHECKPOINTS.values(), ids=CHECKPOINTS)
def test_a_checkpoint_draws_the_same_again(checkpointed, made, run):
    def inner(x):
        noise = torch.nn.init.trunc_normal_(torch.empty(999)).sign()
        return F.dropout(x) * noise

    def outer(x):
        x = F.dropout(checkpointed(inner, x))
        with as_card("3x256"):
            return F.dropout(x)

    x = torch.ones(999, requires_grad=True)
    with block(made):
        y = checkpointed(outer, x)
    with block(run):
        y.sum().backward()
        assert card_in_force() == run
    assert y.any() and torch.equal(x.grad, y)


def hidden(function):
    """A decorator that does not keep the kind of function."""
    return lambda: function()


@pytest.mark.parametrize("wrap", [lambda function: function, hidden])
def test_a_generator_is_in_the_block_while_it_runs(wrap):
    seen = []

    def steps():
        try:
            assert (yield card_in_force()) == "sent"
            with pytest.raises(KeyError):
                yield card_in_force()
            yield card_in_force()
            return "returned"
        finally:
            seen.append(card_in_force())

    decorated = as_card("1x256")(wrap(steps))
    assert inspect.isgeneratorfunction(decorated) == (wrap is not hidden)
    running = decorated()
    seen += [next(running), running.send("sent"), running.throw(KeyError())]
    assert card_in_force() is None
    with pytest.raises(StopIteration, match="returned"):
        next(running)
    running = decorated()
    next(running)
    running.close()
    assert seen == ["1x256"] * 5 and card_in_force() is None


async def cards_in_turn():
    seen = set()
    for _ in range(3):
        seen.add(card_in_force())
        await asyncio.sleep(0)
    return seen


@pytest.mark.parametrize("wrap", [lambda function: function, hidden])
def test_each_coroutine_has_its_own_block(wrap):
    async def main():
        first, second = (as_card(card)(wrap(cards_in_turn)) for card in CARDS[1:])
        assert inspect.iscoroutinefunction(first) == (wrap is not hidden)
        return await asyncio.gather(first(), cards_in_turn(), second())

    assert asyncio.run(main()) == [{"1x256"}, {None}, {"2x256"}]


def test_what_a_coroutine_awaits_is_in_its_block():
    @as_card("1x256")
    async def main():
        in_pool = asyncio.get_running_loop().run_in_executor(None, card_in_force)
        in_thread = asyncio.to_thread(card_in_force)
        return await asyncio.gather(cards_in_turn(), in_pool, in_thread)

    assert asyncio.run(main()) == [{"1x256"}, "1x256", "1x256"]


def test_tasks_keep_the_blocks_that_they_open():
    async def task(card):
        with as_card(card):
            return await cards_in_turn()

    async def main():
        return await asyncio.gather(task("1x256"), task("2x256"))

    assert asyncio.run(main()) == [{"1x256"}, {"2x256"}]


def test_an_asynchronous_generator_is_in_the_block_while_it_runs():
    seen = []

    @as_card("1x256")
    async def steps():
        try:
            while True:
                yield await cards_in_turn()
        finally:
            seen.append({card_in_force()})

    async def main():
        async with contextlib.aclosing(steps()) as running:
            for _ in range(2):
                seen.append(await anext(running))
                assert card_in_force() is None

    asyncio.run(main())
    assert seen == [{"1x256"}] * 3 and inspect.isasyncgenfunction(steps)


class Noisy(data.Dataset):
    def __len__(self):
        return 12

    def __getitem__(self, index):
        return F.dropout(torch.rand(4) + index)


LOADERS = {
    "shuffled": lambda: data.DataLoader(Noisy(), 3, shuffle=True),
    "own generator": lambda: data.DataLoader(
        Noisy(), 3, shuffle=True, generator=torch.Generator().manual_seed(1)
    ),
    "weighted": lambda: data.DataLoader(
        Noisy(), 3, sampler=data.WeightedRandomSampler(range(1, 13), 9)
    ),
    "split": lambda: data.DataLoader(data.random_split(Noisy(), [8, 4])[0], 3),
    **{
        method: functools.partial(
            data.DataLoader,
            Noisy(),
            3,
            shuffle=True,
            num_workers=1,
            multiprocessing_context=method,
            persistent_workers=True,
        )
        for method in ("fork", "spawn")
    },
}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("make", LOADERS.values(), ids=LOADERS)
def test_a_loader_keeps_the_cpus_stream(make):
    torch.manual_seed(5)
    loader = make()
    expected = [*loader, *loader]

    torch.manual_seed(5)
    found, rng = [], TorchCuda(5, "a100")
    with as_card("a100"):
        loader = make()
        for batch in loader:
            found.append(batch)
            assert torch.rand(()).item() == rng.uniform()
    assert torch.equal(torch.cat([*found, *loader]), torch.cat(expected))


@pytest.mark.parametrize("workers", [0, 1])
def test_a_block_inside_a_loader_holds(workers):
    def collate(_):
        with as_card("2x256"):
            inside = card_in_force()
        return str(card_in_force()), inside

    options = {"multiprocessing_context": "fork"} if workers else {}
    loader = data.DataLoader([0], num_workers=workers, collate_fn=collate, **options)
    with as_card("1x256"):
        assert list(loader) == [("None", "2x256")]
