import numpy as np
import pytest
from numpy.testing import assert_allclose

from werm.dgp import LowDoseScan


def test_lengths_agree_with_a_fine_walk_along_each_ray():
    scan = LowDoseScan(size=5)
    rays = np.vstack([scan.sample(30, 0)[0], [[0, 0.1], [np.pi / 2, -0.5], [4, 1.2]]])
    t, step = np.linspace(-1.5, 1.5, 30_001, retstep=True)
    for (angle, offset), found in zip(rays, scan.lengths(rays).toarray(), strict=True):
        points = np.exp(1j * angle) * (offset + 1j * t)
        visits = np.histogram2d(points.imag, points.real, 5, [[-1, 1]] * 2)[0]
        assert_allclose(found, step * visits.ravel(), atol=2 * step)


def test_rays_along_an_edge_through_the_corners_and_outside():
    rays = [[0, 0], [np.pi / 2, 0.5], [np.pi / 4, 0], [0, 1.5], [1, -9]]
    totals = LowDoseScan(size=4).lengths(rays).sum(axis=1)
    assert_allclose(totals, [2, 2, 8**0.5, 0, 0])


def test_attenuation_approaches_that_of_the_ellipses():
    # Upright through one bone: its height, and the body's chord at u = 0.5.
    chord = 2 * 0.72 * np.sqrt(1 - (0.5 / 0.92) ** 2)
    found = LowDoseScan(size=501).bayes([[0, 0.5]])
    assert_allclose(found, 2 * chord + (11 - 2) * 0.4, rtol=0.01)


def test_weight_standardises_the_noise_of_dark_and_bright_rays():
    scan = LowDoseScan(photons=10**6, size=16)
    X, y = scan.sample(40_000, 0)
    weight = scan.weight(X)
    noise = (y - scan.bayes(X)) * np.sqrt(weight)
    for rays in (weight < 10_000, weight > 100_000):
        assert_allclose([noise[rays].mean(), noise[rays].var()], [0, 1], atol=0.06)


def test_a_ray_with_no_photon_is_finite():
    assert LowDoseScan(photons=1, size=8).sample(100, 0)[1].max() == np.log(2)


@pytest.mark.parametrize("settings", [{"photons": 0}, {"size": 0}, {"size": 2.5}])
def test_bad_settings_are_named(settings):
    with pytest.raises((TypeError, ValueError), match=next(iter(settings))):
        LowDoseScan(**settings)


def test_the_true_weights_sharpen_a_reconstruction():
    scan = LowDoseScan(size=24)
    rays, y = scan.sample(3000, 0)
    plain, weighted = (
        np.mean(
            (scan.reconstruct(scan.lengths(rays), y, w) - scan.image().ravel()) ** 2
        )
        for w in (None, scan.weight(rays))
    )
    assert weighted < plain / 2 < scan.image().var() / 20
