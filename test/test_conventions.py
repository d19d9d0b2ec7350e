"""The parameters of other codes, and the limits of stability."""

import pytest

from support import fields, lime
from support.compare import assert_close
from support.model import Case, branches


@pytest.mark.parametrize("projection", ["polar", "max-trace"])
@pytest.mark.parametrize(("extent", "staples"), [("", 4), ('links="all"', 6), ('staples="all"', 6)])
def test_ape_conventions_agree(smearctl, projection, extent, staples):
    weights = f'alpha="{staples / (staples + 2.5)}"', 'link-weight="2.5"', 'staple-weight="0.4"'
    stages = (f'<ape {weight} {extent} steps="3" projection="{projection}"/>' for weight in weights)
    Case(branches(*stages), {"conf": fields.thermal_links((3, 4, 2, 3))}).run(smearctl)
    quda, chroma, milc = (lime.read_gauge(smearctl.folder / f"out/conf.{k}") for k in range(3))
    assert_close(chroma, quda, 1e-13)
    assert_close(milc, quda, 1e-13)


def test_the_projections_differ_in_su3_alone(smearctl):
    stages = branches('<ape alpha="0.5"/>', '<ape alpha="0.5" projection="max-trace"/>')
    case = Case(stages, fields.ensemble((3, 4, 2, 3)))
    case.run(smearctl)
    su3, su2 = (
        abs(
            lime.read_gauge(smearctl.folder / f"out/{name}.0")
            - lime.read_gauge(smearctl.folder / f"out/{name}.1")
        )
        for name in case.configurations
    )
    assert su3.max() > 1e-3
    assert su2.max() < 1e-14


def test_wuppertal_conventions_agree(smearctl, configuration):
    stages = "".join(
        f'<source type="point" at="1 2 3 4" spins="1"><wuppertal {weights} steps="10"/>'
        '<write-source file="psi.{source}"/></source>'
        for weights in ('alpha="0.25"', 'width="2"', 'a="0.4" b="0.1"')
    )
    smearctl.run(stages, configuration)
    quda, chroma, explicit = (lime.read_fermions(smearctl.folder / f"psi.{k}") for k in range(3))
    assert_close(chroma, quda, 1e-16)
    assert_close(explicit, quda, 1e-16)


def test_check_and_the_log_give_every_convention(smearctl, configuration):
    stages = (
        '<ape link-weight="2.5" projection="polar"/><plaquette/>'
        '<source type="point" at="0 0 0 0"><wuppertal alpha="0.25" steps="40"/><norm/></source>'
    )
    ape, _, source = smearctl.run(stages, configuration).event("start")["job"]
    for stage, expected in (
        (ape, {"alpha": 8 / 13, "staple-weight": 0.4, "link-weight": 2.5}),
        (source["stages"][0], {"alpha": 0.25, "width": 4, "a": 0.4, "b": 0.1}),
    ):
        assert {key: stage["equivalent"][key] for key in expected} == pytest.approx(expected, rel=1e-15)
    printed = smearctl.check(stages, configuration).stdout
    assert all(word in printed for word in ("0.615", "staple-weight", "width"))


@pytest.mark.parametrize("weight", ['staple-weight="0.25"', 'link-weight="4"'])
def test_a_weight_needs_its_projection(smearctl, weight):
    assert "projection" in smearctl.check(f"<ape {weight}/><plaquette/>", status=2).stderr


@pytest.mark.parametrize(
    "stage",
    [
        '<ape alpha="0.5" links="all" staples="spatial"/>',
        '<ape alpha="0.5" staple-weight="0.25" projection="polar"/>',
        '<hyp alpha1="0.75" alpha2="0.6" alpha3="0.3" links="spatial"/>',
        '<source type="wall" t="0"><wuppertal alpha="0.25" width="2"/><norm/></source>',
        '<source type="wall" t="0"><wuppertal a="0.4"/><norm/></source>',
    ],
)
def test_contradictory_parameters_are_refused(smearctl, stage):
    assert "job.xml:2" in smearctl.check(stage + "<plaquette/>", status=2).stderr


LIMITS = [
    ('<ape alpha="{}" steps="2" {}/>', 2 / 3, 0.67, "0.66"),
    ('<ape alpha="{}" steps="2" links="all" {}/>', 0.75, 0.76, "0.75"),
    ('<ape staple-weight="{}" steps="2" projection="polar" {}/>', 0.5, 0.51, "0.5"),
    ('<ape link-weight="{}" steps="2" projection="max-trace" {}/>', 2, 1.9, "2"),
    ('<repeat times="2"><ape alpha="{}" {}/></repeat>', 0.66, 0.67, "0.66"),
    ('<stout rho="{}" steps="2" {}/>', 1 / 6, 0.17, "0.16"),
    ('<stout rho="{}" steps="2" links="all" {}/>', 0.125, 0.13, "0.125"),
    ('<stout rho="{}" epsilon="2" steps="2" links="all" {}/>', 0.25, 0.26, "0.25"),
    ('<stout rho="0.1" epsilon="{}" {}/>', 2.5, 2.6, "2.5"),
    ('<hyp alpha2="{}" alpha3="0.6" links="spatial" steps="100" {}/>', 0.625, 0.64, "0.625"),
    ('<hex alpha1="{}" alpha2="1" alpha3="0.5" steps="100" {}/>', 0.6, 0.61, "0.6"),
    ('<flow time="0.9" action="symanzik" step="{}" {}/>', 0.09, 0.1, "0.0942"),
    ('<flow time="2.4" step="{}" {}/>', 0.15, 0.16, "0.157"),
    ('<source type="wall" t="0"><wuppertal width="{}" steps="6" {}/><norm/></source>', 2, 2.01, "2"),
]


@pytest.mark.parametrize(("stage", "stable", "unstable", "limit"), LIMITS)
def test_unstable_steps_are_refused_with_their_limit(smearctl, configuration, stage, stable, unstable, limit):
    smearctl.check(stage.format(stable, "") + "<plaquette/>")
    refused = smearctl.run(stage.format(unstable, "") + "<plaquette/>", configuration, status=2)
    assert limit in refused.stderr.partition("job.xml:2")[2].replace(str(unstable), "")
    assert 'unstable="allow"' in refused.stderr
    assert refused.stdout == ""
    allowed = smearctl.run(stage.format(unstable, 'unstable="allow"') + "<plaquette/>", configuration)
    assert allowed.event("done")["status"] == "ok"


def test_one_step_may_overshoot_and_explicit_weights_need_no_normalisation(smearctl):
    stages = branches('<ape alpha="1"/>', '<stout rho="0.3"/>')
    stages += '<source type="wall" t="0"><wuppertal a="1" b="0.5" steps="3"/><norm/></source>'
    Case(stages, {"conf": fields.thermal_links((3, 4, 2, 3))}).verify(smearctl)
