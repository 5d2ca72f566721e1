import pytest
from schedulers.probe import Scheduler


@pytest.fixture(params=["slurm", "rest", "sge"])
def scheduler(request, tmp_path):
    return Scheduler(request.param, tmp_path)


@pytest.fixture(params=["slurm", "rest"])
def slurm(request, tmp_path):
    return Scheduler(request.param, tmp_path)


@pytest.fixture
def sge(tmp_path):
    return Scheduler("sge", tmp_path)
