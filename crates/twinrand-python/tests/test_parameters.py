"""The forms in which arrays and types reach a generator."""

import sys

import numpy as np
import pytest
import torch
from test_generators import Exporter, same

from twinrand import Curand, TorchCpu, TorchCuda

RATES = np.linspace(0.5, 40, 24, dtype=np.float32).reshape(4, 6)


def rng():
    return TorchCuda(1, "a100")


def unaligned(array):
    bytes_ = np.zeros(array.nbytes + 1, np.uint8)[1:]
    bytes_[:] = array.view(np.uint8).ravel()
    return bytes_.view(array.dtype).reshape(array.shape)


def field(array):
    records = np.zeros(array.shape, [("value", array.dtype), ("flag", "u1")])
    records["value"] = array
    return records["value"]


FORMS = {
    "reversed": lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "field": field,
    "nothing masked": lambda array: np.ma.array(array, mask=False),
    "only DLPack": Exporter,
    "requires grad": lambda array: torch.tensor(array, requires_grad=True),
    "negated": lambda array: torch.tensor(-array * 1j).conj().imag,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["poisson", "gamma", "dropout", "multinomial"])
def test_a_parameter_counts_by_its_values(name, dtype, form):
    plain = RATES.astype(dtype)
    expected = getattr(rng(), name)(plain)
    assert same(getattr(rng(), name)(form(plain)), expected)
    out = torch.from_numpy(np.zeros_like(expected))
    assert same(getattr(rng(), name)(form(plain), out=out), expected)


MASKED = np.ma.array([1.0, 1e9, 2.0], mask=[0, 1, 0])


@pytest.mark.parametrize(
    "call",
    [
        lambda rng: rng.multinomial(MASKED),
        lambda rng: rng.multinomial([MASKED, MASKED]),
        lambda rng: rng.multinomial([1.0, np.ma.masked]),
        lambda rng: rng.poisson(MASKED, out=torch.empty(3, dtype=torch.float64)),
        lambda rng: rng.normal_each(0, MASKED),
        lambda rng: rng.normal(np.ma.masked),
        lambda rng: rng.uniform(out=MASKED.copy()),
    ],
)
@pytest.mark.filterwarnings("ignore:.*masked element")
def test_a_mask_is_refused(call):
    with pytest.raises(TypeError, match="masked elements"):
        call(rng())


@pytest.mark.parametrize("bad", [-1.0, np.nan, -np.inf])
@pytest.mark.parametrize("make", [rng, lambda: TorchCpu(1)])
def test_a_bad_rate_is_refused(make, bad):
    generator, rates = make(), [2.0, bad]
    for given, out in [
        (bad, None),
        (rates, None),
        (np.array(rates), None),
        (bad, torch.empty(2)),
        (Exporter(np.array(rates)), Exporter(np.empty(2))),
        (torch.tensor(rates).bfloat16(), torch.empty(2).bfloat16()),
    ]:
        with pytest.raises(ValueError, match="rate must be at least 0"):
            generator.poisson(given, out=out)
    assert generator.get_state() == make().get_state()


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float32", "float64"])
def test_numbers_take_the_type_of_out(name):
    dtype = getattr(torch, name)
    for given in 3.3, 7, [[0.1], [20.7]]:
        rates = torch.tensor(given, dtype=dtype).expand(2, 50).contiguous()
        for method in TorchCuda.poisson, TorchCuda.gamma:
            expected = method(rng(), rates, out=torch.empty_like(rates))
            assert torch.equal(method(rng(), given, out=rates * 0), expected)


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float32", "float64"])
def test_a_dtype_may_be_pytorchs(name):
    if name == "bfloat16":
        pytest.importorskip("ml_dtypes")
    dtype, rates = getattr(torch, name), torch.arange(9.0)
    for call in (
        lambda **options: Curand().uniform(size=9, **options),
        lambda **options: rng().poisson(4, size=9, **options),
        lambda **options: rng().poisson(rates.to(dtype), **options),
    ):
        expected = call(dtype=dtype, out=torch.empty(9, dtype=dtype))
        found = call(dtype=dtype)
        assert found.dtype.name == name
        assert found.tobytes() == expected.view(torch.uint8).numpy().tobytes()
    assert rng().randint(0, 9, 3, torch.int16).dtype == np.int16
    with pytest.raises(TypeError, match=f"dtype is int32, but out has {name}"):
        rng().normal(dtype=torch.int32, out=expected)


def test_bfloat16_without_ml_dtypes(monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.raises(TypeError, match="install ml_dtypes"):
        rng().normal(size=3, dtype=torch.bfloat16)
    weights = torch.from_numpy(RATES).bfloat16().T
    expected = rng().multinomial(weights, out=torch.empty(6, 3, dtype=torch.int64))
    assert same(rng().multinomial(weights, size=(6, 3)), expected)


class Frozen(Exporter):
    @property
    def __array_interface__(self):
        return self.array.__array_interface__ | {"data": (self.array.ctypes.data, True)}


class OfJax(Exporter):
    __module__ = "jaxlib._jax"


@pytest.mark.parametrize("library", [Frozen, OfJax, "jax.numpy"])
def test_an_immutable_array_is_read_but_not_filled(library):
    wrap = pytest.importorskip(library).array if isinstance(library, str) else library
    array = wrap(RATES.copy())
    with pytest.raises(ValueError, match="read-only"):
        Curand().uniform(out=array)
    assert same(rng().poisson(array), rng().poisson(RATES))
