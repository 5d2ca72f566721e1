"""What is particular to Slurm, through both transports."""

import getpass
import json
import shlex
import time

import pytest
from harness import run
from schedulers.probe import GIBIBYTE, LATER, MEBIBYTE, Scheduler, after, gate, limits_of, patiently

pytestmark = pytest.mark.cluster


def test_describes_the_test_cluster(slurm):
    site = slurm.call("describe")
    queues = {queue["name"]: queue for queue in site["queues"]}
    assert list(queues) == ["express", "short", "long", "gpu", "gpu_noenv"]
    assert [queue["max_time"] // 60 for queue in queues.values()] == [30, 240, 10080, 1440, 1440]
    sizes = ("max_cpus", "max_gpus", "max_memory", "default_memory_per_cpu", "gpu_only")
    assert [queues["long"][size] for size in sizes] == [16, 0, 256 * GIBIBYTE, GIBIBYTE, False]
    assert [queues["gpu"][size] for size in sizes] == [16, 2, 256 * GIBIBYTE, GIBIBYTE, True]
    if slurm.kind == "slurm":
        assert [name for name, queue in queues.items() if queue["is_default"]] == ["short"]
    facts = ("cluster", "default_account", "default_qos", "total_cpus", "total_gpus", "max_array")
    assert [site[fact] for fact in facts] == ["test", "lab", "normal", 64, 4, 200]
    assert limits_of(site, "short", "tight") == {"submitted": 20, "running": 4, "cpus": 8, "gpus": 1}
    assert limits_of(site, "short", "normal") == {}


def test_a_full_queue_is_told_from_a_job_that_never_fits(slurm):
    slurm.submit(elements=2, placement={"qos": "submit2"}, delay=LATER)
    full = slurm.offer(placement={"qos": "submit2"})
    assert full["status"] == "no room" and "MaxSubmitJob" in full["message"]
    wide = slurm.offer(placement={"qos": "deny4"}, resources={"cpus": 5, "time": 60})
    assert wide["status"] == "refused" and "cpu" in wide["message"].lower()
    long = slurm.offer(placement={"qos": "deny4"}, resources={"time": 7200})
    assert long["status"] == "refused" and "MaxWall" in long["message"]


def test_a_memory_kill_is_named(slurm):
    hog = "/usr/bin/python3 -c 'import time; held = b\"x\" * (150 << 20); time.sleep(60)'"
    assert slurm.ending(slurm.submit(hog, resources={"memory": 30 * MEBIBYTE}))["outcome"] == "out_of_memory"


def test_a_strict_dependant_is_cancelled_when_its_element_fails(slurm):
    parent = slurm.submit(f"{gate('go')}; [ $SLURM_ARRAY_TASK_ID = 1 ]", elements=2)
    lucky, unlucky = (slurm.submit(after=[after(parent, "succeeded", element)]) for element in (1, 2))
    (slurm.folder / "go").touch()
    assert slurm.ending(lucky)["outcome"] == "succeeded"
    assert slurm.ending(unlucky)["outcome"] == "cancelled"


def test_a_job_that_can_never_start_is_stuck(slurm):
    parent = slurm.submit("exit 1")
    child = run("sbatch", "--parsable", f"--dependency=afterok:{parent}", "--wrap=true").stdout.strip()
    assert patiently(lambda: slurm.state(child) == "stuck")


def test_each_rank_gets_its_cores(slurm):
    launcher = shlex.join(slurm.words("launcher", ranks=3))
    start = f"$({launcher} | tr '[],\"' ' ') /bin/sh -c 'echo $SLURM_PROCID $SLURM_CPUS_PER_TASK $OURS'"
    environment = {**slurm.call("locators"), "OURS": "kept"}
    resources = {"cpus": 2, "memory": 100 * MEBIBYTE}
    job = slurm.submit(start, placement={"ranks": 3}, resources=resources, environment=environment)
    assert slurm.ending(job)["outcome"] == "succeeded"
    assert sorted(slurm.output(job).splitlines()) == [f"{rank} 2 kept" for rank in range(3)]


def test_the_users_variables_count_only_where_work_is_requested(slurm, monkeypatch):
    monkeypatch.setenv("SBATCH_QOS", "tight")
    monkeypatch.setenv("SBATCH_PARTITION", "long")
    for inherit, expected in (True, ["tight", ["long"]]), (False, ["normal", ["short"]]):
        job = slurm.call("submit", job=slurm.job(delay=LATER), inherit=inherit)["id"]
        assert [slurm.poll()[job, 0][field] for field in ("qos", "queues")] == expected


def test_a_requeued_job_counts_its_restarts(tmp_path):
    slurm = Scheduler("slurm", tmp_path)
    job = slurm.submit(
        f"{shlex.join(slurm.words('context'))} >>seen; [ $SLURM_RESTART_COUNT ] || /bin/sleep 100"
    )
    patiently(lambda: (tmp_path / "seen").exists() and (tmp_path / "seen").read_text())
    run("scontrol", "requeue", job)
    assert slurm.ending(job)["outcome"] == "succeeded"
    assert [json.loads(line)["restarts"] for line in (tmp_path / "seen").read_text().splitlines()] == [0, 1]


LAYERED_SITE = """
    sacctmgr -i add qos part MaxSubmitJobsPerUser=3
    sacctmgr -i add qos over MaxSubmitJobsPerUser=6 Flags=OverPartQOS
    sacctmgr -i add account faculty GrpSubmitJobs=8 GrpTRES=mem=64G MaxWall=2:00:00
    sacctmgr -i add account team Parent=faculty MaxSubmitJobs=4 MaxJobs=3
    sacctmgr -i add user $USER Account=team QOS=normal,submit5,over MaxTRES=cpu=6
    scontrol update PartitionName=express QoS=part DefaultTime=5
    scontrol update PartitionName=long AllowAccounts=team AllowQos=over,tight
    scontrol update PartitionName=gpu DenyAccounts=lab,team
    scontrol update PartitionName=gpu_noenv State=DOWN
"""


def test_limits_follow_slurms_precedence_and_outlast_its_database(own_cluster, tmp_path):
    cluster = own_cluster("slurm", admin="yes", min_job_age=2)
    slurm, rest = Scheduler("slurm", tmp_path), Scheduler("rest", tmp_path)
    start = time.time()
    old = slurm.submit("exit 3", token="old", elements=1)
    for line in LAYERED_SITE.strip().splitlines():
        patiently(lambda line=line: run("sh", "-c", line, status=None).returncode == 0)

    submit_limits = {
        ("short", "normal"): 4,
        ("short", "submit5"): 5,
        ("express", "submit5"): 3,
        ("express", "over"): 6,
    }
    site = slurm.call("describe")
    for (queue, qos), most in submit_limits.items():
        others = {"running": 3, "cpus": 6, "memory": 64 * GIBIBYTE, "time": 7200}
        assert limits_of(site, queue, qos, "team") == {"submitted": most, **others}
        trial = ["sbatch", "--test-only", "-t1", "-A", "team", "-p", queue, "-q", qos, "--wrap=true"]
        run(*trial, f"--array=1-{most}")
        assert "Submit" in run(*trial, f"--array=1-{most + 1}", status=1).stderr
    assert limits_of(site, "short", "normal", "lab") == {}
    queues = {queue["name"]: queue for queue in site["queues"]}
    assert "gpu" not in queues and queues["gpu_noenv"]["only_by_name"]
    assert (queues["long"]["accounts"], sorted(queues["long"]["qos"])) == (["team"], ["over", "tight"])
    assert queues["express"]["default_time"] == 300
    through_rest = rest.call("describe")
    for queue, qos in submit_limits:
        assert limits_of(through_rest, queue, qos, "team") == limits_of(site, queue, qos, "team")
    assert [queue["name"] for queue in through_rest["queues"]] == list(queues)

    # Once the controller has forgotten a job, accounting still knows it.
    patiently(lambda: not run("squeue", "-h", "-t", "all", "-u", getpass.getuser()).stdout)
    for transport in slurm, rest:
        assert transport.call("find", tokens=["old"], since=start) == {"old": old}
        assert transport.ending(old, 1)["outcome"] == "failed"
    assert slurm.ending(old, 1)["exit_status"] == 3

    doomed = slurm.submit("sleep 100", placement={"hosts": ["n2"], "requeue": False})
    patiently(lambda: slurm.state(doomed) == "running")
    run("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=test")
    for transport in slurm, rest:
        assert transport.ending(doomed)["outcome"] == "lost"

    slurm.submit(placement={"qos": "submit5"}, delay=LATER)
    cluster.stop("slurmdbd")
    site = slurm.call("describe")
    assert (site["default_account"], site["default_qos"]) == ("lab", "normal")
    assert limits_of(site, "short", "submit5", "team")["submitted"] == 5
    assert limits_of(site, "short", "normal", "team")["submitted"] == 4
    assert slurm.call("find", tokens=["old"], since=start) == {}
