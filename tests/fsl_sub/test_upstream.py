"""The same calls through FSL's own fsl_sub and through ours. docs/migration.md has each difference."""

import os
import re
import shlex
import time
from functools import partial

import pytest
from fsl_sub.calls import request_of, script, write
from harness import run, wait_until
from peers import PEERS, peers_python

# Those for one machine too, since it is `./dev test-clusters` that installs the peers.
pytestmark = pytest.mark.cluster

CLASSES = """
coproc_opts:
  cuda: {resource: gpu, classes: false, uses_modules: false, include_more_capable: false, uses_pe: false}
"""
SITE_FILES = {
    "local": "method: shell\n",
    "slurm": """
method: slurm
method_opts: {slurm: {queues: true}}
queues:
  express: {time: 30, max_size: 64, slot_size: 4, max_slots: 8, smt: true}
  short: {time: 240, max_size: 200, slot_size: null, max_slots: 16, default: true}
  long: {time: 10080, max_size: 200, slot_size: 16, max_slots: 16}
  gpu: {time: 1440, max_size: 200, slot_size: null, max_slots: 16, copros: {cuda: {max_quantity: 2}}}
"""
    + CLASSES,
    "sge": """
method: sge
method_opts:
  sge: {large_job_split_pe: smp, ram_resources: [h_vmem], affinity_type: null, projects: false}
queues:
  veryshort.q: &queue
    {time: 30, max_size: 16, slot_size: 2, max_slots: 8, map_ram: true, parallel_envs: [smp]}
  short.q: {<<: *queue, time: 240, default: true}
  long.q: {<<: *queue, time: 10080, slot_size: 4, max_slots: 4}
  cuda.q: {<<: *queue, time: 1440, copros: {cuda: {max_quantity: 2}}}
"""
    + CLASSES,
}


class Both:
    def __init__(self, calls, monkeypatch):
        self.calls = calls
        self.monkeypatch = monkeypatch
        self.python = peers_python()
        self.use(SITE_FILES[calls.backend])

    def use(self, settings):
        self.monkeypatch.setenv("FSLSUB_CONF", str(write(self.calls.folder / "site.yml", settings)))

    def call(self, who, line, program="fsl_sub"):
        """Runs in a new folder, which it returns too."""
        folder = self.calls.folder / f"{who}{len(list(self.calls.folder.iterdir()))}"
        write(folder / "tasks", "echo 1\necho 2 ; echo e >&2\n")
        write(folder / "mixed", "false\necho 2\n")
        write(folder / "shelly", "echo $((1 + 1))\n")
        write(folder / "gaps", "echo 1\n\n# note\n")
        write(folder / "empty", "")
        script(folder / "job", "#SBATCH -p long\n#$ -q long.q\necho ran")
        words, environment = [program], dict(os.environ)
        if who == "theirs" and self.calls.backend == "sge":
            words = [self.python, "-S", PEERS / "sge/bin" / program]
            environment["PYTHONPATH"] = str(PEERS / "sge")
        elif who == "theirs":
            words = [self.python, PEERS / "bin" / program]
        environment["PWD"] = str(folder)
        return run(*words, *shlex.split(line), status=None, cwd=folder, env=environment), folder

    def outcome(self, done, folder):
        """The status, what was printed, and the logs, with ids left out."""

        def without_ids(text):
            return re.sub(r"(?<=\.[oe])\d+", "ID", text)

        logs = {
            without_ids(str(log.relative_to(folder))): log.read_text() for log in folder.rglob("*.[oe][0-9]*")
        }
        return done.returncode, re.sub(r"^\d+$", "ID", done.stdout), bool(done.stderr), logs

    def outcomes(self, lines):
        """For each line, theirs and ours, once the jobs have ended."""
        made = {line: [self.call(who, line) for who in ("theirs", "ours")] for line in lines}
        if not self.calls.is_local:
            listing = {"slurm": "squeue --me -h", "sge": "qstat"}[self.calls.backend].split()
            deadline = time.monotonic() + 180
            while run(*listing).stdout:
                assert time.monotonic() < deadline, "jobs are still queued"
                time.sleep(0.3)
        return {line: [self.outcome(*each) for each in pair] for line, pair in made.items()}

    def requests(self, line, fields):
        both = []
        for who in ("theirs", "ours"):
            done, _ = self.call(who, f"-j {self.calls.closed_gate()} {line}")
            assert done.returncode == 0, f"{who}: {line}: {done.stderr}"
            request = request_of(self.calls.backend, done.stdout.strip())
            shared = {key: value for key, value in request.items() if key != "all"}
            both.append(shared | {key: request["all"].get(key) for key in fields})
        return both


@pytest.fixture
def both_on(monkeypatch):
    return lambda calls: Both(calls, monkeypatch)


