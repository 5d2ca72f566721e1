"""Calls the Scheduler interface through scheduler-probe."""

import json
import os
import time
import uuid

from harness import BUILD, run, wait_until

PROBE = BUILD / "tests" / "scheduler-probe"
MEBIBYTE = 1 << 20
GIBIBYTE = 1 << 30
LATER = 3600  # a delay that keeps a job in the queue
# Each would be a directive or shell code if it were mishandled.
HOSTILE = "1 a'b\"c %j $HOME $(touch x) `id`, é\\|\n#SBATCH --hold\n#$ -h\r\n"


class Scheduler:
    """`kind` is slurm, rest (Slurm through slurmrestd) or sge."""

    def __init__(self, kind, folder, **settings):
        self.kind = kind
        self.is_slurm = kind != "sge"
        self.folder = folder
        self.settings = {"scheduler": "slurm" if self.is_slurm else "sge"}
        if kind == "rest":
            self.settings.update(url=os.environ.get("SLURMRESTD_URL"), token_command="scontrol token")
        self.settings.update(settings)

    def words(self, call, **request):
        return [str(PROBE), json.dumps({**self.settings, "call": call, **request})]

    def call(self, call, **request):
        return json.loads(run(*self.words(call, **request)).stdout)

    def error(self, call, **request):
        return run(*self.words(call, **request), status=1).stderr

    def job(self, script="true", **fields):
        plain = {"token": uuid.uuid4().hex, "name": "test", "words": ["/bin/sh", "-c", script]}
        return {**plain, "folder": str(self.folder), **fields}

    def offer(self, script="true", **fields):
        """The receipt."""
        return self.call("submit", job=self.job(script, **fields))

    def submit(self, script="true", **fields):
        """The id."""
        receipt = self.offer(script, **fields)
        assert receipt["status"] == "accepted", receipt["message"]
        return receipt["id"]

    def poll(self):
        return {tuple(entry["job"]): entry for entry in self.call("poll")}

    def state(self, job, element=0):
        return self.poll().get((job, element), {}).get("state")

    def wait(self, *jobs):
        patiently(lambda: not any(job in jobs for job, _ in self.poll()))

    def ending(self, job, element=0):
        self.wait(job)
        asked = {"jobs": [[job, element]], "folder": str(self.folder)}
        return patiently(lambda: self.call("endings", **asked))[0][1]

    def output(self, job, element=0):
        with open(self.call("output", folder=str(self.folder), job=[job, element]), newline="") as file:
            return file.read()


def patiently(condition):
    """As wait_until, but easier on the scheduler; returns the condition's value."""
    values = []

    def holds():
        values.append(condition())
        if not values[-1]:
            time.sleep(0.3)
        return values[-1]

    wait_until(holds, timeout=120)
    return values[-1]


def gate(name):
    """Shell words that wait until the file exists in the job's folder."""
    return f"until [ -e {name} ]; do sleep 0.2; done"


def after(job, kind="ended", element=0):
    return {"job": [job, element], "kind": kind}


def limits_of(site, queue, qos="", account=""):
    """The tightest of each kind that holds for such a job."""
    tightest = {}
    for limit in sorted(site["limits"], key=lambda limit: -limit["amount"]):
        if (
            queue in (limit["queues"] or [queue])
            and limit["qos"] in ("", qos)
            and limit["account"] in ("", account)
        ):
            tightest[limit["kind"]] = limit["amount"]
    return tightest
