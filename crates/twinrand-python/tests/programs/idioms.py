"""Things that GPU programs do, a few lines each. `outcome` says what came of one.

No value here depends on a device's arithmetic.
"""

import concurrent.futures
import copy
import io
import pickle
import threading
import warnings

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, TensorDataset

from .fused import kept, transparent
from .operators import digest_of

CASES = {}
BF16, F16 = torch.bfloat16, torch.float16


def case(function):
    CASES[function.__name__] = function
    return function


def described(value):
    if isinstance(value, torch.Tensor):
        dense = value.detach().to_dense().cpu()
        return f"{value.device} {value.dtype} {digest_of([dense])[:12]}"
    if isinstance(value, list | tuple):
        return [described(item) for item in value]
    return str(value)


def outcome(name):
    """What the idiom gives or the start of its error, and then both generators' states."""
    torch.manual_seed(len(name))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = described(CASES[name]())
    except (RuntimeError, TypeError, ValueError, AssertionError) as error:
        result = f"raises {' '.join(str(error).split()[:4])}"
    states = torch.get_rng_state(), torch.cuda.get_rng_state()
    return [result, digest_of(states)[:12]]


def gpu(*shape, **options):
    return torch.ones(shape, device="cuda", **options)


def drawn(*tensors):
    """Each tensor's device shows in the numbers that it gets."""
    return [torch.rand_like(it, dtype=torch.float32) for it in tensors]


def types(*tensors):
    return [(it.device, it.dtype) for it in tensors]


def reloaded(value, **options):
    file = io.BytesIO()
    torch.save(value, file, _use_new_zipfile_serialization=options.pop("zip", True))
    file.seek(0)
    return torch.load(file, **options)


def under(context, function):
    with context:
        return function()


def assigned(tensor, index, value):
    tensor[index] = value
    return tensor


