"""Our fused draws beside the GPU's own kernels, over 10^8 values each, and as another card."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from programs import applications, fused
from torch import nn

from twinrand._diff import compare
from twinrand.torch import _card, _fused, as_card, emulate

pytestmark = pytest.mark.skipif(
    not torch.cuda.is_available() or torch.cuda.get_device_capability() != (9, 0),
    reason="there is no Hopper GPU",
)

DEVICES = "cuda", "cpu"


def own_card():
    return as_card(torch.cuda.get_device_name())


def start_at(seed, skipped, device):
    """Both kinds of generator reach one offset by the same draws."""
    torch.manual_seed(seed)
    for _ in range(skipped):
        torch.rand(1, device=device)


@pytest.mark.parametrize("name", ["flash", "efficient", "cudnn"])
def test_attentions_masks(name):
    rng, values = random.Random(name), 0
    while values < 10**8:
        shape = (
            rng.randint(1, 9),
            rng.randint(1, 12),
            rng.randint(2, 1500),
            rng.randint(2, 700),
        )
        seed, skipped, p = (
            rng.getrandbits(64),
            rng.randrange(9),
            rng.uniform(0.001, 0.95),
        )
        start_at(seed, skipped, "cuda")
        backend = getattr(fused, name.upper())
        expected = fused.kept("cuda", shape, p, torch.bfloat16, backend, 128)
        following = torch.rand(2, device="cuda")
        for device in DEVICES:
            with own_card():
                start_at(seed, skipped, device)
                weights = torch.empty(shape, device=device)
                found = _fused.attention_mask(weights, name, p, None)
                assert torch.equal(torch.rand(2, device=device).cuda(), following)
            assert torch.equal(found.cuda(), expected), (shape, p, device)
        values += expected.numel()


@pytest.mark.parametrize("name", ["rand", "randn", "randint"])
def test_compiled_numbers(name):
    count = 10**7 + 19
    for seed in range(10):
        bounds = (-(3**seed), 97**seed) if name == "randint" else ()
        if bounds or not seed:
            torch.compiler.reset()
            draw = torch.compile(getattr(torch, name), dynamic=False)
        torch.manual_seed(seed)
        expected = draw(*bounds, (count,), device="cuda")
        torch.manual_seed(seed)
        key = torch.randint(-(2**63), 2**63 - 1, (1,), device="cuda").item()
        for device in DEVICES:
            found = torch.empty_like(expected, device=device)
            with own_card():
                _card.draw(f"compiled_{name}", found, key, *bounds)
            assert torch.equal(
                found.cuda().view(torch.int32), expected.view(torch.int32)
            )


def test_recurrent_masks():
    rng = random.Random(0)
    calls = [
        (rng.randint(9, 99), rng.randint(999, 4999), rng.random()) for _ in range(16)
    ]

    def masks(device):
        torch.manual_seed(rng.getrandbits(64))
        stacks = (fused.transparent(device, nn.RNN, 64, 2, p) for *_, p in calls)
        inputs = (torch.ones(*shape, 64, device=device) for *shape, _ in calls)
        return [(stack(x)[0] > 0.01).cuda() for stack, x in zip(stacks, inputs)]

    state = rng.getstate()
    expected = masks("cuda")
    assert sum(it.numel() for it in expected) > 10**8
    for device in DEVICES:
        rng.setstate(state)
        assert all(map(torch.equal, own_card()(masks)(device), expected))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("card", ["a100"])
@pytest.mark.parametrize("name", applications.CASES)
def test_another_card_is_the_same_on_the_virtual_gpu(name, card, tmp_path):
    record = "-m", "programs.record", "applications", tmp_path / "virtual.json", name
    virtual = subprocess.Popen(
        [sys.executable, "-m", "twinrand", "--card", card, *record],
        cwd=Path(__file__).parent,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
    )
    with emulate(card):
        found = json.loads(json.dumps(applications.outcome(name)))
    assert virtual.wait() == 0
    expected = json.loads((tmp_path / "virtual.json").read_text())[name]
    tolerance = 3e-3 if "bf16" in name else 2e-5
    assert found.pop("close") == pytest.approx(expected.pop("close"), abs=tolerance)
    assert found == expected


def test_a_trace_of_the_gpu_is_that_of_the_virtual_one(tmp_path):
    names = "spellings", "draws_inside_functions", "rnns_of_each_type", "checkpoints"
    names += "attention_by_priority", "loaders", "compiled_attention_by_hand"
    names += ("encoder_that_nests_its_batch",)

    def start(trace, *options, **environment):
        program = "-m", "programs.record", "idioms", tmp_path / f"{trace}.json", *names
        command = [
            sys.executable,
            "-m",
            "twinrand",
            *options,
            "--trace",
            tmp_path / trace,
        ]
        folder = Path(__file__).parent
        return subprocess.Popen(
            [*command, *program], cwd=folder, env=os.environ | environment
        )

    runs = (
        start("plain"),
        start("virtual", "--card", "h100-sxm", CUDA_VISIBLE_DEVICES=""),
        start("other", "--card", "a100"),
    )
    assert [run.wait() for run in runs] == [0, 0, 0]
    is_same, report = compare(tmp_path / "plain", tmp_path / "virtual")
    assert is_same, report
    _, report = compare(tmp_path / "plain", tmp_path / "other")
    assert "cudnn_attention" in report and "cause: the card" in report, report


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64])
def test_the_usual_calls_draw_as_the_general_ones(dtype):
    # Around an A100's threads, and the most that they take in one turn.
    counts = 4, 99_999, 221_183, 221_184, 221_185, 221_188, 270_336, 999_999, 786_432
    counts += 884_732, 884_736, 884_740, 884_744, 3_000_000

    def draws():
        torch.manual_seed(1)
        masks = [
            fused.kept("cuda", (2, 3, 40, 64), 0.3, torch.bfloat16) for _ in range(3)
        ]
        pairs = [torch.ones(it, 2, device="cuda", dtype=dtype) for it in counts]
        inputs = [it.view(-1)[: len(it)] for it in pairs]
        inputs += [it.view(-1)[1 : len(it) + 1] for it in pairs]
        inputs += [it[:, 0] for it in pairs] + [it[::2].T for it in pairs]
        return *masks, *map(nn.functional.dropout, inputs), torch.rand(2, device="cuda")

    assert all(map(torch.equal, emulate("a100")(draws)(), as_card("a100")(draws)()))
