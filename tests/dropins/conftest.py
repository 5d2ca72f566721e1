import os

import pytest
from harness import BUILD
from xfibres.subjects import simulate


@pytest.fixture(autouse=True)
def dropins_on_path(isolated, monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILD / 'libexec/fascicle'}:{os.environ['PATH']}")


@pytest.fixture
def subject(isolated):
    """A small phantom in ./subject, with grad_dev."""
    return simulate("subject", "--grad-dev")


@pytest.fixture
def fake_program(dropins_on_path, tmp_path, monkeypatch):
    """Puts a bash script first on PATH."""
    folder = tmp_path / "programs"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    def write(name, script):
        (folder / name).write_text(f"#!/bin/bash -eu\n{script}\n")
        (folder / name).chmod(0o755)

    return write


@pytest.fixture
def wrap_worker(fake_program):
    """Has each call of wf-xfibres run some bash first."""
    return lambda script: fake_program("wf-xfibres", f'{script}\nexec "{BUILD}/bin/wf-xfibres" "$@"')