cpu = torch.ones
CASES |= {
    # Naming a device
    "spellings": lambda: [
        torch.rand(3, device=it)
        for it in ("cuda", "cuda:0", 0, torch.device("cuda"), torch.device(0), "cpu")
    ],
    "moves": lambda: drawn(
        cpu(3).cuda(),
        cpu(3).cuda(0, non_blocking=True),
        cpu(3).to(0),
        cpu(3).to("cuda", F16),
        cpu(3).to(device="cuda", copy=True),
        cpu(3).to(gpu(1)),
        cpu(3).type_as(gpu(1)),
        gpu(3).to(F16),
        gpu(3).cpu(),
        gpu(3).to("cpu", F16),
        gpu(3).to(cpu(1)),
        gpu(3).type_as(cpu(1)),
    ),
    "moves_that_do_nothing": lambda: [
        (x := gpu(3)).cuda() is x,
        x.to("cuda") is x,
        x.to(x.device, x.dtype) is x,
        x.float() is x,
        x.to("cuda", copy=True) is x,
        (y := cpu(3)).cpu() is y,
    ],
    "a_move_copies": lambda: [(x := cpu(3)), x.cuda().zero_(), (y := gpu(3)).cpu().zero_(), y],
    "a_move_keeps_strides": lambda: [
        cpu(2, 3, 4).mT.cuda().stride(),
        cpu(2, 6)[:, ::2].cuda().stride(),
        cpu(2, 3, 4, 5).to("cuda", memory_format=torch.channels_last).stride(),
    ],
    "to_meta_and_back": lambda: [
        gpu(3).to("meta").device,
        torch.empty_like(torch.empty(3, device="meta"), device="cuda").uniform_(),
        nn.Linear(2, 2, device="meta").to_empty(device="cuda").weight.device,
    ],
    "properties": lambda: [
        (it.is_cuda, it.is_cpu, it.get_device(), it.type(), repr(it), f"{it[0]:.1f}")
        for it in (gpu(2), cpu(2), gpu(2, dtype=F16), nn.Parameter(gpu(2)))
    ],
    "like_with_a_device": lambda: [
        torch.rand_like(gpu(3), device="cpu"),
        torch.rand_like(cpu(3), device="cuda"),
        torch.randint_like(gpu(3), 99, device="cpu"),
        *drawn(torch.zeros_like(gpu(3), device="cpu"), torch.full_like(cpu(3), 2, device=0)),
    ],
    "new_with_a_device": lambda: drawn(
        gpu(1).new_zeros(3),
        gpu(1).new_zeros(3, device="cpu"),
        cpu(1).new_ones(3, device="cuda"),
        gpu(1).new_full((3,), 2),
        gpu(1).new_tensor([1, 2]),
        gpu(1).new_tensor([1, 2], device="cpu"),
        cpu(1).new_tensor([1, 2], device="cuda"),
        gpu(1).new_empty_strided((2, 2), (1, 2)),
    ),
    "from_data": lambda: drawn(
        torch.tensor([1, 2], device="cuda"),
        torch.tensor(1.5, device="cuda"),
        torch.tensor(np.ones(2), device="cuda:0"),
        torch.tensor(gpu(2)),
        torch.tensor(gpu(2), device="cpu"),
        torch.tensor([gpu(1)[0], gpu(1)[0]]),
        torch.as_tensor([1, 2], device="cuda"),
        torch.as_tensor(cpu(2), device="cuda"),
        torch.as_tensor(gpu(2)),
        torch.as_tensor(gpu(2), dtype=F16),
        torch.as_tensor(gpu(2), device="cpu"),
        torch.asarray(np.ones(2), device="cuda"),
        torch.asarray(gpu(2), device="cpu"),
        torch.asarray(gpu(2), copy=True),
        torch.scalar_tensor(1, device="cuda"),
    ),
    "numpy_is_not_shared": lambda: [
        torch.as_tensor(x := np.ones(2), device="cuda").zero_(),
        x,
    ],
    "other_factories": lambda: drawn(
        torch.arange(3, device="cuda"),
        torch.eye(2, device="cuda"),
        torch.linspace(0, 1, 3, device="cuda"),
        torch.hann_window(4, device="cuda"),
        torch.tril_indices(2, 2, device="cuda"),
        torch.fft.fftfreq(4, device="cuda"),
        torch.zeros(3, out=gpu(3)),
    ),
    "out_decides": lambda: [torch.rand(3, out=gpu(3)), torch.randperm(5, out=gpu(5).long())],
    "legacy_new": lambda: drawn(gpu(1).new(3), gpu(1).new([1, 2]), gpu(1).new().resize_(2)),
    "legacy_type": lambda: drawn(
        cpu(2).type("torch.cuda.FloatTensor"),
        cpu(2).type(torch.cuda.LongTensor),
        gpu(2).type(torch.FloatTensor),
        gpu(2).type(F16),
        cpu(2).type(gpu(1).type()),
    ),
    "legacy_classes": lambda: [
        torch.cuda.FloatTensor(2, 3).normal_(),
        torch.cuda.LongTensor([1, 2]),
        torch.cuda.FloatTensor(np.ones(2)),
        isinstance(gpu(1), torch.cuda.FloatTensor),
        isinstance(cpu(1), torch.cuda.FloatTensor),
    ],
    "device_context": lambda: under(
        torch.device("cuda"),
        lambda: [
            torch.rand(2),
            torch.rand(2, device="cpu"),
            nn.Linear(2, 2).weight,
            *drawn(torch.tensor([1.0]), torch.as_tensor([1.0])),
        ],
    ),
    # What follows the inputs
    "views": lambda: drawn(gpu(4).view(2, 2).T[0], gpu(2).data, gpu(2).detach(), gpu(1).expand(2)),
    "composites": lambda: drawn(
        F.one_hot(gpu(2).long(), 3),
        F.pad(gpu(2), (1, 1)),
        torch.where(gpu(2) > 0, 1.0, 0.0),
        torch.where(gpu(2) > 0, gpu(2), 0),
        torch.einsum("i,j", gpu(2), gpu(2)),
        gpu(2).repeat_interleave(2),
        gpu(3).diag(),
        torch.cov(gpu(2, 3)),
        gpu(3).quantile(0.5),
        torch.linalg.matrix_power(gpu(2, 2), 0),
        torch.block_diag(gpu(1, 1), gpu(1, 1)),
        F.cross_entropy(gpu(2, 3), gpu(2).long(), label_smoothing=0.1),
        F.embedding_bag(gpu(2, 2).long(), gpu(3, 2)),
        F.interpolate(gpu(1, 1, 2, 2), scale_factor=2),
        F.batch_norm(gpu(2, 3), gpu(3), gpu(3), training=True),
        nn.utils.rnn.pad_sequence([gpu(2), gpu(1)]),
        gpu(2).int().isfinite(),
        2 ** gpu(2),
        *torch.meshgrid(gpu(2), gpu(2), indexing="ij"),
        *gpu(3).unique(return_counts=True),
    ),
    "draws_inside_functions": lambda: [
        F.gumbel_softmax(gpu(4, 9), hard=True).argmax(1),
        F.fractional_max_pool2d(gpu(1, 1, 9, 9), 2, 4, return_indices=True)[1],
        F.dropout2d(gpu(4, 9, 1, 1)),
        nn.init.trunc_normal_(gpu(9)),
        nn.init.sparse_(gpu(9, 2), 0.5),
        torch.distributions.Normal(gpu(3), 1).sample(),
        torch.distributions.Categorical(gpu(3, 9)).sample(),
        torch.distributions.Gamma(gpu(3), 1).sample(),
        torch.distributions.Uniform(0, 1).sample([3]),
    ],
    "host_scalars_mix": lambda: [gpu(2) * cpu(()), cpu(()) + gpu(2), cpu(()) + gpu()],
    "copies_cross": lambda: [gpu(2).copy_(cpu(2) * 2), cpu(2).copy_(gpu(2) * 3)],
    "host_indices": lambda: [
        gpu(3)[cpu(2).long()],
        gpu(3)[[0, 1]],
        gpu(3)[cpu(3).bool()],
        cpu(3)[gpu().long()],
        assigned(gpu(3), cpu(1).long(), 5),
        assigned(gpu(3), slice(2), cpu(2) * 4),
        assigned(cpu(3), 0, gpu() * 4),
    ],
    "host_probabilities": lambda: gpu(9).bernoulli_(cpu(9) / 2),
    "packed_lengths": lambda: [
        *(x := nn.utils.rnn.pack_padded_sequence(gpu(3, 2, 1), [2, 3], enforce_sorted=False)),
        *nn.utils.rnn.pad_packed_sequence(x),
    ],
    "host_lengths_of_ctc": lambda: types(
        F.ctc_loss(gpu(4, 1, 3), gpu(1, 2).long(), torch.tensor([4]), torch.tensor([2]))
    ),
    # What fails
    "add_across": lambda: gpu(2) + cpu(2),
    "add_into_host_scalar": lambda: cpu(()).add_(gpu()),
    "linear_across": lambda: nn.Linear(2, 2)(gpu(2, 2)),
    "embedding_across": lambda: nn.Embedding(2, 2).cuda()(cpu(2).long()),
    "cat_across": lambda: torch.cat([gpu(2), cpu(2)]),
    "stack_across": lambda: torch.stack([gpu(), cpu(())]),
    "out_across": lambda: torch.add(gpu(2), gpu(2), out=cpu(2)),
    "gpu_indices": lambda: cpu(3)[gpu(2).long()],
    "gpu_mask": lambda: assigned(cpu(3), gpu(3).bool(), 0),
    "host_values": lambda: assigned(gpu(3), gpu(2).long(), cpu(2)),
    "numpy": lambda: gpu(2).numpy(),
    "numpy_array": lambda: np.asarray(gpu(2)),
    "numpy_forced": lambda: gpu(2).numpy(force=True),
    "second_gpu": lambda: torch.ones(2, device="cuda:1"),
    "move_to_second_gpu": lambda: cpu(2).cuda(1),
    "set_second_gpu": lambda: torch.cuda.set_device(1),
    "host_generator": lambda: torch.rand(2, device="cuda", generator=torch.Generator()),
    "gpu_generator": lambda: torch.rand(2, generator=torch.Generator("cuda")),
    "gpu_generator_permutes": lambda: torch.randperm(4, generator=torch.Generator("cuda")),
    "pin_gpu_tensor": lambda: gpu(2).pin_memory(),
    "state_of_the_wrong_size": lambda: torch.cuda.set_rng_state(torch.get_rng_state()),
    "odd_offset": lambda: torch.Generator("cuda").set_offset(3),
    # The machine
    "machine": lambda: [
        torch.cuda.is_available(),
        torch.cuda.device_count(),
        torch.cuda.current_device(),
        torch.cuda.get_device_capability(),
        torch.cuda.get_device_properties(0).multi_processor_count,
        torch.cuda.get_device_properties("cuda").max_threads_per_multi_processor,
        "H100" in torch.cuda.get_device_name() or "H200" in torch.cuda.get_device_name(),
        torch.cuda.is_bf16_supported(),
        torch.backends.cuda.is_built(),
        torch.accelerator.is_available(),
        torch.accelerator.current_accelerator(),
        torch.accelerator.device_count(),
        torch.accelerator.current_device_index(),
        torch.get_device_module().__name__,
    ],
    "housekeeping": lambda: [
        torch.cuda.init(),
        torch.cuda.set_device(0),
        torch.cuda.synchronize(),
        torch.accelerator.synchronize(),
        torch.cuda.empty_cache(),
        torch.cuda.reset_peak_memory_stats(),
        torch.cuda.max_memory_allocated() >= 0,
        torch.cuda.memory_reserved() >= 0,
        torch.cuda.mem_get_info()[1] > 0,
        torch.cuda.is_current_stream_capturing(),
        under(torch.cuda.device(0), lambda: torch.rand(2, device="cuda")),
        under(torch.cuda.nvtx.range("step"), int),
    ],
    "pinned": lambda: [
        (x := cpu(2).pin_memory()).is_pinned(),
        x.pin_memory() is x,
        x[1:].is_pinned(),
        x.clone().is_pinned(),
        cpu(2).is_pinned(),
        torch.empty(2, pin_memory=True).is_pinned(),
        torch.rand(2, pin_memory=True),
        torch.tensor([1], pin_memory=True).is_pinned(),
        x.cuda(non_blocking=True),
    ],
    # Saving
    "saved": lambda: drawn(*reloaded([gpu(2), cpu(2)]), *reloaded([gpu(2)], zip=False)),
    "saved_and_mapped": lambda: drawn(
        reloaded(gpu(2), map_location="cpu"),
        reloaded(cpu(2), map_location="cuda"),
        reloaded(cpu(2), map_location=torch.device("cuda:0")),
        reloaded(gpu(2), map_location={"cuda:0": "cpu"}),
        reloaded(gpu(2), map_location=lambda storage, _: storage),
        reloaded(cpu(2), map_location=lambda storage, _: storage.cuda(0)),
    ),
    "copied": lambda: drawn(
        copy.deepcopy(gpu(2)),
        copy.copy(gpu(2)),
        pickle.loads(pickle.dumps(gpu(2))),
        copy.deepcopy(nn.BatchNorm1d(2).cuda()).running_mean,
        copy.deepcopy(nn.Linear(2, 2).cuda()).weight,
        copy.deepcopy(cpu(2)),
    ),
}  # fmt: skip


