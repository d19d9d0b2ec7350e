"""Smearing that roughens is refused, and smearing that smooths is not."""

import re
import subprocess

import numpy as np
import pytest

from support import fields, lime
from support.program import SHIPPED_CONFIGURATION

HYP1 = 'alpha1="0.75" alpha2="0.6" alpha3="0.3"'
HYP2 = 'alpha1="1" alpha2="1" alpha3="0.5"'
HEX = 'alpha1="0.95" alpha2="0.76" alpha3="0.38"'
STRONG = '<hyp links="spatial" alpha2="0.75" alpha3="0.6" steps="{}"/>'
APE = '<ape alpha="1"/>'

ROUGHENING = [
    STRONG.format(10),
    STRONG.format(2) * 3,
    f'<repeat times="6">{STRONG.format(1)}</repeat>',
    f'<hyp {HYP2} steps="4"/>',
    f'<hex {HEX} steps="10"/>',
    '<hex links="spatial" alpha2="1" alpha3="0.5" steps="5"/>',
    '<hyp alpha1="2" alpha2="0.6" alpha3="0.3"/>',
    '<hyp alpha1="0.5" alpha2="1.3" alpha3="0" steps="20"/>',
    '<hex alpha1="-0.1" alpha2="0.6" alpha3="0.3"/>',
    '<stout rho="0.1" epsilon="3"/>',
    '<stout rho="0.1" epsilon="3" steps="10" links="all"/>',
    '<stout rho="0.33" epsilon="2" steps="30" links="all"/>',
    '<stout rho="0.5"/>',
    '<stout rho="-0.02"/>',
    '<ape alpha="1.3"/>',
    '<ape alpha="-0.2"/>',
    '<ape staple-weight="-100" links="all" projection="polar"/>',
    '<flow time="1" step="1"/>',
    '<flow time="0.25" step="0.25"/>' * 2,
    APE * 2,
    '<stout rho="0.3"/>' + APE,
    f"{APE}<polyakov/>{APE}",
    f'{APE}<ape alpha="0.01"/>{APE}',
    f'{APE}<branch><ape alpha="0.5" steps="9"/><polyakov/></branch>{APE}',
    f'<repeat times="5">{APE}<ape alpha="0.1"/></repeat>',
    '<ape alpha="0.5" steps="50"/><ape alpha="1" steps="20"/>',
    '<ape alpha="0.5" steps="20"/><ape alpha="1" links="all" steps="10"/>',
]

SMOOTHING = [
    f'<hyp {HYP1} steps="30"/>',
    f"<hyp {HYP2}/>",
    f'<hyp {HYP2} steps="2"/>',
    *(f'<hex {HEX} steps="{steps}"/>' for steps in (1, 2, 3, 4)),
    f"<hex {HEX}/>" * 3,
    '<hyp links="spatial" alpha2="0.6" alpha3="0.3" steps="30"/>',
    '<hex links="spatial" alpha2="0.76" alpha3="0.38" steps="10"/>',
    STRONG.format(3),
    APE,
    '<stout rho="0.33"/>',
    '<stout rho="0.25" links="all"/>',
    '<stout rho="0.06" epsilon="-0.25" steps="20" links="all"/>',
    '<flow time="0.2" step="0.2"/>',
    f'<repeat times="20">{APE}<ape alpha="0.4"/></repeat>',
    f'{APE}{APE}<ape alpha="0.5" steps="5"/>',
    f'<ape alpha="0.5" steps="5"/>{APE}{APE}',
    f"<branch>{APE}<polyakov/></branch>{APE}",
]


def allowed(stages: str) -> str:
    return re.sub(r"<(ape|stout|hyp|hex|flow|wuppertal) ", r'<\1 unstable="allow" ', stages)


def in_source(stages: str) -> str:
    return f'<source type="point" at="0 0 0 0" spins="1">{stages}<norm/></source>'


def assert_refused(smearctl, stages):
    message = smearctl.check(stages, status=2).stderr
    assert re.search(r'job\.xml:\d+: <\w+> is unstable: .* short modes .* stable .*unstable="allow"', message)


@pytest.mark.parametrize("stages", ROUGHENING)
def test_link_smearing_that_roughens_is_refused(smearctl, stages):
    """On thermalised links, the plaquette ends below what it was after no step, one, or the first element."""
    assert_refused(smearctl, stages + "<plaquette/>")
    first = re.search(r"<\w+ [^<]*/>", stages)[0]
    beginnings = "", re.sub(r' steps="\d+"', "", first), first
    job = "".join(f"<branch>{part}<plaquette/></branch>" for part in (*beginnings, stages))
    records = smearctl.run(allowed(job), SHIPPED_CONFIGURATION).events("plaquette")
    *before, after = (record["total"] for record in records)
    assert after < max(before)


