"""APE, stout, HYP and HEX against the reference, on every back end."""

import numpy as np
import pytest

from support import fields, lime
from support.compare import TOLERANCE, assert_close, assert_in_group
from support.model import Case, branches

APE = (
    '<ape alpha="0.5" steps="3"/>',
    '<ape alpha="0.6" steps="2" links="all"/>',
    '<ape alpha="0.5" steps="2" links="spatial" staples="all"/>',
    '<ape staple-weight="0.4" projection="polar"/>',
    '<ape staple-weight="0.3" projection="max-trace" steps="2" links="all"/>',
    '<ape link-weight="2.5" projection="max-trace" steps="2"/>',
)
STOUT = (
    '<stout rho="0.12" steps="2"/>',
    '<stout rho="0.1" steps="3" links="all"/>',
    '<stout rho="0.06" epsilon="-0.25" links="all"/>',
    '<stout rho="0.08" epsilon="0.3" steps="2"/>',
)
NESTED = (
    '<hyp alpha1="0.75" alpha2="0.6" alpha3="0.3" steps="2"/>',
    '<hyp alpha1="1" alpha2="0.9" alpha3="0.5" projection="max-trace"/>',
    '<hyp alpha2="0.6" alpha3="0.3" links="spatial" steps="2"/>',
    '<hyp alpha2="0.6" alpha3="0.3" links="spatial" projection="max-trace"/>',
    '<hex alpha1="0.95" alpha2="0.76" alpha3="0.38"/>',
    '<hex alpha2="0.76" alpha3="0.38" links="spatial" steps="2"/>',
)


@pytest.fixture(scope="module")
def every_stage():
    lattices = (2, 2, 2, 2), (3, 5, 2, 4), (17, 2, 3, 2), (2, 3, 4, 7)
    return Case(branches(*APE, *STOUT, *NESTED), fields.ensemble(*lattices))


def test_every_stage(on_back_end, precision, every_stage):
    every_stage.verify(on_back_end, precision)


@pytest.fixture(scope="module")
def across_tiles():
    """One stage for each kind of kernel, on lattices that span many vectors and thread blocks unevenly."""
    stages = (
        '<ape alpha="0.5"/><ape alpha="0.5" links="all"/><stout rho="0.1" links="all"/>'
        '<stout rho="0.05" epsilon="0"/><hyp alpha2="0.6" alpha3="0.3" links="spatial"/>'
    )
    wide = fields.ensemble((12, 16, 20, 2), groups=[3]) | fields.ensemble((5, 7, 9, 3), (34, 3, 5, 2))
    return Case(branches(stages), wide)


def test_across_lanes_and_tiles(on_back_end, precision, across_tiles):
    across_tiles.verify(on_back_end, precision)


@pytest.fixture(scope="module")
def special_links():
    """Smooth fields in gauges where elements vanish or have modulus 1, which trouble a storage of 8 reals."""
    dims, rng = (4, 3, 2, 3), np.random.default_rng(5)
    centre = np.exp(2j * np.pi / 3 * rng.integers(3, size=dims[::-1]))[..., None, None] * np.eye(3)
    permutations = np.eye(3)[rng.permuted(np.tile(range(3), (*dims[::-1], 1)), axis=-1)]
    permutations *= np.linalg.det(permutations)[..., None, None]
    phases = fields.diagonal(*rng.uniform(-np.pi, np.pi, (2, *dims[::-1])))
    gauges = {"plain": np.broadcast_to(np.eye(3), centre.shape), "centre": centre}
    gauges |= {"permutation": permutations, "phased": phases @ permutations}
    smooth = {"unit": fields.unit_links(dims)}
    smooth |= {f"within1e-{n}": fields.random_links(dims, bias=10.0**n) for n in (2, 4, 7, 10)}
    configurations = {
        f"{gauge}_{name}": fields.transform_links(links, g)
        for gauge, g in gauges.items()
        for name, links in smooth.items()
    }
    source = (
        '<source type="{}><wuppertal alpha="0.3" steps="5"/><write-source file="out/{{name}}.{}"/></source>'
    )
    stages = branches(*APE[:2], APE[-1])
    stages += source.format('point" at="1 2 0 1" spins="1"', "point") + source.format(
        'file" file="psi"', "file"
    )
    configurations["thermal"] = fields.thermal_links(dims)
    return Case(stages, configurations, {"psi": fields.random_fermion(dims)[None]})


@pytest.mark.parametrize("reconstruct", [18, 12, 8])
def test_reconstruction_is_accurate_on_special_links(on_device, precision, reconstruct, special_links):
    special_links.verify(on_device, precision, reconstruct=reconstruct)


