import pytest


@pytest.fixture(autouse=True)
def restored(isolated, monkeypatch):
    """The helpers set this behind monkeypatch's back."""
    monkeypatch.setenv("FSLSUB_CONF", "")


@pytest.fixture(params=["slurm", "sge"])
def backend(request, restored, monkeypatch):
    monkeypatch.setenv("WF_BACKEND", request.param)
    return request.param


@pytest.fixture
def slurm(restored, monkeypatch):
    monkeypatch.setenv("WF_BACKEND", "slurm")


@pytest.fixture
def sge(restored, monkeypatch):
    monkeypatch.setenv("WF_BACKEND", "sge")
