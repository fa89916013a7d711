"""Many calls of PyTorch's random operators, as programs write them. None knows twinrand.

Each case takes a device, and returns tensors whose bits depend on no device's arithmetic.
"""

import functools
import hashlib
import itertools
import math

import torch
import torch.distributions as D
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

CASES = {}
FLOATS = torch.float16, torch.bfloat16, torch.float32, torch.float64
# More elements than an A100 or an H100 has threads, so the card matters.
LONG = 300_008


def label(value):
    return str(value).removeprefix("torch.")


def case(**axes):
    """Registers a function once for each combination of its arguments."""

    def register(function):
        for values in itertools.product(*axes.values()):
            name = "/".join([function.__name__, *map(label, values)])
            CASES[name] = functools.partial(function, **dict(zip(axes, values)))
        return function

    return register


def digest(name, device):
    """Covers the results with their layouts, and the next draw, which shows the position."""
    torch.manual_seed(int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "big"))
    results = CASES[name](device)
    results = [results] if isinstance(results, torch.Tensor) else list(results)
    return digest_of([*results, torch.rand(4, device=device)])


def digest_of(tensors):
    hashed = hashlib.sha256()
    for tensor in tensors:
        hashed.update(f"{tensor.dtype} {list(tensor.shape)} {tensor.stride()}".encode())
        values = torch.empty(tensor.numel(), dtype=tensor.dtype, device="cpu")
        values.copy_(tensor.detach().flatten())
        hashed.update(values.view(torch.uint8).numpy() if len(values) else b"")
    return hashed.hexdigest()[:16]


def ramp(device, *shape, dtype=torch.float32, low=1):
    """Multiples of 1/64 from `low`/64 on, spanning less than 1."""
    steps = torch.arange(math.prod(shape), device="cpu") * 37 % 61 + low
    return (steps / 64).to(device, dtype).view(shape)


LAYOUTS = {
    "contiguous": lambda make: make(4, 6, 10, 12),
    "channels_last": lambda make: make(4, 10, 12, 6).permute(0, 3, 1, 2),
    "odd_channels_last": lambda make: make(1, 5, 5, 3).permute(0, 3, 1, 2),
    "transposed": lambda make: make(4, 6, 12, 10).transpose(2, 3),
    "sliced": lambda make: make(4, 7, 10, 24)[:, 1:, :, ::2],
    "sliced_transposed": lambda make: make(4, 6, 13, 10).transpose(2, 3)[..., 1:],
    "offset_1": lambda make: make(2881)[1:].view(4, 6, 10, 12),
    "offset_2": lambda make: make(2882)[2:].view(4, 6, 10, 12),
}


def laid_out(device, layout, **options):
    if layout == "expanded":
        return ramp(device, 1, 6, 1, 12, **options).expand(4, 6, 10, 12)
    return LAYOUTS[layout](functools.partial(ramp, device, **options))


@case(dtype=[*FLOATS, torch.complex64, torch.complex128])
def factories(device, dtype):
    options = {"device": device, "dtype": dtype}
    for size in (), (0, 3), (7,), (2, LONG):
        yield torch.rand(size, **options)
        yield torch.randn(size, **options)
    yield torch.normal(1.5, 2.0, (5, 3), **options)
    yield torch.rand(9, out=torch.empty(0, **options))
    yield torch.randn(3, 5, out=torch.empty(5, 3, **options).T)


@case(dtype=FLOATS)
def fills(device, dtype):
    new = functools.partial(torch.empty, device=device, dtype=dtype)
    yield from (
        new(LONG).uniform_(-3, 5),
        new(LONG).normal_(2, 0.5),
        new(99).normal_(3),
    )
    yield from (new(99).log_normal_(), new(99).log_normal_(0.5), new(99).cauchy_(1, 2))
    yield from (
        new(LONG).exponential_(),
        new(99).exponential_(3),
        new(99).geometric_(0.2),
    )
    yield from (new(99).bernoulli_(), new(LONG).bernoulli_(0.3), new(99).random_())
    yield from (new(99).cauchy_(), new(99).uniform_(), new(99).random_(-4, 100))


