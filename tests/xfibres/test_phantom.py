"""`simulate` and `score`."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import run
from xfibres.subjects import files_in, images_in, replace_values, simulate, xfibres


def model_signal(subject, mask):
    """Model 2 from the phantom's truth, and for an S0 of 1."""
    truth = {name: image[mask].astype(float) for name, image in images_in(subject).items()}
    deviation = truth.get("grad_dev", np.zeros((mask.sum(), 9))).reshape(-1, 3, 3).transpose(0, 2, 1)
    felt = (np.eye(3) + deviation) @ np.loadtxt(subject / "bvecs")
    b, f = np.loadtxt(subject / "bvals"), truth["truth_f"]
    d, spread = truth["truth_d_dstd"].T[:, :, None, None]
    squares = np.concatenate(
        [(truth["truth_dirs"].reshape(-1, 3, 3) @ felt) ** 2, (felt**2).sum(1)[:, None]], 1
    )
    shares = np.column_stack([f, 1 - f.sum(axis=1)])[..., None]
    return (shares * (1 + b * squares * spread**2 / d) ** -((d / spread) ** 2)).sum(axis=1)


@pytest.mark.parametrize("flags", [[], ["--grad-dev"]])
def test_data_follow_the_truth(flags):
    subject = simulate("subject", "--size", "12x11x10", "--voxels", 500, "--snr", 1e6, *flags)
    images = images_in(subject)
    mask = images["nodif_brain_mask"] > 0
    assert mask.sum() == 500 and mask.shape == (12, 11, 10)
    assert set((images["truth_f"][mask] > 0).sum(axis=1)) == {0, 1, 2, 3}
    data = images["data"][mask]
    np.testing.assert_allclose(data / data[:, :1], model_signal(subject, mask), atol=1e-4)


def test_noise_is_rician_and_fixed_by_the_seed():
    size = ["--size", "20x20x20"]
    clean = images_in(simulate("clean", *size, "--snr", 1e6))["data"]
    noisy = images_in(simulate("noisy", *size, "--snr", 3))["data"]
    inside = clean > 0
    assert (noisy[inside] ** 2 - clean[inside] ** 2).mean() == pytest.approx(2 * (3000 / 3) ** 2, rel=0.03)
    assert files_in(simulate("again", *size, "--snr", 3)) == files_in("noisy")
    assert files_in(simulate("other", *size, "--snr", 3, "--seed", 2)) != files_in("noisy")


def test_default_scheme_has_three_even_shells():
    run("wf-xfibres", "simulate", "subject")
    b, g = np.loadtxt("subject/bvals"), np.loadtxt("subject/bvecs")
    assert dict(zip(*np.unique(b, return_counts=True))) == {0: 18, 1000: 90, 2000: 90, 3000: 90}
    for shell in (1000, 2000, 3000):
        np.testing.assert_allclose(g[:, b == shell] @ g[:, b == shell].T / 90, np.eye(3) / 3, atol=0.01)


def test_simulate_refuses_to_overwrite_and_senseless_sizes(subject):
    assert "--force" in run("wf-xfibres", "simulate", subject, status=1).stderr
    simulate(subject, "--force")
    for flags in (["--size", "10x10"], ["--size", "30000x30000x30000"], ["--voxels", 10**6]):
        assert "--size" in run("wf-xfibres", "simulate", "new", *flags, status=2).stderr
    assert not Path("new").exists()


def score(subject):
    """The table's rows by true number of fibres, and the last line."""
    _, *rows, rates = run("wf-xfibres", "score", subject).stdout.splitlines()
    return [row.split()[1:] for row in rows], rates


def test_score_measures_known_errors():
    subject = simulate("subject", "--size", "12x11x10")
    assert "run wf-xfibres run first" in run("wf-xfibres", "score", subject, status=1).stderr
    truth = images_in(subject)
    out = Path("subject.bedpostX")
    out.mkdir()
    first = truth["truth_dirs"][..., :3]
    across = np.cross(first, [0.3, 0.5, 0.8])
    across /= np.maximum(np.linalg.norm(across, axis=-1, keepdims=True), 1e-9)
    fit = {
        "nodif_brain_mask": truth["nodif_brain_mask"],
        "dyads1": -(np.cos(np.radians(3)) * first + np.sin(np.radians(3)) * across),
        "mean_f1samples": truth["truth_f"][..., 0] + 0.02,
    }
    for name, image in fit.items():
        replace_values(shutil.copy(subject / "truth_f.nii.gz", out / f"{name}.nii.gz"), image)
    rows, rates = score(subject)
    assert rows[1] == [str(((truth["truth_f"] > 0).sum(axis=-1) == 1).sum()), "100.0%", "3.00", "0.020"]
    assert rows[2][1] == "0.0%"
    assert rates.startswith("crossings detected: 0.0%; false crossings: 0.0%")


def test_fit_recovers_the_phantom():
    subject = simulate("subject", "--size", "8x8x6", "--volumes", 144, "--snr", 60, "--grad-dev")
    xfibres("run", subject, "-g", "-b", 1000, "-j", 250, "-s", 10)
    rows, _ = score(subject)
    for _, right_count, angle_error, fraction_error in rows[1:]:
        assert float(right_count.rstrip("%")) > 70
        assert float(angle_error) < 4 and float(fraction_error) < 0.04
