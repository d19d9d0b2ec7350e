"""The gradient flow and the scales that it sets."""

import numpy as np
import pytest

from support import fields, lime
from support.model import Case, branches


@pytest.fixture(scope="module")
def flows():
    stages = branches(
        '<flow time="0.1" step="0.02" every="2" label="wilson"/><plaquette label="after"/>',
        '<ape alpha="0.3"/><flow time="0.06" step="0.03" action="symanzik"/><stout rho="0.1"/>',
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


@pytest.mark.parametrize("action", ["wilson", "symanzik"])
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