def assert_alike(pairs):
    differences = [f"{line}\n  theirs {a}\n  ours   {b}" for line, (a, b) in pairs.items() if a != b]
    assert not differences, "\n".join(differences)


def test_output_status_and_logs_agree(anywhere, both_on):
    lines = [
        "echo a b",
        "-N name -l deep/logs -T 5 -R 1 -m a -M a@example.org /bin/echo -n 'a b'",
        "--name=.hidden --logd logs 'echo a'",
        "-j '' -n ./job",
        "-t tasks",
        "-t tasks -x 1 -N array -l logs",
        "-t mixed",
        "ls nosuch",
        "nosuch",
        "-t nosuch",
        "-t tasks echo a",
        "-x 2 true",
        "-l tasks true",
        "--nosuch true",
        "--array_native 0-2 true",
        "sh -c 'exit 7'",
        "-l /dev/null true",
        "--has_queues",
        "--has_coprocessor phi",
        "",
    ]
    if anywhere.is_local:
        lines += ["'echo a > file'", "'echo a; /bin/echo b'"]
    assert_alike(both_on(anywhere).outcomes(lines))


def test_the_scheduler_is_asked_for_the_same(cluster, both_on):
    both = both_on(cluster)
    if cluster.backend == "slurm":
        fields = ["JobName", "Account", "QOS", "Requeue", "ArrayTaskId", "Dependency", "ReqNodeList"]
        own = [
            "-s 3 -T 5 true",
            "-q long@n1 true",
            "-q short,long true",
            "--project lab --extra=--qos=run2 true",
        ]
    else:
        fields = ["job_name", "job-array tasks", "maximum concurrency", "jid_predecessor_list (req)"]
        own = ["-s smp,3 true", "-r arch=lx-amd64 true"]
    shared = ["true", "-T 5 -N name true", "-T 1000 -R 10 true", "-T 5 -R 10 true", "-c cuda -T 5 true"]
    lines = [*shared, "-t tasks -x 1", *own]
    assert_alike({line: both.requests(line, fields) for line in lines})
    both.use(
        SITE_FILES[cluster.backend]
        .replace(": {queues: true", ": {set_time_limit: true")
        .replace("projects: false", "projects: false, set_time_limit: true, notify_ram_usage: true")
    )
    assert_alike({line: both.requests(line, fields) for line in ["-T 7 -R 4 true"]})


def is_accounted(job, name):
    """Their report comes from Slurm's accounting, which lags."""
    return set(run("sacct", "-XnP", "-j", job, "-o", "jobname,state").stdout.split()) == {f"{name}|COMPLETED"}


def test_reports_agree(slurm, both_on):
    both = both_on(slurm)
    for line in ("true", "-t tasks"):
        job = both.call("ours", line)[0].stdout.strip()
        slurm.wait(job)

        wait_until(partial(is_accounted, job, line.split()[-1]))
        reports = [both.call(who, job, "fsl_sub_report")[0].stdout for who in ("theirs", "ours")]
        assert_alike({line: [re.sub(r"[\d/]{10} [\d:]{8}", "TIME", report) for report in reports]})


def test_the_deliberate_differences_on_one_machine(local, both_on):
    def outputs(outcome):
        status, _, _, logs = outcome
        return status, [content for name, content in sorted(logs.items()) if ".o" in name]

    expected = {
        "-t empty": [(0, []), (2, [])],
        "echo 'a;b'": [(127, ["a\n"]), (0, ["a;b\n"])],
        "-t shelly": [(0, ["$((1 + 1))\n"]), (0, ["2\n"])],
        "-t gaps": [(2, []), (0, ["1\n", "", ""])],
        "-- echo a": [(2, []), (0, ["a\n"])],
        "-R 500M true": [(2, []), (0, [""])],
        "--export A=b printenv A": [(2, []), (0, ["b\n"])],
        "--array_native 2-4 true": [(0, [""] * 2), (0, [""] * 3)],
    }
    seen = both_on(local).outcomes(expected)
    assert {line: [outputs(each) for each in pair] for line, pair in seen.items()} == expected


def test_the_deliberate_differences_on_slurm(slurm, both_on):
    both = both_on(slurm)
    (one_liner,) = both.outcomes(["'echo a > file'"]).values()
    assert [logs["echo.oID"] for *_, logs in one_liner] == ["a > file\n", ""]
    expected = {
        "--not_requeueable true": ("Requeue", "1", "0"),
        "--array_native 3 true": ("ArrayTaskId", "3", "1-3"),
        "-p -5 true": ("Nice", "0", "5"),
        "-T 1000 -R 40 -S true": ("CPUs/Task", "3", "1"),
    }
    for line, (field, *values) in expected.items():
        assert [request[field] for request in both.requests(line, [field])] == values, line
