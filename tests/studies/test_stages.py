"""What a stage can ask of a cluster, and what its tasks find there."""

import os
import shutil
from pathlib import Path

import pytest
from harness import run, wait_until
from studies.study import attempts, queued, submit, wait_unattended
from wf.steps import states, status, traced, wf, workflow, write

pytestmark = pytest.mark.cluster

HOLD_200M = 'python3 -c "import time; x = bytearray(200 << 20); time.sleep(4)"'


def test_tasks_have_their_own_submitters_settings_and_not_a_ticks(backend):
    """The second run's task is submitted by the first run's job."""
    workflow("""
        stages:
          show:
            run: AWAIT_GO; echo "$WHO ${ONLY_FIRST:-} $(umask) $(basename "$PWD") $WF_CPUS" >>../trace
            resources: {cpus: 2}
        """)
    for folder, mask, variables in [("a", 0o027, {"ONLY_FIRST": "s3cret"}), ("b c", 0o002, {})]:
        Path(folder).mkdir()
        settings = os.environ | variables | {"WHO": f"it's {folder}, $(ünï)"}
        wf("run", "../w.yaml", "--max-jobs", "1", cwd=folder, umask=mask, env=settings)
    for folder in ["a", "b c"]:
        write(f"{folder}/go")
    wait_unattended()
    assert traced() == ["it's a, $(ünï) s3cret 0027 a 2", "it's b c, $(ünï)  0002 b c 2"]
    for path in Path("state").rglob("*"):
        assert path.stat().st_mode & 0o077 == 0 or path.parent.name == "jobs", path
        assert path.is_dir() or b"s3cret" not in path.read_bytes()


def test_packed_tasks_share_jobs_but_not_logs_results_or_retries(backend):
    workflow("""
        axes: {n: {range: [1, 30]}}
        stages:
          short:
            each: [n]
            run: echo "task $n"; test "$n.$WF_ATTEMPT" != 7.1; test "$n.$WF_ATTEMPT" != 9.1 || sleep 99
            resources: {time: 5s}
            retry: {attempts: 2}
            pack: 15
        """)
    wf("run", "w.yaml", "--wait")
    ends = {task["name"]: [one["outcome"] for one in task["attempts"]] for task in status()["tasks"]}
    assert ends.pop("short/7") == ["failed", "succeeded"] and ends.pop("short/9") == [
        "timed_out",
        "succeeded",
    ]
    assert all(each == ["succeeded"] for each in ends.values())
    firsts = [task["attempts"][0] for task in status()["tasks"]]
    assert len({(one["job_id"], one["array_element"]) for one in firsts}) <= 2
    assert wf("logs", "w", "short/12").stdout == "task 12\n"


def test_a_task_that_runs_out_of_memory_gets_more_and_its_dependant_waits(slurm):
    workflow(f"""
        stages:
          big: {{run: '{HOLD_200M}; TRACE', resources: {{memory: 60M}}, retry: {{attempts: 2, memory: 8}}}}
          next: {{after: [big], run: TRACE}}
        """)
    submit()
    wait_unattended()
    assert traced() == ["big", "next"]
    tries = [(one["outcome"], one["resources"]["memory_bytes"] >> 20) for one in attempts("big")]
    assert tries == [("out_of_memory", 60), ("succeeded", 480)] and len(attempts("next")) == 1


def test_a_task_that_runs_out_of_time_gets_more_in_another_queue(sge):
    workflow("""
        stages:
          slow:
            run: echo "$QUEUE" >>trace; test "$WF_ATTEMPT" = 2 || sleep 99
            resources: {time: 19s}
            retry: {attempts: 2, time: 100}
        """)
    submit()
    wait_unattended()
    assert traced() == ["veryshort.q", "short.q"]
    assert [one["outcome"] for one in attempts("slow")] == ["timed_out", "succeeded"]


def test_auto_memory_counts_all_of_a_tasks_processes(slurm):
    workflow(f"""
        axes: {{n: {{range: [1, 5]}}}}
        stages:
          a: {{each: [n], run: '{HOLD_200M} & {HOLD_200M}; wait', resources: {{memory: auto 2G}}}}
        """)
    wf("run", "w.yaml", "--wait")
    assert [one["resources"]["memory_bytes"] >> 20 for one in attempts("a/5")] == [768]


def test_an_fsl_sub_job_killed_for_memory_that_the_user_chose_says_so_once(slurm):
    job = run("fsl_sub", "-N", "big", "-R", "60M", HOLD_200M).stdout.strip()
    wait_unattended()
    assert Path(f"big.e{job}").read_text() == "fsl_sub: ran out of memory (60M)\n"
    assert len(status(job)["tasks"][0]["attempts"]) == 1


def test_resume_takes_changed_resources(backend):
    text = "stages: {a: {run: 'test $WF_CPUS = 3', resources: {cpus: %d}}, b: {after: [a], run: TRACE}}"
    workflow(text % 1)
    assert "wf resume" in wf("run", "w.yaml", "--wait", status=1).stderr
    assert states() == {"a": "failed", "b": "blocked"}
    workflow(text % 2)
    wf("resume", "--wait", status=1)
    wf("resume", "w", "a.cpus=3", "--wait")
    assert [one["resources"]["cpus"] for one in attempts("a")] == [1, 2, 3] and traced() == ["b"]


def test_ranks_and_modules(backend, monkeypatch):
    if backend == "sge" and not shutil.which("mpirun"):
        pytest.skip("no mpirun")
    write("modules/init/bash", 'module() { [[ $1 = load && $2 != missing ]] && export LOADED="${*:2}"; }')
    monkeypatch.setenv("MODULESHOME", str(Path("modules").resolve()))
    workflow("""
        stages:
          spread:
            run: echo "${SLURM_PROCID:-${OMPI_COMM_WORLD_RANK:-}} $LOADED" >>trace
            resources: {ranks: 3}
            modules: [fsl/6.0, cuda]
          other: {run: TRACE, modules: [missing]}
        """)
    assert "cannot load the modules missing" in wf("run", "w.yaml", "--wait", status=1).stdout
    assert sorted(traced()) == [f"{rank} fsl/6.0 cuda" for rank in range(3)]


def test_account_qos_queue_and_raw_arguments_reach_slurm(slurm):
    workflow("""
        stages:
          a:
            run: squeue -h -j "$SLURM_JOB_ID" -o '%a %q %P %y' >>trace
            resources: {account: lab, qos: run2, queue: express, arguments: {slurm: [--nice=7], sge: [-x]}}
        """)
    wf("run", "w.yaml", "--wait")
    assert traced() == ["lab run2 express 7"]


def test_a_task_that_signals_its_own_group_does_not_stop_its_runner(backend):
    workflow("""stages: {a: {run: 'trap "" TERM; kill 0; sleep 0.2; TRACE'}}""")
    wf("run", "w.yaml", "--wait")
    assert traced() == ["a"]


def test_cancel_empties_the_queue(backend):
    workflow("stages: {a: {run: 'TRACE; AWAIT_GO'}, b: {after: [a], run: TRACE}}")
    run_id = submit()
    wait_until(traced)
    wf("cancel", run_id)
    assert queued() == [] and states() == {"a": "cancelled", "b": "cancelled"}
    assert wf("wait", run_id, status=1) and traced() == ["a"]