@case
def saved_locations():
    tags = []
    reloaded([gpu(2), cpu(2)], map_location=lambda _, tag: tags.append(tag))
    return tags


@case
def default_device():
    torch.set_default_device("cuda")
    try:
        return torch.get_default_device(), torch.randn(3), nn.Embedding(2, 2).weight
    finally:
        torch.set_default_device(None)


@case
def generators():
    own = torch.Generator("cuda")
    first = [own.initial_seed(), own.device, isinstance(own, torch.Generator)]
    own.manual_seed(-5)
    values = torch.randn(9, device="cuda", generator=own)
    twin = torch.Generator(device="cuda:0").set_state(own.get_state())
    others = (
        twin,
        copy.deepcopy(own),
        pickle.loads(pickle.dumps(own)),
        own.clone_state(),
    )
    return [
        *first,
        values,
        own.get_state(),
        own.get_offset(),
        twin.device,
        isinstance(torch.default_generator, torch.Generator),
        *(torch.randperm(9, device="cuda", generator=it) for it in others),
        own.set_offset(2**40).get_offset(),
        torch.multinomial(gpu(9), 3, generator=own),
    ]


@case
def seeding():
    torch.cuda.manual_seed(7)
    first = torch.rand(2, device="cuda"), torch.rand(2), torch.cuda.initial_seed()
    states = torch.cuda.get_rng_state_all()
    with torch.random.fork_rng():
        torch.cuda.manual_seed_all(8)
        forked = torch.rand(2, device="cuda")
    torch.rand(2, device="cuda")
    torch.cuda.set_rng_state_all(states)
    default = torch.cuda.default_generators[0]
    return (
        *first,
        forked,
        torch.rand(2, device="cuda", generator=default),
        default.device,
    )


