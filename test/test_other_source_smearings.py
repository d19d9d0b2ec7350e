"""Jacobi smearing, and the two-link smearing of staggered quarks."""

import numpy as np
import pytest

from support import fields, lime
from support.compare import assert_close
from support.model import Case
from support.slabs import planned, results

RESULTS = '<norm/><overlap/><write-source file="out/{name}.{source}.{source_step}"/>'


def on_every_source(smearing):
    sources = [
        'at="1 2 1 2"',
        'type="wall" t="0" spins="1" momentum="1 0 0"',
        'type="file" file="{name}.psi"',
    ]
    return "".join(f"<source {source}>{smearing}</source>" for source in sources)


def case_of(smearing, *lattices):
    inputs = fields.ensemble(*lattices)
    stored = {
        f"{name}.psi": np.stack([fields.random_fermion(lime.extents(u), u.shape[-1], seed=n) for n in (1, 2)])
        for name, u in inputs.items()
    }
    return Case(on_every_source(smearing), inputs, stored)


@pytest.fixture(scope="module")
def jacobi():
    stages = ['<jacobi kappa="0.21" steps="9"/>', '<wuppertal alpha="0.2"/><jacobi kappa="0.1" steps="5"/>']
    return case_of(
        RESULTS.join(stages) + '<jacobi kappa="1" steps="0"/>' + RESULTS, (3, 5, 2, 3), (4, 6, 4, 5)
    )


@pytest.fixture(scope="module")
def two_link():
    stages = ['width="3" steps="9"', 'alpha="0.3" steps="2" momentum="0.5 -1 3"']
    smearing = "".join(f'<wuppertal stride="2" {stage}/>{RESULTS}' for stage in stages)
    return case_of(smearing, (4, 4, 4, 3), (6, 10, 8, 3))


def test_jacobi_sums_the_powers_of_the_hopping_term(on_back_end, precision, jacobi):
    jacobi.verify(on_back_end, precision)


def test_two_link_smearing_hops_two_links(on_back_end, precision, two_link):
    two_link.verify(on_back_end, precision)


@pytest.mark.parametrize("reconstruct", [18, 8])
def test_with_any_storage_of_links(on_device, jacobi, two_link, reconstruct):
    jacobi.verify(on_device, reconstruct=reconstruct, tolerance=1e-10)
    for path in (on_device.folder / "out").iterdir():
        path.unlink()
    two_link.verify(on_device, reconstruct=reconstruct, tolerance=1e-10)


def test_a_long_jacobi_series_on_a_whole_field(on_device):
    """It is cut into several calls, of which the later ones do not begin with the first term."""
    case_of('<jacobi kappa="0.16" steps="1041"/>' + RESULTS, (3, 3, 2, 3)).verify(on_device)


def test_a_long_jacobi_series_keeps_its_first_term(on_device):
    """On unit links a constant field is multiplied by the geometric sum of 6 kappa."""
    lime.write_gauge(on_device.folder / "unit", fields.unit_links((2, 2, 2, 2)))
    job = '<source type="wall" t="0" spins="1"><jacobi kappa="0.1666" steps="2500"/><overlap/></source>'
    expected = 8 * 3 * (1 - 0.9996**2501) / 0.0004
    assert on_device.run(job, "unit").event("overlap")["re"] == pytest.approx(expected, 1e-11)


def test_a_two_link_source_stays_on_its_sublattice_and_has_the_width_of_a_plain_one(smearctl):
    lime.write_gauge(smearctl.folder / "unit", fields.unit_links((24, 24, 24, 2)))
    job = """<source at="1 2 3 0" spins="1"><wuppertal stride="2" width="3" steps="30"/><radius/>
             <write-source file="two"/></source>"""
    assert_close(smearctl.run(job, "unit").event("radius")["rms_amplitude"], 3 * np.sqrt(1.5), 0.01)
    occupied = np.argwhere(lime.read_fermions(smearctl.folder / "two")[0, 0, ..., 0, 0])
    assert len(occupied) == 12**3 and (occupied % 2 == [1, 0, 1]).all()


def test_no_bit_depends_on_the_slabs(on_device):
    conf = lime.write_gauge(on_device.folder / "conf", fields.thermal_links((4, 6, 4, 7)))
    job = f"""<hyp alpha1="0.7" alpha2="0.6" alpha3="0.3"/><source type="z4" seed="1">
              <wuppertal stride="2" alpha="0.3" steps="7"/><jacobi kappa="0.2" steps="3"/>
              {RESULTS}</source>"""
    expected, whole = results(on_device, on_device.run(job, conf)), planned(on_device, job, conf)
    for memory in (whole["least"], (whole["least"] + whole["memory"]) // 2):
        assert results(on_device, on_device.run(job, conf, "--memory", memory)) == expected


@pytest.mark.parametrize(
    ("stage", "status", "cause"),
    [
        ('<wuppertal stride="2" alpha="0.2"/>', 1, "even extents of 4 or more in space"),
        ('<wuppertal stride="2" width="6" steps="13"/>', 2, "or 14 steps for width 6"),
        ('<wuppertal stride="3" alpha="0.2"/>', 2, "stride"),
        ('<jacobi kappa="-0.2"/>', 2, "would roughen"),
        ('<jacobi kappa="10" steps="300"/>', 1, "overflowed"),
    ],
)
def test_mistakes_are_named(smearctl, configuration, stage, status, cause):
    job = f'<source at="0 0 0 0">{stage}{RESULTS}</source>'
    assert cause in smearctl.run(job, configuration, status=status).stderr
