"""What a call does, alike on one machine and on both schedulers."""

import os
import re
from pathlib import Path

from fsl_sub.calls import names_in, script, text, write
from harness import run

HOSTILE = [
    "",
    "a b",
    "it's",
    '"q"',
    "$HOME",
    "`touch pwned`",
    "100%j",
    "a,b",
    "two\n#SBATCH -H\n#$ -h",
    "é脳",
    "*",
    "\\",
]
POINTERS = ("JOBID", "JOB_ID", "ARRAYTASKID", "ARRAYSTARTID", "ARRAYENDID", "ARRAYSTEPSIZE", "ARRAYCOUNT")


def test_text_arrives_as_it_was_given(anywhere, monkeypatch):
    everything = " ".join(HOSTILE)
    write(f"{everything}/.keep", "")
    monkeypatch.chdir(everything)
    monkeypatch.setenv("ODD", everything)
    monkeypatch.setitem(os.environb, b"LATIN", b"caf\xe9")
    anywhere.program("odd", 'show "$@" "$ODD" "$SET" "${PWD##*/}"; [ "$LATIN" = $\'caf\\xe9\' ]')
    name = "1st: " + everything
    job = anywhere.submit(
        "-N", name, "-l", f"logs {everything}", f"--export=SET={everything}", "odd", *HOSTILE
    )
    slashed = anywhere("-N a/b true")
    anywhere.wait(job, slashed)
    expected = "".join(f"<{word}>" for word in [*HOSTILE, everything, everything, everything])
    assert text(f"logs {everything}/{name}.o{job}") == expected
    assert Path(f"a_b.o{slashed}").exists()
    assert not list(anywhere.folder.rglob("pwned"))


def test_when_a_command_meets_the_shell(anywhere):
    script("with blank", "show blank")
    write("bare", "show bare\n").chmod(0o755)
    cases = {
        ("show", "a;b", "c|d", ">e"): "<a;b><c|d><>e>",
        ("bash", "-c", "show a; show 'b c'"): "<a><b c>",
        ("show 'a b' && show $((1 + 1))",): "<a b><2>",
        ("cd .. ; show ${PWD:+x}",): "<x>",
        ("show", "a", ";", "show", "b", "|", "cat"): "<a><b>",
        ("show a", "b"): "<a><b>",
        ("./with blank",): "<blank>",
        ("./bare",): "<bare>",
        ("--", "show", "-T"): "<-T>",
    }
    jobs = {anywhere("-N job", *words): expected for words, expected in cases.items()}
    anywhere.wait(*jobs)
    assert {job: text(f"job.o{job}") for job in jobs} == jobs


def test_task_files_as_people_save_them(anywhere):
    write("tasks", b"\xef\xbb\xbfshow 1\r\n\r\n# note\r\ncd .. ; X=4; show $X\r\nshow 5")
    job = anywhere("-l logs -t tasks")
    anywhere.wait(job)
    assert [text(f"logs/tasks.o{job}.{n}") for n in range(1, 6)] == ["<1>", "", "", "<4>", "<5>"]


def test_jobs_know_their_id_task_and_cores(anywhere):
    values = "; ".join(f'show "${{!FSLSUB_{name}_VAR}}"' for name in POINTERS)
    anywhere.program("describe", values)
    anywhere.program("threads", 'show "${!FSLSUB_NSLOTS}" "$OMP_NUM_THREADS" "$FSLSUB_PARALLEL" "$(umask)"')
    write("one", "threads\n")
    stepped = anywhere("-N job --array_native 4-9:2 describe")
    counted = anywhere("-N job --array_native 2 describe")
    plain = anywhere("-N job describe")
    threaded = anywhere("-N job -s 2 threads", umask=0o027)
    task = anywhere("-N job -t one", umask=0o022)
    anywhere.wait(stepped, counted, plain, threaded, task)
    for n in (4, 6, 8):
        assert text(f"job.o{stepped}.{n}") == f"<{stepped}><{stepped}><{n}><4><8><2><3>"
    assert text(f"job.o{counted}.2") == f"<{counted}><{counted}><2><1><2><1><2>"
    assert text(f"job.o{plain}").startswith(f"<{plain}><{plain}>")
    cores = min(2, len(os.sched_getaffinity(0))) if anywhere.is_local else 2
    assert text(f"job.o{threaded}") == f"<{cores}>" * 3 + "<0027>"
    assert Path(f"job.o{threaded}").stat().st_mode & 0o777 == 0o640
    assert text(f"job.o{task}.1") == "<1><1><1><0022>"


