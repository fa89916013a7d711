"""A small GPT-2 from transformers: its first weights, sampled tokens and training losses."""

import torch
import transformers

from .operators import digest_of


def run(device):
    transformers.set_seed(2026)
    config = transformers.GPT2Config(
        vocab_size=5000,
        n_positions=128,
        n_embd=128,
        n_layer=2,
        n_head=4,
        bos_token_id=0,
        eos_token_id=None,
        attn_implementation="eager",
    )
    with torch.device(device):
        model = transformers.GPT2LMHeadModel(config)
    weights = {name: digest_of([value]) for name, value in model.named_parameters()}

    prompts = torch.randint(config.vocab_size, (3, 4), device=device)
    tokens = model.eval().generate(
        prompts, do_sample=True, top_p=0.9, temperature=0.8, max_new_tokens=20
    )

    losses, optimizer = [], torch.optim.AdamW(model.train().parameters(), lr=1e-3)
    batch = torch.randint(config.vocab_size, (8, 128), device=device)
    for step in range(5):
        if step == 3:
            model.gradient_checkpointing_enable()
        loss = model(batch, labels=batch, use_cache=False).loss
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return {"weights": weights, "tokens": tokens.tolist(), "losses": losses}


def other_models(device):
    """The first weights of models that are initialised in other ways."""
    sizes = {
        "hidden_size": 64,
        "intermediate_size": 96,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
    }
    digests = {}
    for name in "Llama", "ViT":
        transformers.set_seed(2026)
        config = getattr(transformers, f"{name}Config")(**sizes)
        with torch.device(device):
            model = getattr(transformers, f"{name}Model")(config)
        digests[name] = digest_of(model.parameters())
    return digests
