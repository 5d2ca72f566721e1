"""How tasks share one machine."""

import shutil

import pytest
from harness import BUILD, run
from wf.steps import needs_two_cores, plan, refusal, run_traced, tasks, wf, workflow, write


def four_tasks(resources, command=":"):
    workflow(f"""
        axes: {{n: {{range: [1, 4]}}}}
        stages:
          s:
            each: n
            run: '{command}'
            resources: {{{resources}}}
    """)


def overlapping():
    """For each task, those that were running as it started, itself among them."""
    spans = {name: task["attempts"][0] for name, task in tasks().items()}
    return [
        [name for name, other in spans.items() if other["started"] <= span["started"] < other["ended"]]
        for span in spans.values()
    ]


@needs_two_cores
@pytest.mark.parametrize(
    "resources, limit, at_once",
    [
        ("cpus: 1", "--max-jobs=9", 2),
        ("cpus: 1", "--max-jobs=1", 1),
        ("cpus: 2", "--max-jobs=9", 1),
        ("memory: 50M", "--max-memory=100M", 2),
        ("memory: 51M", "--max-memory=100M", 1),
        ("gpus: 1", "--max-gpus=2", 2),
        ("gpus: 1", "--max-gpus=1", 1),
        ("gpus: 2", "--max-gpus=3", 1),
    ],
)
def test_tasks_fill_the_room_and_no_more(resources, limit, at_once, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1,2")
    four_tasks(resources, "sleep 0.02")
    wf("run", "w.yaml", "--max-cpus=2", limit)
    assert max(map(len, overlapping())) == at_once


@needs_two_cores
def test_each_task_has_its_own_gpus(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,GPU-f00")
    four_tasks("gpus: 1", "echo $WF_TASK $CUDA_VISIBLE_DEVICES >>trace")
    cards = dict(line.split() for line in run_traced())
    assert set(cards.values()) == {"3", "GPU-f00"}
    assert all(len({cards[name] for name in names}) == len(names) for names in overlapping())
    for gpus, seen in ((2, "[3,GPU-f00]"), (0, "[]")):
        four_tasks(f"gpus: {gpus}", 'echo "[$CUDA_VISIBLE_DEVICES]" >>trace')
        assert run_traced() == [seen] * 4


@needs_two_cores
def test_thread_counts_follow_the_request_which_may_differ_by_task(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    four_tasks("cpus: $n", "echo $n $WF_CPUS $OMP_NUM_THREADS $MKL_NUM_THREADS $OPENBLAS_NUM_THREADS >>trace")
    assert "asks for more (3 cores) than there is, and gets 2 cores" in plan("--max-cpus=2")["notes"][0]
    assert run_traced("--max-cpus=2") == ["1 1 1 1 1", "2 2 2 2 2", "3 2 2 2 2", "4 2 2 2 2"]


def test_a_gpu_task_never_falls_back_to_the_cpu():
    four_tasks("gpus: 1")
    assert "stage s asks for 1 GPU and can never run on this machine" in refusal()


def test_gpus_auto_says_why_it_chose_the_cpu():
    four_tasks("gpus: auto")
    shown = wf("plan", "w.yaml").stdout
    assert "'gpus: auto' chose the CPU" in shown and "no GPU is visible" in shown


@pytest.mark.parametrize("usable, choice", [("echo 0", "a GPU"), (":", "the CPU")])
def test_gpus_auto_takes_only_a_gpu_that_the_build_can_use(usable, choice, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    write("prefix/libexec/fascicle/usable-gpus", f"#!/bin/sh\n{usable}\n")
    run("chmod", "+x", "prefix/libexec/fascicle/usable-gpus")
    write("prefix/bin/wf")
    shutil.copy(BUILD / "bin/wf", "prefix/bin/wf")
    four_tasks("gpus: auto")
    shown = run("prefix/bin/wf", "plan", "w.yaml").stdout
    assert f"'gpus: auto' chose {'the CPU' if 'built without CUDA' in shown else choice}" in shown


def test_a_workflow_for_clusters_runs_here_too():
    workflow("""
        stages:
          s:
            run: TRACE
            pack: 10
            resources: {queue: long, account: a, qos: q, memory: auto, time: auto 1h, arguments: {slurm: -x}}
    """)
    assert run_traced() == ["s"]