def test_a_hold_releases_however_the_parent_ends(anywhere):
    # Grid Engine would freeze a job that exits with 100, and run one again that exits with 99.
    endings = ["exit 3", "exit 99", "exit 100", "kill -9 $$"]
    parents = [
        anywhere.failing("-N parent", f"echo once >> count{n}; {how}") for n, how in enumerate(endings)
    ]
    child = anywhere(f"-j {','.join(parents)} step child count0 count1 count2 count3")
    anywhere.wait(child)
    anywhere.wait(*parents, expect="Failed")
    assert [text(f"count{n}") for n in range(4)] == ["once\n"] * 4
    assert [text(f"parent.e{job}") for job in parents[:3]] == [""] * 3
    assert text(f"parent.e{parents[3]}") == "fsl_sub: exit status 137 (killed)\n"
    holds = [parents[0], child, "", "-1", "0,-1", "9999999", "199999999"]
    anywhere.wait(*(anywhere.submit("-j", hold, "true") for hold in holds))


def test_an_array_hold_and_a_plain_hold_both_apply(anywhere):
    write("first", "step a1\nstep a2; false\n")
    write("second", "step b1 a1 other\nstep b2 a2 other\n")
    first = anywhere.failing("-t first")
    other = anywhere("step other")
    second = anywhere(f"--array_hold {first} -j {other} -t second")
    one_task = anywhere(f"-j {first}.1 step c a1")
    anywhere.wait(second, one_task)
    assert anywhere.states(first) == ["Finished", "Failed"]


def test_an_array_limit_is_kept(anywhere):
    write("tasks", "mkdir busy && sleep 0.1 && rmdir busy\n" * 3)
    anywhere.wait(anywhere("-x 1 -t tasks"))


def test_a_call_inside_a_job_runs_in_place_and_in_silence(anywhere):
    write("tasks", "step a\nstep b\n")
    anywhere.program("pipeline", 'id=$(fsl_sub -N inner -t tasks) && step c a b && echo "$id"')
    outer = anywhere("-s 2 pipeline")
    anywhere.wait(outer)
    inner = text(f"pipeline.o{outer}").strip()
    assert text(f"pipeline.e{outer}") == ""
    assert Path(f"inner.o{inner}.2").exists()
    assert anywhere.states(inner) == ["Finished"] * 2


def test_logs_can_be_discarded_and_the_job_recorded(anywhere):
    job = anywhere("-l /dev/null --keep_jobscript bash -c", "echo out; echo err >&2; echo 'a b' >> ../ran")
    anywhere.wait(job)
    assert names_in(".") == [f"wrapper_{job}.sh"]
    anywhere.wait(anywhere(f"-l /dev/null -F wrapper_{job}.sh"))
    assert text("../ran") == "a b\n" * 2


def test_reports_and_wf_status_know_the_job(anywhere):
    write("tasks", "true\nexit 7\n")
    job = anywhere.failing("-N study -t tasks")
    anywhere.wait(job, expect=None)
    time = r"Start Time: \d\d/\d\d/\d{4} \d\d:\d\d:\d\d\nEnd Time: [\d/]+ [\d:]+\n"
    assert re.fullmatch(
        f"Job Details\n=+\nId: {job}\nName: study\nTasks...\nArray ID: 1\nJob state: Finished\n{time}"
        f"Array ID: 2\nJob state: Failed\n{time}Error Message: exit status 7\n",
        run("fsl_sub_report", job).stdout,
    )
    assert "Failed" not in run("fsl_sub_report", job, "--subjob_id", "1").stdout
    assert "no record" in run("fsl_sub_report", "9999999", status=2).stderr
    assert re.search(f"{job} +study", run("wf", "status").stdout)
