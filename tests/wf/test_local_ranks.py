import os
from pathlib import Path

from harness import run


def test_a_task_takes_a_core_for_each_rank(monkeypatch):
    Path("mpirun").write_text('#!/bin/sh\necho "$1 $2" > launched; shift 2; exec "$@"\n')
    Path("mpirun").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")
    Path("mpi.yaml").write_text("""
axes: {n: {range: [1, 3]}}
stages:
  fit:
    each: [n]
    resources: {ranks: 2}
    run: mkdir busy; sleep 0.05; rmdir busy; echo "$WF_CPUS" > cores
""")
    run("wf", "run", "mpi.yaml", "--max-cpus", "2")
    assert (Path("launched").read_text(), Path("cores").read_text()) == ("-n 2\n", "1\n")