@case
def streams_and_events():
    side, (start, end) = torch.cuda.Stream(), [torch.cuda.Event(True) for _ in range(2)]
    start.record()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        x = torch.rand(2, device="cuda")
    torch.cuda.current_stream().wait_event(side.record_event())
    x.record_stream(torch.cuda.current_stream())
    end.record()
    end.synchronize()
    return x, start.elapsed_time(end) > 0, end.query(), side.device


@case
def modules_move():
    model = nn.Sequential(nn.Embedding(3, 2), nn.Linear(2, 3), nn.BatchNorm1d(3))
    model[1].weight = model[0].weight
    model.cuda()
    there = types(*model.state_dict().values()), model[1].weight is model[0].weight
    model[1].reset_parameters()
    model.load_state_dict({key: it.cpu() for key, it in model.state_dict().items()})
    return there, model[1].bias + 0, model.to("cpu", F16)[0].weight


@case
def gradients_move_back():
    x, y = cpu(2, requires_grad=True), gpu(2, requires_grad=True)
    ((x.cuda() * y).cpu() * torch.tensor([2.0, 3.0])).sum().backward()
    return x.grad, y.grad, *drawn(x.grad, y.grad)


@case
def gradients_of_copies_and_scalars():
    x, scale = cpu(2, requires_grad=True), cpu((), requires_grad=True)
    (gpu(2).copy_(x) * scale).sum().backward()
    return x.grad, scale.grad


