"""Which links and which source each stage sees, and the counts of steps that it reports."""

import pytest

from support import fields
from support.model import Case

JOB = """
    <plaquette label="thin"/>
    <repeat times="2">
      <ape alpha="0.4" steps="2"/>
      <branch>
        {branch}
        <branch><stout rho="0.1"/><polyakov direction="z"/></branch>
        <source type="point" at="1 0 1 2" spins="1"><wuppertal alpha="0.3" steps="2"/><radius/></source>
        <topology label="in branch"/>
      </branch>
      <repeat times="2"><stout rho="0.05"/><plaquette/></repeat>
      <write-gauge file="out/{{name}}.{{step}}"/>
    </repeat>
    <ape alpha="0.5" steps="0"/>
    <source type="point" at="0 1 0 4; 2 1 1 0">
      <wuppertal alpha="0.3" steps="0"/>
      <norm label="unsmeared"/>
      <repeat times="3">
        <wuppertal alpha="0.3" steps="2"/>
        <radius/><overlap/>
        <write-source file="out/{{name}}.s{{source}}.{{source_step}}" extent="slice"/>
      </repeat>
    </source>
    <polyakov/><wilson-loops max-r="1" max-t="2"/>
"""


@pytest.fixture(
    scope="module",
    params=['<hyp alpha2="0.6" alpha3="0.3" links="spatial"/>', '<ape alpha="0.5" links="all"/>'],
    ids=["spatial", "4d"],
)
def nested(request):
    return Case(JOB.format(branch=request.param), fields.ensemble((3, 2, 4, 5)))


def test_nested_repeats_and_branches(on_device, precision, nested):
    nested.verify(on_device, precision)


def test_steps_may_be_split_without_changing_a_bit(on_device, configuration):
    stages = "".join(
        f'<branch>{smearing}<plaquette/><topology/><polyakov direction="x"/></branch>'
        for smearing in (
            '<ape alpha="0.5" steps="6"/>',
            '<repeat times="3"><ape alpha="0.5" steps="2"/></repeat>',
        )
    )
    outcome = on_device.run(stages, configuration)
    for event in ("plaquette", "topology", "polyakov"):
        at_once, in_parts = outcome.events(event, step=6)
        assert at_once == in_parts
