"""Requests that come from several places at once: the call, raw arguments, variables and the site file."""

import pytest
from harness import run


def test_gpus_asked_for_in_the_schedulers_words_find_a_gpu_queue(cluster):
    cluster.program("train_gpu", "true")
    queue, lines = {
        "slurm": ("gpu", ["-r gpu:2 true", "--extra=--gres=gpu:2 train_gpu", "--extra='--gpus 2' true"]),
        "sge": ("cuda.q", ["-r gpu=2 true", "--extra='-l h_rt=60,gpu=2' train_gpu"]),
    }[cluster.backend]
    for line in lines:
        job = cluster.asked(line)
        assert (job["queue"], job["gpus"]) == (queue, 2), line


def test_an_amount_for_each_gpu_is_no_request_for_one(slurm):
    slurm.program("train_gpu", "true")
    assert slurm.asked("--extra=--mem-per-gpu=1G train_gpu")["gpus"] == 1


def test_a_usual_queue_takes_only_the_jobs_that_fit_it(slurm, monkeypatch):
    slurm.program("train_gpu", "true")
    expected = {"true": "express", "train_gpu": "gpu", "-c cuda true": "gpu", "-T 3000 true": "long"}
    monkeypatch.setenv("FSLCLUSTER_DEFAULT_QUEUE", "express")
    assert {line: slurm.asked(line)["queue"] for line in expected} == expected
    monkeypatch.delenv("FSLCLUSTER_DEFAULT_QUEUE")
    slurm.configure("wf: {rules: [{name: '*', queue: express}]}")
    assert {line: slurm.asked(line)["queue"] for line in expected} == expected


def test_an_estimate_of_a_week_gets_the_longest_queue(slurm):
    # The GPU queues allow a day.
    job = slurm.asked("-T 10080 -c cuda true")
    assert (job["queue"], job["time"]) == ("gpu", "1-00:00:00")
    slurm.configure("method_opts: {slurm: {set_time_limit: true}}")
    assert "allows 1d" in slurm.refusal("-T 10080 -c cuda true")


def test_a_qos_counts_wherever_it_is_named(slurm):
    assert "MaxTRES" in slurm.refusal("--extra=-qtight -s 9 true")
    slurm.configure("method: slurm\nmethod_opts: {slurm: {extra_args: [--qos tight]}}")
    assert "MaxTRES" in slurm.refusal("-s 9 true")
    assert slurm.asked("true")["all"]["QOS"] == "tight"
    assert slurm.asked("--extra=--qos=run2 true")["all"]["QOS"] == "run2"


def test_a_hold_takes_an_array_as_qsub_prints_it(sge):
    printed = run("sh", "-c", "qsub -terse -h -t 1-2 -b y -o /dev/null -e /dev/null true").stdout.strip()
    assert printed.endswith(".1-2:1")
    parents = sge.asked(f"-j {printed} true")["all"]["jid_predecessor_list (req)"]
    assert set(parents.split(",")) == {sge.gate, printed.split(".")[0]}


def test_raw_cores_and_memory_count_against_limits(slurm):
    assert "MaxTRES" in slurm.refusal("--extra='--qos=tight --cpus-per-task=9' true")
    assert "300G can never run here" in slurm.refusal("--extra=--mem=307200 true")
    job = slurm.asked("-R 1 --extra='-c 4 --mem=32g' true")
    assert (job["cpus"], job["memory"]) == (4, "32G")


@pytest.mark.parametrize("method", ["", "method: slurm\n"])
def test_extra_arguments_are_those_of_the_scheduler_in_use(cluster, method):
    cluster.configure(method + "method_opts: {slurm: {extra_args: [--nice=7]}, sge: {extra_args: [-p -7]}}")
    field, value = {"slurm": ("Nice", "7"), "sge": ("priority", "-7")}[cluster.backend]
    assert cluster.asked("true")["all"][field] == value
