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
