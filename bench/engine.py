"""The cost of planning a large study, and of running many small tasks on one machine."""

import json
import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import BUILD, Cost, Figure, measure, medians

SUBJECTS = 727
SLICES = 145
SMALL_TASKS = 10_000


def wf(folder: Path, *words: str) -> Cost:
    with tempfile.TemporaryDirectory(dir=folder) as state:
        return measure([BUILD / "bin" / "wf", *words], folder, WF_HOME=state, WF_BACKEND="local")


def study_workflow(with_outputs: bool) -> str:
    def outputs(name: str) -> list[str]:
        return [f"$subject/{name}"] if with_outputs else []

    stages = {
        "split": {"each": ["subject"], "outputs": outputs("split")},
        "fit": {"each": ["subject", "slice"], "after": ["split"], "outputs": outputs("fit_$slice")},
        "merge": {"each": ["subject"], "after": ["fit"], "outputs": ["$subject/merged"]},
    }
    return json.dumps(
        {
            "params": {"data": {}},
            "axes": {"subject": {"glob": "$data/*", "containing": "bvals"}, "slice": {"range": [1, SLICES]}},
            "stages": {name: {"run": f'{name} "$subject"', **stage} for name, stage in stages.items()},
        }
    )


def plan_study(folder: Path, subjects: int) -> Cost:
    cost = wf(folder, "plan", "study.json", f"data={subjects}", "--json")
    assert json.loads(cost.output)["counts"]["waiting"] == subjects * (SLICES + 2)
    return cost


def plan(folder: Path) -> Iterator[Figure]:
    sizes = {"small": SUBJECTS, "large": 10 * SUBJECTS}
    for subjects in sizes.values():
        for number in range(subjects):
            subject = folder / str(subjects) / f"sub-{number:05}"
            subject.mkdir(parents=True)
            (subject / "bvals").touch()
    for with_outputs in (False, True):
        (folder / "study.json").write_text(study_workflow(with_outputs))
        costs = medians({name: partial(plan_study, folder, size) for name, size in sizes.items()}, 5)
        small, large = costs["small"], costs["large"]
        label = f"{SUBJECTS} x {SLICES + 2} tasks, outputs on {'every task' if with_outputs else 'the last'}"
        yield Figure(f"{label}: time", small.seconds, "s", at_most=1)
        yield Figure("  CPU time", small.cpu_seconds, "s")
        yield Figure("  memory", small.megabytes, "MB", at_most=200)
        # Linear growth is a factor of 10; caches suit the larger study less.
        yield Figure(
            "  ten times the subjects: CPU time", large.cpu_seconds / small.cpu_seconds, "x", at_most=13
        )
        yield Figure("  ten times the subjects: memory", large.megabytes / small.megabytes, "x", at_most=10)


def local(folder: Path) -> Iterator[Figure]:
    cores = str(len(os.sched_getaffinity(0)))
    workflow = {"axes": {"n": {"range": [1, SMALL_TASKS]}}, "stages": {"nothing": {"each": "n", "run": ":"}}}
    (folder / "small.json").write_text(json.dumps(workflow))
    (folder / "numbers").write_text("".join(f"{n}\n" for n in range(SMALL_TASKS)))
    xargs = ["xargs", "-a", "numbers", "-n", "1", "-P", cores, "bash", "-c", ":"]
    trials = {"wf": partial(wf, folder, "run", "small.json"), "xargs": partial(measure, xargs, folder)}
    costs = medians(trials, 3)
    assert f"{SMALL_TASKS} succeeded" in costs["wf"].output
    for name, cost in costs.items():
        yield Figure(f"{SMALL_TASKS} empty bash tasks, {name}: time", cost.seconds, "s")
    yield Figure("wf against xargs: time", costs["wf"].seconds / costs["xargs"].seconds, "x", at_most=1.5)
    yield Figure("wf against xargs: CPU time", costs["wf"].cpu_seconds / costs["xargs"].cpu_seconds, "x")


def figures(folder: Path) -> Iterator[Figure]:
    yield from plan(folder)
    yield from local(folder)