@case
def gradients_from_nothing():
    x = gpu(4, 3, requires_grad=True)
    first, _ = x.chunk(2)
    parts = first[0].sum(), x.unbind()[1].max(), x.sign().sum(), x[[0, 0]].sum()
    sum(parts).backward()
    y = gpu(2, requires_grad=True)
    y.sign().sum().backward()
    return x.grad, *drawn(y.grad)


@case
def sparse_gradients():
    table = nn.Embedding(4, 2, sparse=True).cuda()
    table(gpu(2).long()).sum().backward()
    torch.optim.SparseAdam(table.parameters()).step()
    made = torch.sparse_coo_tensor([[0]], [1.0], [2], device="cuda")
    return table.weight.grad, made, *drawn(gpu(2).to_sparse().cpu().to_dense())


@case
def draws_in_backward():
    class Noisy(torch.autograd.Function):
        @staticmethod
        def forward(_, x):
            return x + 0, x + 1

        @staticmethod
        def backward(_, gradient, unused):
            return gradient * torch.rand(2, device=unused.device)

    x = gpu(2, requires_grad=True)
    x.register_hook(lambda gradient: gradient * torch.rand_like(gradient))
    Noisy.apply(x)[0].sum().backward()
    return x.grad


@case
def checkpoints():
    gradients = []
    for reentrant in True, False:
        x = gpu(99, requires_grad=True)
        checkpoint(F.dropout, x * 1, use_reentrant=reentrant).sum().backward()
        gradients.append(x.grad)
    return gradients


@case
def inference_mode():
    with torch.inference_mode():
        x = cpu(9).to("cuda")
        return (
            F.dropout(x),
            torch.rand(2, device="cuda"),
            torch.tensor([1], device="cuda"),
            *drawn(
                x.cpu(), x.half(), x.reshape(3, 3).T.contiguous(), F.one_hot(x.long())
            ),
            *drawn(F.linear(x, gpu(2, 9)), x.type_as(x.long()), torch.zeros_like(x)),
        )


@case
def transforms():
    def f(x):
        return (x * torch.rand(3, device=x.device)).sum()

    noise = torch.vmap(torch.rand_like, randomness="different")(gpu(2, 3))
    return torch.func.grad(f)(gpu(3)), noise


@case
def threads():
    x, results = gpu(9), []
    thread = threading.Thread(target=lambda: results.append(F.dropout(x * 2)))
    thread.start()
    thread.join()
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        return *results, pool.submit(torch.rand, 2, device="cuda").result()


@case
def loaders():
    data, batches = TensorDataset(torch.rand(6)), []
    for workers in 0, 1:
        for [batch] in DataLoader(data, 3, True, num_workers=workers, pin_memory=True):
            batches += [batch.is_pinned(), batch.cuda(non_blocking=True)]
    return batches


@case
def loader_of_gpu_tensors():
    data = TensorDataset(torch.rand(6, device="cuda"))
    return [F.dropout(batch) for [batch] in DataLoader(data, 3, shuffle=True)]


