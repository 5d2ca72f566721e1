"""What `run` writes, and where."""

import os
import pty
import resource
import shutil
import subprocess
import zlib
from pathlib import Path

import nibabel
import numpy as np
import pytest
from harness import BUILD, run
from xfibres.subjects import (
    SAMPLES,
    SIZE,
    assert_same_images,
    files_in,
    fitted,
    images_in,
    replace_values,
    simulate,
    values,
    xfibres,
)

OUT = Path("subject.bedpostX")
ALWAYS = {"mean_fsumsamples", "mean_dsamples", "mean_S0samples", "nodif_brain_mask"}


def names_of_fibre(k):
    names = {f"{kind}_{what}{k}samples" for kind in ("merged", "mean") for what in ("th", "ph", "f")}
    names |= {f"dyads{k}", f"dyads{k}_dispersion"}
    return names | ({f"dyads{k}_thr0.05", f"dyads{k}_thr0.05_modf{k}"} if k > 1 else set())


@pytest.mark.parametrize(
    ("flags", "fibres", "means"),
    [
        ([], 3, ["d_std"]),
        (["-n", 1, "-model", 1], 1, []),
        (["--nf=5", "--model=3", "--rician", "--f0", "--ardf0"], 5, ["d_std", "R", "tau", "f0"]),
    ],
)
def test_writes_fsls_files_and_the_reports(subject, flags, fibres, means):
    before = files_in(subject)
    images = fitted(subject, *flags)
    expected = ALWAYS.union(*map(names_of_fibre, range(1, fibres + 1)), (f"mean_{m}samples" for m in means))
    written = files_in(OUT)
    others = {"bvals", "bvecs", "xfibres.json", "xfibres.png", "xfms/eye.mat"}
    assert set(written) == {f"{name}.nii.gz" for name in expected} | others
    assert (written["bvals"], written["bvecs"]) == (before["bvals"], before["bvecs"])
    np.testing.assert_array_equal(np.loadtxt(OUT / "xfms/eye.mat"), np.eye(4))
    assert files_in(subject) == before
    mask = values(subject / "nodif_brain_mask.nii.gz") > 0
    np.testing.assert_array_equal(images["nodif_brain_mask"], mask)
    for name, image in images.items():
        assert image.dtype == np.float32 and image.shape[:3] == SIZE, name
        assert np.isfinite(image).all() and not image[~mask].any(), name
    for mean in ["d", "S0", *means]:
        assert (images[f"mean_{mean}samples"][mask] > 0).all(), mean
    assert images["merged_f1samples"].shape[3] == SAMPLES


def test_derived_outputs_match_numpy(subject):
    mask = values(subject / "nodif_brain_mask.nii.gz") > 0
    out = {name: image[mask].astype(float) for name, image in fitted(subject, "-j", 200).items()}
    for k in (1, 2, 3):
        for what in ("th", "ph", "f"):
            expected = out[f"merged_{what}{k}samples"].mean(axis=1)
            np.testing.assert_allclose(out[f"mean_{what}{k}samples"], expected, atol=1e-6)
        theta, phi = out[f"merged_th{k}samples"], out[f"merged_ph{k}samples"]
        axes = np.stack([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)], axis=-1)
        eigenvalues, eigenvectors = np.linalg.eigh(np.einsum("vsi,vsj->vij", axes, axes) / theta.shape[1])
        np.testing.assert_allclose(out[f"dyads{k}_dispersion"], 1 - eigenvalues[:, 2], atol=1e-6)
        np.testing.assert_allclose(abs((out[f"dyads{k}"] * eigenvectors[:, :, 2]).sum(axis=1)), 1, atol=1e-5)
    fractions = np.stack([out[f"mean_f{k}samples"] for k in (1, 2, 3)])[..., None]
    np.testing.assert_allclose(out["mean_fsumsamples"], fractions.sum(axis=0)[:, 0], atol=1e-6)
    assert 0 < (fractions[1] >= 0.05).mean() < 1
    for k in (2, 3):
        present = out[f"dyads{k}"] * (fractions[k - 1] >= 0.05)
        np.testing.assert_array_equal(out[f"dyads{k}_thr0.05"], present)
        scaled = present * fractions[k - 1] / fractions[0]
        np.testing.assert_allclose(out[f"dyads{k}_thr0.05_modf{k}"], scaled, atol=1e-6)


