"""An outage is never taken for an empty queue, nor an unanswered submission for a refused one."""

import time

import pytest
from harness import run
from schedulers.probe import LATER, Scheduler, after, patiently

pytestmark = pytest.mark.cluster


def assert_every_question_fails(scheduler, job):
    assert scheduler.error("poll")
    assert scheduler.error("describe")
    assert scheduler.error("find", tokens=["any"], since=0)
    assert scheduler.error("cancel", jobs=[[job, 0]])


@pytest.mark.parametrize("kind", ["slurm", "rest"])
def test_slurms_controller_hangs_and_then_stops(kind, own_cluster, tmp_path):
    cluster = own_cluster("slurm", accounting="no", message_timeout=2)
    token = run("scontrol", "token").stdout.strip()
    slurm = Scheduler(kind, tmp_path, token_command=f"echo {token}", timeout=4)
    job = slurm.submit(delay=LATER)
    cluster.pause("slurmctld")
    # Through slurmrestd the trouble shows before anything is sent.
    assert slurm.offer(token="late", delay=LATER)["status"] == (
        "unsure" if kind == "slurm" else "unreachable"
    )
    cluster.restore()
    if kind == "slurm":
        assert patiently(lambda: slurm.call("find", tokens=["late"], since=time.time()))["late"] != job
    cluster.stop("slurmctld")
    assert slurm.offer()["status"] == "unreachable"
    assert_every_question_fails(slurm, job)


def test_qmaster_hangs_and_then_stops(own_cluster, tmp_path):
    cluster = own_cluster("sge")
    sge = Scheduler("sge", tmp_path)
    job = sge.submit(delay=LATER)
    cluster.pause("qmaster")
    impatient = Scheduler("sge", tmp_path, timeout=1)
    assert impatient.offer()["status"] == "unsure"
    assert "did not answer" in impatient.error("poll")
    cluster.stop("qmaster")
    assert sge.offer()["status"] == "unreachable"
    assert_every_question_fails(sge, job)


def test_slurm_without_accounting(own_cluster, tmp_path):
    own_cluster("slurm", accounting="no", min_job_age=2)
    slurm, rest = Scheduler("slurm", tmp_path), Scheduler("rest", tmp_path)
    failed = slurm.submit("exit 1")
    stopped = slurm.submit("touch started; sleep 100")
    gpu = slurm.submit(placement={"queues": ["gpu"]}, resources={"gpus": 2}, delay=LATER)
    patiently((tmp_path / "started").exists)
    slurm.call("cancel", jobs=[[stopped, 0]])
    for transport in slurm, rest:
        site = transport.call("describe")
        assert (len(site["queues"]), site["limits"], site["default_qos"]) == (5, [], "")
        assert transport.poll()[gpu, 0]["resources"]["gpus"] == 2
    patiently(lambda: run("squeue", "-h", "-t", "all", "-o", "%i").stdout.split() == [gpu])
    for transport in slurm, rest:
        ended = transport.call("endings", jobs=[[failed, 0], [stopped, 0]], folder=str(tmp_path))
        assert [(job, ending["outcome"]) for (job, _), ending in ended] == [(stopped, "cancelled")]
        child = transport.submit(after=[after(failed, "succeeded")])
        transport.wait(child)
        assert transport.output(child) == ""
