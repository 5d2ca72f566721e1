"""Whole studies finish inside the limits, with nobody logged in."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import run, wait_until
from studies.study import (
    expect_each_once_and_in_order,
    intercept,
    most_at_once,
    noted,
    processes_outside_jobs,
    queued,
    site_file,
    submit,
    wait_unattended,
    write_study,
)
from wf.steps import AWAIT_GO, status, traced, wf, workflow, write

pytestmark = pytest.mark.cluster

# The shape of bedpostx.
SCRIPT = f"""
for subject in $(seq "$1"); do
  for part in $(seq "$2"); do echo '{noted("fit/'$subject/$part'")}'; done >tasks.$subject
  split=$(fsl_sub -l logs -N split '{noted("split/'$subject'")}')
  fit=$(fsl_sub -l logs -N fit -j "$split" -t tasks.$subject)
  fsl_sub -l logs -N merge -j "$fit" '{noted("merge/'$subject'")}'
done
"""


@pytest.fixture
def tight(backend, own_cluster, monkeypatch):
    if backend == "sge":
        own_cluster("sge", max_u_jobs=10)
    else:
        monkeypatch.setenv("SBATCH_QOS", "tight")
        intercept("sbatch", '"$real" "$@" || { echo refused >>refusals; exit 1; }')


def test_a_workflow_finishes_under_a_tight_limit(tight):
    write_study(6, 40)
    submit()
    assert processes_outside_jobs() == []
    wait_unattended(timeout=500)
    expect_each_once_and_in_order(6, 40)
    assert status()["state"] == "succeeded" and not Path("refusals").exists()


def test_a_loop_of_fsl_sub_calls_finishes_under_a_tight_limit(tight):
    done = run("bash", "-euc", SCRIPT, "-", 6, 40)
    assert len(set(done.stdout.split())) == 6 and done.stderr == ""
    assert len(traced()) < 6 * 40 and processes_outside_jobs() == []
    wait_unattended(timeout=500)
    expect_each_once_and_in_order(6, 40)
    assert not any(log.stat().st_size for log in Path("logs").glob("*.e*"))
    assert len(list(Path("logs").iterdir())) == 2 * 6 * 42 and not Path("refusals").exists()


@pytest.mark.parametrize("limit", [1, 2, 5])
def test_the_smallest_limits(slurm, limit):
    write_study(2, 2)
    site_file(f"qos: submit{limit}")
    done = wf("run", "w.yaml")
    assert ("crontab" in done.stderr) == (limit == 1)
    if limit == 1:
        wf("wait")
    wait_unattended()
    expect_each_once_and_in_order(2, 2)


def test_fsl_sub_waits_for_room_where_nothing_could_carry_its_work_on(slurm):
    site_file("qos: submit1")
    run("bash", "-euc", SCRIPT, "-", 1, 2)
    wait_unattended()
    expect_each_once_and_in_order(1, 2)


def test_a_hidden_limit_is_learnt_from_refusals(slurm):
    for program in ["sacctmgr", "scontrol"]:
        intercept(program, '[[ $* =~ assoc|qos ]] || exec "$real" "$@"; echo permission denied >&2; exit 1')
    intercept("sbatch", '"$real" "$@" || { echo refused >>refusals; exit 1; }')
    write_study(2, 8)
    site_file("qos: submit5")
    submit()
    wait_unattended()
    expect_each_once_and_in_order(2, 8)
    assert 1 <= len(Path("refusals").read_text().split()) <= 6


def test_a_cap_holds_across_runs_and_racing_calls(backend):
    site_file("limits: {jobs: 3}")
    write_study(1, 3, "sleep 0.5")
    submit()
    job = noted("$$", "sleep 0.5")
    run("sh", "-c", 'for i in $(seq 16); do fsl_sub -l logs "$1" & done; wait', "-", job)
    wait_unattended()
    assert len(traced()) == 2 * (5 + 16) and most_at_once() <= 3


def test_what_can_never_fit_fails_at_once(slurm):
    workflow("stages: {big: {run: 'true', resources: {cpus: 12, qos: tight}}}")
    assert "tight" in wf("run", "w.yaml", status=1).stderr
    workflow("stages: {big: {run: 'true', resources: {cpus: 12}}}")
    assert "--max-cpus (9 cores)" in wf("run", "w.yaml", "--max-cpus", "15%", status=1).stderr
    assert queued() == []


def test_a_run_that_nothing_limits_says_so(slurm):
    write_study(2, 40)
    assert "--max-cpus" in wf("plan", "w.yaml").stdout
    assert "--max-cpus" not in wf("plan", "w.yaml", "--max-jobs", "9").stdout


def test_where_nodes_cannot_submit_dependencies_and_cron_do_the_work(backend):
    site_file("nodes_can_submit: false")
    workflow(f"""
        axes: {{subject: {{range: [1, 1]}}, part: {{lines: parts}}}}
        stages:
          split: {{each: [subject], run: '{noted(body="seq 2 >parts")}'}}
          fit: {{each: [subject, part], after: [split], run: '{noted()}'}}
          merge: {{each: [subject], after: [fit], run: '{noted()}'}}
        """)
    write("crontab", wf("run", "w.yaml").stderr.partition("*/5 * * * * ")[2].splitlines()[0])
    wait_unattended()
    assert traced() == ["start split/1", "end split/1"]
    run("env", "-i", "/bin/sh", "crontab")
    wait_unattended()
    expect_each_once_and_in_order(1, 2)


def test_the_site_files_cap_holds_whoever_ticks_and_whatever_becomes_of_the_file(slurm, monkeypatch):
    site_file("limits: {jobs: 1}")
    write_study(1, 3, AWAIT_GO)
    submit()
    wait_until(lambda: any(line.startswith("start fit") for line in traced()))
    monkeypatch.delenv("FSLSUB_CONF")
    wf("tick")
    run("fsl_sub", "-l", "logs", noted("other"))
    write("site.yml", "wf: {limits: {jobs: ")
    write("go")
    wait_unattended()
    assert len(traced()) == 2 * 6 and most_at_once() == 1


def test_a_hold_by_name_waits_for_a_job_that_is_not_submitted_yet(sge):
    site_file("limits: {jobs: 3}")
    first = run("fsl_sub", "-N", "one", f"{AWAIT_GO}; echo a >>trace").stdout.strip()
    run("fsl_sub", "-N", "two", "-j", first, "echo b >>trace")
    run("fsl_sub", "-j", "tw*", "echo c >>trace")
    write("go")
    wait_unattended()
    assert traced() == ["a", "b", "c"]


def test_an_fsl_sub_that_is_interrupted_while_it_waits_leaves_nothing(slurm):
    site_file("qos: submit1")
    run("fsl_sub", f"{AWAIT_GO}; true")
    with subprocess.Popen(["fsl_sub", "-N", "second", "touch", "never"]) as waiting:
        wait_until(lambda: wf("status", "second", status=None).returncode == 0)
        waiting.terminate()
        assert waiting.wait(timeout=60) == -signal.SIGTERM
    assert status("second")["state"] == "cancelled"


def test_a_study_feeds_itself_through_slurmrestd(slurm):
    for program in ["sbatch", "sacct"]:
        intercept(program, f"echo {program} >>commands; exit 1")
    site_file(
        f"qos: submit5, slurmrestd: {{url: '{os.environ['SLURMRESTD_URL']}', token_command: scontrol token}}"
    )
    write_study(2, 3)
    submit()
    wait_unattended()
    expect_each_once_and_in_order(2, 3)
    assert not Path("commands").exists()
