"""What is particular to Grid Engine."""

import json
import os
import shlex

import pytest
from harness import run
from schedulers.probe import GIBIBYTE, LATER, MEBIBYTE, after, limits_of, patiently

pytestmark = pytest.mark.cluster


def test_describes_the_test_cluster_through_debians_wrappers_too(sge, monkeypatch):
    site = sge.call("describe")
    shown = [
        (queue["name"], queue["max_time"] // 60, queue["max_cpus"], queue["max_gpus"])
        for queue in site["queues"]
    ]
    assert shown == [
        ("veryshort.q", 30, 32, 0),
        ("short.q", 240, 32, 0),
        ("long.q", 10080, 32, 0),
        ("cuda.q", 1440, 8, 2),
    ]
    assert (site["shared_memory_envs"], site["mpi_envs"]) == (["smp", "ortegpu"], ["mpi"])
    assert (site["max_array"], site["gpu_resource"], site["memory_resources"]) == (200, "gpu", ["mem_free"])
    assert limits_of(site, "long.q") == {"submitted": 50, "cpus": 4}
    assert limits_of(site, "cuda.q") == {"submitted": 50, "gpus": 1}
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    assert sge.call("describe") == site


def test_slurms_qsub_on_the_path_is_passed_over(sge, tmp_path, monkeypatch):
    (tmp_path / "qsub").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    sge.submit(delay=LATER)


def test_a_timeout_is_named(sge):
    assert sge.ending(sge.submit("sleep 100", resources={"time": 1}))["outcome"] == "timed_out"


def test_a_job_of_several_slots_takes_one_gpu(sge):
    # The user's quota is one GPU.
    placement = {"queues": ["cuda.q"], "parallel_env": "smp", "memory_resources": ["mem_free"]}
    resources = {"cpus": 3, "gpus": 1, "memory": 90 * MEBIBYTE}
    job = sge.submit("echo $NSLOTS", resources=resources, placement=placement)
    assert sge.ending(job)["outcome"] == "succeeded"
    assert sge.output(job) == "3\n"


def test_a_job_that_cannot_start_is_stuck(sge):
    job = sge.submit(folder="/no/such/folder")
    patiently(lambda: sge.state(job) == "stuck")
    assert sge.poll()[job, 0]["reason"].startswith("Eqw: can't chdir to /no/such/folder")
    sge.call("cancel", jobs=[[job, 0]])
    assert "working directory" in sge.ending(job)["detail"]


def test_a_job_can_wait_for_a_name_and_is_cancelled_only_by_id(sge):
    parent = sge.submit(name="1st step", delay=LATER)
    children = [sge.submit(after=[after(name)]) for name in ("1st step", "1st*")]
    sge.call("cancel", jobs=[["*", 0]])
    assert [sge.state(job) for job in children] == ["held", "held"]
    sge.call("cancel", jobs=[[parent, 0]])
    sge.wait(*children)


def test_each_restart_is_counted(sge):
    job = sge.submit(f"{shlex.join(sge.words('context'))} >>seen; [ $(wc -l <seen) = 3 ] || exit 99")
    assert sge.ending(job)["outcome"] == "succeeded"
    assert [json.loads(line)["restarts"] for line in (sge.folder / "seen").read_text().splitlines()] == [
        0,
        1,
        2,
    ]


VARIED_SITE = """
    qconf -au $USER ours; qconf -au root theirs
    qconf -mattr queue user_lists theirs veryshort.q
    qconf -sc | sed '/^h_vmem/s/NO  *0/YES 2G/; /^gpu/s/YES  *0/JOB 0/' >complexes
    echo 'big big BOOL == FORCED NO 0 0' >>complexes; qconf -Mc complexes
    qconf -mattr queue complex_values big=true long.q
    qconf -mattr queue s_rt 3:00:00 short.q
    qconf -rattr queue complex_values NONE cuda.q; qconf -mattr exechost complex_values gpu=4 $(hostname)
    qconf -mattr queue complex_values gpu=0 short.q
    qconf -ssconf | sed 's/^maxujobs.*/maxujobs 7/' >scheduling; qconf -Msconf scheduling
    qconf -Arqs quotas
"""
QUOTAS = """{
    name totals
    enabled TRUE
    limit users {@theirs} to slots=1
    limit users {@ours,nobody} queues *,!long.q to slots=12,h_vmem=20G
    limit users {*} to slots=2
}
{
    name off
    enabled FALSE
    limit to slots=1
}
{
    name per_host
    enabled TRUE
    limit hosts {*} to slots=3
}
"""


def test_a_varied_site(own_cluster, sge, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".sge_request").write_text("# -l h_rt=1\n-cwd -l h_rt=0:10:0\n")
    own_cluster("sge", admin="yes", max_u_jobs=2)
    (tmp_path / "quotas").write_text(QUOTAS)
    run("sh", "-ec", VARIED_SITE)
    placement = {"queues": ["cuda.q"], "parallel_env": "smp", "memory_resources": ["h_vmem"]}
    resources = {"cpus": 2, "gpus": 1, "memory": GIBIBYTE, "time": 100}
    job = sge.submit("sleep 100", placement=placement, resources=resources)
    patiently(lambda: sge.state(job) == "running")
    assert sge.poll()[job, 0]["resources"] == resources
    assert "hc:gpu=3" in run("qhost", "-F", "gpu").stdout

    site = sge.call("describe")
    queues = {queue["name"]: queue for queue in site["queues"]}
    assert [(name, queue["only_by_name"]) for name, queue in queues.items()] == [
        ("short.q", False),
        ("long.q", True),
        ("cuda.q", False),
    ]
    assert (queues["short.q"]["max_time"], queues["short.q"]["default_memory_per_cpu"]) == (
        10800,
        2 * GIBIBYTE,
    )
    assert (queues["short.q"]["max_gpus"], queues["cuda.q"]["max_gpus"], site["total_gpus"]) == (0, 4, 4)
    assert (site["memory_resources"], queues["short.q"]["default_time"]) == (["h_vmem"], 600)
    everywhere = {"submitted": 2, "running": 7}
    assert limits_of(site, "short.q") == {**everywhere, "cpus": 12, "memory": 20 * GIBIBYTE}
    assert limits_of(site, "long.q") == {**everywhere, "cpus": 2}

    sge.submit(elements=100, delay=LATER)
    full = sge.offer()
    assert full["status"] == "no room" and "max_u_jobs" in full["message"]
