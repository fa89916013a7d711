"""Whole GPU programs on other people's libraries.

Each gives digests of what must keep its bits, and under "close" the results of arithmetic.
"""

import random
import tempfile

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from .operators import digest_of

CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


def seed():
    random.seed(1)
    np.random.seed(1)
    torch.manual_seed(1)


def outcome(name):
    seed()
    # TF32 would take a GPU's convolutions further from a CPU's.
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        found = CASES[name]()
    states = [torch.get_rng_state()], [torch.cuda.get_rng_state()]
    return found | dict(zip(["cpu_state", "cuda_state"], map(digest_of, states)))


def watch_masks(model):
    """A list that gets the mask of each of the model's dropout layers, as they run."""
    masks = []
    for layer in model.modules():
        if isinstance(layer, nn.Dropout):
            layer.register_forward_hook(lambda _, __, out: masks.append(out != 0))
    return masks


def gpt2(**options):
    import transformers

    sizes = {"vocab_size": 5000, "n_embd": 64, "n_layer": 2, "n_head": 4}
    ends = {"bos_token_id": 0, "eos_token_id": None}
    config = transformers.GPT2Config(n_positions=64, **sizes, **ends, **options)
    return transformers.GPT2LMHeadModel(config)


@case
def trainer_with_a_resume():
    import transformers

    rows = [{"input_ids": it, "labels": it} for it in torch.randint(5000, (48, 32))]
    batches, losses, weights = [], [], []

    def collate(rows):
        batch = transformers.default_data_collator(rows)
        batches.append(batch["input_ids"])
        return batch

    with tempfile.TemporaryDirectory() as folder:
        for resume in None, f"{folder}/checkpoint-3":
            model = gpt2()
            weights.append(digest_of(model.parameters()))
            masks = watch_masks(model)
            arguments = transformers.TrainingArguments(
                folder,
                per_device_train_batch_size=4,
                max_steps=6,
                save_steps=3,
                logging_steps=1,
                learning_rate=1e-3,
                report_to=[],
                disable_tqdm=True,
            )
            trainer = transformers.Trainer(model, arguments, collate, rows)
            trainer.remove_callback(transformers.PrinterCallback)
            trainer.train(resume)
            losses += [it["loss"] for it in trainer.state.log_history if "loss" in it]
    return {
        "device": str(model.device),
        "weights": weights,
        "batches": digest_of(batches),
        "masks": digest_of(masks),
        "close": losses,
    }


@case
def generate():
    model = gpt2().to("cuda").eval()
    prompts = torch.randint(5000, (3, 4)).cuda()
    options = {"do_sample": True, "max_new_tokens": 20, "pad_token_id": 0}
    tokens = model.generate(prompts, top_p=0.9, temperature=0.8, **options)
    beams = model.generate(prompts, num_beams=2, **options)
    return {"tokens": [tokens.tolist(), beams.tolist()], "close": []}


@case
def diffusion():
    import diffusers

    blocks = {
        "down_block_types": ["DownBlock2D", "AttnDownBlock2D"],
        "up_block_types": ["AttnUpBlock2D", "UpBlock2D"],
    }
    unet = diffusers.UNet2DModel(
        16, block_out_channels=[32, 32], layers_per_block=1, **blocks
    )
    weights, inputs = digest_of(unet.parameters()), []
    unet.register_forward_pre_hook(lambda _, given: inputs.append(given[0].clone()))
    pipeline = diffusers.DDPMPipeline(unet, diffusers.DDPMScheduler()).to("cuda")
    pipeline.set_progress_bar_config(disable=True)
    images = [
        pipeline(2, generator, 4, "np").images
        for generator in (
            None,
            torch.Generator("cuda").manual_seed(2),
            torch.Generator().manual_seed(3),
        )
    ]
    means = [float(it[:, :4].mean()) for it in images]
    return {"weights": weights, "latents": digest_of(inputs[::4]), "close": means}


class Pictures(torch.utils.data.Dataset):
    transform = None

    def __len__(self):
        return 16

    def __getitem__(self, index):
        from PIL import Image

        pixels = np.random.default_rng(index).integers(256, size=(40, 40, 3))
        return self.transform(Image.fromarray(pixels.astype(np.uint8))), index % 10


