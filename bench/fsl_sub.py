"""The cost of one fsl_sub call: here against FSL's own, and on Slurm against a bare sbatch."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from measure import BUILD, Cost, Figure, Skipped, measure, medians

OURS = BUILD / "bin" / "fsl_sub"
THEIRS = BUILD / "peers" / "bin" / "fsl_sub"
SLURM = Path(__file__).resolve().parent.parent / "tests" / "clusters" / "slurm.sh"
# Every few hundred calls one tidies the state folder, so ours is a mean over more than that.
BATCH = 300
ROUNDS = 5
SUBMISSIONS = 50


def per_call(words: list[str], count: int, folder: Path, **variables: str) -> Cost:
    """From a shell loop, as scripts call it. Each call must print an id."""
    loop = f'for ((i = 0; i < {count}; i++)); do "$@" || exit; done'
    cost = measure(["bash", "-c", loop, "bash", *words], folder, **variables)
    assert [line.isdigit() for line in cost.output.splitlines()] == [True] * count
    return Cost(cost.seconds / count, cost.cpu_seconds / count, cost.megabytes, cost.output)


def settings(folder: Path, backend: str) -> dict[str, str]:
    folder.mkdir()
    unset = dict.fromkeys(["FSLDIR", "FSLSUB_CONF"], "")
    return {"HOME": str(folder), "WF_HOME": str(folder / "state"), "WF_BACKEND": backend, **unset}


def times(costs: dict[str, Cost]) -> Iterator[Figure]:
    for name, cost in costs.items():
        yield Figure(f"{name}: time", 1000 * cost.seconds, "ms")
        yield Figure("  CPU time", 1000 * cost.cpu_seconds, "ms")


def local(folder: Path) -> Iterator[Figure]:
    if not THEIRS.exists():
        raise Skipped(f"there is no {THEIRS}; run tools/peers.sh")
    variables = settings(folder, "local")
    trials = {
        "fsl_sub true, ours": partial(per_call, [str(OURS), "true"], BATCH, folder, **variables),
        "fsl_sub true, upstream's": partial(per_call, [str(THEIRS), "true"], 5, folder, **variables),
    }
    costs = medians(trials, ROUNDS)
    yield from times(costs)
    ours, theirs = costs.values()
    yield Figure("ours is faster by", theirs.seconds / ours.seconds, "x", at_least=25)


@contextmanager
def running_slurm() -> Iterator[dict[str, str]]:
    """Gives the variables that lead to it. One that was up already stays up."""
    if os.geteuid() != 0:
        raise Skipped("only root can start the test Slurm")
    was_up = subprocess.run([SLURM, "running"]).returncode == 0
    try:
        for verb in [] if was_up else ["install", "up"]:
            subprocess.run([SLURM, verb], check=True, stdout=subprocess.DEVNULL)
        words = shlex.split(subprocess.check_output([SLURM, "env"], text=True))
        yield dict(word.split("=", 1) for word in words if word.startswith("SLURM_"))
    finally:
        if not was_up:
            subprocess.run([SLURM, "down"], check=True)


def slurm(folder: Path) -> Iterator[Figure]:
    with running_slurm() as cluster:
        variables = settings(folder, "slurm") | cluster
        jobs: list[str] = []

        def submit(*words: str) -> Cost:
            cost = per_call(list(words), SUBMISSIONS, folder, **variables)
            jobs.extend(cost.output.split())
            return cost

        # Held, so that the jobs do not take the cores from the calls.
        trials = {
            "fsl_sub true on Slurm": partial(submit, str(OURS), "--extra=--hold", "true"),
            "sbatch --wrap true": partial(submit, "sbatch", "--parsable", "--hold", "--wrap", "true"),
        }
        try:
            costs = medians(trials, ROUNDS)
        finally:
            measure(["scancel", "--quiet", *jobs], folder, **variables)
    yield from times(costs)
    ours, bare = costs.values()
    yield Figure("fsl_sub against sbatch", ours.seconds / bare.seconds, "x", at_most=2)


def figures(folder: Path) -> Iterator[Figure]:
    yield from local(folder / "local")
    yield from slurm(folder / "slurm")
