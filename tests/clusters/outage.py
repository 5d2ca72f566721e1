"""Stages outages of the test clusters, by asking run.sh, which has the rights that the tests lack."""

import os
from pathlib import Path

import pytest

CLUSTER_OF = {"slurmctld": "slurm", "slurmdbd": "slurm", "slurmrestd": "slurm", "qmaster": "sge"}


class Outage:
    def __init__(self):
        self.clusters = set()

    def require(self, daemon):
        """Skips the test unless the daemon is this run's own."""
        if CLUSTER_OF[daemon] not in os.environ.get("CLUSTER_TEST_OWNED", "").split():
            pytest.skip(f"{daemon} was already running, and others may be using it")

    def stop(self, daemon):
        """Its clients find nobody listening."""
        self.begin("stop", daemon)

    def pause(self, daemon):
        """Its clients connect and get no answer."""
        self.begin("pause", daemon)

    def end(self):
        """Returns when jobs can run again."""
        while self.clusters:
            ask(self.clusters.pop(), "up")

    def begin(self, verb, daemon):
        self.require(daemon)
        self.clusters.add(CLUSTER_OF[daemon])
        ask(CLUSTER_OF[daemon], verb, daemon)


def ask(*words):
    folder = Path(os.environ["CLUSTER_TEST_CONTROL"])
    (folder / "request").write_text(" ".join(words) + "\n")
    with (folder / "reply").open() as reply:
        assert reply.readline() == "done\n", f"could not {' '.join(words)}"
