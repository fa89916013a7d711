# `cargo xtask python --write` writes this file, from the library's operators.
# fmt: off
"""The generators' sampling methods."""

from typing import Any, TypeVar, overload

from numpy.typing import NDArray

from ._draw import (
    CURAND,
    CUTLASS4,
    PADDLE,
    ROCRAND,
    TORCH,
    Array,
    Draws,
    DType,
    Input,
    Size,
)

Out = TypeVar("Out", bound=Array)


class CurandMethods(Draws):
    @overload
    def bits(self, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def bits(self, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def bits(self, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def bits(self, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """The generator's own words.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default u32).
        """
        return self._draw(CURAND["bits"], (), size, dtype, out)

    @overload
    def uniform(self, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def uniform(self, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def uniform(self, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def uniform(self, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Values in (0, 1].

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(CURAND["uniform"], (), size, dtype, out)

    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Normal values.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(CURAND["normal"], (mean, std), size, dtype, out)

    @overload
    def log_normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def log_normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def log_normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def log_normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """The exponential of a normal.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(CURAND["log_normal"], (mean, std), size, dtype, out)

    @overload
    def poisson(self, rate: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def poisson(self, rate: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def poisson(self, rate: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def poisson(self, rate: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Poisson counts.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default u32).
        """
        return self._draw(CURAND["poisson"], (rate,), size, dtype, out)


class TorchMethods(Draws):
    @overload
    def uniform(self, low: float = 0.0, high: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def uniform(self, low: float = 0.0, high: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def uniform(self, low: float = 0.0, high: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def uniform(self, low: float = 0.0, high: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Values in [low, high).

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(TORCH["uniform"], (low, high), size, dtype, out)

    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Normal values.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(TORCH["normal"], (mean, std), size, dtype, out)

    @overload
    def log_normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def log_normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def log_normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def log_normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """The exponential of a normal.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(TORCH["log_normal"], (mean, std), size, dtype, out)

    @overload
    def exponential(self, rate: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def exponential(self, rate: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def exponential(self, rate: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def exponential(self, rate: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Exponential values with mean 1 / rate.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(TORCH["exponential"], (rate,), size, dtype, out)

    @overload
    def cauchy(self, median: float = 0.0, sigma: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def cauchy(self, median: float = 0.0, sigma: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def cauchy(self, median: float = 0.0, sigma: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def cauchy(self, median: float = 0.0, sigma: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Cauchy values.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(TORCH["cauchy"], (median, sigma), size, dtype, out)

    @overload
    def geometric(self, p: float = 0.5, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def geometric(self, p: float = 0.5, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def geometric(self, p: float = 0.5, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def geometric(self, p: float = 0.5, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """The number of trials up to the first success.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(TORCH["geometric"], (p,), size, dtype, out)

    @overload
    def bernoulli(self, p: float = 0.5, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def bernoulli(self, p: float = 0.5, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def bernoulli(self, p: float = 0.5, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def bernoulli(self, p: float = 0.5, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """1 with probability p, else 0.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default u8).
        """
        return self._draw(TORCH["bernoulli"], (p,), size, dtype, out)

    @overload
    def randint(self, low: int, high: int, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def randint(self, low: int, high: int, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def randint(self, low: int, high: int, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def randint(self, low: int, high: int, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Integers from low up to, but not including, high.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default i64).
        """
        return self._draw(TORCH["randint"], (low, high), size, dtype, out)

    @overload
    def trunc_normal(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def trunc_normal(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def trunc_normal(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def trunc_normal(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Normal values from a to b, drawn as the generator's release draws them.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(TORCH["trunc_normal"], (mean, std, a, b), size, dtype, out)

    @overload
    def trunc_normal_rejecting(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def trunc_normal_rejecting(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def trunc_normal_rejecting(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def trunc_normal_rejecting(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Normal values from a to b, drawn as releases from 2.12 on draw them.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(TORCH["trunc_normal_rejecting"], (mean, std, a, b), size, dtype, out)

    @overload
    def randperm(self, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def randperm(self, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def randperm(self, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def randperm(self, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """The numbers below the output's length, in a random order.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default i64).
        """
        return self._draw(TORCH["randperm"], (), size, dtype, out)

    @overload
    def bernoulli_each(self, p: Input, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def bernoulli_each(self, p: Input, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def bernoulli_each(self, p: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def bernoulli_each(self, p: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """1 or 0, each element with its own probability.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default u8).
        """
        return self._draw(TORCH["bernoulli_each"], (p,), size, dtype, out)

    @overload
    def poisson(self, rate: Input, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def poisson(self, rate: Input, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def poisson(self, rate: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def poisson(self, rate: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Poisson counts, each with its own rate.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(TORCH["poisson"], (rate,), size, dtype, out)

    @overload
    def gamma(self, alpha: Input, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def gamma(self, alpha: Input, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def gamma(self, alpha: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def gamma(self, alpha: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Gamma variates of scale 1, each with its own shape.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(TORCH["gamma"], (alpha,), size, dtype, out)

    @overload
    def dropout(self, input: Input, p: float = 0.5, width: int | None = None, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def dropout(self, input: Input, p: float = 0.5, width: int | None = None, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def dropout(self, input: Input, p: float = 0.5, width: int | None = None, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def dropout(self, input: Input, p: float = 0.5, width: int | None = None, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """The input with each element zeroed with probability p, and the others divided by 1 - p.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(TORCH["dropout"], (input, p, width), size, dtype, out)

    @overload
    def native_dropout(self, mask: Array, input: Input, p: float = 0.5, width: int | None = None, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def native_dropout(self, mask: Array, input: Input, p: float = 0.5, width: int | None = None, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def native_dropout(self, mask: Array, input: Input, p: float = 0.5, width: int | None = None, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def native_dropout(self, mask: Array, input: Input, p: float = 0.5, width: int | None = None, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Dropout that also writes its mask, of `bool` or `u8`.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(TORCH["native_dropout"], (mask, input, p, width), size, dtype, out)

    @overload
    def multinomial(self, weights: Input, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def multinomial(self, weights: Input, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def multinomial(self, weights: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def multinomial(self, weights: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Distinct classes from each row of weights.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default i64).
        """
        return self._draw(TORCH["multinomial"], (weights, None), size, dtype, out)

    @overload
    def normal_non_contiguous(self, mean: float = 0.0, std: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def normal_non_contiguous(self, mean: float = 0.0, std: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def normal_non_contiguous(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def normal_non_contiguous(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Normal values for a tensor that is not contiguous, which the CPU generator draws differently.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(TORCH["normal_non_contiguous"], (mean, std), size, dtype, out)

    @overload
    def normal_each(self, mean: Input, std: Input, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def normal_each(self, mean: Input, std: Input, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def normal_each(self, mean: Input, std: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def normal_each(self, mean: Input, std: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Normal values, each with its own mean and std.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(TORCH["normal_each"], (mean, std), size, dtype, out)

    @overload
    def normal_each_mean(self, mean: Input, std: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def normal_each_mean(self, mean: Input, std: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def normal_each_mean(self, mean: Input, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def normal_each_mean(self, mean: Input, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Normal values, each with its own mean.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(TORCH["normal_each_mean"], (mean, std), size, dtype, out)

    @overload
    def normal_each_std(self, mean: float, std: Input, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def normal_each_std(self, mean: float, std: Input, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def normal_each_std(self, mean: float, std: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def normal_each_std(self, mean: float, std: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Normal values, each with its own std.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(TORCH["normal_each_std"], (mean, std), size, dtype, out)

    @overload
    def complex_uniform(self, low: float = 0.0, high: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def complex_uniform(self, low: float = 0.0, high: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def complex_uniform(self, low: float = 0.0, high: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def complex_uniform(self, low: float = 0.0, high: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Complex values, as pairs of parts in [low, high).

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(TORCH["complex_uniform"], (low, high), size, dtype, out)

    @overload
    def complex_normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def complex_normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def complex_normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def complex_normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Complex normal values, as pairs of parts.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(TORCH["complex_normal"], (mean, std), size, dtype, out)

    @overload
    def random(self, low: int | None = None, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def random(self, low: int | None = None, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def random(self, low: int | None = None, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def random(self, low: int | None = None, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Integers from 0 or low up to the type's greatest.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default i64).
        """
        return self._draw(TORCH["random"], (low,), size, dtype, out)

    @overload
    def dropout_in_place(self, input: Input, p: float = 0.5, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def dropout_in_place(self, input: Input, p: float = 0.5, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def dropout_in_place(self, input: Input, p: float = 0.5, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def dropout_in_place(self, input: Input, p: float = 0.5, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """What dropout with `inplace=True` leaves in the input.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(TORCH["dropout_in_place"], (input, p), size, dtype, out)

    @overload
    def feature_dropout(self, input: Input, p: float, channel_len: int, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def feature_dropout(self, input: Input, p: float, channel_len: int, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def feature_dropout(self, input: Input, p: float, channel_len: int, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def feature_dropout(self, input: Input, p: float, channel_len: int, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Dropout of whole channels of neighbouring elements.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(TORCH["feature_dropout"], (input, p, channel_len), size, dtype, out)

    @overload
    def alpha_dropout(self, input: Input, p: float = 0.5, channel_len: int = 1, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def alpha_dropout(self, input: Input, p: float = 0.5, channel_len: int = 1, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def alpha_dropout(self, input: Input, p: float = 0.5, channel_len: int = 1, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def alpha_dropout(self, input: Input, p: float = 0.5, channel_len: int = 1, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Dropout that keeps the mean and the variance of a SELU's output.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(TORCH["alpha_dropout"], (input, p, channel_len), size, dtype, out)

    @overload
    def rrelu(self, input: Input, lower: float = 0.125, upper: float = 0.3333333333333333, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def rrelu(self, input: Input, lower: float = 0.125, upper: float = 0.3333333333333333, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def rrelu(self, input: Input, lower: float = 0.125, upper: float = 0.3333333333333333, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def rrelu(self, input: Input, lower: float = 0.125, upper: float = 0.3333333333333333, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """The input with a random slope for each element that is not positive.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(TORCH["rrelu"], (input, lower, upper), size, dtype, out)

    @overload
    def binomial(self, count: Input, p: Input, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def binomial(self, count: Input, p: Input, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def binomial(self, count: Input, p: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def binomial(self, count: Input, p: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """The successes in count trials of probability p.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(TORCH["binomial"], (count, p), size, dtype, out)

    @overload
    def dirichlet(self, alpha: Input, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def dirichlet(self, alpha: Input, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def dirichlet(self, alpha: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def dirichlet(self, alpha: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Rows that add up to 1, each from the Dirichlet distribution of its row of alpha.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(TORCH["dirichlet"], (alpha, None), size, dtype, out)

    @overload
    def multinomial_with_replacement(self, weights: Input, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def multinomial_with_replacement(self, weights: Input, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def multinomial_with_replacement(self, weights: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def multinomial_with_replacement(self, weights: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Classes from each row of weights, which may repeat.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default i64).
        """
        return self._draw(TORCH["multinomial_with_replacement"], (weights, None), size, dtype, out)

    @overload
    def multinomial_no_wait(self, weights: Input, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def multinomial_no_wait(self, weights: Input, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def multinomial_no_wait(self, weights: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def multinomial_no_wait(self, weights: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """One class from each row of weights, or -1 from a bad row, with no wait for a GPU.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default i64).
        """
        return self._draw(TORCH["multinomial_no_wait"], (weights,), size, dtype, out)

    @overload
    def trunc_normal_inverting(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def trunc_normal_inverting(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def trunc_normal_inverting(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def trunc_normal_inverting(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Normal values from a to b, drawn as releases up to 2.11 draw them.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(TORCH["trunc_normal_inverting"], (mean, std, a, b), size, dtype, out)


class RocrandMethods(Draws):
    @overload
    def bits(self, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def bits(self, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def bits(self, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def bits(self, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """The generator's own words.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default u32).
        """
        return self._draw(ROCRAND["bits"], (), size, dtype, out)

    @overload
    def uniform(self, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def uniform(self, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def uniform(self, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def uniform(self, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Values in (0, 1].

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(ROCRAND["uniform"], (), size, dtype, out)

    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Refused, since it needs AMD's own math.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(ROCRAND["normal"], (mean, std), size, dtype, out)

    @overload
    def log_normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def log_normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def log_normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def log_normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Refused, since it needs AMD's own math.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(ROCRAND["log_normal"], (mean, std), size, dtype, out)

    @overload
    def poisson(self, rate: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def poisson(self, rate: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def poisson(self, rate: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def poisson(self, rate: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Refused, since it needs AMD's own math.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default u32).
        """
        return self._draw(ROCRAND["poisson"], (rate,), size, dtype, out)


class PaddleMethods(Draws):
    @overload
    def uniform(self, low: float = 0.0, high: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def uniform(self, low: float = 0.0, high: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def uniform(self, low: float = 0.0, high: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def uniform(self, low: float = 0.0, high: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Values in [low, high), though rounding can give high.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(PADDLE["uniform"], (low, high), size, dtype, out)

    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def normal(self, mean: float = 0.0, std: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Normal values.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(PADDLE["normal"], (mean, std), size, dtype, out)

    @overload
    def exponential(self, rate: float = 1.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def exponential(self, rate: float = 1.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def exponential(self, rate: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def exponential(self, rate: float = 1.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Exponential values with mean 1 / rate.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(PADDLE["exponential"], (rate,), size, dtype, out)

    @overload
    def truncated_normal(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def truncated_normal(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def truncated_normal(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def truncated_normal(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Normal values from a to b.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(PADDLE["truncated_normal"], (mean, std, a, b), size, dtype, out)

    @overload
    def randint(self, low: int, high: int, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def randint(self, low: int, high: int, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def randint(self, low: int, high: int, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def randint(self, low: int, high: int, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Integers from low up to, but not including, high.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default i64).
        """
        return self._draw(PADDLE["randint"], (low, high), size, dtype, out)

    @overload
    def randperm(self, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def randperm(self, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def randperm(self, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def randperm(self, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """The numbers below the output's length, in a random order.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default i64).
        """
        return self._draw(PADDLE["randperm"], (), size, dtype, out)

    @overload
    def bernoulli(self, p: Input, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def bernoulli(self, p: Input, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def bernoulli(self, p: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def bernoulli(self, p: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """1 or 0, each element with its own probability.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(PADDLE["bernoulli"], (p,), size, dtype, out)

    @overload
    def poisson(self, rate: Input, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def poisson(self, rate: Input, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def poisson(self, rate: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def poisson(self, rate: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Poisson counts, each with its own rate.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(PADDLE["poisson"], (rate,), size, dtype, out)

    @overload
    def dropout(self, input: Input, p: float = 0.5, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def dropout(self, input: Input, p: float = 0.5, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def dropout(self, input: Input, p: float = 0.5, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def dropout(self, input: Input, p: float = 0.5, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """The input with each element zeroed with probability p, and the others divided by 1 - p.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(PADDLE["dropout"], (input, p), size, dtype, out)

    @overload
    def dropout_unscaled(self, input: Input, p: float = 0.5, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def dropout_unscaled(self, input: Input, p: float = 0.5, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def dropout_unscaled(self, input: Input, p: float = 0.5, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def dropout_unscaled(self, input: Input, p: float = 0.5, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Dropout that leaves the other elements as they are.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(PADDLE["dropout_unscaled"], (input, p), size, dtype, out)

    @overload
    def dropout_with_mask(self, mask: Array, input: Input, p: float = 0.5, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def dropout_with_mask(self, mask: Array, input: Input, p: float = 0.5, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def dropout_with_mask(self, mask: Array, input: Input, p: float = 0.5, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def dropout_with_mask(self, mask: Array, input: Input, p: float = 0.5, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Dropout that also writes its mask, of `bool` or `u8`.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default the input's).
        """
        return self._draw(PADDLE["dropout_with_mask"], (mask, input, p), size, dtype, out)

    @overload
    def multinomial(self, weights: Input, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def multinomial(self, weights: Input, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def multinomial(self, weights: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def multinomial(self, weights: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Distinct classes from each row of weights.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default i64).
        """
        return self._draw(PADDLE["multinomial"], (weights, None), size, dtype, out)

    @overload
    def multinomial_with_replacement(self, weights: Input, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def multinomial_with_replacement(self, weights: Input, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def multinomial_with_replacement(self, weights: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def multinomial_with_replacement(self, weights: Input, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Classes from each row of weights, which may repeat.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default i64).
        """
        return self._draw(PADDLE["multinomial_with_replacement"], (weights, None), size, dtype, out)


class Cutlass4Methods(Draws):
    @overload
    def uniform(self, low: float = 0.0, high: float = 1.0, bits: int | None = None, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def uniform(self, low: float = 0.0, high: float = 1.0, bits: int | None = None, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def uniform(self, low: float = 0.0, high: float = 1.0, bits: int | None = None, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def uniform(self, low: float = 0.0, high: float = 1.0, bits: int | None = None, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Values from low to high, rounded to `bits` binary places if that is given.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(CUTLASS4["uniform"], (low, high, bits), size, dtype, out)

    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, bits: int | None = None, *, size: Size | None = None, dtype: DType = None, out: Out) -> Out: ...
    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, bits: int | None = None, *, size: Size, dtype: DType = None, out: None = None) -> NDArray[Any]: ...
    @overload
    def normal(self, mean: float = 0.0, std: float = 1.0, bits: int | None = None, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any: ...
    def normal(self, mean: float = 0.0, std: float = 1.0, bits: int | None = None, size: Size | None = None, dtype: DType = None, out: Array | None = None) -> Any:
        """Normal values, rounded to `bits` binary places if that is given.

        Fills and returns `out`, or else a new array of this `size` and `dtype` (by default f32).
        """
        return self._draw(CUTLASS4["normal"], (mean, std, bits), size, dtype, out)
