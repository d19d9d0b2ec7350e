"""The gradient flow and the scales that it sets."""

import numpy as np
import pytest

from support import fields, lime
from support.model import Case, branches

ACTIONS = ["wilson", "symanzik", "zeuthen"]


@pytest.fixture(scope="module")
def flows():
    stages = branches(
        '<flow time="0.1" step="0.02" every="2" label="wilson"/><plaquette label="after"/>',
        '<ape alpha="0.3"/><flow time="0.06" step="0.03" action="symanzik"/><stout rho="0.1"/>',
        '<flow time="0.04" step="0.02" action="zeuthen" slices="true" field-strength="three-loop"/>',
        *(f'<flow time="0.02" step="0.02" action="{action}" anisotropy="2"/>' for action in ACTIONS),
        '<flow time="0.02" step="0.02" anisotropy="0.5"/><flow time="0.02" step="0.02"/>',
    )
    return Case(stages, fields.ensemble((2, 2, 2, 2), (5, 3, 2, 4), (9, 2, 3, 3)))


def test_flowed_links_and_their_log(on_back_end, precision, flows):
    flows.verify(on_back_end, precision)


@pytest.fixture(scope="module")
def scale_setting():
    stages = '<flow time="0.6" step="0.05" every="5" reference="0.02"/>'
    configurations = {f"su{colors}": fields.random_links((3, 4, 3, 2), colors) for colors in (2, 3)}
    return Case(stages, configurations | {"unit": fields.unit_links((2, 2, 2, 2))})


def test_scales_come_from_every_step_or_are_null(on_device, precision, scale_setting):
    outcome = scale_setting.verify(on_device, precision)
    reached = [(record["t0"] is not None, record["w0"] is not None) for record in outcome.events("scale")]
    assert reached == [(True, True), (True, True), (False, False)]


def test_the_default_reference_is_three_tenths(smearctl):
    """A constant field does not flow, so t^2 E is a parabola."""
    dims = (4, 4, 4, 4)
    lime.write_gauge(smearctl.folder / "field", fields.abelian_links(dims, (1, -1), {(0, 1): 1}))
    energy = 2 * np.sin(2 * np.pi / 16) ** 2
    scale = smearctl.run('<flow time="1.1" step="0.01" every="110"/>', "field").event("scale")
    # Linear interpolation over a step h errs by at most h^2 / (8 t).
    assert scale["t0"] == pytest.approx((0.3 / energy) ** 0.5, abs=2e-5)
    assert scale["w0"] ** 2 == pytest.approx((0.15 / energy) ** 0.5, abs=2e-5)


@pytest.mark.parametrize("action", ACTIONS)
def test_the_error_falls_as_the_cube_of_the_step(on_device, action):
    steps = (0.01, 0.005, 0.0025, 0.00125)
    stages = branches(*(f'<flow time="0.08" step="{h}" every="100" action="{action}"/>' for h in steps))
    case = Case(stages, fields.ensemble((3, 4, 2, 3)))
    case.run(on_device)
    for name in case.configurations:
        results = [lime.read_gauge(on_device.folder / f"out/{name}.{k}") for k in range(len(steps))]
        changes = [np.linalg.norm(difference) for difference in np.diff(results, axis=0)]
        assert -np.diff(np.log2(changes)) == pytest.approx([3, 3], abs=0.15)


def test_the_time_is_a_multiple_of_the_step(smearctl, configuration):
    assert "multiple" in smearctl.run('<flow time="0.1" step="0.03"/>', configuration, status=2).stderr
    times = [r["time"] for r in smearctl.run('<flow time="0.3" step="0.1"/>', configuration).events("flow")]
    assert times == pytest.approx([0, 0.1, 0.2, 0.3], abs=1e-15)


def test_scales_do_not_depend_on_the_steps_that_are_left_unmeasured(on_device):
    """Small rough lattices have the most erratic curves."""
    names = [
        lime.write_gauge(
            on_device.folder / str(seed), fields.random_links((4, 4, 4, 4), 3, seed, bias=seed / 4)
        )
        for seed in range(8)
    ]
    chains = [
        '<flow time="4" step="0.04" every="{0}" reference="0.12"/>',
        '<flow time="0.6" step="0.02" every="{0}"/><flow time="3" step="0.05" every="{0}"/>',
        '<flow time="1" step="0.02" every="{0}" reference="9"/><flow time="0" step="1" reference="0.11"/>',
    ]
    every, few = (
        on_device.run("".join(f"<branch>{chain.format(n)}</branch>" for chain in chains), *names).events(
            "scale"
        )
        for n in (1, 1000)
    )
    assert few == every
    assert sum(record["w0"] is not None for record in every) > 8


@pytest.mark.parametrize(
    ("attributes", "limit"),
    [
        ('anisotropy="2"', "0.0897"),
        ('action="zeuthen"', "0.1413"),
        ('action="symanzik" anisotropy="3"', "0.0314"),
    ],
)
def test_the_stable_step_depends_on_action_and_anisotropy(smearctl, attributes, limit):
    assert limit in smearctl.check(f'<flow time="15" step="0.15" {attributes}/>', status=2).stderr
