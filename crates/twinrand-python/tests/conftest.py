import json
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def recording():
    return json.loads((Path(__file__).parent / "h100.json").read_text())


@pytest.fixture
def recorded_card(recording):
    from twinrand.torch import as_card

    return as_card(recording["card"], recording["torch"])
