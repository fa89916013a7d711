"""The order in memory of operators' outputs, in which a dropout after them would draw."""

import itertools
import random
import warnings

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel


def order(tensor):
    """The dimensions from the outermost on. One of length 1 has no place."""
    long = [at for at in range(tensor.dim()) if tensor.shape[at] > 1]
    return "".join(map(str, sorted(long, key=tensor.stride, reverse=True)))


def laid_out(shape, outermost_first, **options):
    return torch.empty_permuted(shape, outermost_first, device="cuda", **options).fill_(
        1
    )


def last(layer):
    formats = {4: torch.channels_last, 5: torch.channels_last_3d}
    return layer.to(memory_format=formats[layer.weight.dim()])


def resized(mode, **options):
    return lambda x: F.interpolate(x, scale_factor=2, mode=mode, **options)


def padded(mode):
    return lambda x: F.pad(x, [1] * 2 * (x.dim() - 2), mode)


def layers(rank):
    """For inputs with 4 channels, and then lengths of 6."""
    d = rank - 2
    conv, transposed = getattr(nn, f"Conv{d}d"), getattr(nn, f"ConvTranspose{d}d")
    found = {
        "conv": conv(4, 8, 3),
        "pointwise": conv(4, 8, 1),
        "depthwise": conv(4, 4, 3, groups=4),
        "grouped": conv(4, 8, 3, groups=2),
        "dilated": conv(4, 8, 2, dilation=2),
        "same": conv(4, 8, 2, padding="same"),
        "transposed": transposed(4, 8, 3, 2),
        "batch_norm": getattr(nn, f"BatchNorm{d}d")(4),
        "batch_norm_eval": getattr(nn, f"BatchNorm{d}d")(4).eval(),
        "batch_norm_plain": getattr(nn, f"BatchNorm{d}d")(4, affine=False),
        "instance_norm": getattr(nn, f"InstanceNorm{d}d")(4, affine=True),
        "group_norm": nn.GroupNorm(2, 4),
        "layer_norm": nn.LayerNorm(6),
        "rms_norm": nn.RMSNorm(6),
        "response_norm": nn.LocalResponseNorm(2),
        "linear": nn.Linear(6, 6),
        "prelu": nn.PReLU(4),
        "glu": nn.GLU(1),
        "gelu": nn.GELU(),
        "log_sigmoid": nn.LogSigmoid(),
        "softmax": nn.Softmax(1),
        "log_softmax": nn.LogSoftmax(-1),
        "channel_shuffle": nn.ChannelShuffle(2),
        "nearest": resized("nearest"),
        "nearest_exact": resized("nearest-exact"),
        "linear_resize": resized(["linear", "bilinear", "trilinear"][d - 1]),
        "area": resized("area"),
        "cat": lambda x: torch.cat([x, x], 1),
        "stack": lambda x: torch.stack([x, x]),
        "roll": lambda x: x.roll(1, -1),
        "flip": lambda x: x.flip(-1),
        "cumsum": lambda x: x.cumsum(1),
        "sort": lambda x: x.sort(1)[0],
        "topk": lambda x: x.topk(2, 1)[0],
        "mean": lambda x: x.mean(-1),
        "index": lambda x: x[:, [0, 1]],
        "index_select": lambda x: x.index_select(1, x.new_ones(2).long()),
        "gather": lambda x: x.gather(1, x.long()),
        "masked_fill": lambda x: x.masked_fill(x > 1, 0),
        "tril": torch.tril,
        "matmul": lambda x: x @ x.mT,
        "weight_norm": lambda x: torch._weight_norm(x, torch.norm_except_dim(x)),
    }
    for kind in "MaxPool", "AvgPool", "AdaptiveAvgPool", "AdaptiveMaxPool":
        found[kind] = getattr(nn, f"{kind}{d}d")(2)
    for mode in "constant", "reflect", "replicate", "circular":
        found[mode] = padded(mode)
    if d > 1:
        found["last_conv"] = last(conv(4, 8, 3))
        found["last_depthwise"] = last(conv(4, 4, 3, groups=4))
        found["last_transposed"] = last(transposed(4, 8, 3, 2))
        found["unpool"] = lambda x: getattr(F, f"max_unpool{d}d")(x, x.long(), 2)
        found["grid_sample"] = lambda x: F.grid_sample(x, x.new_ones(2, *[3] * d, d))
    if d == 2:
        found["bicubic"] = resized("bicubic")
        found["antialias"] = resized("bilinear", antialias=True)
        found["bicubic_antialias"] = resized("bicubic", antialias=True)
        found["pixel_shuffle"] = nn.PixelShuffle(2)
        found["pixel_unshuffle"] = nn.PixelUnshuffle(2)
    return found


