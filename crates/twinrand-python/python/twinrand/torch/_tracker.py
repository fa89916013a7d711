"""Standing in for the tracker that DTensor's `rand` and `randn` call around their local fill."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from ._patch import patched


@contextlib.contextmanager
def tracking(package: Any, random_module: Any, tracker: object) -> Iterator[None]:
    factories = sys.modules[package.rand.__globals__["__name__"]]
    original = factories._dtensor_init_helper

    def make(*args: object, **kwargs: object) -> Any:
        # Up to PyTorch 2.5, `parallelize_module` puts a tracker of its own in its place.
        random_module._rng_tracker = tracker
        return original(*args, **kwargs)

    with (
        patched(random_module, "_rng_tracker", tracker),
        patched(factories, "_dtensor_init_helper", make),
    ):
        yield
