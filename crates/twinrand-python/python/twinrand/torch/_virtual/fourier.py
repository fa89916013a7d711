"""The order in memory of a Fourier transform's output on a GPU.

Each pass of cuFFT leaves the dimensions that it has transformed innermost. The passes are
those of PyTorch's `cuda/SpectralOps.cpp`.
"""

from torch import Tensor

from .._strides import memory_order

MOST_IN_A_PASS = 3


def after_pass(order: list[int], dims: list[int]) -> list[int]:
    return [*(at for at in order if at not in dims), *dims]


def after_complex_passes(order: list[int], dims: list[int]) -> list[int]:
    left = [at for at in order if at in dims]
    while left:
        order = after_pass(order, left[-MOST_IN_A_PASS:])
        left = left[:-MOST_IN_A_PASS]
    return order


def takes_one_pass(dims: list[int]) -> bool:
    return len(dims) <= MOST_IN_A_PASS and dims[:2] != [0, 1]


def complex_to_complex(input: Tensor, dims: list[int], *_rest: object) -> list[int]:
    return after_complex_passes(memory_order(input), dims)


def real_to_complex(
    input: Tensor, dims: list[int], _scaling: int, is_one_sided: bool
) -> list[int]:
    order = memory_order(input)
    if takes_one_pass(dims):
        return after_pass(order, dims)
    if not is_one_sided and input.shape[dims[-1]] > 2:
        # The half is copied into a tensor that has room for its mirror image.
        return sorted(order)
    return after_complex_passes(after_pass(order, dims[-1:]), dims[:-1])


def complex_to_real(input: Tensor, dims: list[int], *_rest: object) -> list[int]:
    if takes_one_pass(dims):
        # cuFFT would overwrite the input, so it gets a packed copy.
        return after_pass([*range(input.dim())], dims)
    return after_pass(complex_to_complex(input, dims[:-1]), dims[-1:])