def cast(x, y):
    """A sample of each of autocast's rules."""
    half = x @ y
    return types(
        half,
        F.linear(x, y, y[0]),
        F.conv1d(x[None], y[..., None]),
        half.softmax(0),
        half.sum(),
        half.sum(dtype=half.dtype),
        half.exp(),
        half**2,
        half.norm(),
        torch.ops.aten.norm(half, 2, [0]),
        half.relu(),
        half.mean(),
        F.layer_norm(half, [2]),
        F.gelu(half),
        F.mse_loss(half, x),
        F.cross_entropy(half, x[0].long()),
        F.scaled_dot_product_attention(x[None, None], x[None, None], half[None, None]),
        F.interpolate(half[None], scale_factor=2),
        F.avg_pool3d(half[None, None], 1),
        torch.addcmul(half, half, x),
        torch.cat([half, x]),
        torch.einsum("ij,jk", x, y),
        x.double() @ y.double(),
    )


@case
def autocast():
    found = []
    for options in {}, {"dtype": BF16}, {"enabled": False}:
        with torch.autocast("cuda", **options):
            x = gpu(2, 2)
            found += [torch.is_autocast_enabled(), cast(x, x), types(x.cpu() @ x.cpu())]
            found += [F.dropout(gpu(64, 8) @ gpu(8, 8))]
    return found


@case
def autocast_of_the_cpu():
    x, y = gpu(2, 2), cpu(2, 2)
    with torch.autocast("cpu"):
        alone = cast(x, x), cast(y, y)
        with torch.autocast("cuda"):
            return alone, cast(x, x), cast(y, y)


@case
def autocast_of_layers():
    x = gpu(3, 2, 8)
    layers = (
        nn.LSTM(8, 8),
        nn.GRU(8, 8),
        nn.RNN(8, 8),
        nn.TransformerEncoderLayer(8, 2, 8, 0),
    )
    with torch.autocast("cuda", BF16):
        outputs = [layer.cuda()(x) for layer in layers]
        cell = nn.LSTMCell(8, 8).cuda()(x[0])
    return types(*(it[0] for it in outputs), *cell)


@case
def autocast_refuses_bce():
    with torch.autocast("cuda"):
        return F.binary_cross_entropy(gpu(2), gpu(2))


@case
def half_types():
    x = gpu(2, 2, 4, 4, 4, dtype=F16)
    return types(F.avg_pool3d(x, 2), F.avg_pool3d(x.bfloat16(), 2), torch.fft.rfft(x))


@case
def scaler():
    weight = nn.Parameter(gpu(2))
    optimizer, scaler = torch.optim.SGD([weight], 0.5), torch.amp.GradScaler()
    for factor in 1, torch.inf, 1:
        optimizer.zero_grad()
        scaler.scale((weight * factor).sum()).backward()
        scaler.unscale_(optimizer)
        nn.utils.clip_grad_norm_([weight], 1e9)
        scaler.step(optimizer)
        scaler.update()
    return weight, scaler.get_scale(), scaler.is_enabled()


@case
def optimizers():
    found = []
    for options in {}, {"fused": True}, {"foreach": False}, {"capturable": True}:
        weights = [nn.Parameter(gpu(2)), nn.Parameter(gpu(3))]
        optimizer, scaler = (
            torch.optim.AdamW(weights, **options),
            torch.amp.GradScaler(),
        )
        scaler.scale(torch.cat(weights).sum()).backward()
        scaler.step(optimizer)
        optimizer.load_state_dict(reloaded(optimizer.state_dict(), map_location="cpu"))
        optimizer.step()
        found.append(types(*optimizer.state[weights[0]].values()))
    return found


@case
def optimizer_of_both_devices():
    weights = [nn.Parameter(gpu(2)), nn.Parameter(cpu(2))]
    optimizer = torch.optim.Adam(weights, foreach=True)
    (weights[0].sum().cpu() + weights[1].sum()).backward()
    norm = nn.utils.clip_grad_norm_(weights, 1)
    optimizer.step()
    return types(norm, *(it["exp_avg"] for it in optimizer.state.values()))


@case
def data_parallel():
    return nn.DataParallel(nn.Sequential(nn.PReLU(), nn.Dropout()).cuda())(cpu(4, 9))


@case
def rnn_without_cudnn():
    layer = nn.GRU(3, 3, 3, dropout=0.5).cuda()
    with torch.backends.cudnn.flags(enabled=False):
        return types(*layer(gpu(2, 2, 3)))


def offset():
    return torch.cuda.default_generators[0].get_offset()


@case
def rnns_that_may_not_draw():
    found = []
    for layers, p, train in (2, 0.5, False), (2, 0, True), (1, 0.5, True), (2, 1, True):
        torch.cuda.manual_seed(0)
        stack = transparent("cuda", nn.GRU, 3, layers, p).train(train)
        found += [stack(gpu(2, 2, 3))[0] > 0.01, offset()]
    return found


