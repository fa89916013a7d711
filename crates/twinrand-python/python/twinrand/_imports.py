"""Changing a module once something else imports it, which spares the import's time."""

import contextlib
import importlib.util
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class AfterImport:
    """A finder that leaves the search to the others, and calls back when the module has run."""

    def __init__(self, name: str, callback: Callable[[ModuleType], object]) -> None:
        self._name, self._callback, self._is_searching = name, callback, False

    def start(self) -> None:
        if module := sys.modules.get(self._name):
            self._callback(module)
        else:
            # A new list, since another thread may be going through the old one.
            sys.meta_path = [self, *sys.meta_path]

    def stop(self) -> None:
        sys.meta_path = [it for it in sys.meta_path if it is not self]

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        if name != self._name or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._is_searching = False
        if not (spec and spec.origin):
            return None
        execute = spec.loader.exec_module

        def execute_and_call(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name and self in sys.meta_path:
                self.stop()
                self._callback(module)

        spec.loader.exec_module = execute_and_call
        return spec  # type: ignore[no-any-return]


@contextlib.contextmanager
def once_imported(
    name: str, change: Callable[[Any], AbstractContextManager[object]]
) -> Iterator[None]:
    with contextlib.ExitStack() as changes:
        finder = AfterImport(name, lambda module: changes.enter_context(change(module)))
        try:
            finder.start()
            yield
        finally:
            finder.stop()
