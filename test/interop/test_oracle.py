"""Links and sources against QUDA's files, and against the oracle: another author's operators in numpy."""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest

from support import fields, lime
from support.compare import TOLERANCE, assert_close
from support.model import Case, branches


def test_quda_ape_and_wuppertal(on_device, precision, shared):
    stored = shared / "reference"
    stages = '<ape alpha="0.5" steps="20"/><write-gauge file="links"/>'
    on_device.run(stages, stored / "quenched_4x6x8x10.ildg", "--precision", precision)
    found, expected = (
        lime.read_gauge(path) for path in (on_device.folder / "links", stored / "quda_ape.ildg")
    )
    assert_close(found, expected, TOLERANCE[precision])

    stages = """
        <source type="file" file="{psi}">
          <wuppertal alpha="0.25" steps="30"/><write-source file="psi"/>
        </source>
    """
    on_device.run(
        stages, stored / "quda_ape.ildg", "-D", f"psi={stored}/fermion.lime", "--precision", precision
    )
    found, expected = (
        lime.read_fermions(p) for p in (on_device.folder / "psi", stored / "quda_wuppertal.lime")
    )
    assert_close(found, expected, 1e-13 if precision == "double" else TOLERANCE[precision])


@pytest.fixture(scope="module")
def oracle(shared):
    return SimpleNamespace(**runpy.run_path(str(shared / "oracle/lattice.py")))


@pytest.mark.parametrize("name", ["quenched_4x6x8x10.ildg", "su2_4x6x8x10.ildg"])
def test_every_operator_of_the_oracle(on_device, precision, shared, oracle, name):
    u, tolerance = lime.read_gauge(shared / "reference" / name), TOLERANCE[precision]
    psi = fields.random_fermion(lime.extents(u), u.shape[-1])
    smeared = {
        '<ape alpha="0.5"/>': oracle.ape(u, 0.5),
        '<ape alpha="0.5" links="all"/>': oracle.ape(u, 0.5, oracle.ALL, oracle.ALL),
        '<ape alpha="0.5" staples="all"/>': oracle.ape(u, 0.5, oracle.SPACE, oracle.ALL),
        '<stout rho="0.1"/>': oracle.stout(u, 0.1),
        '<stout rho="0.1" links="all"/>': oracle.stout(u, 0.1, oracle.ALL),
        '<hyp alpha1="0.75" alpha2="0.6" alpha3="0.3"/>': oracle.hyp(u, 0.75, 0.6, 0.3),
        '<flow time="0.02" step="0.02"/>': oracle.wilson_flow(u, 0.02),
    }
    stages = branches(*smeared) + (
        '<plaquette/><polyakov/><topology/><source type="file" file="psi">'
        '<wuppertal alpha="0.3" steps="4" momentum="1 -0.5 2"/><write-source file="out/psi"/></source>'
    )
    outcome = Case(stages, {"conf": u}, {"psi": psi[None]}).run(on_device, precision)

    for k, (stage, expected) in enumerate(smeared.items()):
        assert_close(lime.read_gauge(on_device.folder / f"out/conf.{k}"), expected, tolerance, stage)
    for _ in range(4):
        psi = oracle.wuppertal(u, psi, 0.3, 2 * np.pi * np.array([1, -0.5, 2]) / lime.extents(u)[:3])
    assert_close(lime.read_fermions(on_device.folder / "out/psi")[0], psi, tolerance)
    for event, expected in {
        "plaquette": dict(zip(("total", "spatial", "temporal"), oracle.plaquette(u))),
        "polyakov": {"re": oracle.polyakov(u).real, "im": oracle.polyakov(u).imag},
        "topology": {"energy": oracle.energy(u), "charge": oracle.charge(u)},
    }.items():
        assert_close([outcome.event(event)[key] for key in expected], [*expected.values()], tolerance, event)
