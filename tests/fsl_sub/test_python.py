"""The Python module, and the libraries that reach fsl_sub from Python."""

import sys
import textwrap
from pathlib import Path

import pytest
from fsl_sub.calls import text, write
from harness import BUILD, run
from peers import peers_python


@pytest.fixture
def python(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "share/fascicle/python"))

    def run_script(source, interpreter=sys.executable):
        return run(interpreter, write("main.py", textwrap.dedent(source))).stdout

    return run_script


def test_submitting_and_reporting(anywhere, python):
    write("tasks", "step b a\n")
    printed = python("""
        import pathlib, time, fsl_sub
        from fsl_sub import consts

        a = fsl_sub.submit("step a", logdir=pathlib.Path("logs"), jobram=1, jobtime=5, threads=2)
        b, = fsl_sub.submit("tasks", array_task=True, array_limit=1, jobhold=a, as_tuple=True)
        c = fsl_sub.submit(["show", "x y", pathlib.Path("-z")], name="-a|b", jobhold=[a, (str(b),), None],
                           array_task=True, array_specifier="2-3", export_vars=["A=1"], requeueable=False)
        while {task["status"] for task in fsl_sub.report(c)["tasks"].values()} != {consts.FINISHED}:
            time.sleep(0.3)
        report = fsl_sub.report(c, 3)
        task = report["tasks"][3]
        assert (report["id"], report["name"], list(report["tasks"])) == (c, "-a|b", [3])
        assert report["sub_time"] <= task["start_time"] <= task["end_time"] and task["exit_status"] == 0
        assert fsl_sub.delete_job(c) == ("", 0)
        print(c, fsl_sub.config.has_queues(), fsl_sub.config.has_coprocessor("phi"))
    """)
    job, *answers = printed.split()
    assert answers == [str(not anywhere.is_local), "False"]
    assert text(f"-a|b.o{job}.3") == "<x y><-z>"
    assert Path("b").exists()


def test_errors_have_upstreams_types(local, python):
    printed = python("""
        import os, fsl_sub
        from fsl_sub.exceptions import BadConfiguration, BadSubmission, UnknownJobId

        def error_of(kind, function, *arguments):
            try:
                function(*arguments)
            except kind as error:
                print(error)

        error_of(BadSubmission, fsl_sub.submit, "false")
        error_of(UnknownJobId, fsl_sub.report, 5)
        open(os.path.expanduser("~/.fsl_sub.yml"), "w").write("method: pbs")
        error_of(BadConfiguration, fsl_sub.config.has_queues)
        error_of(BadConfiguration, fsl_sub.report, 5)
    """)
    failed, unknown, bad, unreported = printed.splitlines()
    assert unreported == bad
    assert "exit status 1" in failed and "no record" in unknown and "unknown method" in bad


@pytest.fixture
def fsldir(monkeypatch):
    """fslpy runs $FSLDIR/bin/fsl_sub."""
    Path("fsl/bin").mkdir(parents=True)
    for name in ("fsl_sub", "fsl_sub_report"):
        Path("fsl/bin", name).symlink_to(BUILD / "bin" / name)
    monkeypatch.setenv("FSLDIR", str(Path("fsl").absolute()))


def test_fslpy_submits_and_waits(slurm, fsldir, python):
    printed = python(
        """
        from fsl.utils.run import hold, job_output, run
        from fsl.wrappers import fsl_sub

        first = fsl_sub("step", "first", jobtime=5, name="one", logdir="logs")
        first = getattr(first, "stdout", first)[0].strip()
        second = run("ls first", submit={"jobhold": first, "queue": "long.q", "logdir": "logs"})
        hold([first, second], timeout=1)
        print(job_output(second, "logs"))
        """,
        peers_python(),
    )
    assert printed.endswith("('first\\n', '')\n")


def test_an_fsl_pipe_pipeline(slurm, python):
    for subject in "ab":
        write(f"data/{subject}/raw.txt", subject)
    python(
        """
        from file_tree import FileTree
        from fsl_pipe import In, Out, Pipeline

        pipeline = Pipeline()

        @pipeline(submit={"jobtime": 5, "jobram": 1})
        def double(raw: In, doubled: Out):
            import os
            open(doubled, "w").write(open(raw).read() * 2 + " " + os.environ["SLURM_JOB_PARTITION"])

        @pipeline
        def shout(doubled: In, loud: Out):
            open(loud, "w").write(open(doubled).read().upper())

        if __name__ == "__main__":
            layout = "{subject}\\n  raw.txt\\n  doubled.txt\\n  loud.txt"
            tree = FileTree.from_string(layout, top_level="data")
            pipeline.cli(tree.update_glob("raw"), cli_arguments=[])
        """,
        peers_python(),
    )
    jobs = [line.split()[0] for line in run("wf", "status").stdout.splitlines() if "shout" in line]
    assert len(jobs) == 2
    slurm.wait(*jobs)
    assert [text(f"data/{subject}/loud.txt") for subject in "ab"] == ["AA SHORT", "BB SHORT"]
