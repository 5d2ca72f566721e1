"""`split`, `fit` and `merge`."""

import os
import resource
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, run
from xfibres.subjects import VOXELS, files_in, replace_values, simulate, values, xfibres

OUT = Path("subject.bedpostX")
PARTS = OUT / "parts.tmp"


def split_and_fit(subject, parts, *flags):
    xfibres("split", subject, "--parts", parts, *flags)
    return [xfibres("fit", subject, "--part", part, *flags).stdout for part in range(1, parts + 1)]


@pytest.mark.parametrize(
    ("parts", "flags"), [(1, []), (7, []), (7, ["-g", "--rician", "-model", 3]), (VOXELS + 2, ["-n", 1])]
)
def test_no_split_changes_a_byte(parts, flags):
    subject = simulate("subject", "--grad-dev")
    data = values(subject / "data.nii.gz")
    data[2:4, 2, 2] = np.nan
    replace_values(subject / "data.nii.gz", data)
    xfibres("run", subject, "--out", "whole", *flags)
    lines = split_and_fit(subject, parts, "--threads", 1, *flags)
    sizes = [int(line.split("fitted ")[1].split()[0]) for line in lines]
    assert sum(sizes) == VOXELS and max(sizes) - min(sizes) <= 1
    assert xfibres("merge", subject, *flags).stdout.endswith("; 2 unusable\n")
    merged, whole = files_in(OUT), files_in("whole")
    assert b"1 thread" in merged.pop("xfibres.json") and whole.pop("xfibres.json")
    assert merged == whole
    assert not PARTS.exists()


def test_merge_names_every_unsound_part_and_works_once_they_are_redone(subject):
    split_and_fit(subject, 7, "--seed=5")
    shutil.copy(PARTS / "5.fit", "other_seed.fit")
    split_and_fit(subject, 7)
    (PARTS / "1.fit").unlink()
    os.truncate(PARTS / "2.fit", (PARTS / "2.fit").stat().st_size - 1)
    contents = bytearray((PARTS / "3.fit").read_bytes())
    contents[-100] ^= 1
    (PARTS / "3.fit").write_bytes(contents)
    shutil.copy(PARTS / "7.fit", PARTS / "4.fit")
    shutil.copy("other_seed.fit", PARTS / "5.fit")
    (PARTS / "6.fit").write_bytes(b"x" * 10000)

    message = xfibres("merge", subject, status=1).stderr
    faults = [
        "is missing",
        "is truncated",
        "is corrupt",
        "holds part 7 of 7",
        "was made with other",
        "was not written",
    ]
    for part, fault in enumerate(faults, start=1):
        assert f"part {part}: {PARTS}/{part}.fit {fault}" in message
    assert "part 7:" not in message
    assert all(name.startswith("parts.tmp/") for name in files_in(OUT))

    for part in range(1, 7):
        xfibres("fit", subject, "--part", part)
    xfibres("merge", subject)
    xfibres("run", subject, "--out", "whole")
    assert files_in(OUT) == files_in("whole")


@pytest.mark.parametrize("step", [["fit", "--part", 1], ["merge"]])
def test_steps_refuse_what_was_split_for_something_else(subject, step):
    def message(*flags):
        return xfibres(step[0], subject, *step[1:], *flags, status=1).stderr

    assert "run wf-xfibres split first" in message()
    split_and_fit(subject, 2)
    assert "other settings" in message("-n", 2)
    os.utime(subject / "data.nii.gz", (0, 0))
    assert "is stale" in message()
    split_and_fit(subject, 2)
    replace_values(
        subject / "nodif_brain_mask.nii.gz", np.roll(values(subject / "nodif_brain_mask.nii.gz"), 1)
    )
    assert "is stale" in message()


def test_part_numbers(subject):
    assert "--parts is missing" in xfibres("split", subject, status=2).stderr
    xfibres("split", subject, "--parts", 2)
    assert "from 1 to" in xfibres("fit", subject, "--part", 0, status=2).stderr
    assert "no part 3" in xfibres("fit", subject, "--part", 3, status=1).stderr


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_every_step_may_be_repeated(subject, force):
    xfibres("run", subject, "--out", "whole")
    split_and_fit(subject, 3, *force)
    split_and_fit(subject, 2, *force)
    xfibres("fit", subject, "--part", 2, *force)
    shutil.copytree(PARTS, "kept")
    xfibres("merge", subject, *force)

    # As if merge had been killed just before its marker, and then just after it.
    for marker_written in (False, True):
        shutil.copytree("kept", PARTS)
        if not marker_written:
            (OUT / "xfms/eye.mat").rename(OUT / "xfms/.tmp-0123456789abcdef")
        xfibres("merge", subject, *force)
        assert files_in(OUT) == files_in("whole")

    assert "already finished" in xfibres("merge", subject, *force).stdout
    assert "already finished" in xfibres("fit", subject, "--part", 1, *force).stdout
    assert files_in(OUT) == files_in("whole")


def test_new_split_keeps_the_fits_that_it_would_repeat(subject):
    def refitted(parts, *flags):
        return ["already fitted" not in line for line in split_and_fit(subject, parts, *flags)]

    assert refitted(3) == [True, True, True]
    (PARTS / "1.fit").unlink()
    os.truncate(PARTS / "3.fit", 5000)
    assert refitted(3) == [True, False, True]
    assert refitted(2) == [True, True]
    assert refitted(2, "--seed=2") == [True, True]
    os.utime(subject / "data.nii.gz", (0, 0))
    assert refitted(2, "--seed=2") == [True, True]
    assert set(files_in(PARTS)) == {"plan", "1.data", "1.fit", "2.data", "2.fit"}


def test_split_of_a_finished_subject_needs_force_and_takes_its_results_away(subject):
    xfibres("run", subject)
    assert "--force" in xfibres("split", subject, "--parts", 1, status=1).stderr
    xfibres("split", subject, "--parts", 1, "--force")
    assert set(files_in(OUT)) == {"parts.tmp/plan", "parts.tmp/1.data"}


def test_full_disk_leaves_nothing_of_the_failed_step(subject):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    for command, *flags in (["split", "--parts", 1], ["fit", "--part", 1], ["merge"]):
        before = files_in(OUT)
        assert (
            "cannot write" in xfibres(command, subject, *flags, status=1, preexec_fn=limit_file_size).stderr
        )
        assert files_in(OUT) == before
        xfibres(command, subject, *flags)


def test_gpus_workers_share_a_subject_without_changing_a_byte():
    """Each card has two workers, which take batches on demand as those of several cards would."""
    if not run(BUILD / "libexec/fascicle/usable-gpus").stdout:
        pytest.skip("no usable GPU")
    subject = simulate("subject", "--size", "60x60x50", "--voxels", 100_000)
    xfibres("run", subject, "--out", "whole", "--device=gpu")
    split_and_fit(subject, 3, "--device=gpu")
    xfibres("merge", subject)
    assert files_in(OUT) == files_in("whole")