@pytest.fixture(scope="module")
def exponentials():
    """Abelian fields make arguments with equal eigenvalues, of either sign, or with a zero determinant."""
    dims, rng = (3, 2, 2, 2), np.random.default_rng(6)
    configurations = {f"su{colors}_unit": fields.unit_links(dims, colors) for colors in (2, 3)}
    directions = {"degenerate": (1, 1), "nearly-degenerate": (1, 1 + 1e-7), "singular": (1, -1), "su2": (1,)}
    for name, charges in directions.items():
        for size in (1, 1e-2, 1e-4, 1e-8, 1e-14, 1e-21, 1e-110, 1e-160):
            angle = size * rng.uniform(-1, 1, (*dims[::-1], 4))
            links = fields.diagonal(*(charge * angle for charge in charges))
            configurations[f"{name}_{size}"] = links
            if size >= 1e-8:
                g = fields.gauge_transformation(dims, links.shape[-1])
                configurations[f"{name}_{size}_rotated"] = fields.transform_links(links, g)
    configurations |= {f"su{colors}_random": fields.random_links(dims, colors) for colors in (2, 3)}
    stages = (f'<stout rho="{rho}" links="all" unstable="allow"/>' for rho in (0, 0.1, 1, 4))
    return Case(branches(*stages), configurations)


def test_exponential_at_zero_degenerate_and_large_arguments(on_back_end, precision, exponentials):
    exponentials.verify(on_back_end, precision)


def test_exponential_of_a_huge_argument_stays_in_the_group_or_fails(on_device, precision, configuration):
    outcome = on_device.run(
        branches('<stout rho="1e30" unstable="allow"/>'), configuration, "--precision", precision, status=None
    )
    output = on_device.folder / "out/conf.1.0"
    if outcome.status == 0:
        assert_in_group(lime.read_gauge(output), TOLERANCE[precision])
    else:
        assert outcome.status in (1, 2)
        assert not output.exists()


def test_links_stay_in_the_group_over_many_steps(on_device, precision, configuration):
    stages = '<ape alpha="0.5" steps="300"/>', '<stout rho="0.1" steps="300" links="all"/>'
    stages += ('<hex alpha1="0.6" alpha2="0.5" alpha3="0.3" steps="100"/>', '<flow time="3" step="0.01"/>')
    on_device.run(branches(*stages), configuration, "--precision", precision)
    for k in range(len(stages)):
        assert_in_group(lime.read_gauge(on_device.folder / f"out/conf.1.{k}"), TOLERANCE[precision])


@pytest.mark.parametrize("stored", ["double", "single"])
def test_untouched_links_keep_their_bytes(on_device, precision, stored):
    spatial = APE[0], APE[2], STOUT[0], NESTED[2], NESTED[5]
    idle = "", '<ape alpha="0.5" steps="0" links="all"/>', '<branch><flow time="0.02" step="0.02"/></branch>'
    case = Case(branches(*spatial, *idle), fields.ensemble((3, 4, 2, 3)), stored_precision=stored)
    case.run(on_device, precision)
    for name in case.configurations:
        before = lime.read_gauge(on_device.folder / name)
        for k in range(len(spatial + idle)):
            after = lime.read_gauge(on_device.folder / f"out/{name}.{k}")
            kept = [after[:, :, :, :, mu].tobytes() == before[:, :, :, :, mu].tobytes() for mu in range(4)]
            assert kept == [k >= len(spatial)] * 3 + [True], (name, k)


def test_a_tiled_lattice_gives_tiled_results(on_device, precision):
    small, copies = fields.thermal_links((4, 3, 5, 2)), (5, 3, 2, 3)
    measured = '<plaquette/><topology/><wilson-loops max-r="1" max-t="1"/>'
    stages = (*APE[:2], STOUT[2], NESTED[0], '<flow time="0.04" step="0.02" action="symanzik"/>' + measured)
    case = Case(branches(*stages), {"small": small, "large": fields.tile(small, copies)})
    outcome, tolerance = case.run(on_device, precision), TOLERANCE[precision]
    for k in range(len(stages)):
        one, many = (lime.read_gauge(on_device.folder / f"out/{name}.{k}") for name in case.configurations)
        assert_close(many, fields.tile(one, copies), tolerance, stages[k])
    for event, key, factor in (
        ("plaquette", "total", 1),
        ("topology", "energy", 1),
        ("topology", "charge", np.prod(copies)),
        ("wilson-loop", "value", 1),
    ):
        one, many = (record[key] for record in outcome.events(event))
        assert_close(many / factor, one, tolerance, key)
