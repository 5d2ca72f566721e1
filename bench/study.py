"""A simulated study of 727 subjects under a site's limits, and a tick of a million tasks."""

from collections.abc import Iterator
from pathlib import Path

from measure import BUILD, Figure, measure, medians

PROGRAM = BUILD / "bench" / "bench-simulation"
TASKS = 727 * 147
CORES = 345
SUBMIT_LIMIT = 500


def simulate(how: str, title: str, folder: Path) -> Iterator[Figure]:
    cost = measure([PROGRAM, how], folder)
    seen = {name: float(value) for name, value in map(str.split, cost.output.splitlines())}
    yield Figure(f"{title}: tasks that succeeded", seen["succeeded"], "", at_least=TASKS)
    yield Figure("  simulated time", seen["days"], "days")
    yield Figure("  allowed cores busy, first submission to last end", 100 * seen["busy"], "%", at_least=95)
    yield Figure("  most cores in use", seen["most_cores"], "", at_most=CORES)
    yield Figure("  most jobs in the queue", seen["most_jobs"], "", at_most=SUBMIT_LIMIT)
    yield Figure("  submissions refused", seen["refusals"], "", at_most=0)
    yield Figure("  tasks for each scheduler call", TASKS / seen["calls"], "", at_least=5)
    yield Figure("  state at its largest, logs aside", seen["most_bytes"] / 1e6, "MB", at_most=200)
    yield Figure("  the same in files", seen["most_files"], "", at_most=10_000)
    yield Figure("  time to simulate", cost.seconds, "s")


def figures(folder: Path) -> Iterator[Figure]:
    yield from simulate("qos", f"{CORES} cores by QoS", folder)
    yield from simulate("cap", f"{CORES} cores by our own cap", folder)
    measure([PROGRAM, "begin", folder / "store"], folder)
    tick = medians({"tick": lambda: measure([PROGRAM, "tick", folder / "store"], folder)}, 5)["tick"]
    yield Figure("a tick of 1,000,041 tasks, in a new process", tick.seconds, "s", at_most=2)
    yield Figure("  its peak memory", tick.megabytes, "MB", at_most=500)
