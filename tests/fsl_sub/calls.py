"""Calls fsl_sub as scripts do, and looks at what came of it."""

import re
import shlex
import time
from pathlib import Path

from harness import run

ENDED = {"Finished", "Failed"}


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def script(name, body):
    path = write(name, f"#!/bin/bash\n{body}\n")
    path.chmod(0o755)
    return path


def text(name):
    return Path(name).read_text()


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


class Calls:
    def __init__(self, backend, folder):
        self.backend = backend
        self.is_local = backend == "local"
        self.folder = folder
        self.gate = None
        self.program("show", """printf '<%s>' "$@" """)
        # It fails unless what it names exists, so a chain of these shows that holds were kept.
        self.program("step", """for need in "${@:2}"; do ls "$need" >/dev/null || exit; done; touch "$1" """)

    def program(self, name, body):
        """Puts a script on the PATH."""
        return script(self.folder / "bin" / name, body)

    def configure(self, settings):
        write(self.folder / "home" / ".fsl_sub.yml", settings)

    def submit(self, *words, **options):
        """Returns the id, which must be all that is printed."""
        done = run("fsl_sub", *words, **options)
        assert re.fullmatch(r"[1-9]\d*\n", done.stdout), done.stdout
        assert done.stderr == ""
        return done.stdout.strip()

    def __call__(self, line, *words, **options):
        return self.submit(*shlex.split(line), *words, **options)

    def failing(self, line, *words):
        """Submits work that will fail. Locally there is then no id, and any number serves for a hold."""
        if not self.is_local:
            return self(line, *words)
        return re.search(r"job (\d+)", self.refusal(line, *words, status=None))[1]

    def refusal(self, line, *words, status=2):
        done = run("fsl_sub", *shlex.split(line), *words, status=status)
        assert done.stdout == "" and done.returncode != 0
        return done.stderr

    def states(self, job):
        rows = run("fsl_sub_report", "--parseable", job).stdout.splitlines()[1:]
        return [row.split("|")[2] for row in rows]

    def wait(self, *jobs, expect="Finished", timeout=180):
        deadline = time.monotonic() + timeout
        for job in jobs:
            while not set(states := self.states(job)) <= ENDED:
                assert time.monotonic() < deadline, run("wf", "status", job, status=None).stdout
                time.sleep(0.3)
            assert expect is None or set(states) == {expect}, run("wf", "status", job, status=None).stdout

    def closed_gate(self):
        """The id of a job of the scheduler's own that does not start."""
        if self.gate is None:
            words = {
                "slurm": "sbatch --parsable --hold -o /dev/null --wrap true",
                "sge": "qsub -terse -h -b y -o /dev/null -e /dev/null true",
            }
            self.gate = run(*words[self.backend].split()).stdout.strip()
        return self.gate

    def open_gate(self):
        run(*{"slurm": ["scontrol", "release"], "sge": ["qrls"]}[self.backend], self.gate)

    def asked(self, line, *words):
        """What the scheduler is asked for by this call, which never runs."""
        return request_of(self.backend, self(f"-j {self.closed_gate()} {line}", *words))


def in_megabytes(amount):
    return float(amount[:-1]) * {"M": 1, "G": 1024}[amount[-1]]


def request_of(backend, job):
    """A queued job in terms that both schedulers share, and under "all" in the scheduler's own."""
    if backend == "slurm":
        fields = dict(re.findall(r"(\S+?)=(\S*)", run("scontrol", "show", "job", job).stdout))
        gpus = re.search(r"gpu\D*(\d+)$", fields.get("TresPerNode", fields.get("TresPerJob", "")))
        return {
            "queue": fields["Partition"],
            "cpus": int(fields["CPUs/Task"]),
            "gpus": int(gpus[1]) if gpus else 0,
            "memory": fields.get("MinMemoryNode"),
            "time": fields["TimeLimit"],
            "all": fields,
        }
    fields = dict(re.findall(r"^([^:\n]+): +(.*)$", run("qstat", "-j", job).stdout, re.MULTILINE))
    resources = dict(pair.split("=") for pair in fields.get("hard resource_list", "").split(",") if pair)
    cpus = int(fields.get("parallel environment", "1").split()[-1])
    return {
        "queue": fields.get("hard_queue_list"),
        "cpus": cpus,
        "gpus": round(float(resources.get("gpu", 0)) * cpus),
        "memory": next((in_megabytes(value) for key, value in resources.items() if "mem" in key), None),
        "time": resources.get("h_rt"),
        "all": fields,
    }
