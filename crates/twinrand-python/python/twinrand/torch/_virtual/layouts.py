from typing import Any


def as_on_gpu(op: Any, args: Any, result: Any) -> Any:
    return result
