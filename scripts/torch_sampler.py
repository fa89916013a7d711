"""PyTorch's side of `tests/originals`: `torch_sampler.py SAMPLER DTYPE SEED CALLS`.

It reads a tensor of parameters, and writes the result of each call, all as raw bytes.
"""

import sys

import torch

SAMPLERS = {"poisson": torch.poisson, "gamma": torch._standard_gamma}
DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}


def main() -> None:
    sampler, dtype, seed, calls = sys.argv[1:]
    raw = bytearray(sys.stdin.buffer.read())
    parameters = torch.frombuffer(raw, dtype=DTYPES[dtype]).cuda()
    torch.manual_seed(int(seed))
    for _ in range(int(calls)):
        values = SAMPLERS[sampler](parameters)
        sys.stdout.buffer.write(values.view(torch.uint8).cpu().numpy().tobytes())


if __name__ == "__main__":
    main()
