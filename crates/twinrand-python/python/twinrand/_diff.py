"""The first draw at which two traces part, and the likely cause."""

import collections
import json
import re
from typing import Any, NamedTuple

# How far ahead to look for the place where two runs meet again.
MOST_EXTRA = 100


class Draw(NamedTuple):
    """A line of a trace."""

    process: str
    device: str
    operator: str
    shape: list[int]
    dtype: str
    seed: int | None
    position: int | str | None
    hash: str | None
    caller: str
    card: str | None
    release: str

    @property
    def call(self) -> tuple[Any, ...]:
        return self.device.partition(":")[0], self.operator, self.shape, self.dtype

    @property
    def place(self) -> str:
        """The caller without its folders, which differ from machine to machine."""
        return re.split(r"[/\\]", self.caller)[-1]

    def agrees(self, other: "Draw") -> bool:
        return (self.call, self.seed, self.position, self.hash) == (
            other.call,
            other.seed,
            other.position,
            other.hash,
        )

    def __str__(self) -> str:
        return (
            f"{self.caller}: {self.operator} {self.dtype}{self.shape} on {self.device}, "
            f"seed {self.seed}, position {self.position}, values {self.hash or 'unseen'}"
        )


def read(path: str) -> dict[str, list[Draw]]:
    """Each process's draws. Those of different processes come in no fixed order."""
    processes = collections.defaultdict(list)
    with open(path, "rb") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                draw = Draw(**json.loads(line))
                texts = draw.process, draw.device, draw.operator, draw.caller
                if not all(isinstance(it, str) for it in texts):
                    raise TypeError("a name is not text")
            except (TypeError, ValueError, RecursionError) as error:
                raise ValueError(
                    f"{path}, line {number}, is not a draw as --trace writes it, "
                    f"in UTF-8: {error}"
                ) from None
            processes[draw.process].append(draw)
    return processes


def compare(first_path: str, second_path: str) -> tuple[bool, str]:
    """Whether the runs drew the same, and a report."""
    first, second = read(first_path), read(second_path)
    if not (first or second):
        raise ValueError("neither trace has a draw")
    for process in first | second:
        runs = first[process], second[process]
        pairs = enumerate(zip(*runs))
        at = next((at for at, (a, b) in pairs if not a.agrees(b)), min(map(len, runs)))
        if at < max(map(len, runs)):
            lines = [f"The runs part at draw {at + 1} of process {process}."]
            for name, run in zip("AB", runs):
                lines.append(f"  {name}: {run[at] if at < len(run) else 'has ended'}")
            return False, "\n".join([*lines, f"Likely cause: {cause(*runs, at)}."])
    return True, f"The runs have the same {sum(map(len, first.values()))} draws."


def cause(first: list[Draw], second: list[Draw], at: int) -> str:
    if at == min(len(first), len(second)):
        return more("A" if len(first) > at else "B", abs(len(first) - len(second)))
    a, b = first[at], second[at]
    is_one_call = (a.operator, a.place) == (b.operator, b.place)
    if is_one_call and a.call[0] != b.call[0]:
        return f"the device, {a.device} against {b.device}"
    if (a.call, a.place) != (b.call, b.place) and (
        extra := extra_draws(first, second, at)
    ):
        return extra
    if a.operator != b.operator:
        is_kernel = a.operator.endswith("_attention") or b.operator.endswith(
            "_attention"
        )
        chooser = is_kernel and a.place == b.place and machines(a, b)
        return chooser or f"another operator, {a.operator} against {b.operator}"
    if a.shape != b.shape:
        return f"a shape, {a.shape} against {b.shape}"
    if a.dtype != b.dtype:
        return f"a type, {a.dtype} against {b.dtype}"
    if a.seed != b.seed:
        return f"the seed, {a.seed} against {b.seed}"
    if a.position != b.position:
        return machines(a, b) or "a state that was set, or a draw that no trace shows"
    return machines(a, b) or "the operator's parameters, inputs or strides"


def more(run: str, count: int) -> str:
    return f"one draw more in {run}" if count == 1 else f"{count} draws more in {run}"


def extra_draws(first: list[Draw], second: list[Draw], at: int) -> str | None:
    """The fewest draws of one run after which the calls are the other's again."""

    def calls(run: list[Draw], start: int) -> list[object]:
        return [it.call for it in run[start : start + MOST_EXTRA]]

    for count in range(1, MOST_EXTRA):
        for name, longer, shorter in ("A", first, second), ("B", second, first):
            if calls(longer, at + count) == calls(shorter, at):
                return more(name, count)
    return None


def machines(a: Draw, b: Draw) -> str | None:
    if a.card != b.card:
        kind = "processor" if a.device == "cpu" else "card"
        return f"the {kind}, {a.card} against {b.card}"
    if a.release != b.release:
        return f"PyTorch's release, {a.release} against {b.release}"
    return None