@pytest.mark.parametrize("stages", SMOOTHING)
def test_link_smearing_that_smooths_runs(smearctl, stages):
    before, after = smearctl.run(f"<plaquette/>{stages}<plaquette/>", SHIPPED_CONFIGURATION).events(
        "plaquette"
    )
    assert after["spatial"] > before["spatial"]


def test_three_steps_of_hyp2_run(smearctl):
    smearctl.check(f'<hyp {HYP2} steps="3"/><plaquette/>')


@pytest.mark.parametrize(
    "use", ["<plaquette/>", '<write-gauge file="a"/>', in_source(""), '<flow time="1" step="0.1"/>']
)
def test_later_damping_does_not_help_what_has_used_the_links(smearctl, use):
    assert_refused(smearctl, f'{APE}{APE}{use}<ape alpha="0.5" steps="5"/><plaquette/>')


def test_later_damping_does_not_mend_disordered_links(smearctl):
    assert_refused(smearctl, STRONG.format(10) + '<ape alpha="0.5" steps="100"/><plaquette/>')


def test_the_message_names_the_element_that_goes_too_far(smearctl):
    job = f'<ape alpha="0.1"/>\n{APE}\n<stout rho="0.3"/>\n<ape alpha="0.01"/><plaquette/>'
    assert "job.xml:4: <stout>" in smearctl.check(job, status=2).stderr


def test_allowing_one_element_allows_no_other(smearctl):
    smearctl.check(f'{allowed(STRONG.format(10))}<hex {HEX} steps="3"/><plaquette/>')
    assert_refused(smearctl, f"{allowed(APE)}{STRONG.format(10)}<plaquette/>")


@pytest.mark.parametrize(
    ("stages", "is_stable"),
    [
        ('<wuppertal width="3"/>', False),
        ('<wuppertal width="1"/>', False),
        ('<wuppertal alpha="-0.05"/>', False),
        ('<wuppertal a="1" b="-0.1" steps="5"/>', False),
        ('<wuppertal a="-0.2" b="0.2"/>', False),
        ('<wuppertal a="-6" b="1"/>', False),
        ('<wuppertal width="1"/><wuppertal alpha="4" steps="3"/>', False),
        ('<wuppertal alpha="0.1" steps="2" momentum="2 2 2"/><wuppertal width="1"/>', False),
        ('<wuppertal alpha="0.1" steps="2"/><wuppertal width="1"/>', True),
        ('<wuppertal width="1"/><wuppertal alpha="0.25" steps="5"/>', True),
        ('<wuppertal width="3" steps="14"/>', True),
        ('<wuppertal a="0" b="1" steps="5"/>', True),
        ('<wuppertal a="-2" b="-1" steps="5"/>', True),
        ('<wuppertal a="2" b="0"/>', True),
    ],
)
def test_source_smearing_that_favours_short_modes_is_refused(smearctl, stages, is_stable):
    """On unit links, the Fourier transform of a smeared point is the form factor."""
    if "momentum" not in stages:
        lime.write_gauge(smearctl.folder / "unit", fields.unit_links((4, 4, 4, 2)))
        smearctl.run(allowed(in_source(stages + '<write-source file="psi"/>')), "unit")
        factors = abs(np.fft.fftn(lime.read_fermions(smearctl.folder / "psi")[0, 0, :, :, :, 0, 0]))
        assert (factors.max() <= factors[0, 0, 0] * (1 + 1e-12)) == is_stable
    if is_stable:
        smearctl.check(in_source(stages))
    else:
        assert_refused(smearctl, in_source(stages))


def test_each_source_is_a_chain_of_its_own(smearctl):
    smooth = in_source('<wuppertal alpha="0.25" steps="50"/>')
    assert_refused(smearctl, '<ape alpha="0.5" steps="9"/>' + smooth + in_source('<wuppertal width="1"/>'))


def test_the_last_of_a_million_stages_is_judged(smearctl):
    stages = f'<repeat times="499999">{APE}<ape alpha="0.3" steps="1000"/></repeat>'
    smearctl.check(stages + APE, stdout=subprocess.DEVNULL)
    assert_refused(smearctl, stages + STRONG.format(20))


def test_a_history_keeps_the_permission_and_runs_again(smearctl, configuration):
    links = allowed('<ape alpha="0.9" steps="2"/>' + STRONG.format(10))
    source = allowed(in_source('<wuppertal width="3"/><write-source file="psi"/>'))
    smearctl.run(f'{links}<write-gauge file="links"/>{source}', configuration)
    of_links, of_source = (
        re.search(rb"<stages>(.*?)</stages>", (smearctl.folder / name).read_bytes())[1].decode()
        for name in ("links", "psi")
    )
    smearctl.check(of_source)
    smearctl.run(of_links + '<write-gauge file="again"/>', configuration)
    assert np.array_equal(*(lime.read_gauge(smearctl.folder / name) for name in ("links", "again")))
