"""`torch.autocast`: CUDA's rules for marked tensors, and the CPU's for the others only.

The types matter to the draws, since they decide a dropout's mask and attention's kernel.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet

from .. import _compat
from .._dispatch import new_library, operator_named
from .._kernels import Kernel
from .._places import is_on_virtual_gpu
from .._refusals import refusal
from .operators import tensors_in

CUDA_KEY, CPU_KEY = DispatchKey.AutocastCUDA, DispatchKey.AutocastCPU

# The rule of each operator that PyTorch casts for CUDA, from `ATen/autocast_mode.h`.
LISTS = {
    "lower": """
        _convolution _scaled_dot_product_flash_attention _thnn_fused_gru_cell
        _thnn_fused_lstm_cell addbmm addmm addmv addr baddbmm bmm chain_matmul conv1d
        conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d conv_transpose3d
        convolution einsum gru_cell linalg_multi_dot linalg_vecdot linear lstm_cell
        matmul mm mv prelu rnn_relu_cell rnn_tanh_cell scaled_dot_product_attention
    """,
    "f32": """
        _upsample_bicubic2d_aa _upsample_bilinear2d_aa _upsample_nearest_exact1d
        _upsample_nearest_exact2d _upsample_nearest_exact3d acos asin
        binary_cross_entropy_with_logits cdist cosh cosine_embedding_loss
        cosine_similarity dist erfinv exp expm1 frobenius_norm group_norm
        hinge_embedding_loss huber_loss kl_div l1_loss layer_norm log log10 log1p log2
        logsumexp margin_ranking_loss mse_loss multi_margin_loss multilabel_margin_loss
        native_layer_norm nll_loss nll_loss2d nuclear_norm pdist poisson_nll_loss pow
        reciprocal renorm rms_norm rsqrt sinh smooth_l1_loss soft_margin_loss softplus
        tan triplet_margin_loss upsample_bicubic2d upsample_bilinear2d upsample_linear1d
        upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_trilinear3d
    """,
    "f32 unless named": """
        cumprod cumsum linalg_matrix_norm linalg_vector_norm log_softmax prod softmax sum
    """,
    "widest": """
        addcdiv addcmul atan2 bilinear cross dot grid_sampler index_put scatter_add
        tensordot vdot
    """,
    "norm": "norm",
    "banned": "binary_cross_entropy",
}
RULES = {name: rule for rule, names in LISTS.items() for name in names.split()}


def registered_at(key: DispatchKey) -> list[str]:
    names = torch._C._dispatch_get_registrations_for_dispatch_key(key.name)
    return [it.removeprefix("aten::") for it in names if it.startswith("aten::")]


def is_eligible(value: object) -> bool:
    return (
        isinstance(value, Tensor)
        and value.is_floating_point()
        and value.dtype != torch.float64
        and is_on_virtual_gpu(value)
    )


def cast(value: Any, dtype: torch.dtype) -> Any:
    if isinstance(value, list | tuple):
        return [cast(it, dtype) for it in value]
    return value.to(dtype) if is_eligible(value) else value


def by_rule(name: str, args: Any, kwargs: dict[str, Any]) -> Any:
    op, lower = operator_named(name), torch.get_autocast_dtype("cuda")
    rule = RULES.get(name.partition(".")[0])
    if rule is None:
        raise refusal(f"autocast's rule for aten::{name}", "call it with autocast off")
    if rule == "banned":
        raise RuntimeError(
            "torch.nn.functional.binary_cross_entropy and torch.nn.BCELoss are unsafe to "
            "autocast. Use their forms that take logits."
        )
    if rule == "norm":
        # The dispatcher has left out the arguments that have their defaults.
        given = [*args, *(it.default_value for it in op._schema.arguments[len(args) :])]
        dtype = torch.float32 if is_eligible(args[0]) else args[0].dtype
        return torch.ops.aten.norm(*given, dtype=dtype)
    if rule == "f32 unless named":
        is_given = any(
            isinstance(it, torch.dtype) for it in (*args, kwargs.get("dtype"))
        )
        wide = {"dtype": torch.float32} if is_eligible(args[0]) and not is_given else {}
        return op(*args, **kwargs | wide)
    has_f32 = any(
        is_eligible(it) and it.dtype == torch.float32 for it in tensors_in(args)
    )
    is_wide = rule == "f32" or (rule == "widest" and has_f32)
    dtype = torch.float32 if is_wide else lower
    return op(
        *cast(args, dtype), **{key: cast(it, dtype) for key, it in kwargs.items()}
    )


def cuda_kernel(name: str) -> Kernel:
    op, ours = operator_named(name), DispatchKeySet(CUDA_KEY)

    def kernel(keys: DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        if not any(map(is_on_virtual_gpu, tensors_in(args))):
            return op.redispatch(keys - ours, *args, **kwargs)
        with torch._C._DisableAutocast(), torch._C.DisableTorchFunction():
            return by_rule(name, args, kwargs)

    return kernel


def cpu_kernel(name: str) -> Kernel:
    op, ours = operator_named(name), DispatchKeySet(CPU_KEY)
    original = _compat.INSTALLED >= (2, 9) and torch.library.get_kernel(op, CPU_KEY)

    def kernel(keys: DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        if any(map(is_on_virtual_gpu, tensors_in(args))):
            return op.redispatch(keys - ours, *args, **kwargs)
        if not original:
            raise refusal(
                f'torch.autocast("cpu") beside a virtual GPU with PyTorch {torch.__version__}',
                way_round="Install PyTorch 2.9 or later.",
            )
        return original.call_boxed(keys, *args, **kwargs)

    return kernel


@contextlib.contextmanager
def of_the_gpu() -> Iterator[None]:
    table = [(it, cpu_kernel(it), CPU_KEY) for it in registered_at(CPU_KEY)]
    table += [(it, cuda_kernel(it), CUDA_KEY) for it in registered_at(CUDA_KEY)]
    with new_library(
        [
            (operator_named(it), _compat.untraced(kernel), key.name)
            for it, kernel, key in table
        ]
    ):
        yield
