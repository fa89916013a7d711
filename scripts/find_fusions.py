"""Lists the lines of a CUDA source in which nvcc fuses a product with a sum.

    python3 find_fusions.py -arch=sm_90 kernel.cu

The arguments are nvcc's, and should be those of the original's build. The source is built twice, the second time
with fusing off. Division, roots and math routines have the same multiply-adds in both, so what is left is the
source's own.
"""

import linecache
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

# A kernel, and the line of an instruction followed by those of the calls that it was inlined through.
Place = tuple[str, tuple[tuple[str, int], ...]]


def count(flags: list[str]) -> Counter[tuple[Place, str]]:
    """How many of each floating-point instruction each place has in the machine code."""
    with tempfile.TemporaryDirectory() as folder:
        cubin = str(Path(folder, "kernels.cubin"))
        subprocess.run(
            ["nvcc", *flags, "--cubin", "-lineinfo", "-o", cubin], check=True
        )
        listing = subprocess.check_output(
            ["nvdisasm", "--print-code", "--print-line-info-inline", cubin], text=True
        )
    counts: Counter[tuple[Place, str]] = Counter()
    kernel, is_new = "", True
    lines: tuple[tuple[str, int], ...] = ()
    for line in listing.splitlines():
        if found := re.match(r"\.text\.(\S+):", line):
            kernel = found[1]
        elif found := re.search(r'## File "(.*?)", line (\d+)', line):
            lines = (*(() if is_new else lines), (found[1], int(found[2])))
        elif found := re.search(r"\b([FD](?:FMA|ADD))\b", line):
            counts[(kernel, lines), found[1]] += 1
        is_new = "## File" not in line
    return counts


def main(flags: list[str]) -> None:
    fused, apart = count(flags), count([*flags, "-fmad=false"])
    for place, instruction in sorted(fused):
        kernel, lines = place
        gained = fused[place, instruction] - apart[place, instruction]
        lost_sums = (
            apart[place, instruction[0] + "ADD"] - fused[place, instruction[0] + "ADD"]
        )
        # `State` has the fusions of cuRAND's headers already.
        is_own = lines and not Path(lines[0][0]).name.startswith("curand")
        if is_own and instruction.endswith("FMA") and gained > 0 and lost_sums > 0:
            where = " from ".join(
                f"{Path(file).name}:{number}" for file, number in lines
            )
            print(f"{kernel}, {where}: {min(gained, lost_sums)} {instruction}")
            print(f"    {linecache.getline(*lines[0]).strip()}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