@case(
    dtype=[torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64, torch.bool]
)
def integers(device, dtype):
    new = functools.partial(torch.empty, device=device, dtype=dtype)
    yield from (new(99).random_(), new(99).random_(2), new(99).random_(0, None))
    yield from (new(99).bernoulli_(0.7), torch.randint_like(new(3, 4), 2))
    yield torch.randint(0, 2, (LONG,), device=device, dtype=dtype)


@case()
def wide_integers(device):
    yield torch.randint(-(2**40), 2**50, (LONG,), device=device)
    yield torch.randint(2**30, (99,), device=device, dtype=torch.int32)
    yield torch.randint(-(2**63), 2**63 - 1, (9,), device=device)
    yield torch.empty(9, dtype=torch.int64, device=device).random_(-(2**63), None)
    yield torch.randint(1000, (), device=device)


@case(layout=LAYOUTS)
def strided_fills(device, layout):
    new = functools.partial(laid_out, device, layout)
    yield from (
        new().uniform_(),
        new().normal_(),
        new().exponential_(),
        new().random_(9),
    )
    yield from (new().bernoulli_(0.4), new().bernoulli_(new()), new().log_normal_())
    yield new().bernoulli_(ramp(device, *new().shape))
    yield new().bernoulli_(ramp(device, new().shape[-1], dtype=torch.float64))
    yield new().to(torch.complex64).normal_()
    yield torch.bernoulli(new(), out=new())
    yield torch.normal(new(), new(), out=new())


@case(layout=[*LAYOUTS, "expanded"])
def strided_inputs(device, layout):
    x = laid_out(device, layout)
    yield from (torch.rand_like(x), torch.randn_like(x), torch.randint_like(x, 3, 90))
    yield torch.randn_like(x, dtype=torch.float16, memory_format=torch.channels_last)
    yield from (torch.bernoulli(x), torch.bernoulli(x, 0.3), torch.poisson(x))
    yield from (torch.normal(x, 2.0), torch.normal(0.1, x), torch.normal(x, x))
    yield from (torch._standard_gamma(x), torch._sample_dirichlet(x))
    yield torch.binomial(torch.full_like(x, 30), x)


@case(dtype=FLOATS)
def tensor_parameters(device, dtype):
    x = ramp(device, 50, 40, dtype=dtype)
    yield from (torch.bernoulli(x), torch.poisson(x * 64), torch._standard_gamma(x * 4))
    yield from (torch.normal(x), torch.normal(x, 0.3), torch.normal(0.1, x))
    yield from (torch.normal(x[0], x[:, :1]), torch.normal(x, x.float()))
    yield from (torch._sample_dirichlet(x * 2), torch.binomial((x * 64).floor(), x[0]))
    yield torch.empty(50, 40, dtype=torch.bool, device=device).bernoulli_(x)
    yield torch.empty_like(x).bernoulli_(torch.tensor(0.25, device="cpu"))


@case()
def empty_and_scalar(device):
    for x in ramp(device, 0, 3), ramp(device):
        yield from (torch.bernoulli(x), torch.poisson(x), torch._standard_gamma(x))
        yield from (torch.normal(x, x), torch.binomial(x, x), F.dropout(x, 0.5))
        yield from torch.native_dropout(x, 0.5, True)


@case(n=[0, 1, 10, 40_000])
def randperm(device, n):
    yield torch.randperm(n, device=device)
    yield torch.randperm(n, device=device, dtype=torch.int32)
    yield torch.randperm(n, out=torch.empty(n, 2, device=device)[:, 1])


@case(dtype=[torch.float32, torch.float64])
def multinomial(device, dtype):
    x = ramp(device, 6, 500, dtype=dtype)
    for weights in x, x[0], x.T, x[:, ::2]:
        yield from (torch.multinomial(weights, 1), torch.multinomial(weights, 5))
        yield from (weights.multinomial(1, True), weights.multinomial(700, True))
    yield torch.multinomial(x, 3, out=torch.empty(0, dtype=torch.int64, device=device))