def test_display_ranges(subject):
    xfibres("run", subject)
    ranges = {
        "merged_f2samples": (0, 1),
        "dyads1_dispersion": (0, 1),
        "dyads3": (-1, 1),
        "mean_dsamples": (0, 0),
    }
    for name, expected in ranges.items():
        header = nibabel.load(OUT / f"{name}.nii.gz").header
        assert (header["cal_min"], header["cal_max"], header["intent_code"]) == (*expected, 0)


def place_obliquely(subject, x_step):
    """Gives the images a qform and an sform that differ, with a determinant of the sign of x_step."""
    qform = np.eye(4)
    qform[:3, :3] = nibabel.eulerangles.euler2mat(0.1, -0.2, 0.15) @ np.diag([x_step, 2.5, 3])
    qform[:3, 3] = [10, -20, 30]
    sform = qform.copy()
    sform[:3, 3] += 4
    for name in ("data.nii.gz", "nodif_brain_mask.nii.gz"):
        image = nibabel.Nifti1Image(values(subject / name), None)
        image.set_qform(qform, code=1)
        image.set_sform(sform, code=2)
        image.header.set_xyzt_units("mm", "msec")
        nibabel.save(image, subject / name)


@pytest.mark.parametrize("x_step", [-2, 2])
def test_geometry_is_the_inputs_and_flips_nothing(subject, x_step):
    plain = fitted(subject)
    place_obliquely(subject, x_step)
    assert_same_images(fitted(subject), plain)
    given = nibabel.load(subject / "data.nii.gz").header
    for path in OUT.glob("*.nii.gz"):
        header = nibabel.load(path).header
        np.testing.assert_array_equal(header.get_qform(), given.get_qform())
        np.testing.assert_array_equal(header.get_sform(), given.get_sform())
        for field in ("qform_code", "sform_code", "xyzt_units"):
            assert header[field] == given[field]


@pytest.mark.skipif(not shutil.which("mrinfo"), reason="MRtrix3 is not installed")
@pytest.mark.parametrize("x_step", [-2, 2])
def test_mrtrix_reads_geometry_and_values(subject, x_step):
    place_obliquely(subject, x_step)
    xfibres("run", subject)

    def geometry(path):
        return run("mrinfo", "-quiet", "-transform", "-strides", "-spacing", path).stdout

    samples = OUT / "merged_f1samples.nii.gz"
    assert geometry(samples) == geometry(subject / "data.nii.gz")
    run("mrconvert", "-quiet", samples, "converted.nii")
    np.testing.assert_array_equal(values("converted.nii"), values(samples))


@pytest.mark.parametrize("version", ["NIFTI", "NIFTI2"])
@pytest.mark.parametrize(
    ("ending", "extensions"),
    [("", [".nii"]), ("_GZ", [".nii.gz"]), ("_PAIR", [".hdr", ".img"]), ("_PAIR_GZ", [".hdr.gz", ".img.gz"])],
)
def test_output_type_replaces_files_of_another(subject, monkeypatch, version, ending, extensions):
    expected = fitted(subject)
    monkeypatch.setenv("FSLOUTPUTTYPE", version + ending)
    assert_same_images(fitted(subject), expected)
    assert sorted(path.name for path in OUT.glob("dyads1.*")) == [f"dyads1{e}" for e in extensions]
    header = nibabel.load(OUT / f"dyads1{extensions[0]}").header
    assert header["sizeof_hdr"] == (540 if version == "NIFTI2" else 348)


