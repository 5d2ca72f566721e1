"""Signals, `wf cancel`, and going on afterwards."""

import os
import signal
from pathlib import Path

import pytest
from harness import wait_until
from wf.steps import run_traced, states, status, take_trace, traced, wf, workflow, write

# The second task leaves half an output, and waits in a grandchild.
CHAIN = """
    stages:
      first: {run: TRACE; touch one, outputs: one}
      second:
        after: first
        run: |
          echo $PPID >parent
          touch two
          (bash -c 'echo $$ >grandchild; TRACE; AWAIT_GO'; true) | cat
        outputs: two
      third: {after: second, run: TRACE}
"""


def process_state(pid_file):
    """The kernel's letter, or None for a process that has ended."""
    try:
        letter = (
            Path(f"/proc/{int(Path(pid_file).read_text())}/stat").read_text().rpartition(")")[2].split()[0]
        )
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if letter == "Z" else letter


@pytest.fixture
def running(background):
    workflow(CHAIN)
    process = background("run", "w.yaml")
    wait_until(lambda: "second" in traced())
    take_trace()
    return process


def resumes_where_it_stopped():
    write("go")
    wf("resume")
    return take_trace() == ["second", "third"] and status()["state"] == "succeeded"


def test_status_follows_a_run(running):
    assert states() == {"first": "succeeded", "second": "running", "third": "waiting"}
    write("go")
    assert running.wait(60) == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_ends_whole_process_groups_and_resume_repeats_nothing(running, number):
    if signal.getsignal(number) == signal.SIG_IGN:
        pytest.skip("the tests were started with this signal ignored")
    os.killpg(running.pid, number)
    assert "wf resume" in running.stdout.read()
    assert running.wait() == -number
    assert process_state("grandchild") is None
    assert status()["state"] == "interrupted"
    assert resumes_where_it_stopped()


def test_resume_ends_what_outlived_a_killed_driver(running, background):
    os.kill(int(Path("parent").read_text()), signal.SIGKILL)
    assert running.wait(60) == 1
    assert status()["state"] == "interrupted"
    Path("grandchild").rename("survivor")
    resumed = background("resume")
    wait_until(traced)
    assert process_state("survivor") is None
    write("go")
    assert resumed.wait(60) == 0 and take_trace() == ["second", "third"]


def test_a_new_run_does_not_trust_what_an_interrupted_task_left(running):
    running.kill()
    running.stdout.read()
    write("go")
    assert run_traced() == ["second", "third"]


def test_cancel(running):
    assert "cancelled: 1 succeeded, 2 cancelled\n" in wf("cancel", "w").stdout
    assert process_state("grandchild") is None
    assert running.wait(60) == 1
    assert "has already ended: cancelled" in wf("cancel", "w").stdout
    assert resumes_where_it_stopped()


def test_ctrl_z_suspends_the_tasks_too(running):
    os.killpg(running.pid, signal.SIGTSTP)
    # A shell that is just starting a command shows as D until its stopped child goes on.
    wait_until(lambda: process_state("grandchild") in ("T", "D"))
    os.waitpid(running.pid, os.WUNTRACED)
    write("go")
    os.killpg(running.pid, signal.SIGCONT)
    assert running.wait(60) == 0


def test_a_task_that_exits_0_on_being_stopped_has_not_succeeded(background):
    workflow("""
        stages:
          s:
            run: trap 'echo tidied >>trace; exit 0' TERM; TRACE; AWAIT_GO
    """)
    process = background("run", "w.yaml")
    wait_until(traced)
    process.terminate()
    process.wait(60)
    assert traced() == ["s", "tidied"] and states() == {"s": "waiting"}


def test_a_run_outlives_the_reader_of_its_output(running):
    running.stdout.close()
    write("go")
    assert running.wait(60) == 0 and states()["third"] == "succeeded"


@pytest.mark.parametrize("after", [1, 20, 45])
def test_kill_9_amid_many_tasks_repeats_none_that_finished(background, after):
    workflow("""
        axes: {n: {range: [1, 60]}}
        stages:
          many: {each: n, run: TRACE}
          last: {after: many, run: AWAIT_GO}
    """)
    process = background("run", "w.yaml")
    wait_until(lambda: len(traced()) >= after)
    process.kill()
    process.stdout.read()
    unfinished = {name for name, state in states().items() if state != "succeeded"}
    assert {f"many/{n}" for n in range(1, 61)} <= unfinished | set(take_trace())
    write("go")
    wf("resume")
    assert sorted(take_trace()) == sorted(unfinished - {"last"})