@case
def rnns_of_each_type():
    found = []
    for dtype in BF16, torch.float64, F16:
        stack = transparent("cuda", nn.LSTM, 8, 2, 0.5, dtype)
        found += [stack(gpu(5, 3, 8, dtype=dtype))[0] > 0.01, offset()]
    with torch.autocast("cuda", BF16):
        found += [stack.float()(gpu(5, 8))[0] > 0.01, offset()]
        found += [stack(gpu(5, 8, dtype=BF16))[0] > 0.01, offset()]
    return found


@case
def rnn_with_projections():
    stack = nn.LSTM(4, 8, 3, dropout=0.3, proj_size=4, bias=False).cuda()
    for name, weight in stack.requires_grad_(False).named_parameters():
        weight.zero_()
        if "_hh" not in name:
            weight[(16 if "_ih" in name else 0) :][:4, :4] = 4 * torch.eye(4)
    out, (hidden, _) = stack(gpu(1, 30, 4))
    return out > 0.01, hidden > 0.01


@case
def rnn_gradients_and_checkpoints():
    stack, found = transparent("cuda", nn.RNN, 9, 2, 0.5), []
    for run in stack, stack, lambda x: checkpoint(stack, x, use_reentrant=True):
        x = gpu(4, 3, 9, requires_grad=True)
        run(x)[0].sum().backward()
        found += [x.grad != 0, offset()]
    return found


@case
def attention_by_priority():
    names = "EFFICIENT_ATTENTION", "FLASH_ATTENTION", "CUDNN_ATTENTION", "MATH"
    efficient, flash, cudnn, math = (getattr(SDPBackend, it) for it in names)
    found = [kept("cuda", (1, 2, 9, 9), 0.5, BF16)]
    for order in [efficient, cudnn], [flash, efficient, math, cudnn], [math, flash]:
        with sdpa_kernel(order, set_priority=True):
            found.append(kept("cuda", (1, 2, 9, 9), 0.5, BF16))
    return *found, kept("cuda", (1, 2, 9, 9), 0.5, BF16)


@case
def attention_that_is_deterministic():
    torch.use_deterministic_algorithms(True)
    try:
        return kept("cuda", (1, 2, 9, 9), 0.5, BF16)
    finally:
        torch.use_deterministic_algorithms(False)


@case
def attention_without_a_kernel():
    return kept("cuda", (1, 2, 9, 9), 0.5, torch.float32, SDPBackend.FLASH_ATTENTION)


@case
def attention_in_inference_mode():
    with torch.inference_mode():
        return kept("cuda", (1, 2, 9, 9), 0.5, F16)


@case
def scripted():
    unit = torch.jit.CompilationUnit("""
def f(x):
    return torch.dropout(x, 0.5, True) * torch.rand_like(x) + torch.tensor(0.0), torch.rand(2)
""")
    return unit.f(gpu(9))


@case
def compiled_without_inductor():
    def f(x):
        return F.dropout(x), torch.rand(2, device="cuda"), torch.rand(2), x.cpu()

    torch.compiler.reset()
    return [torch.compile(f, backend=it)(gpu(9)) for it in ("eager", "aot_eager")]


@case
def compiled_for_both_devices():
    @torch.compile
    def f(x):
        noise = torch.rand(3, device=x.device) if x.is_cuda else torch.rand(3) * 2
        return (
            x * noise,
            torch.rand(2),
            x.cuda() + 1,
            torch.randperm(5, device=x.device),
        )

    torch.compiler.reset()
    return f(gpu(3)), f(cpu(3)), f(gpu(3))


@case
def compiled_under_autocast():
    @torch.compile
    def f(x):
        with torch.autocast(x.device.type, BF16):
            y = x @ x
        return F.dropout(y), y.softmax(0).dtype, torch.tensor([2.0], device=x.device)

    torch.compiler.reset()
    return f(gpu(8, 8))


@case
def compiled_with_fallback_random():
    torch.compiler.reset()
    f = torch.compile(lambda x: F.dropout(x + 1), options={"fallback_random": True})
    return f(gpu(99))