def with_gradient(function, x):
    x = x.detach().requires_grad_()
    y = function(x)
    return y, torch.autograd.grad(y, x, ramp(x.device, *y.shape, dtype=y.dtype))[0]


@case(dtype=FLOATS, layout=[*LAYOUTS, "expanded"])
def dropout(device, dtype, layout):
    x = laid_out(device, layout, dtype=dtype, low=-30)
    y, gradient = with_gradient(lambda x: F.dropout(x, 0.1), x)
    return y, gradient.contiguous(), *torch.native_dropout(x, 0.35, None)


@case(dtype=FLOATS)
def long_dropout(device, dtype):
    x = ramp(device, 8, LONG, dtype=dtype)
    return *with_gradient(nn.Dropout(0.1), x), F.dropout(x[0, :-1], 0.2)


@case()
def idle_dropout(device):
    x = ramp(device, 8, 8)
    yield from (F.dropout(x, 0.0), F.dropout(x, 1.0), F.dropout(x, 0.5, training=False))
    for p, train in (0.0, True), (1.0, True), (0.5, False):
        yield from torch.native_dropout(x, p, train)


@case(dtype=FLOATS, layout=["contiguous", "channels_last"])
def other_dropouts(device, dtype, layout):
    x = laid_out(device, layout, dtype=dtype, low=-30)
    for p in 0.1, 0.15, 0.45:
        for kind in nn.Dropout, nn.Dropout2d, nn.AlphaDropout, nn.FeatureAlphaDropout:
            y, gradient = with_gradient(kind(p), x)
            yield from (y, gradient.contiguous())
        for function in (
            F.dropout,
            F.dropout2d,
            F.alpha_dropout,
            F.feature_alpha_dropout,
        ):
            yield function(x.clone(), p, True, True)
    yield from (F.dropout1d(x[0], 0.3), F.dropout3d(x, 0.3))


@case(dtype=FLOATS)
def rrelu(device, dtype):
    x = ramp(device, 30, 50, dtype=dtype, low=-30)
    yield from with_gradient(nn.RReLU(), x)
    yield from (F.rrelu(x.T, 0.1, 0.9, True), F.rrelu(x.clone(), 0.1, 0.9, True, True))


@case(dtype=FLOATS)
def init(device, dtype):
    new = functools.partial(torch.empty, 30, 8, 3, 3, device=device, dtype=dtype)
    for function in (
        nn.init.uniform_,
        nn.init.normal_,
        nn.init.xavier_uniform_,
        nn.init.xavier_normal_,
        nn.init.kaiming_uniform_,
        nn.init.kaiming_normal_,
    ):
        yield function(nn.Parameter(new()))
    yield nn.init.sparse_(new().view(30, -1), 0.3)


@case(dtype=FLOATS, layout=["contiguous", "channels_last", "sliced"])
def trunc_normal(device, dtype, layout):
    new = functools.partial(laid_out, device, layout, dtype=dtype)
    yield nn.init.trunc_normal_(nn.Parameter(new()), std=0.02)
    yield nn.init.trunc_normal_(new(), 0.5, 2.0, -1.0, 3.0)


@case()
def modules(device):
    with torch.device(device):
        layers = nn.Embedding(3000, 128), nn.Conv2d(3, 8, 3), nn.LSTM(8, 16, 2)
        layers += (nn.TransformerEncoderLayer(32, 4, 64),)
    with torch.device("meta"):
        late = nn.Linear(20, 30)
    late.to_empty(device=device).reset_parameters()
    lazy = nn.LazyLinear(5, device=device)
    lazy(ramp(device, 2, 7))
    return nn.Sequential(*layers, late, lazy).parameters()


