"""The programs give under `as_card` what they gave on an H100 without twinrand."""

import pytest
import torch
from programs import gpt2, operators

from twinrand.torch import as_card

DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
# About twenty last places of a float32 near 8.
LOSS_TOLERANCE = 2e-5


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", operators.CASES)
def test_operators(name, device, recording, recorded_card):
    with recorded_card:
        assert operators.digest(name, device) == recording["operators"][name]


@pytest.mark.parametrize("device", DEVICES)
def test_gpt2(device, recording, recorded_card):
    with recorded_card:
        found, expected = gpt2.run(device), recording["gpt2"]
    assert found["weights"] == expected["weights"]
    assert found["tokens"] == expected["tokens"]
    assert found["losses"] == pytest.approx(expected["losses"], abs=LOSS_TOLERANCE)


def test_gpt2_shows_the_wrong_card(recording):
    with as_card("a100", recording["torch"]):
        found, expected = gpt2.run("cpu"), recording["gpt2"]
    assert found["weights"] != expected["weights"]
    assert found["tokens"] != expected["tokens"]
    assert found["losses"] != pytest.approx(
        expected["losses"], abs=100 * LOSS_TOLERANCE
    )


@pytest.mark.parametrize("device", DEVICES)
def test_other_models(device, recording, recorded_card):
    with recorded_card:
        assert gpt2.other_models(device) == recording["other_models"]
