"""`python -m twinrand`, its traces, and the plugin for pytest."""

import json
import os
import signal
import subprocess
import sys

import pytest

from twinrand import TorchCuda
from twinrand._diff import Draw, compare

LONG = 1 << 19
LAST = f"torch.manual_seed(5) and torch.randn({LONG}, device='cuda')[-1].item()"
EXPECTED = float(TorchCuda(5, "t4").normal(size=LONG)[-1])


@pytest.fixture
def run(tmp_path):
    def run(*arguments, script="", **environment):
        (tmp_path / "program.py").write_text(script)
        return subprocess.run(
            [sys.executable, "-m", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            check=False,
        )

    return run


@pytest.mark.parametrize("program", [["program.py"], ["-m", "program"]])
def test_a_program_has_its_arguments_and_its_status(run, program):
    script = (
        "import sys; print(__name__, sys.argv[1:], 'numpy' in sys.modules); sys.exit(7)"
    )
    arguments = ["--card", "x y", "-m", "--", "-h"]
    done = run("twinrand", "--card", "t4", *program, *arguments, script=script)
    assert (done.returncode, done.stdout) == (7, f"__main__ {arguments} False\n")


def test_a_signal_is_the_programs(run):
    script = "import os, signal; os.kill(os.getpid(), signal.SIGTERM)"
    done = run("twinrand", "--card", "t4", "program.py", script=script)
    assert done.returncode == -signal.SIGTERM


def test_pythons_own_sitecustomize_still_runs(run, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/sitecustomize.py").write_text("print('own')")
    path = os.pathsep.join([str(tmp_path / "own"), os.environ.get("PYTHONPATH", "")])
    done = run("twinrand", "--card", "t4", "program.py", PYTHONPATH=path)
    # Once for the runner, and once for the program.
    assert done.stdout.split()[-1:] == ["own"] and not done.stderr


def test_child_processes_have_the_card_and_the_gpus_tensors(run):
    script = f"""
import sys, torch
def child(x):
    print({LAST}, x.device, 'torch._dynamo' in sys.modules, flush=True)
if __name__ == "__main__":
    child(x := torch.ones(2).cuda())
    process = torch.multiprocessing.get_context("spawn").Process(target=child, args=[x])
    process.start()
    process.join()
"""
    done = run("twinrand", "--card", "t4", "program.py", script=script)
    assert done.stdout == f"{EXPECTED} cuda:0 False\n" * 2, done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--card a1000000 program.py", "a1000000"),
        ("--card t4 --release 1.0 program.py", "release"),
        ("--card t4", "name a script"),
        ("program.py", "give --card"),
        ("--trace t --release 2.7 program.py", "needs --card"),
        ("--trace program.py other.py", "not a trace"),
        ("--trace no/folder program.py", "no/folder"),
        ("--diff a b", "'a'"),
        ("--diff program.py program.py", "program.py, line 1"),
    ],
)
def test_bad_arguments_are_named(run, tmp_path, arguments, message):
    done = run("twinrand", *arguments.split(), script="print(1)")
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr
    assert (tmp_path / "program.py").read_text() == "print(1)"


def test_a_trace_has_each_draw_and_shows_the_card(run, tmp_path):
    script = f"""import torch
torch.manual_seed(5)
torch.multinomial(torch.ones(3, 4), 2)
q = torch.nn.functional.dropout(torch.ones(1, 2, 8, 8, device="cuda"))
torch.nn.functional.scaled_dot_product_attention(q, q, q, dropout_p=0.5)
torch.nn.functional.dropout(q, 0.0)
torch.randn({LONG}, device="cuda")
torch.nn.init.trunc_normal_(q)
"""
    for card in "t4", "a100":
        run("twinrand", "--card", card, "--trace", card, "program.py", script=script)
    draws = [
        Draw(**json.loads(it)) for it in (tmp_path / "t4").read_text().splitlines()
    ]
    assert [(it.device, it.operator, it.shape, it.dtype, it.place) for it in draws] == [
        ("cpu", "multinomial", [3, 2], "int64", "program.py:3"),
        ("cuda:0", "native_dropout", [1, 2, 8, 8], "bool", "program.py:4"),
        ("cuda:0", "efficient_attention", [1, 2, 8, 8], "bool", "program.py:5"),
        ("cuda:0", "normal", [LONG], "float32", "program.py:7"),
        ("cuda:0", "trunc_normal", [1, 2, 8, 8], "float32", "program.py:8"),
    ]
    assert [it.position for it in draws[1:4]] == [0, 4, 132]
    same, parted = (run("twinrand", "--diff", "t4", it) for it in ("t4", "a100"))
    assert (same.returncode, same.stdout) == (0, "The runs have the same 5 draws.\n")
    assert parted.returncode == 1 and "draw 4" in parted.stdout
    assert "Likely cause: the card, t4 against a100." in parted.stdout


