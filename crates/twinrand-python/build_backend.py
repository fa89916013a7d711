"""maturin's build backend, after a check of the interpreter that it makes too late."""

import importlib
import os
import sys
import sysconfig
from typing import Any

if sysconfig.get_config_var("Py_GIL_DISABLED") and sys.version_info < (3, 14):
    sys.exit(
        "twinrand cannot be built for Python 3.13t, because PyO3 supports free threading "
        "only from 3.14. Use Python 3.14t or later, or 3.13 with the GIL."
    )

os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def __getattr__(hook: str) -> Any:
    return getattr(importlib.import_module("maturin"), hook)
