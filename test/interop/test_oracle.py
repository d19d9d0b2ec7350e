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


@pytest.mark.parametrize("name", ["quenched_4x6x8x10.ildg", "su2_4x6x8x10.ildg", "openqcd_open.n1"])
def test_every_flow_of_the_oracle(on_device, precision, shared, monkeypatch, name):
    monkeypatch.syspath_prepend(shared / "oracle")
    step = runpy.run_path(str(shared / "oracle/flow.py"))["step"]
    on_device("convert", shared / "reference" / name, "conf")
    u = lime.read_gauge(on_device.folder / "conf")
    kinds = [(action, xi) for action in ("wilson", "symanzik", "zeuthen") for xi in (1, 2)]
    stages = branches(*(f'<flow time="0.02" step="0.02" action="{a}" anisotropy="{xi}"/>' for a, xi in kinds))
    on_device.run(stages, "conf", "--precision", precision)
    for k, kind in enumerate(kinds):
        assert_close(
            lime.read_gauge(on_device.folder / f"out/conf.{k}"), step(u, 0.02, *kind), TOLERANCE[precision]
        )


def test_the_ms_dat_of_openqcd(on_device, shared):
    stored = shared / "reference"
    job = '<flow time="0.8" step="0.02" every="10" slices="true"/>'
    on_device.run(job, stored / "openqcd_open.n1", "--log", "log", "--name", "run1n30")
    on_device("report", "log", "--export-openqcd", "ms.dat")
    found, expected = (
        (on_device.folder / "ms.dat").read_bytes(),
        (stored / "openqcd_open.ms.dat").read_bytes(),
    )
    assert found[:24] == expected[:24]
    assert_close(np.frombuffer(found, "<f8", offset=24), np.frombuffer(expected, "<f8", offset=24), 1e-10)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('action="wilson"', [0.9057921, 0.8796764, 0.0557441]),
        ('action="wilson" anisotropy="2"', [0.7716121, 0.7640464, 0.0091537]),
        ('action="zeuthen"', [0.8685084, 0.8443700, 0.0491271]),
        ('action="zeuthen" anisotropy="2"', [0.7174092, 0.7163080, 0.0011354]),
    ],
)
def test_the_flows_of_milc(on_device, shared, attributes, expected):
    outcome = on_device.run(
        f'<flow time="0.0625" step="0.0625" {attributes}/>', shared / "samples/milc_l4448_foreign.ildg"
    )
    found = [
        [r[key] for key in ("energy_temporal", "energy_spatial", "charge")] for r in outcome.events("flow")
    ]
    assert_close(found, [[1.0578659, 1.0309350, 0.0955429], expected], 1e-7)


@pytest.mark.parametrize("name", ["quenched_4x6x8x10.ildg", "quenched_8x8x8x8.ildg", "su2_4x6x8x10.ildg"])
def test_the_theta_of_the_oracle(on_device, shared, oracle, name):
    on_device.run(
        branches('<gauge-fix type="coulomb"/>', '<gauge-fix type="landau"/>'), shared / "reference" / name
    )
    for k, directions in enumerate((oracle.SPACE, oracle.ALL)):
        assert oracle.theta(lime.read_gauge(on_device.folder / f"out/{name}.{k}"), directions).max() < 1e-14