def test_a_trace_without_a_card_changes_no_number(run, tmp_path):
    script = """import torch
torch.manual_seed(5)
loader = torch.utils.data.DataLoader([0], num_workers=1, collate_fn=lambda _: torch.rand(2))
print(torch.randn(3).tolist(), [it.tolist() for it in loader], torch.cuda.is_available())
"""
    traced = run("twinrand", "--trace", "trace", "program.py", script=script)
    assert traced.stdout == run("program", script=script).stdout != ""
    lines = (tmp_path / "trace").read_text().splitlines()
    assert [json.loads(it)["process"] for it in lines] == [
        "main",
        "main",
        "main/Process-1",
    ]


def draw(line, **changes):
    usual = Draw(
        "main",
        "cuda:0",
        "normal",
        [line],
        "float32",
        1,
        4 * line,
        "ab",
        f"a.py:{line}",
        "t4",
        "2.11",
    )
    return usual._replace(**changes)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ([draw(1), draw(2, seed=2), draw(3)], "the seed, 1 against 2"),
        ([draw(1), draw(2, shape=[9]), draw(3)], "a shape, [2] against [9]"),
        ([draw(1), draw(2, dtype="half"), draw(3)], "a type"),
        ([draw(1), draw(2, device="cpu"), draw(3)], "the device"),
        (
            [draw(1), draw(2, hash="cd", card="a100"), draw(3)],
            "the card, t4 against a100",
        ),
        ([draw(1), draw(2, hash="cd", release="2.4"), draw(3)], "PyTorch's release"),
        ([draw(1), draw(2, hash="cd"), draw(3)], "the operator's parameters"),
        ([draw(1), draw(2, position=0), draw(3)], "a state that was set"),
        ([draw(1), draw(9), draw(2), draw(3)], "one draw more in B"),
        ([draw(1), draw(1, position=8), draw(2), draw(3)], "one draw more in B"),
        ([draw(1), draw(3)], "one draw more in A"),
        ([draw(1)], "2 draws more in A"),
    ],
)
def test_the_likely_cause(tmp_path, second, cause):
    for name, draws in ("a", [draw(1), draw(2), draw(3)]), ("b", second):
        (tmp_path / name).write_text(
            "".join(f"{json.dumps(it._asdict())}\n" for it in draws)
        )
    is_same, report = compare(tmp_path / "a", tmp_path / "b")
    assert not is_same and "draw 2 of" in report and f"Likely cause: {cause}" in report


def test_pytest_runs_a_suite_on_the_card(run, tmp_path):
    (tmp_path / "conftest.py").write_text(
        "import torch; assert torch.cuda.is_available()"
    )
    script = f"import torch\ndef test(): assert ({LAST}) == {EXPECTED}"
    done = run("pytest", "--twinrand-card", "t4", "program.py", script=script)
    assert "1 passed" in done.stdout, done.stdout + done.stderr
    done = run("pytest", "--twinrand-card", "t44", "program.py", script=script)
    assert done.returncode == pytest.ExitCode.USAGE_ERROR and "t44" in done.stderr


def test_the_plugin_imports_nothing_unless_it_is_asked(run):
    script = """import sys
def test():
    assert "twinrand._pytest_plugin" in sys.modules
    assert not {"numpy", "torch", "twinrand._native"} & sys.modules.keys()
"""
    assert "1 passed" in run("pytest", "program.py", script=script).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the stand-in")
def test_fast_curand_reaches_the_program_and_its_children(run):
    probe = "import ctypes; print(hasattr(ctypes.CDLL(None), 'twinrand_stand_in'), flush=True)"
    script = f"{probe}; import subprocess, sys; subprocess.run([sys.executable, '-c', {probe!r}])"
    assert (
        run("twinrand", "--fast-curand", "program.py", script=script).stdout
        == "True\nTrue\n"
    )
    assert (
        run("twinrand", "--card", "t4", "program.py", script=script).stdout
        == "False\nFalse\n"
    )


def test_the_command_has_its_status_and_ends_at_ctrl_c():
    command = os.path.join(os.path.dirname(sys.executable), "twinrand")
    refused = subprocess.run(
        [command, "gen", "-g", "none"], capture_output=True, check=False
    )
    assert refused.returncode == 2 and b"none" in refused.stderr
    with subprocess.Popen(
        [command, "gen", "-n", "1e12"],
        stdout=subprocess.PIPE,
        # A shell's background job would hand down an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as endless:
        endless.stdout.readline()
        endless.send_signal(signal.SIGINT)
        assert endless.wait(60) == -signal.SIGINT