def of_layers():
    found = {}
    for rank, dtype in itertools.product([3, 4, 5], [torch.float32, torch.bfloat16]):
        shape, inner = [2, 4, *[6] * (rank - 2)], [*range(2, rank)]
        orders = [0, 1, *inner], [0, *inner, 1], [1, 0, *inner[::-1]]
        for name, layer in layers(rank).items():
            if isinstance(layer, nn.Module):
                layer.to("cuda", dtype)
            inputs = (laid_out(shape, it, dtype=dtype) for it in orders)
            found[f"{name} {rank} {dtype}"] = " ".join(
                order_after(layer, it) for it in inputs
            )
    return found


def order_after(layer, x):
    try:
        return order(layer(x))
    except RuntimeError:
        return "raises"


def of_mixed_types():
    """Inputs of each type, with weights of that type or, as under autocast, in f32."""
    found = {}
    types = torch.float16, torch.bfloat16, torch.float64
    for rank, dtype, is_mixed in itertools.product([2, 3, 4], types, [False, True]):
        shape, inner = [2, 4, *[6] * (rank - 2)], [*range(2, rank)]
        orders = [0, 1, *inner], [0, *inner, 1], [1, 0, *inner[::-1]]
        choice = {"batch_norm": nn.BatchNorm1d(4)} if rank == 2 else layers(rank)
        for name, layer in choice.items():
            if "norm" not in name and "conv" not in name:
                continue
            if isinstance(layer, nn.Module):
                layer.to("cuda", torch.float32 if is_mixed else dtype)
                inputs = (laid_out(shape, it, dtype=dtype) for it in orders)
                if not is_mixed or (
                    name.startswith("batch") and dtype != torch.float64
                ):
                    key = f"{name} {rank} {dtype} {is_mixed}"
                    found[key] = " ".join(order_after(layer, it) for it in inputs)
    return found


def of_rnns():
    found, flags = {}, [False, True]
    kinds = nn.LSTM, nn.GRU, nn.RNN
    for kind, first, both, p in itertools.product(kinds, flags, flags, [0, 0.5]):
        layer = kind(4, 4, 2, batch_first=first, bidirectional=both, dropout=p).cuda()
        outputs = []
        for layout, train in itertools.product(
            [(0, 1, 2), (1, 0, 2), (2, 1, 0)], flags
        ):
            out, hidden = layer.train(train)(laid_out([3, 5, 4], layout))
            outputs += [out, hidden[0] if kind is nn.LSTM else hidden]
        found[f"{kind.__name__} {first} {both} {p}"] = " ".join(map(order, outputs))
    return found


