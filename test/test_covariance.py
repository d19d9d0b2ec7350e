"""A change of gauge carries through every stage, and changes no measurement."""

import pytest

from support import fields, lime
from support.compare import TOLERANCE, assert_close
from support.model import Case, assert_record, branches, measurements

SMEARINGS = (
    '<ape alpha="0.5" steps="4"/>',
    '<ape alpha="0.5" steps="2" staples="all"/>',
    '<ape alpha="0.6" steps="2" links="all"/>',
    '<ape link-weight="2.5" steps="4" projection="max-trace"/>',
    '<stout rho="0.1" steps="3"/>',
    '<stout rho="0.06" steps="3" epsilon="0.1" links="all"/>',
    '<hyp alpha1="0.75" alpha2="0.6" alpha3="0.3"/>',
    '<hyp alpha2="0.6" alpha3="0.3" links="spatial" projection="max-trace"/>',
    '<hex alpha1="0.95" alpha2="0.76" alpha3="0.38"/>',
    '<hex alpha2="0.76" alpha3="0.38" links="spatial"/>',
    '<flow time="0.06" step="0.02"/>',
    '<flow time="0.06" step="0.02" action="symanzik"/>',
)
MEASUREMENTS = """
    <plaquette/><topology/><polyakov/><polyakov direction="y"/><wilson-loops max-r="2" max-t="2"/>
    <source type="file" file="{name}.psi">
      <wuppertal alpha="0.5" steps="6" momentum="0.5 0 -1"/>
      <norm/><overlap/><write-source file="out/{name}.psi"/>
    </source>
    <source type="point" at="1 2 3 2">
      <wuppertal alpha="0.5" steps="6"/><norm/><overlap/><radius profile="true"/>
    </source>
"""


@pytest.mark.parametrize("colors", [2, 3])
def test_gauge_covariance(on_device, precision, colors):
    dims, tolerance = (4, 3, 5, 3), TOLERANCE[precision]
    links, psi = fields.thermal_links(dims, colors), fields.random_fermion(dims, colors)[None]
    g = fields.gauge_transformation(dims, colors)
    configurations = {"plain": links, "turned": fields.transform_links(links, g)}
    sources = {"plain.psi": psi, "turned.psi": fields.transform_fermion(psi, g)}
    outcome = Case(branches(*SMEARINGS) + MEASUREMENTS, configurations, sources).run(on_device, precision)

    for k, stage in enumerate(SMEARINGS):
        plain, turned = (lime.read_gauge(on_device.folder / f"out/{name}.{k}") for name in configurations)
        assert_close(turned, fields.transform_links(plain, g), tolerance, stage)
    plain, turned = (lime.read_fermions(on_device.folder / f"out/{name}.psi") for name in configurations)
    assert_close(turned, fields.transform_fermion(plain, g), tolerance)
    plain, turned = (measurements(outcome, name) for name in configurations)
    assert len(plain) > 20
    for found, expected in zip(turned, plain, strict=True):
        assert_record(found, expected | {"config": "turned"}, tolerance)
