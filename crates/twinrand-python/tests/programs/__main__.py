"""Records the programs on a GPU, without twinrand: `python -m programs > recorded/h100.json`."""

import json
import sys

import torch
import transformers

from . import gpt2, operators

recording = {
    "card": torch.cuda.get_device_name(),
    "torch": torch.__version__,
    "transformers": transformers.__version__,
    "operators": {name: operators.digest(name, "cuda") for name in operators.CASES},
    "gpt2": gpt2.run("cuda"),
    "other_models": gpt2.other_models("cuda"),
}
assert "twinrand" not in sys.modules
print(json.dumps(recording, indent=1))
