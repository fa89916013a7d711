"""Runs a module's programs on "cuda", and writes what came of them.

python -m programs.record idioms recorded/idioms.json [name ...]
"""

import importlib
import json
import sys
from pathlib import Path

if __name__ == "__main__":
    _, name, path, *names = sys.argv
    module = importlib.import_module(f"programs.{name}")
    outcomes = {it: module.outcome(it) for it in names or module.CASES}
    lines = (f"{json.dumps(key)}: {json.dumps(it)}" for key, it in outcomes.items())
    Path(path).write_text("{\n" + ",\n".join(lines) + "\n}\n")
