"""What a second run skips."""

import shutil
from pathlib import Path

from harness import wait_until
from wf.steps import plan, refusal, run_traced, states, status, traced, wf, workflow, write

STUDY = """
    params: {fibres: {default: 3}, title: {default: x}}
    axes: {s: {list: [a, b]}}
    stages:
      split: {each: s, run: TRACE}
      fit: {each: s, after: split, run: TRACE; echo $fibres}
      merge: {each: s, after: fit, run: TRACE; echo partial >$s.out; test ! -e $s.fail, outputs: $s.out}
      group: {after: merge, run: TRACE; echo $title >group.out, outputs: group.out}
"""
FOR_A = ["fit/a", "group", "merge/a", "split/a"]
EVERYTHING = sorted([*FOR_A, "fit/b", "merge/b", "split/b"])


def test_a_finished_subject_is_skipped_whole():
    workflow(STUDY)
    assert run_traced() == EVERYTHING
    assert "nothing to do" in wf("run", "w.yaml").stdout
    Path("a.out").unlink()
    assert (plan()["counts"]["waiting"], plan()["counts"]["skipped"]) == (4, 3)
    assert run_traced() == FOR_A
    Path("group.out").unlink()
    assert run_traced() == ["group"]
    assert run_traced("--force") == EVERYTHING


def test_outputs_count_whoever_made_them():
    workflow(STUDY)
    write("b.out")
    assert run_traced() == FOR_A
    shutil.rmtree("state")
    assert run_traced() == []


def test_a_last_stage_without_outputs_always_runs():
    workflow(STUDY.replace(", outputs: group.out", ""))
    run_traced()
    assert run_traced() == ["group"]


def test_an_output_that_a_parameter_leaves_empty_is_none():
    workflow("""
        params: {report: {default: ""}}
        stages: {s: {run: TRACE, outputs: $report}}
    """)
    assert run_traced() == ["s"]


def test_exit_0_without_the_outputs_is_a_failure():
    workflow("""
        stages:
          make: {run: touch one, outputs: [one, two]}
          use: {after: make, run: TRACE}
    """)
    assert f"did not make its output {Path('two').resolve()}" in wf("run", "w.yaml", status=1).stdout
    assert states() == {"make": "failed", "use": "blocked"}


def test_outputs_left_by_a_failed_attempt_do_not_count():
    workflow(STUDY)
    write("a.fail")
    run_traced(status=1)
    Path("a.fail").unlink()
    assert run_traced() == FOR_A
    assert run_traced() == []


def test_outputs_mended_by_hand_count():
    workflow(STUDY)
    write("a.fail")
    run_traced(status=1)
    write("a.out", "made elsewhere")
    assert run_traced() == ["group"]


def test_outputs_made_in_another_way_are_kept_and_reported():
    workflow(STUDY)
    run_traced()
    assert plan()["notes"] == []
    assert plan("title=y")["notes"] == [
        "keeping the outputs of group, made when title was x; --force makes them again"
    ]
    assert "merge/a and 2 other tasks, made when fibres was 3" in wf("run", "w.yaml", "fibres=2").stdout
    workflow(STUDY.replace("echo $fibres", "echo $fibres $fibres"))
    assert "made when the commands were different" in wf("run", "w.yaml").stdout
    assert traced() == []
    assert run_traced("--force") == EVERYTHING
    assert plan()["notes"] == []


def test_outputs_that_an_unfinished_run_did_not_get_to_are_reported():
    workflow(STUDY)
    run_traced()
    write("b.fail")
    run_traced("--force", status=1)
    write("b.out", "made elsewhere")
    [note] = plan()["notes"]
    assert f"outputs of group, made when run {status()['id']} had not yet made their inputs anew" in note
    Path("b.fail").unlink()
    wf("resume")
    assert plan()["notes"] == []


def test_two_tasks_cannot_share_an_output():
    workflow(STUDY.replace("outputs: $s.out", "outputs: merged"))
    assert "tasks merge/a and merge/b both have the output" in refusal()


def test_two_runs_cannot_make_one_output_at_once(background):
    workflow("stages: {s: {run: TRACE; AWAIT_GO; touch out, outputs: out}}")
    first = background("run", "w.yaml")
    wait_until(traced)
    assert "is still making" in wf("run", "w.yaml", status=1).stderr
    assert "is still running" in wf("resume", status=1).stderr
    write("go")
    assert first.wait(60) == 0 and traced() == ["s"]
