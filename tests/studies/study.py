"""What the tests of whole runs on real clusters share. Tasks note their start and end in ./trace."""

import getpass
import os
import shlex
import shutil
from pathlib import Path

from harness import run, wait_until
from wf.steps import status, traced, wf, workflow, write

QUEUED = {"slurm": "squeue --me -h -r -o %j", "sge": "qstat -r | sed -n 's/ *Full jobname: *//p'"}


def noted(name="$WF_TASK", body="true"):
    return f'echo "start {name}" >>trace; {body}; echo "end {name}" >>trace'


def write_study(subjects, parts, body="true", more=""):
    """`more` goes into every stage."""
    workflow(f"""
        axes: {{subject: {{range: [1, {subjects}]}}, part: {{range: [1, {parts}]}}}}
        stages:
          split: {{each: [subject], run: '{noted()}', {more}}}
          fit: {{each: [subject, part], after: [split], run: '{noted(body=body)}', {more}}}
          merge: {{each: [subject], after: [fit], run: '{noted()}', {more}}}
        """)


def site_file(settings):
    write("site.yml", f"wf: {{{settings}}}\n")
    os.environ["FSLSUB_CONF"] = str(Path("site.yml").resolve())


def submit(*words):
    done = wf("run", "w.yaml", *words)
    assert done.stdout.strip().isdigit(), done.stdout
    return done.stdout.strip()


def queued():
    return run("sh", "-c", QUEUED[os.environ["WF_BACKEND"]]).stdout.splitlines()


def wait_unattended(timeout=120):
    """Runs nothing of ours meanwhile, since even `wf status` would help a stalled run along."""
    wait_until(lambda: not queued(), timeout=timeout, pause=0.5)


def processes_outside_jobs():
    found = run("pgrep", "-u", getpass.getuser(), "-a", "-x", "wf|fsl_sub|fascicle-driver", status=None)
    return found.stdout.splitlines()


def most_at_once():
    running = most = 0
    for line in traced():
        running += 1 if line.startswith("start") else -1
        most = max(most, running)
    return most


def expect_each_once_and_in_order(subjects, parts):
    lines = traced()
    place = {line: number for number, line in enumerate(lines)}
    assert len(place) == len(lines) == 2 * subjects * (parts + 2)
    for subject in range(1, subjects + 1):
        for part in range(1, parts + 1):
            assert place[f"end split/{subject}"] < place[f"start fit/{subject}/{part}"]
            assert place[f"end fit/{subject}/{part}"] < place[f"start merge/{subject}"]


def attempts(name):
    return next(task for task in status()["tasks"] if task["name"] == name)["attempts"]


def intercept(program, script):
    """Puts a script in front of a scheduler's program, in jobs too. $real is the program."""
    path = Path("bin", program).resolve()
    write(
        path, f"#!/bin/bash\nreal={shlex.quote(shutil.which(program))}\ncd {path.parent.parent}\n{script}\n"
    )
    path.chmod(0o755)
    os.environ["PATH"] = f"{path.parent}:{os.environ['PATH']}"
