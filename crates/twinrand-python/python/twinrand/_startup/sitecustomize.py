"""Joins the run that started this process, and then lets Python's own `sitecustomize` run."""

import importlib.util
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def join_run() -> None:
    if importlib.util.find_spec("twinrand"):
        from twinrand._run import Run

        Run.inherited().start()
    elif importlib.util.find_spec("torch"):
        # Python would print any other error, and then run the program on wrong numbers.
        raise SystemExit(f"this run needs twinrand, which {sys.executable} lacks")


def run_next() -> None:
    ours = sys.modules.pop(__name__)
    if importlib.util.find_spec(__name__):
        importlib.import_module(__name__)
    sys.modules.setdefault(__name__, ours)


sys.path[:] = [it for it in sys.path if os.path.abspath(it) != HERE]
join_run()
run_next()
