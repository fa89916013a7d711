"""The stand-in for libcurand that comes with the wheel."""

import os
import re

FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "lib")
NAME = "libtwinrand_curand.so"


def path() -> str:
    if not os.path.exists(found := os.path.join(FOLDER, NAME)):
        raise ValueError("the stand-in for libcurand is built only for Linux")
    return found


def preloading() -> dict[str, str]:
    """`LD_PRELOAD` cannot hold a path with a space, so the loader searches for the name."""
    if re.search("[:;$]", path()):
        raise ValueError(f"the loader cannot take a path with : ; or $, as {FOLDER}")
    ours = {"LD_PRELOAD": NAME, "LD_LIBRARY_PATH": FOLDER}
    return {
        name: ":".join(filter(None, [first, os.environ.get(name)]))
        for name, first in ours.items()
    }
