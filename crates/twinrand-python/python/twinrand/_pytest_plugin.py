"""`pytest --twinrand-card NAME`. Without that option it imports nothing more."""

from typing import Any


def pytest_addoption(parser: Any) -> None:
    group = parser.getgroup("twinrand")
    group.addoption(
        "--twinrand-card",
        metavar="NAME",
        help="run the tests as on a machine with this NVIDIA card",
    )
    group.addoption(
        "--twinrand-release",
        metavar="VERSION",
        help="that machine's PyTorch (default: the installed one)",
    )


def pytest_load_initial_conftests(early_config: Any) -> None:
    """Before any `conftest.py` or `skipif` can ask whether there is a GPU."""
    options = early_config.known_args_namespace
    if options.twinrand_card is None and options.twinrand_release is None:
        return
    import contextlib

    import pytest

    from .torch import emulate

    if options.twinrand_card is None:
        raise pytest.UsageError("--twinrand-release needs --twinrand-card")
    try:
        machine = emulate(options.twinrand_card, options.twinrand_release)
    except ValueError as error:
        raise pytest.UsageError(str(error)) from None
    session = contextlib.ExitStack()
    early_config.add_cleanup(session.close)
    session.enter_context(machine)