@case
def timm_with_augmentations():
    import timm
    import timm.data

    # The imports draw from Python's generator.
    seed()
    rates = {"drop_rate": 0.1, "proj_drop_rate": 0.1, "attn_drop_rate": 0.1}
    model = timm.models.VisionTransformer(
        32, 8, num_classes=10, embed_dim=32, depth=2, num_heads=2, drop_path_rate=0.3, **rates
    )  # fmt: skip
    # timm's own `trunc_normal_` has the last bits of the processor's `erfinv`.
    weights = [float(it.detach().abs().mean()) for it in model.parameters()][:4]
    masks = watch_masks(model.cuda())
    loader = timm.data.create_loader(
        Pictures(),
        (3, 32, 32),
        4,
        is_training=True,
        re_prob=0.5,
        re_mode="pixel",
        auto_augment="rand-m9",
        mean=(0, 0, 0),
        std=(1 / 255,) * 3,
        num_workers=1,
        persistent_workers=False,
    )
    mixup = timm.data.Mixup(0.8, 1.0, num_classes=10)
    optimizer, batches, losses = torch.optim.SGD(model.parameters(), 0.1), [], []
    for images, labels in loader:
        batches.append(images.clone())
        images, labels = mixup(images, labels)
        loss = F.cross_entropy(model(images / 255), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return {
        "batches": digest_of(batches),
        "masks": digest_of(masks),
        "close": weights + losses,
    }


@case
def lightning_autoencoder():
    import lightning

    batches, noises, losses = [], [], []

    class Autoencoder(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.encode = nn.Sequential(
                nn.Linear(32, 64), nn.Dropout(), nn.Linear(64, 8)
            )
            self.decode = nn.Linear(8, 32)

        def training_step(self, batch, _):
            mean = self.encode(batch[0])
            batches.append(batch[0])
            noises.append(torch.randn_like(mean))
            loss = F.mse_loss(self.decode(mean + noises[-1]), batch[0])
            losses.append(loss.item())
            self.log("loss", loss, on_epoch=True)
            return loss

        validation_step = training_step

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters())

    lightning.seed_everything(1, verbose=False)
    model, data = Autoencoder(), TensorDataset(torch.rand(24, 32))
    weights, masks = digest_of(model.parameters()), watch_masks(model)
    with tempfile.TemporaryDirectory() as folder:
        trainer = lightning.Trainer(
            max_epochs=2,
            default_root_dir=folder,
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(model, DataLoader(data, 8, shuffle=True), DataLoader(data, 24))
    return {
        "device": str(noises[0].device),
        "weights": weights,
        "batches": digest_of(batches + noises),
        "masks": digest_of(masks),
        "close": losses,
    }


def train(model, forward, dtype=None):
    weights, batches, losses = digest_of(model.parameters()), [], []
    optimizer = torch.optim.AdamW(model.cuda().parameters(), 1e-2)
    for _ in range(4):
        batches.append(tokens := torch.randint(50, (8, 24), device="cuda"))
        with torch.autocast("cuda", dtype, enabled=dtype is not None):
            loss = F.cross_entropy(forward(tokens).transpose(1, 2), tokens)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return {"weights": weights, "batches": digest_of(batches), "close": losses}


@case
def lstm():
    stack = nn.LSTM(32, 32, 3, dropout=0.4, batch_first=True, bidirectional=True)
    head = nn.Sequential(nn.Dropout(), nn.Linear(64, 50))
    model = nn.ModuleList([table := nn.Embedding(50, 32), stack, head])
    return train(model, lambda tokens: head(stack(table(tokens))[0]))


def transformer(layers):
    layer = nn.TransformerEncoderLayer(32, 2, 64, 0.3, "gelu", batch_first=True)
    encoder = nn.TransformerEncoder(layer, layers)
    return nn.Sequential(
        nn.Embedding(50, 32), nn.Dropout(0.1), encoder, nn.Linear(32, 50)
    )


@case
def compiled_transformer():
    torch.compiler.reset()
    return train(model := transformer(2), torch.compile(model))


@case
def bf16_transformer():
    masks = watch_masks(model := transformer(2))
    return train(model, model, torch.bfloat16) | {"masks": digest_of(masks)}
