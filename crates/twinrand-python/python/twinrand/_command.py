"""The `twinrand` command, which the native module holds."""

import signal
import sys
from typing import NoReturn

from ._native import run_command


def main() -> NoReturn:
    # Python's own handler would only note a Ctrl-C, for Python code that never runs again.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    run_command(sys.argv)
