"""What a run asks for, and how it reaches every Python process that the run starts.

The settings travel in the environment, and `_startup` goes on the path. Python imports
its `sitecustomize` before any program.
"""

import contextlib
import json
import os
from collections.abc import Iterator
from typing import NamedTuple

from ._imports import AfterImport

VARIABLE = "TWINRAND_RUN"
STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_startup")


class Run(NamedTuple):
    card: str | None = None
    release: str | None = None
    trace: str | None = None

    @classmethod
    def inherited(cls) -> "Run":
        return cls(**json.loads(os.environ.get(VARIABLE, "{}")))

    def environment(self) -> dict[str, str]:
        paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        others = [it for it in paths if it != STARTUP] if any(paths) else []
        return {
            VARIABLE: json.dumps(self._asdict()),
            "PYTHONPATH": os.pathsep.join([STARTUP, *others]),
        }

    @contextlib.contextmanager
    def passed_on(self) -> Iterator[None]:
        ours = self.environment()
        before = {name: os.environ.get(name) for name in ours}
        os.environ.update(ours)
        try:
            yield
        finally:
            for name, value in before.items():
                # What the program has set since is its own.
                if os.environ.get(name) == ours[name]:
                    del os.environ[name]
                    os.environ.update({} if value is None else {name: value})

    def start(self) -> None:
        """Holds for the rest of the process, from the moment that it has PyTorch."""

        def begin(_torch: object) -> None:
            from .torch._emulate import run_for_good

            run_for_good(self)

        if self.card or self.trace:
            AfterImport("torch", begin).start()
