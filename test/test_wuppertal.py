"""Wuppertal smearing: against the reference, and against what is known in the free field."""

import numpy as np
import pytest

from support import fields, lime
from support.compare import TOLERANCE, assert_close
from support.model import Case

SMEARINGS = (
    '<wuppertal alpha="0.25"/>',
    '<wuppertal alpha="4" steps="2" momentum="1 -0.5 2.25"/>',
    '<wuppertal a="0.3" b="-0.11" steps="9" unstable="allow"/>',
    '<wuppertal width="2" steps="12" momentum="0 0 0.6"/>',
)
RESULTS = '<norm/><overlap/><write-source file="out/{name}.{source}.{source_step}"/>'


def stored_sources(configurations, shapes):
    """A file {name}.{fields}x{spins} of random fermions for each configuration and shape."""
    return {
        f"{name}.{count}x{spins}": np.stack(
            [fields.random_fermion(lime.extents(u), u.shape[-1], spins, seed) for seed in range(count)]
        )
        for name, u in configurations.items()
        for count, spins in shapes
    }


def volume_case(configurations, shapes, children, **options):
    stages = "".join(f'<source type="file" file="{{name}}.{n}x{s}">{children}</source>' for n, s in shapes)
    return Case(stages, configurations, stored_sources(configurations, shapes), **options)


@pytest.fixture(scope="module")
def on_one_slice():
    children = "".join(smearing + RESULTS for smearing in SMEARINGS)
    radius = '<radius label="r" profile="true"/>'
    stages = (
        f'<ape alpha="0.4"/><source type="point" at="1 0 1 1" spins="1">{children}{radius}</source>'
        f'<source type="point" at="0 1 1 0">{SMEARINGS[3]}{RESULTS}<radius/></source>'
        f'<source type="wall" t="1" spins="1">{children}</source>'
    )
    return Case(stages, fields.ensemble((2, 2, 2, 2), (5, 7, 9, 2), (17, 2, 3, 3)))


def test_sources_on_one_slice(on_back_end, precision, on_one_slice):
    on_one_slice.verify(on_back_end, precision)


@pytest.fixture(scope="module")
def vector_counts():
    shapes = (1, 1), (2, 1), (3, 1), (1, 4), (5, 1), (3, 4), (13, 1)
    children = "".join(SMEARINGS[:2]) + RESULTS + "".join(SMEARINGS[2:]) + RESULTS
    return volume_case(fields.ensemble((2, 2, 2, 2), (3, 4, 5, 3), (17, 2, 3, 2)), shapes, children)


def test_volume_sources_of_any_number_of_vectors(on_back_end, precision, vector_counts):
    vector_counts.verify(on_back_end, precision)


@pytest.fixture(scope="module")
def across_tiles():
    configurations = fields.ensemble((12, 16, 20, 2), (34, 19, 3, 2), groups=[3])
    configurations |= fields.ensemble((5, 7, 9, 3), (8, 8, 8, 2))
    case = volume_case(configurations, ((1, 1), (1, 4)), SMEARINGS[2] + SMEARINGS[1] + RESULTS)
    case.stages += f'<source type="point" at="4 6 2 1" spins="1">{SMEARINGS[3]}<radius/>{RESULTS}</source>'
    return case


def test_across_lanes_and_tiles(on_back_end, precision, across_tiles):
    across_tiles.verify(on_back_end, precision)


@pytest.fixture(scope="module")
def wide_planes():
    """Planes that one cluster of GPU blocks closes around, that need several, and whose rows are too long."""
    configurations = fields.ensemble(
        (32, 32, 3, 2),
        (50, 46, 2, 2),
        (90, 12, 2, 2),
        (96, 4, 2, 2),
        (80, 6, 3, 2),
        (130, 2, 2, 2),
        groups=[3],
    )
    children = '<wuppertal alpha="0.25" steps="8" momentum="1 0 1"/><jacobi kappa="0.2" steps="9"/>' + RESULTS
    return volume_case(configurations, ((1, 4),), children)


def test_wide_planes(on_device, precision, wide_planes):
    wide_planes.verify(on_device, precision)


def long_case(stored_precision):
    """A kernel that gauges away the z links multiplies 96 of them, and must not gather their errors."""
    children = '<wuppertal alpha="0.25" steps="30"/><wuppertal alpha="1" steps="9" momentum="0 0 1.5"/>'
    configurations = fields.ensemble((3, 2, 96, 2))
    return volume_case(
        configurations, ((1, 1), (1, 4)), children + RESULTS, stored_precision=stored_precision
    )


