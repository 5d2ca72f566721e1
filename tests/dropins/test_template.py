"""What the user of `wf run bedpostx` is told."""

from pathlib import Path

import pytest
from harness import run
from xfibres.subjects import simulate


def lines_with(text, output):
    return sorted(line for line in output.splitlines() if text in line)


@pytest.mark.parametrize("parts", [1, 2])
def test_one_line_for_each_subject(parts):
    subjects = [simulate(f"study/{name}").resolve() for name in ("a", "b")]
    done = run(
        "wf", "run", "bedpostx", "subjects=study/*", "device=cpu", f"parts={parts}", "flags=-b 0 -j 25"
    )
    lines = lines_with("fitted", done.stdout)
    assert [line.partition(":")[0] for line in lines] == [f"{subject}.bedpostX" for subject in subjects]
    assert all(" on CPU" in line and line.endswith("; 0 unusable") for line in lines)
    assert lines_with("fitted", run("wf", "status", "bedpostx").stdout) == lines


def test_only_the_last_line_of_an_announced_success_is_shown():
    Path("flow.yaml").write_text(
        "axes: {n: {range: [1, 13]}}\n"
        "stages:\n"
        "  quiet: {run: echo said quietly, announce: false}\n"
        """  loud: {each: [n], announce: true, run: 'echo said first; printf "said \\033$n\\n\\n"'}\n"""
    )
    lines = lines_with("said", run("wf", "run", "flow.yaml").stdout)
    assert len(set(lines)) == 13 and not any(w in "".join(lines) for w in ("first", "quietly", "\033"))
    status = run("wf", "status", "flow").stdout
    assert len(lines_with("said", status)) == 10 and "3 earlier lines" in status
    assert lines_with("said", run("wf", "status", "flow", "--all").stdout) == lines

    Path("flow.yaml").write_text("stages: {one: {run: date, announce: loudly}}")
    assert "flow.yaml:1: 'announce' is true or false" in run("wf", "plan", "flow.yaml", status=1).stderr
