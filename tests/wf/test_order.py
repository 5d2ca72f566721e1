"""`after`, failures and `retry`."""

import shutil

from wf.steps import needs_two_cores, run_traced, states, take_trace, tasks, wf, workflow, write

STUDY = """
    axes:
      subject: {list: [a, b]}
      part: {range: [1, 2]}
    stages:
      setup: {run: &step 'TRACE; test ! -e "fail/$WF_TASK"'}
      split: {each: subject, after: setup, run: *step}
      fit: {each: [subject, part], after: split, run: *step}
      refine: {each: [part, subject], after: fit, run: *step}
      merge: {each: subject, after: refine, run: *step}
      across: {each: part, after: fit, run: *step}
      group: {after: [merge, across], run: *step}
"""


def test_fan_out_one_to_one_and_fan_in():
    workflow(STUDY)
    wf("run", "w.yaml")
    attempts = {name: task["attempts"][0] for name, task in tasks().items()}
    assert sorted(take_trace()) == sorted(attempts) and len(attempts) == 16
    for s in "ab":
        for p in "12":
            chain = ["setup", f"split/{s}", f"fit/{s}/{p}", f"refine/{p}/{s}", f"merge/{s}", "group"]
            for parent, child in [*zip(chain, chain[1:]), (f"fit/{s}/{p}", f"across/{p}")]:
                assert attempts[parent]["ended"] <= attempts[child]["started"]


def test_a_failure_stops_only_its_own_descendants_and_resume_repeats_nothing_else():
    workflow(STUDY)
    write("fail/fit/a/2")
    done = wf("run", "w.yaml", status=1)
    assert "fit/a/2 failed: exit status 1" in done.stdout and "wf resume" in done.stderr
    blocked = ["across/2", "group", "merge/a", "refine/2/a"]
    unsuccessful = {name: state for name, state in states().items() if state != "succeeded"}
    assert unsuccessful == {"fit/a/2": "failed", **dict.fromkeys(blocked, "blocked")}
    take_trace()
    workflow(STUDY.replace("TRACE", "echo edited >>trace"))
    wf("resume", status=1)
    assert take_trace() == ["fit/a/2"]
    shutil.rmtree("fail")
    assert "has changed, and this run takes only resources" in wf("resume").stdout
    assert sorted(take_trace()) == sorted([*blocked, "fit/a/2"])
    assert "nothing to do" in wf("resume").stdout


@needs_two_cores
def test_there_is_no_barrier_between_subjects():
    workflow("""
        axes: {subject: {list: [slow, quick]}}
        stages:
          first: {each: subject, run: test $subject = quick || AWAIT_GO}
          second: {each: subject, after: first, run: touch go}
    """)
    wf("run", "w.yaml", timeout=60)


def test_bash_stops_at_the_first_error():
    workflow("""
        stages:
          command: {run: "false; echo ran >>trace"}
          pipe: {run: "false | cat; echo ran >>trace"}
          unset: {run: "echo $NO_SUCH_VARIABLE; echo ran >>trace"}
          input: {run: "cat >>trace"}
    """)
    assert run_traced(status=1, input="tasks read nothing\n") == []
    assert states() == {"command": "failed", "pipe": "failed", "unset": "failed", "input": "succeeded"}


def test_a_task_is_tried_until_its_attempts_are_spent():
    workflow("""
        axes: {good_on: {list: [1, 3, 4]}}
        stages:
          s: {each: good_on, run: test $WF_ATTEMPT = $good_on, retry: {attempts: 3}}
    """)
    assert "s/3 failed: exit status 1; trying again" in wf("run", "w.yaml", status=1).stdout
    assert {name: [attempt["outcome"] for attempt in task["attempts"]] for name, task in tasks().items()} == {
        "s/1": ["succeeded"],
        "s/3": ["failed", "failed", "succeeded"],
        "s/4": ["failed"] * 3,
    }
    wf("resume")


def test_only_the_resource_that_ran_out_grows():
    workflow("""
        stages:
          s:
            run: case $WF_ATTEMPT in 1) sleep 600 ;; 2) false ;; esac
            resources: {time: 1s, memory: 10M}
            retry: {attempts: 3, time: 60, memory: 2}
    """)
    assert "ran out of time (1s)" in wf("run", "w.yaml").stdout
    assert [
        (attempt["outcome"], attempt["resources"]["time_seconds"], attempt["resources"]["memory_bytes"] >> 20)
        for attempt in tasks()["s"]["attempts"]
    ] == [("timed_out", 1, 10), ("failed", 60, 10), ("succeeded", 60, 10)]
