"""Plaquette, Polyakov loop, clover and Wilson loops, and the accuracy of their sums."""

import math

import numpy as np
import pytest

from support import fields, lime
from support.compare import TOLERANCE, assert_close
from support.model import Case

LOCAL = "<plaquette/><topology/>" + "".join(f'<polyakov direction="{axis}"/>' for axis in "xyzt")


@pytest.fixture(scope="module")
def every_measurement():
    stages = (
        f'{LOCAL}<ape alpha="0.4"/><polyakov label="smeared"/><wilson-loops max-r="2" max-t="2" label="w"/>'
    )
    configurations = fields.ensemble((2, 2, 2, 2), (5, 7, 9, 3), (17, 2, 3, 5))
    return Case(stages, configurations)


def test_every_measurement(on_back_end, precision, every_measurement):
    every_measurement.verify(on_back_end, precision)


@pytest.fixture(scope="module")
def rough_and_wide():
    """Random links give Polyakov loops of any phase, and notice the order of factors most."""
    configurations = {f"su{colors}": fields.random_links((3, 4, 5, 6), colors) for colors in (2, 3)}
    return Case(LOCAL, configurations | {"wide": fields.random_links((12, 16, 20, 3))})


def test_measurements_on_random_links(on_back_end, precision, rough_and_wide):
    rough_and_wide.verify(on_back_end, precision)


@pytest.fixture(scope="module")
def large_loops():
    stages = '<plaquette/><wilson-loops max-r="4" max-t="5"/>'
    return Case(stages, fields.ensemble((5, 6, 4, 7)))


def test_wilson_loops_start_with_the_temporal_plaquette(on_device, precision, large_loops):
    outcome = large_loops.verify(on_device, precision)
    smallest = [record["value"] for record in outcome.events("wilson-loop", r=1, t=1)]
    assert_close(smallest, [r["temporal"] for r in outcome.events("plaquette")], TOLERANCE[precision])


def test_unit_links_give_one(on_device, precision):
    unit = {f"su{colors}": fields.unit_links((3, 5, 2, 7), colors) for colors in (2, 3)}
    outcome = Case(LOCAL + '<wilson-loops max-r="2" max-t="3"/>', unit).run(on_device, precision)
    for event, values, count in (
        ("plaquette", {"total": 1, "spatial": 1, "temporal": 1}, 2),
        ("polyakov", {"re": 1, "im": 0, "abs": 1}, 8),
        ("topology", {"energy": 0, "charge": 0}, 2),
        ("wilson-loop", {"value": 1}, 12),
    ):
        assert len(outcome.events(event, **values)) == count


def test_the_charge_of_a_constant_abelian_field(on_device, precision):
    """In the continuum Q = 2 n m for n and m quanta in dual planes; the clover has sin(F) in place of F."""
    dims, expected = (8, 10, 6, 12), {}
    for name, charges, planes, (n, m) in (
        ("xy_zt", (1, -1), ((0, 1), (2, 3)), (1, 1)),
        ("yz_xt", (1,), ((1, 2), (0, 3)), (2, -1)),
        ("zx_yt", (0, 1), ((2, 0), (1, 3)), (1, 3)),
    ):
        links = fields.abelian_links(dims, charges, dict(zip(planes, (n, m))))
        g = fields.gauge_transformation(dims, links.shape[-1])
        lime.write_gauge(on_device.folder / name, fields.transform_links(links, g))
        angles = 2 * np.pi * np.array([n, m]) / [dims[mu] * dims[nu] for mu, nu in planes]
        expected[name] = 2 * n * m * np.prod(np.sin(angles) / angles), 2 * np.sum(np.sin(angles) ** 2)
    outcome = on_device.run("<topology/>", *expected, "--precision", precision)
    for name, values in expected.items():
        record = outcome.event("topology", config=name)
        assert_close([record["charge"], record["energy"]], values, TOLERANCE[precision], name)


def test_a_complex_sum_survives_heavy_cancellation(on_back_end, precision):
    """Polyakov lines with exact traces: half of order 1, which cancel, and half of order 1e-13."""
    dims, rng = (8, 6, 10, 3), np.random.default_rng(11)
    cancelling = [(1, 1, 1), (1, -1, -1), (1j, 1j, -1), (-1j, -1j, -1)]
    lines = np.array([np.diag(cancelling[k % 4]) for k in range(240)] + [np.roll(np.eye(3), 1, axis=1)] * 240)
    tiny = (rng.integers(1, 2**23, (240, 2)) @ [1, 1j]) * 2.0**-66
    lines[240:, 0, 0], lines[240:, 2, 1] = tiny, -tiny.conj()
    links = fields.unit_links(dims)
    links[1, :, :, :, 3] = rng.permutation(lines).reshape(10, 6, 8, 3, 3)
    exact = complex(math.fsum(tiny.real), math.fsum(tiny.imag))
    assert abs(sum(np.einsum("...ii", links[1, :, :, :, 3]).flat) / exact - 1) > 1e-6

    lime.write_gauge(on_back_end.folder / "lines", links)
    found = on_back_end.run("<polyakov/>", "lines", "--precision", precision).event("polyakov")
    assert_close(complex(found["re"], found["im"]) * 3 * 480 / exact, 1, 1e-15)


def test_an_overlap_survives_heavy_cancellation(on_device, precision):
    """On unit links, <psi, H psi> has terms of 2^60 that cancel within and between slices, and small ones."""
    dims = (6, 4, 8, 3)
    psi = np.zeros((*dims[::-1], 1, 3), complex)
    psi[:, 3:6] = np.round(20 * fields.gaussian(psi[:, 3:6].shape, seed=12))
    exact = sum(2 * np.vdot(psi, np.roll(psi, 1, axis)).real for axis in (1, 2, 3))
    for t, y, sign in ((0, 0, 1), (1, 0, 1), (1, 2, -1), (2, 2, -1)):
        psi[t, 0, y, 1:3, 0, 0] = 2.0**30, sign * 2.0**30
    stages = '<source type="file" file="psi"><wuppertal a="0" b="1"/><overlap/></source>'
    outcome = Case(stages, {"unit": fields.unit_links(dims)}, {"psi": psi[None]}).run(on_device, precision)
    assert outcome.event("overlap", re=exact, im=0)
