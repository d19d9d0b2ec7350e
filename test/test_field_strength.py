"""The field strengths, and their sums by time slice."""

import numpy as np
import pytest

from support import fields, lime, reference
from support.compare import assert_close
from support.model import Case

ALL_KINDS = "".join(f'<topology field-strength="{kind}" slices="true"/>' for kind in reference.CLOVERS)


@pytest.fixture(scope="module")
def strengths():
    return Case(ALL_KINDS, fields.ensemble((2, 2, 2, 2), (5, 3, 2, 4), (3, 7, 4, 9)))


def test_values_and_slices(on_back_end, precision, strengths):
    strengths.verify(on_back_end, precision)


def test_the_slices_add_up(smearctl, configuration):
    outcome = smearctl.run(ALL_KINDS + "<plaquette/>", configuration)
    sites = np.prod(outcome.event("input")["dims"])
    for total, slices in zip(outcome.events("topology"), outcome.events("slices"), strict=True):
        assert sum(slices["energy"]) / sites == pytest.approx(total["energy"], rel=1e-14)
        assert total["energy_spatial"] + total["energy_temporal"] == pytest.approx(total["energy"], rel=1e-14)
        assert_close(sum(slices["charge"]), total["charge"], 1e-14)
        assert sum(slices["action"]) / sites == pytest.approx(36 * (1 - outcome.event("plaquette")["total"]))


def errors(program, make_links, exact_energy, sizes):
    """Of the energy, relative: by size and field strength."""
    found = []
    for size in sizes:
        lime.write_gauge(program.folder / "field", make_links(size))
        found.append(
            [r["energy"] / exact_energy(size) - 1 for r in program.run(ALL_KINDS, "field").events("topology")]
        )
    return np.abs(found)


@pytest.mark.parametrize("mu", [0, 3])
def test_the_order_on_a_smooth_abelian_wave(on_device, mu):
    """A_z = e sin(k x_mu + k y), integrated along the links, and so weak that its field is linear."""
    amplitude = 1e-5

    def wave(size):
        dims = [2, size, 2, 2]
        dims[mu] = size
        x = np.indices(dims[::-1])[::-1]
        angles = np.zeros((*dims[::-1], 4))
        angles[..., 2] = amplitude * np.sin(2 * np.pi / size * (x[mu] + x[1]))
        return fields.diagonal(angles, -angles)

    coarse, fine = errors(on_device, wave, lambda size: 2 * (2 * np.pi / size * amplitude) ** 2, (24, 48))
    assert np.log2(coarse / fine) == pytest.approx([2, 4, 6], abs=0.05)


def test_the_order_on_a_constant_abelian_field(on_device):
    """Here only the loops' own curvature errs. It goes as F^2, or the spacing to the fourth, and
    stays: with the leaves' areas A and weights w, the energy is short by sum(w A^3) F^2 / 3."""

    def constant(size):
        return fields.abelian_links((size, size, 2, 2), (1, -1), {(0, 1): 1})

    found = errors(on_device, constant, lambda size: 2 * (2 * np.pi / size**2) ** 2, [48])
    cubes = [sum(w * (m * n) ** 3 for (m, n), w in terms.items()) for terms in reference.CLOVERS.values()]
    assert found[0] == pytest.approx(np.abs(cubes) * (2 * np.pi / 48**2) ** 2 / 3, rel=1e-2, abs=1e-9)
