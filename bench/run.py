"""Runs the named benchmarks, or all of them. The exit status is 1 if one misses its target.

A benchmark is any other module of this folder. Its `figures(folder)` gets an empty folder, and yields each
Figure as soon as it has it. It raises Skipped where the machine lacks something that it needs.
"""

import argparse
import importlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Skipped

NAMES = sorted({path.stem for path in Path(__file__).parent.glob("[a-z]*.py")} - {"run", "measure"})


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    parts = [f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}"]
    parts.append(f"{os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE') / 2**30:.0f}G")
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        gpus = subprocess.run(query, capture_output=True, text=True)
        parts += gpus.stdout.splitlines() if gpus.returncode == 0 else []
    return f"{', '.join(parts)}; load {os.getloadavg()[0]:.1f}"


def meets_targets(name: str) -> bool:
    module = importlib.import_module(name)
    print(f"\n{name}: {str(module.__doc__).splitlines()[0]}", flush=True)
    met = True
    with tempfile.TemporaryDirectory(prefix="fascicle-bench-") as folder:
        try:
            for figure in module.figures(Path(folder)):
                print(f"  {figure}", flush=True)
                met = met and not figure.missed
        except Skipped as reason:
            print(f"  skipped: {reason}")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    names = parser.parse_args().names or NAMES
    for name in set(names) - set(NAMES):
        parser.error(f"there is no benchmark '{name}'; choose from {', '.join(NAMES)}")
    print(hardware())
    results = [meets_targets(name) for name in names]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
