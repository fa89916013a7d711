"""maturin's build backend, with the stand-in for libcurand beside the native module."""

import importlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

# maturin checks this only after a long build.
if sysconfig.get_config_var("Py_GIL_DISABLED") and sys.version_info < (3, 14):
    sys.exit(
        "twinrand cannot be built for Python 3.13t, because PyO3 supports free threading "
        "only from 3.14. Use Python 3.14t or later, or 3.13 with the GIL."
    )

os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"
STAND_IN = Path(__file__).parent / "python/twinrand/lib/libtwinrand_curand.so"


def add_stand_in() -> None:
    # With the native module in the same build, both take the same copy of the library.
    packages = "--package=twinrand-curand", "--package=twinrand-python"
    options = "--features=twinrand-python/module", "--release", "--locked", "--lib"
    messages = subprocess.check_output(
        [
            "cargo",
            "build",
            *packages,
            *options,
            "--message-format=json-render-diagnostics",
        ],
        env=os.environ
        | {"PYO3_BUILD_EXTENSION_MODULE": "1", "PYO3_PYTHON": sys.executable},
    )
    files = (
        it
        for line in messages.splitlines()
        for it in json.loads(line).get("filenames", [])
    )
    [built] = (it for it in files if it.endswith(STAND_IN.name))
    STAND_IN.parent.mkdir(exist_ok=True)
    # Writing over the old file would crash the programs that are running from it.
    STAND_IN.unlink(missing_ok=True)
    shutil.copy(built, STAND_IN)
    subprocess.run(["strip", STAND_IN], check=True)


def build_wheel(*args: Any, **kwargs: Any) -> Any:
    if sys.platform == "linux":
        add_stand_in()
    return __getattr__("build_wheel")(*args, **kwargs)


def __getattr__(hook: str) -> Any:
    return getattr(importlib.import_module("maturin"), hook)
