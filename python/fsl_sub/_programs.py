"""Runs the programs of the installation that this module belongs to."""

from __future__ import annotations

import subprocess
from pathlib import Path

# This file is PREFIX/share/fascicle/python/fsl_sub/_programs.py.
BIN = Path(__file__).resolve().parents[4] / "bin"


def run(program: str, *words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(BIN / program), *words], capture_output=True, text=True, errors="replace")