@case()
def distributions(device):
    x, size = ramp(device, 8, 5), (100,)
    one_hot = torch.eye(4, device=device)[[0, 1, 1, 2, 3, 3, 3, 3]].T
    for law in (
        D.Normal(x, x),
        D.Uniform(-x, x),
        D.Bernoulli(x),
        D.Beta(x, x * 2),
        D.Binomial(20, x),
        D.Categorical(one_hot.sum(1)),
        D.Cauchy(x, x),
        D.Chi2(x * 8),
        D.Dirichlet(x),
        D.Exponential(x),
        D.Gamma(x * 4, x),
        D.HalfNormal(x),
        D.Multinomial(7, one_hot.sum(1)),
        D.OneHotCategorical(x),
        D.Poisson(x * 32),
    ):
        yield from (law.sample(size), law.sample())
        if law.has_rsample:
            yield law.rsample(size)


@case()
def generators(device):
    own = torch.Generator(device).manual_seed(-5)
    options, x = {"generator": own}, ramp(device, 40, 30)
    yield from (
        torch.randn(LONG, device=device, **options),
        torch.rand(5, device=device),
    )
    saved = own.get_state()
    for _ in range(2):
        yield from (torch.multinomial(x, 2, **options), torch.bernoulli(x, **options))
        yield from (torch.poisson(x, **options), torch.normal(x, x, **options))
        yield torch.randperm(50, device=device, **options)
        yield nn.init.kaiming_normal_(x.clone(), **options)
        own = options["generator"] = torch.Generator(device).set_state(saved)
    yield torch.randint(99, (9,), device=device, generator=own.clone_state())
    yield torch.randint(99, (9,), device=device, generator=own.manual_seed(7))


@case()
def seeds_and_states(device):
    module = torch.cuda if device == "cuda" else torch
    yield torch.rand(LONG, device=device)
    saved = module.get_rng_state()
    with torch.random.fork_rng():
        torch.manual_seed(2**63 + 1)
        yield torch.rand(9, device=device)
    yield torch.rand(9, device=device)
    module.set_rng_state(saved)
    yield torch.rand(9, device=device)


@case(use_reentrant=[False, True])
def checkpointing(device, use_reentrant):
    def block(x):
        return F.dropout(x * torch.randn_like(x), 0.3)

    x = ramp(device, 64, 64).requires_grad_()
    y = checkpoint(block, x, use_reentrant=use_reentrant)
    y = checkpoint(block, y, use_reentrant=use_reentrant)
    between = torch.rand(9, device=device)
    y.backward(torch.ones_like(y))
    return y, between, x.grad


@case(mode=["no_grad", "inference_mode"])
def without_autograd(device, mode):
    with getattr(torch, mode)():
        x = ramp(device, 6, 10, 12)
        results = F.dropout(x), F.dropout1d(x), F.dropout(x.clone(), inplace=True)
        return *results, torch.randn_like(x), x[0].multinomial(2), x.clone().uniform_()


@case()
def vmap(device):
    x = ramp(device, 6, 40)
    for randomness in "different", "same":
        noisy = torch.vmap(
            lambda x: x + torch.randn(40, device=device), 0, 0, randomness
        )
        yield noisy(x)


@case()
def unfused_attention(device):
    # With the identity as values, the output's zeros are the dropped weights.
    q, values = (
        ramp(device, 2, 3, 16, 16),
        torch.eye(16, device=device).repeat(2, 3, 1, 1),
    )
    with nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH):
        yield F.scaled_dot_product_attention(q, q, values, dropout_p=0.3) == 0
    F.scaled_dot_product_attention(q, q, values)
    layer = nn.MultiheadAttention(16, 4, 0.3, device=device)
    yield layer(q[0], q[0], q[0], average_attn_weights=False)[1] == 0


@case(kind=["LSTM", "GRU"])
def unfused_rnn(device, kind):
    with torch.backends.cudnn.flags(enabled=False):
        layers = getattr(nn, kind)(4, 8, 3, dropout=0.5, device=device)
        # Only the signs, since each device rounds the cells in its own way.
        yield (layers(ramp(device, 5, 3, 4))[0] > 0).contiguous()
