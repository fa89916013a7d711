"""The classes for rocRAND, Paddle and CUTLASS."""

import pickle

import numpy as np
import pytest

from twinrand import Cutlass4, Paddle, Rocrand, TorchCuda
from twinrand.torch import as_card

MAKERS = {
    "philox": lambda: Rocrand("philox", 7, offset=3),
    "xorwow": lambda: Rocrand(seed=7),
    "paddle": lambda: Paddle(7, "mi300x", offset=1),
    "paddle_2022": lambda: Paddle(7, "t4", "2022"),
    "cutlass_host": lambda: Cutlass4(7),
    "cutlass_device": lambda: Cutlass4(7, threads=96),
}


def test_the_originals_first_numbers():
    assert Rocrand(seed=1, offset=6).bits(2).tolist() == [0xE708224F, 0xA6E8B01D]
    assert Paddle(2021, "v100").randperm(30_000)[:3].tolist() == [24562, 8409, 9379]
    assert Paddle(2021, "v100").poisson(10, 4).tolist() == [13, 13, 11, 8]
    assert Cutlass4(2080).uniform(-8, 8, 0, size=4).tolist() == [-1, 3, 0, 5]
    assert Cutlass4(2023, "a100").uniform(-8, 8, 0, size=3).tolist() == [3, -2, -6]


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_pickle_goes_on_and_a_seed_rewinds(make):
    rng = make()
    rng.uniform(size=101)
    copy = pickle.loads(pickle.dumps(rng))
    assert copy.uniform(size=50_000).tobytes() == rng.uniform(size=50_000).tobytes()
    fresh = make()
    for generator in [rng, fresh]:
        generator.seed(9)
    assert rng.uniform(size=9).tobytes() == fresh.uniform(size=9).tobytes()


def test_a_layout_does_not_change_cutlasss_values():
    by_columns = np.zeros((5, 7), np.float16, order="F")
    Cutlass4(1).normal(out=by_columns)
    assert (by_columns == Cutlass4(1).normal(size=(5, 7), dtype="float16")).all()


def test_paddles_tensors():
    rng, mask = Paddle(1, "a100"), np.zeros((4, 50), bool)
    kept = rng.dropout_with_mask(mask, np.ones((4, 50), np.float32), 0.5)
    assert mask.any() and (kept == 2 * mask).all()
    weights = [[0, 1, 0], [5, 0, 0]]
    assert rng.multinomial(weights).tolist() == [1, 0]
    drawn = rng.multinomial_with_replacement(weights, size=(2, 4))
    assert drawn.tolist() == [[1] * 4, [0] * 4]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Rocrand().normal(), "normal in f32 cannot be reproduced"),
        (lambda: TorchCuda(1, "mi300x", "2.11").exponential(), "cannot be reproduced"),
        (lambda: Rocrand("mt19937"), "philox"),
        (lambda: as_card("mi300x").__enter__(), "AMD"),
        (lambda: Paddle(1, "a100", "2.6"), "2.6"),
        (lambda: Paddle(1, "a100", "2022").randperm(5), "release 3.3"),
        (lambda: Paddle(1, "a100").bernoulli([2.0]), "probabilit"),
        (lambda: Cutlass4(1).uniform(8, -8), "at least low"),
        (lambda: Cutlass4(1, "a100", threads=128), "not both"),
    ],
)
def test_refusals_name_their_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
