"""Curves and contours against exact ones."""

import numpy as np
import pytest
from contourpy import contour_generator
from matplotlib.path import Path
from scipy import stats
from tercet.figures.density import curve, surface
from tercet.figures.scale import choose_scale

DRAWS = 10_000
ALLOWED_ERRORS = 4


def banana(a, b):
    return a, a * a + 0.4 * b


def two_modes(a, b):
    """The side comes from late digits of a, so it is independent of the rest."""
    return a + np.where(a * 1e6 % 1 < 0.5, 5, -5), b


# Each maps two standard normals so that the exact regions are those of a^2 + b^2.
SHAPES = {
    "normal": lambda a, b: (a, 0.6 * a + 0.8 * b),
    "thin ridge": lambda a, b: (a, a + 1e-4 * b),
    "Julian date": lambda a, b: (2460000.5 + 1e-5 * a, 1e-9 * (a + b)),
    "edge": lambda a, b: (abs(a), 0.6 * abs(a) + 0.8 * b),
    "two edges": lambda a, b: (abs(a), -abs(b)),
    "ordered": lambda a, b: (np.minimum(a, b), np.maximum(a, b)),
    "banana": banana,
    "two modes": two_modes,
}


def regions_of(x, y):
    """For each share, the outlines in coordinates. Also the map to those."""
    scales = choose_scale("x", [x]), choose_scale("y", [y])
    drawn = surface(x, y, scales, len(x))
    contours = contour_generator(drawn.x, drawn.y, drawn.density, fill_type="OuterCode")
    outlines = {
        share: [Path(*each) for each in zip(*contours.filled(level, np.inf), strict=True)]
        for share, level in drawn.levels.items()
    }
    return outlines, lambda x, y: np.column_stack([scales[0](x), scales[1](y)])


def inside(outlines, points):
    return np.any([each.contains_points(points) for each in outlines], axis=0)


def error_of(share):
    """Of a share that one sample sets and another measures."""
    return np.sqrt(share * (1 - share) * 2 / DRAWS)


@pytest.mark.parametrize("shape", SHAPES)
def test_regions_are_the_exact_ones(shape):
    drawn, fresh = np.random.default_rng(1).normal(size=(2, 2, DRAWS))
    regions, place = regions_of(*SHAPES[shape](*drawn))
    assert list(regions) == [0.95, 0.68]
    for share, outlines in regions.items():
        assert len(outlines) == 1 + (shape == "two modes")
        found = inside(outlines, place(*SHAPES[shape](*fresh)))
        exact = np.sum(fresh**2, axis=0) < stats.chi2(2).ppf(share)
        assert abs(found.mean() - share) < ALLOWED_ERRORS * error_of(share)
        assert np.mean(found != exact) < ALLOWED_ERRORS * error_of(share)


@pytest.mark.parametrize("count", [500, DRAWS])
def test_a_normal_has_ellipses(count):
    x, y = SHAPES["normal"](*np.random.default_rng(2).normal(size=(2, count)))
    for (outline,) in regions_of(x, y)[0].values():
        u, v = outline.vertices.T
        terms = np.column_stack([u * u, u * v, v * v, u, v])
        conic = terms @ np.linalg.lstsq(terms, np.ones(len(u)), rcond=None)[0]
        assert abs(np.sqrt(conic) - 1).max() < 0.005  # Of the radius: under a line's width.


def test_a_region_reaches_an_edge_and_stops_there():
    x, y = SHAPES["edge"](*np.random.default_rng(3).normal(size=(2, DRAWS)))
    for (outline,) in regions_of(x, y)[0].values():
        assert outline.vertices[:, 0].min() == pytest.approx(x.min())


def test_a_flat_plane_has_no_inner_region():
    regions, place = regions_of(*np.random.default_rng(4).random((2, DRAWS)))
    assert list(regions) == [0.95]
    assert inside(
        regions[0.95], place(*np.random.default_rng(5).uniform(0.02, 0.98, (2, 99)))
    ).all()


@pytest.mark.parametrize("both_whole", [False, True])
def test_whole_numbers_have_bars(both_whole):
    random = np.random.default_rng(6)

    def draw():
        k = random.binomial(12, 0.4, DRAWS).astype(float)
        return k + (random.binomial(12, 0.5, DRAWS) if both_whole else random.normal(size=DRAWS)), k

    regions, place = regions_of(*draw())
    x, k = draw()
    for share, outlines in regions.items():
        assert not inside(outlines, place(x, k + 0.5)).any()
        excess = inside(outlines, place(x, k)).mean() - share
        last_cell = 0.03 * both_whole  # A region takes it whole.
        assert abs(excess - last_cell / 2) < ALLOWED_ERRORS * error_of(share) + last_cell / 2


@pytest.mark.parametrize(
    "exact",
    [
        stats.halfnorm(),
        stats.expon(),
        stats.gamma(2),
        stats.beta(2, 2),
        stats.uniform(),
        stats.t(3),
    ],
    ids=lambda each: each.dist.name,
)
def test_curves_are_right_up_to_their_ends(exact):
    x = exact.rvs(DRAWS, random_state=np.random.default_rng(7))
    places, density = curve(x, choose_scale("x", [x]), DRAWS)
    truth = exact.pdf(places)
    # No worse than the error of a bin that holds a fifth of the draws.
    assert abs(density - truth).max() < ALLOWED_ERRORS * truth.max() / np.sqrt(DRAWS / 5)


def test_a_rare_whole_number_leaves_no_specks():
    random = np.random.default_rng(8)
    k = np.append(random.integers(0, 3, 2000), [3, 3, 3, 4, 4, 4]).astype(float)
    y = random.normal(size=len(k))
    drawn = surface(k, y, (choose_scale("k", [k]), choose_scale("y", [y])), len(k))
    assert drawn.x.max() > 4
    assert drawn.density[drawn.x > 2.5].max() < min(drawn.levels.values())
