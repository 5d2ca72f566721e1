import os

import pytest
from fsl_sub.calls import Calls

SCHEDULERS = [pytest.param(name, marks=pytest.mark.cluster) for name in ("slurm", "sge")]


@pytest.fixture(autouse=True)
def empty_home(isolated, tmp_path, monkeypatch):
    """The developer's own ~/.fsl_sub.yml plays no part."""
    (tmp_path / "home").mkdir()
    (tmp_path / "bin").mkdir()
    (tmp_path / "work").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture
def calls_on(tmp_path, monkeypatch):
    def choose(backend):
        monkeypatch.setenv("WF_BACKEND", backend)
        return Calls(backend, tmp_path)

    return choose


@pytest.fixture(params=["local", *SCHEDULERS])
def anywhere(request, calls_on):
    return calls_on(request.param)


@pytest.fixture(params=SCHEDULERS)
def cluster(request, calls_on):
    return calls_on(request.param)


@pytest.fixture(params=SCHEDULERS[:1])
def slurm(request, calls_on):
    return calls_on(request.param)


@pytest.fixture(params=SCHEDULERS[1:])
def sge(request, calls_on):
    return calls_on(request.param)


@pytest.fixture
def local(calls_on):
    return calls_on("local")