def attention(number):
    """A call with arbitrary arguments. The generator's offset shows which kernel ran."""
    rng = random.Random(number)

    def mostly(usual, *others):
        return usual if rng.random() < 0.75 else rng.choice(others)

    dtype = rng.choice([torch.float32, torch.float16, torch.bfloat16, torch.bfloat16])
    dtype, B, H = mostly(dtype, dtype, torch.float64), mostly(2, 1, 3), mostly(4, 1, 2)
    L, d = mostly(9, 1, 17), mostly(16, 1, 4, 12, 136, 200, 256, 264)
    S, dv, heads = mostly(L, 1, 7), mostly(d, d, 8, 32), mostly(H, H, 1, max(1, H // 2))
    layouts = (0, 1, 2, 3), (0, 2, 1, 3), (2, 0, 1, 3), (1, 0, 2, 3)
    q, k, v = (
        laid_out(
            shape, mostly(rng.choice(layouts), *layouts, (0, 1, 3, 2)), dtype=dtype
        )
        for shape in ((B, H, L, d), (B, heads, S, d), (B, heads, S, dv))
    )
    q = mostly(q, q, q[:1].expand_as(q), torch.cat([q, q], 3)[..., :d])
    shape = mostly(None, (L, S), (B, 1, L, S), (B, H, 1, S), (H, L, S), (1, 1, L, 1))
    mask = shape and torch.ones(shape, device="cuda", dtype=mostly(torch.bool, dtype))
    if shape and mask.dtype == dtype:
        mask.requires_grad_(rng.random() < 0.3)
    if not shape and rng.random() < 0.05:
        q, k, v = q[0], k[0], v[0]
    options = {
        "attn_mask": mask,
        "dropout_p": mostly(0.25, 0.0),
        "is_causal": not shape and rng.random() < 0.3,
        "enable_gqa": heads != H and (heads > 1 or rng.random() < 0.5),
    }
    names = "FLASH_ATTENTION", "EFFICIENT_ATTENTION", "CUDNN_ATTENTION"
    allowed = [getattr(SDPBackend, it) for it in names if rng.random() < 0.7]
    torch.manual_seed(0)
    with sdpa_kernel([*allowed, SDPBackend.MATH]):
        q.requires_grad_(rng.random() < 0.5)
        out = F.scaled_dot_product_attention(q, k, v, **options)
    return f"{order(out)} {torch.cuda.default_generators[0].get_offset()}"


def of_attention():
    found = {}
    for number in range(300):
        try:
            found[str(number)] = attention(number)
        except RuntimeError:
            # The kernel that was chosen has refused these strides.
            continue
    return found


def in_any_order(rng, shape, **options):
    inner = [*range(2, len(shape))]
    orders = [0, 1, *inner], [0, *inner, 1], rng.sample(range(len(shape)), len(shape))
    return laid_out(shape, rng.choice(orders), **options)


def convolution(rng):
    """With lengths of 1 too, whose strides decide whether the channels count as last."""
    d, dtype = (
        rng.randint(1, 3),
        rng.choice([torch.float32, torch.bfloat16, torch.float64]),
    )
    groups, inputs, outputs = (rng.choice([1, 1, 2, 4]) for _ in range(3))
    is_transposed, stride, dilation = rng.random() < 0.3, *rng.choices([1, 2], k=2)
    sides = (inputs, outputs) if is_transposed else (outputs, inputs)
    shape = [groups * sides[0], sides[1], *rng.choices([1, 2], k=d)]
    weight = in_any_order(rng, shape, dtype=dtype)
    weight = rng.choice([weight, weight.new_ones(shape)])
    shape = [rng.randint(1, 2), groups * inputs, *rng.choices([1, 5, 6], k=d)]
    extra = rng.randrange(max(stride, dilation)) if is_transposed else 0
    x, padding = in_any_order(rng, shape, dtype=dtype), int(not is_transposed)
    steps = [stride] * d, [padding] * d, [dilation] * d
    return torch.convolution(
        x, weight, None, *steps, is_transposed, [extra] * d, groups
    )


def after_a_layer(rng):
    """A convolution shows the strides that an output has in its lengths of 1."""
    d, channels = rng.randint(1, 3), rng.choice([1, 1, 4, 8])
    name = rng.choice(["AvgPool", "MaxPool", "AdaptiveAvgPool", "ReflectionPad"])
    choice = [
        getattr(nn, f"{name}{d}d")(2),
        getattr(nn, f"Conv{d}d")(channels, 1, 3),
        getattr(nn, f"BatchNorm{d}d")(channels, affine=rng.random() < 0.7),
        nn.GroupNorm(1, channels),
        nn.Upsample(scale_factor=2),
        *[nn.PixelShuffle(2)] * (d == 2 and channels > 1),
    ]
    layer, x = rng.choice(choice).cuda(), in_any_order(rng, [2, channels, *[6] * d])
    return getattr(F, f"conv{d}d")(y := layer(x), x.new_ones(4, y.shape[1], *[1] * d))


def transform(rng):
    shape = rng.choices([3, 4, 5, 8], k=rng.randint(2, 4))
    dims = rng.sample(range(len(shape)), rng.randint(1, len(shape)))
    dims = rng.choice([dims, [*range(-len(dims), 0)]])
    name = rng.choice(["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
    takes_complex = name not in ("rfft", "ihfft") and rng.random() < 0.7
    dtype = torch.complex64 if takes_complex else torch.float32
    return getattr(torch.fft, f"{name}n")(
        in_any_order(rng, shape, dtype=dtype), dim=dims
    )


def other(rng):
    x = in_any_order(rng, [2, 8, *rng.choices([3, 4], k=2)])
    moments = [x.new_ones(8) for _ in range(4)]
    aten = torch.ops.aten
    choice = [
        lambda: F.pixel_shuffle(x, 2),
        lambda: torch.linalg.svd(x, full_matrices=False)[0],
        lambda: torch.linalg.svd(x, full_matrices=False)[2],
        lambda: torch.linalg.svd(x)[2],
        lambda: aten._native_batch_norm_legit(x, *moments, True, 0.1, 0.1)[0],
        lambda: aten._native_batch_norm_legit(x, *moments[:2], True, 0.1, 0.1)[0],
        lambda: aten._native_batch_norm_legit_no_training(x, *moments, 0.1, 0.1)[0],
    ]
    return rng.choice(choice)()


def rare(rng):
    dtype = rng.choice([torch.float32, torch.float64, torch.complex64])
    x = in_any_order(rng, [2, 3, *[rng.choice([3, 4])] * 2], dtype=dtype)
    choice = [
        lambda: torch.linalg.eig(x)[1],
        lambda: torch.linalg.svd(x)[2],
        lambda: x.nonzero_static(size=5),
    ]
    return rng.choice(choice)()


def at_random(call, count):
    def orders():
        return {
            str(number): order_after(call, random.Random(number)) or "none"
            for number in range(count)
        }

    return orders


CASES = {
    "layers": of_layers,
    "types": of_mixed_types,
    "rnns": of_rnns,
    "attention": of_attention,
    "convolutions": at_random(convolution, 1000),
    "after_a_layer": at_random(after_a_layer, 600),
    "transforms": at_random(transform, 500),
    "others": at_random(other, 100),
    "rare": at_random(rare, 40),
}


def outcome(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return CASES[name]()
