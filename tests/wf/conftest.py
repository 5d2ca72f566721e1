import subprocess
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def no_gpus(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture
def background(isolated):
    """Starts `wf` in a process group of its own, as a shell does, and ends it with the test."""
    started = []

    def start(*words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(subprocess.Popen(["wf", *words], start_new_session=True, **pipes))
        return started[-1]

    gate = Path("go").resolve()
    yield start
    gate.touch()
    for process in started:
        process.terminate()
        process.wait(timeout=60)
        process.stdout.close()
