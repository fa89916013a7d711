"""The Python examples of the released manual."""

import re
from pathlib import Path

MANUAL = Path(__file__).parents[3] / "tests/release/manual.md"


def test_every_example_runs():
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    assert len(examples) == 4
    for example in examples:
        exec(example, {})  # noqa: S102