def test_a_long_lattice(on_device, precision):
    long_case("double").verify(on_device, precision, tolerance=1e-13 if precision == "double" else None)


def test_links_of_single_precision_accuracy(on_device, precision):
    long_case("single").verify(on_device, precision, tolerance=1e-6 if precision == "double" else None)


def test_plane_waves_are_eigenvectors(on_device, precision):
    """A step multiplies exp(i p x) by a + 2 b sum_j cos(p_j + theta_j), so the boost favours p = -theta."""
    dims, boost, (a, b, steps) = np.array((6, 5, 8, 2)), np.array((1, -2, 0.5)), (0.4, 0.1, 6)
    momenta = 2 * np.pi / dims[:3] * [(0, 0, 0), (1, 0, 0), (-1, 2, 0), (3, 2, 4), (2, -1, 3)]
    phases = np.tensordot(momenta, np.indices(dims[::-1])[:0:-1], 1)
    waves = np.exp(1j * phases)[..., None, None] * fields.gaussian((4, 3), seed=13)
    stages = "".join(
        f'<source type="file" file="waves"><wuppertal a="{a}" b="{b}" steps="{steps}" momentum="{k}"/>'
        '<write-source file="waves.{source}"/></source>'
        for k in ("0 0 0", " ".join(map(str, boost)))
    )
    Case(stages, {"unit": fields.unit_links(dims)}, {"waves": waves}).run(on_device, precision)
    for source, theta in enumerate((0, 2 * np.pi * boost / dims[:3])):
        eigenvalues = (a + 2 * b * np.cos(momenta + theta).sum(axis=1)) ** steps
        found = lime.read_fermions(on_device.folder / f"waves.{source}")
        assert_close(found, np.einsum("n,n...->n...", eigenvalues, waves), TOLERANCE[precision])


def test_the_free_field_radius(on_device, precision):
    """Until it wraps around, the amplitude is a random walk, with r^2 = 6 b per step: 1.5 width^2 in all."""
    dims, steps, width = (21, 22, 23, 2), 10, 2.0
    stages = (
        f'<source type="point" at="20 3 11 1"><wuppertal width="{width}" steps="{steps}"/><radius/></source>'
    )
    unit = {f"su{colors}": fields.unit_links(dims, colors) for colors in (2, 3)}
    outcome = Case(stages, unit).run(on_device, precision)

    b = width**2 / (4 * steps)
    cosines = sum(np.ix_(*(np.cos(2 * np.pi * np.fft.fftfreq(extent)) for extent in dims[:3])))
    distance2 = sum(np.ix_(*((extent * np.fft.fftfreq(extent)) ** 2 for extent in dims[:3])))
    density = abs(np.fft.ifftn((1 - 6 * b + 2 * b * cosines) ** steps)) ** 2
    expected = np.sqrt([np.average(distance2, weights=density), 1.5 * width**2])
    for name in unit:
        record = outcome.event("radius", config=name)
        assert_close([record["rms"], record["rms_amplitude"]], expected, TOLERANCE[precision])


@pytest.mark.parametrize("source", ['type="point" at="0 0 0 1"', 'type="z2" seed="1" count="1"'])
@pytest.mark.parametrize(
    ("precision", "children"),
    [
        ("double", '<wuppertal a="1e30" b="1e30" steps="12"/><write-source file="out/psi"/>'),
        ("double", '<wuppertal a="1e30" b="1" steps="2"/><write-source file="out/psi" precision="single"/>'),
        ("single", '<wuppertal a="1e10" b="1e10" steps="5"/><norm/>'),
    ],
    ids=["in-the-field", "on-writing", "in-a-measurement"],
)
def test_an_overflow_fails_and_leaves_nothing(on_device, configuration, source, precision, children):
    stages = f'<write-gauge file="out/links"/><source {source}>{children}</source>'
    outcome = on_device.run(stages, configuration, "--precision", precision, status=1)
    assert outcome.event("done")["status"] == "failed"
    assert outcome.events("norm") == []
    assert list(on_device.folder.glob("out/*")) == []


@pytest.fixture(scope="module")
def strips():
    """Few steps, on planes that a GPU cuts into strips: even ones, a short last one, and the widest."""
    configurations = fields.ensemble(
        (32, 32, 3, 2), (23, 37, 9, 2), (64, 13, 2, 2), (100, 7, 2, 2), groups=[3]
    )
    children = '<wuppertal alpha="0.25" steps="5" momentum="1 2 1"/><jacobi kappa="0.2" steps="2"/>'
    return volume_case(configurations, ((3, 1),), children + RESULTS)


def test_strips(on_device, precision, strips):
    strips.verify(on_device, precision)
