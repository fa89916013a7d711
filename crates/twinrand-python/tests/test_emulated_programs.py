"""Programs that say "cuda" give under `emulate` what they gave on a GPU without twinrand."""

import json

import pytest
import torch
from programs import applications, fused, idioms, layouts, operators

from twinrand.torch import as_card, emulate

# Twenty last places of a loss in f32, and a few in bf16. Another mask moves it by ten times that.
TOLERANCES = dict.fromkeys(applications.CASES, 2e-5) | {"bf16_transformer": 3e-3}


def as_recorded(outcome):
    return json.loads(json.dumps(outcome))


@pytest.mark.parametrize("name", idioms.CASES)
def test_idioms(name, recorded, h100):
    assert as_recorded(idioms.outcome(name)) == recorded("idioms")[name]


@pytest.mark.parametrize("name", layouts.CASES)
def test_layouts(name, recorded, h100):
    found, expected = layouts.outcome(name), recorded("layouts")[name]
    for key, orders in expected.items():
        # Where the GPU's kernel refuses a layout, the virtual one need not.
        pairs = zip(found[key].split(), orders.split(), strict=True)
        assert all(ours == theirs for ours, theirs in pairs if theirs != "raises"), key


@pytest.mark.parametrize("name", operators.CASES)
def test_operators(name, recording, h100):
    assert operators.digest(name, "cuda") == recording["operators"][name]


@pytest.mark.parametrize("name", fused.CASES)
def test_fused_kernels(name, recorded, h100):
    found = fused.entry(*fused.run(name, "cuda"), "cuda")
    assert found == recorded("fused")["programs"][name]


@pytest.mark.parametrize("device", ["cpu", "cuda"][: 1 + torch.cuda.is_available()])
@pytest.mark.parametrize("name", fused.CASES)
def test_fused_kernels_under_as_card(name, device, recorded):
    with as_card("h100-sxm", "2.11"):
        found = fused.entry(*fused.run(name, device), device)
    expected = recorded("fused")["programs"][name]
    assert (found["sha256"], found["next"]) == (expected["sha256"], expected["next"])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", applications.CASES)
def test_applications(name, recorded, h100):
    found, expected = applications.outcome(name), recorded("applications")[name]
    close = pytest.approx(expected.pop("close"), abs=TOLERANCES[name])
    assert found.pop("close") == close
    assert as_recorded(found) == expected


def test_an_application_shows_the_wrong_card(recorded):
    with emulate("a100", "2.11"):
        found = applications.outcome("bf16_transformer")
    expected = recorded("applications")["bf16_transformer"]
    assert found["weights"] == expected["weights"]
    assert found["masks"] != expected["masks"]
    assert found["close"] != pytest.approx(expected["close"], abs=3e-3)
