"""One APE step on sums that are hard to project."""

import re

import numpy as np
import pytest

from support import fields, lime, reference
from support.compare import TOLERANCE, assert_in_group
from support.model import PROJECTIONS, Case, branches

ROUNDING = {"double": 2.0**-52, "single": 2.0**-23}
SMALLEST = {"double": 1e-9, "single": 1e-4}
TRIALS = 64


def planted(first, second, third):
    """Links on which a step at alpha = 2/3 projects P (first + second + third) Q / 3, with random P and Q.

    Across two sites, the links ahead and behind are the same. Each trial takes one x link at y = z = 0.
    """
    colors, dims = first.shape[-1], (8, 2, 2, TRIALS // 8)
    links = fields.unit_links(dims, colors)
    left, right, links[:, 1, 1, :, 0] = fields.group_elements((3, TRIALS // 8, 8), colors, seed=7)
    for (z, y), matrices in {(0, 0): first, (0, 1): second, (1, 0): third}.items():
        links[:, z, y, :, 0] = left @ matrices.reshape(left.shape) @ right
    return links


def hard_links(precision):
    rng = np.random.default_rng(8)
    small = np.geomspace(SMALLEST[precision], 0.3, TRIALS) * rng.choice([-1, 1], TRIALS)
    third, zero, free = np.full(TRIALS, 2 * np.pi / 3), np.zeros(TRIALS), rng.uniform(-0.5, 0.5, (3, TRIALS))
    a, b = 2.8 + free[0] / 2, 1.8 + free[1] / 4
    diagonal = fields.diagonal
    return {
        "su3_unit": fields.unit_links((2, 3, 2, 2)),
        "su2_unit": fields.unit_links((2, 3, 2, 2), 2),
        "su3_random": fields.random_links((5, 4, 3, 4)),
        "su2_random": fields.random_links((5, 4, 3, 4), 2),
        "one_small_value": planted(
            diagonal(small, free[0]), diagonal(third, 2 + free[1]), diagonal(-third, free[2])
        ),
        "all_values_small": planted(
            diagonal(small, small / 2), diagonal(third, third), diagonal(-third, -third)
        ),
        "su2_small": planted(diagonal(small), diagonal(third), diagonal(-third)),
        "phase_near_pi": planted(diagonal(small, -small), diagonal(a, b), diagonal(-a, -b)),
        "equal_values": planted(diagonal(zero, zero), diagonal(third, third), diagonal(third, third)),
    }


def perturbed_by(project, sums, size):
    """How far each projection moves when its argument does by `size`: what rounding alone can do to it.

    That is much for a nearly singular sum, and a jump to another cube root if the phase is pi to rounding.
    """
    exact = project(sums)
    nudges = [sign * size * fields.gaussian(sums.shape, seed) for seed in range(2) for sign in (1, -1)]
    moved = [project(sums + nudge) - exact for nudge in nudges]
    return abs(np.array(moved)).max(axis=(0, -1, -2))


@pytest.fixture(scope="module", params=["double", "single"])
def hard_sums(request):
    """The precision, the case, and for each output the projected spatial links and their allowed error."""
    precision, expected = request.param, {}
    variants = [(name, alpha) for name in PROJECTIONS for alpha in (2 / 3, 0.99)]
    stages = branches(*(f'<ape alpha="{alpha}" projection="{name}"/>' for name, alpha in variants))
    case = Case(stages, hard_links(precision))
    for name, links in case.configurations.items():
        for k, (projection, alpha) in enumerate(variants):
            sums = reference.ape_sums(links, 1 - alpha, alpha / 4, reference.SPACE, reference.SPACE)
            sums, project = np.stack(list(sums.values()), axis=4), PROJECTIONS[projection]
            allowed = TOLERANCE[precision] + perturbed_by(project, sums, 2 * ROUNDING[precision])
            assert np.median(allowed) < 1.2 * TOLERANCE[precision]
            expected[f"out/{name}.{k}"] = project(sums), allowed
    return precision, case, expected


def test_projection_is_as_accurate_as_its_argument_allows(on_back_end, hard_sums):
    precision, case, expected = hard_sums
    case.run(on_back_end, precision)
    for path, (links, allowed) in expected.items():
        found = lime.read_gauge(on_back_end.folder / path)[:, :, :, :, :3]
        assert_in_group(found, TOLERANCE[precision])
        excess = abs(found - links).max(axis=(-1, -2)) / allowed
        assert excess.max() <= 1, f"{path} at t z y x mu = {np.argwhere(excess == excess.max())}"


def test_the_planted_sums_are_hard():
    def planted_sums(name):
        return reference.ape_sums(hard_links("double")[name], 1 / 3, 1 / 6, [0], reference.SPACE)[0][:, 0, 0]

    for name in ("one_small_value", "all_values_small", "su2_small"):
        assert np.linalg.svd(planted_sums(name), compute_uv=False).min() < 1e-9
    phases = np.angle(np.linalg.det(planted_sums("phase_near_pi")))
    assert phases.min() < 1e-6 - np.pi
    assert phases.max() > np.pi - 1e-6


def test_the_reference_finds_the_global_maximum():
    m = fields.gaussian((50, 3, 3), seed=9)
    best = reference.max_trace(m)
    assert_in_group(best, 1e-14)
    assert abs(reference.traceless_antihermitian(reference.adjoint(best) @ m)).max() < 1e-13
    centre = np.exp(2j * np.pi / 3 * np.arange(3))[:, None, None, None]
    for rivals in (fields.group_elements((2000, 1), 3, seed=10), centre * reference.polar(m)):
        scores = [np.einsum("...ij,...ij", v.conj(), m).real for v in (best, rivals)]
        assert (scores[0] >= scores[1]).all()


@pytest.mark.parametrize("projection", PROJECTIONS)
def test_a_singular_sum_fails_with_its_coordinates(on_device, precision, projection):
    """Half a link plus half its staples cancel in two colours."""
    configurations = {f"su{colors}": fields.unit_links((5, 4, 6, 3), colors) for colors in (2, 3)}
    for links in configurations.values():
        links[2, 5, 1, 3, 1, :2] *= -1
    for name, links in (configurations | {"good": fields.thermal_links((5, 4, 6, 3))}).items():
        lime.write_gauge(on_device.folder / name, links)
    stages = "<plaquette/>" + branches(f'<ape alpha="0.5" projection="{projection}"/>')
    outcome = on_device.run(stages, *configurations, "good", "--precision", precision, status=1)
    for name in configurations:
        done = outcome.event("done", config=name)
        assert done["status"] == "failed"
        assert re.search(r"\b3\D+1\D+5\D+2\b", done["error"])
        assert done["error"] in outcome.stderr
    assert [record["config"] for record in outcome.events("plaquette")] == ["good"]
    assert [path.name for path in (on_device.folder / "out").iterdir()] == ["good.0"]