def test_image_of_many_pieces_is_one_gzip_member():
    subject = simulate("subject", "--size", "130x110x80", "--voxels", 40, "--volumes", 8)
    mask = np.zeros((130, 110, 80), np.uint8, order="F")
    mask.reshape(-1, order="F")[[0, 228799, 228800, 2**20 - 1, 2**20, -1]] = 1  # at the edges of pieces
    replace_values(subject / "nodif_brain_mask.nii.gz", mask)
    ramp = np.arange(1, mask.size + 1, dtype=np.float32).reshape(mask.shape)
    nibabel.save(
        nibabel.Nifti1Image(ramp, nibabel.load(subject / "data.nii.gz").affine), subject / "nodif.nii"
    )
    xfibres("run", subject, "-n", 1)
    np.testing.assert_array_equal(values(OUT / "nodif_brain.nii.gz"), ramp * mask)
    stream = zlib.decompressobj(wbits=31)
    assert len(stream.decompress((OUT / "dyads1.nii.gz").read_bytes())) == 352 + 3 * 4 * mask.size
    assert stream.eof and stream.unused_data == b""


@pytest.mark.parametrize(("folder", "name"), [(".", "subject/"), (".", "subject/./"), ("subject", ".")])
def test_output_is_beside_the_subject_however_it_is_spelled(subject, folder, name):
    xfibres("run", name, cwd=folder)
    assert (OUT / "xfms/eye.mat").exists()


def test_output_is_beside_a_link_to_a_subject(subject):
    Path("link").symlink_to(subject)
    xfibres("run", "link/")
    assert Path("link.bedpostX/xfms/eye.mat").exists() and not OUT.exists()


def test_finished_folder_needs_force_which_leaves_nothing_stale(subject):
    xfibres("run", subject, "-model", 3)
    first = files_in(OUT)
    assert "--force" in xfibres("run", subject, status=1).stderr
    assert xfibres("check", subject).stdout == ""
    assert files_in(OUT) == first
    (OUT / ".tmp-0123456789abcdef").write_text("left by a killed run")
    (OUT / "dyads1_notes.txt").write_text("the user's own")
    xfibres("run", subject, "--force", "-n", 1, "-model", 1)
    xfibres("run", subject, "--out", "fresh", "-n", 1, "-model", 1)
    assert files_in(OUT) == {**files_in("fresh"), "dyads1_notes.txt": b"the user's own"}


def test_bad_input_does_not_cost_a_finished_result(subject):
    xfibres("run", subject)
    finished = files_in(OUT)
    os.truncate(subject / "data.nii.gz", 2000)
    xfibres("run", subject, "--force", status=1)
    assert files_in(OUT) == finished


@pytest.mark.parametrize("threads", [1, 2])
def test_full_disk_leaves_no_file(subject, threads):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))  # enough for the means, not for the samples

    done = xfibres("run", subject, "-s", 1, "--threads", threads, status=1, preexec_fn=limit_file_size)
    assert "cannot write subject.bedpostX/merged_" in done.stderr
    assert files_in(OUT) == {}


def test_one_line_says_what_was_fitted_and_where(subject, monkeypatch):
    monkeypatch.setenv("WF_CPUS", "1")
    (line,) = xfibres("run", subject, "--threads", 64).stdout.splitlines()
    assert line.startswith(
        "subject.bedpostX: fitted 48 voxels of 32 volumes (model 2, 3 fibres, 5 samples) on CPU"
    )
    assert line.endswith(", 1 thread; 0 unusable")


def test_missing_gpu_is_an_error_or_is_said(subject, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert run(BUILD / "libexec/fascicle/usable-gpus").stdout == ""
    assert "no usable GPU: " in xfibres("run", subject, "--device", "gpu", status=1).stderr
    assert not OUT.exists()
    assert "(no usable GPU: " in xfibres("run", subject, "--device=auto").stdout
    assert "GPU" not in xfibres("run", subject, "--force", "--device=auto", "-c").stdout


def test_progress_shows_on_a_terminal(subject, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    subprocess.run(["wf-xfibres", "run", subject, "-c", "-b", "0", "-j", "25"], stderr=terminal, check=True)
    assert b"fitting 48 voxels [" in os.read(screen, 65536)
    assert images_in(OUT)


def test_fit_that_memory_cannot_hold_is_refused_at_once():
    run("wf-xfibres", "simulate", "large", "--size", "128x128x64", "--voxels", 1000000, "--volumes", 7)
    done = xfibres("run", "large", "-n", 5, "-j", 32767, "-s", 1, status=1)
    assert "1000000 voxels need" in done.stderr and not Path("large.bedpostX").exists()
