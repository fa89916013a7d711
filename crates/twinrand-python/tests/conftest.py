import json
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def recording():
    return json.loads((Path(__file__).parent / "recorded" / "h100.json").read_text())


@pytest.fixture
def recorded_card(recording):
    from twinrand.torch import as_card

    return as_card(recording["card"], recording["torch"])


@pytest.fixture(scope="session")
def recorded():
    def read(name):
        return json.loads((Path(__file__).parent / f"recorded/{name}.json").read_text())

    return read


@pytest.fixture
def h100():
    from twinrand.torch import emulate

    with emulate("h100-sxm", "2.11"):
        yield
