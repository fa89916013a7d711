"""Pickles that a release wrote open, and give the values that it gave next."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

SAVED = Path(__file__).parents[3] / "tests/states/pickles.jsonl"


@pytest.mark.parametrize("line", SAVED.read_text().splitlines(), ids=lambda _: "")
def test_a_pickle_goes_on_as_it_did(line):
    saved = json.loads(line)
    rng = pickle.loads(bytes.fromhex(saved["pickle"]))
    assert type(rng).__name__ == saved["class"]
    values = [
        rng.uniform(size=18),
        rng.normal(size=18, dtype=np.float16),
        rng.log_normal(size=18),
    ]
    assert b"".join(part.tobytes() for part in values).hex() == saved["next"]