@case
def compiled_attention_by_hand():
    """Inductor makes a fused attention of it, in 16 bits or if TF32 is allowed."""

    @torch.compile
    def f(q, k, v):
        return F.dropout((q @ k.transpose(-2, -1) / 4.0).softmax(-1), 0.25) @ v

    torch.compiler.reset()
    masks = []
    for dtype in torch.float32, BF16:
        q, k = gpu(2, 2, 16, 16, dtype=dtype), gpu(2, 2, 16, 16, dtype=dtype)
        v = torch.eye(16, device="cuda", dtype=dtype).repeat(2, 2, 1, 1)
        masks.append(f(q.requires_grad_(), k, v) != 0)
    return masks


@case
def compiled_in_the_graphs_order():
    """Neither draw needs the other, so Inductor could take them in either order."""

    @torch.compile(options={"reorder_for_peak_memory": False})
    def f(q, v):
        out = F.scaled_dot_product_attention(q, q, v, dropout_p=0.25)
        return F.dropout(out, 0.25), torch.randperm(9, device="cuda")

    torch.compiler.reset()
    v = torch.eye(32, device="cuda").repeat(2, 3, 1, 1).requires_grad_()
    out, order = f(torch.zeros_like(v), v)
    return out != 0, order


@case
def compiled_in_one_graph():
    """A break anywhere would draw the seeds twice."""

    @torch.compile
    def f(x):
        first = F.dropout(x)
        made = [
            torch.tensor(1.0, device="cuda"),
            torch.tensor([1.0]),
            torch.full([2], 3, device="cuda") * 2,
            torch.as_tensor(x, device="cpu"),
            torch.asarray([2], device=x.device),
            x.new_tensor([3]),
            x.new_ones(2, device="cpu"),
            torch.ones(2).type_as(x),
            torch.ones(2).cuda().to("cpu", F16),
            x.type(F16),
            torch.arange(3, device=x.get_device()),
        ]
        with sdpa_kernel(SDPBackend.MATH), torch.no_grad():
            made.append(F.scaled_dot_product_attention(*[x[None, None, None]] * 3))
        weights = nn.init.trunc_normal_(torch.empty_like(x))
        facts = x.is_cpu, x.type(), torch.cuda.is_available()
        return first, F.dropout(x), weights > 0, made, facts

    torch.compiler.reset()
    return f(gpu(64))


@case
def histograms_of_integers():
    """A mixture of experts counts its tokens so, which only a GPU can."""
    experts = torch.randint(-3, 60, (500,), device="cuda")
    ranges = (64, 0, 63), (7, 2, 50), (5, 0, 0), (3, 0.5, 9.5)
    counts = [
        experts.to(kind).histc(*it)
        for it in ranges
        for kind in (torch.int32, torch.int64)
    ]
    return counts, drawn(counts[0].float()), experts[:1].histc(4)


@case
def encoder_that_nests_its_batch():
    layer = nn.TransformerEncoderLayer(16, 2, 16, batch_first=True)
    encoder = nn.TransformerEncoder(layer, 2).cuda().eval()
    padding = torch.arange(5, device="cuda") >= torch.tensor([[3], [5]], device="cuda")
    with torch.no_grad():
        out = encoder(torch.rand(2, 5, 16, device="cuda"), src_key_padding_mask=padding)
    return out == 0, torch.rand_like(out)


@case
def profiled():
    kinds = torch.profiler.ProfilerActivity
    with torch.profiler.profile(activities=[kinds.CPU, kinds.CUDA]) as profile:
        mask = F.dropout(gpu(64))
    with torch.profiler.profile(activities=[kinds.CUDA]):
        noise = torch.randn_like(mask)
    return mask, noise, "aten::dropout" in profile.key_averages().table()


@case
def detection_under_autocast():
    from torchvision import ops

    boxes = torch.tensor([[0.0, 0, 0, 4, 4], [1, 1, 1, 6, 6]], device="cuda")
    offsets, weight = gpu(2, 18, 6, 6), gpu(4, 4, 3, 3, requires_grad=True)
    found = []
    for dtype, lower in (F16, F16), (BF16, BF16), (torch.float32, F16):
        x = gpu(2, 4, 8, 8, dtype=dtype, requires_grad=True)
        with torch.autocast("cuda", lower):
            outs = [
                ops.roi_align(x, boxes, 3),
                ops.roi_pool(x, boxes.to(lower), 3),
                ops.deform_conv2d(x, offsets, weight),
            ]
            found.append(ops.nms(boxes[:, 1:].to(lower), boxes[:, 0], 0.1))
        sum(it.sum() for it in outs).backward()
        found += [types(*outs, x.grad, weight.grad), F.dropout(outs[0]) == 0]
    return found
