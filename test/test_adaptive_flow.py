"""A flow without a step: it lands on the logged times, and agrees with the limit of small steps."""

import json

import numpy as np
import pytest

from support import fields, lime, reference
from support.compare import assert_close
from support.model import branches
from support.program import SHIPPED_CONFIGURATION


def rough(seed=0, colors=3, dims=(6, 4, 6, 6)):
    """Links whose t^2 E and its slope reach 0.3, or 0.15 in SU(2), before t = 0.4."""
    return fields.random_links(dims, colors, seed)


def thermalised(program, members):
    """Their curves differ as in an ensemble, and they and their slopes reach 0.08 between t = 0.4 and 2."""
    links = lime.read_gauge(SHIPPED_CONFIGURATION)
    return [
        lime.write_gauge(program.folder / f"c.{k}", reference.stout(links, rho, reference.SPACETIME))
        for k, rho in enumerate([0, -0.004, 0.004, -0.008][:members])
    ]


def limit_of_small_steps(outcome, level):
    """t0 and w0 of the mean curve, from a polynomial around the linear results."""
    times = np.unique([record["time"] for record in outcome.events("flow")])
    t2e = np.reshape([record["t2e"] for record in outcome.events("flow")], (-1, len(times))).mean(axis=0)
    t0, w0 = reference.scales(times, t2e, level)

    def crossing(guess, level_of):
        near = abs(times - guess) < 0.05
        roots = (level_of(np.polynomial.Polynomial.fit(times[near], t2e[near], 5).convert()) - level).roots()
        return roots[abs(roots - guess).argmin()].real

    slope = crossing(w0**2, lambda curve: curve.deriv() * np.polynomial.Polynomial([0, 1]))
    return [crossing(t0, lambda curve: curve), slope**0.5]


@pytest.mark.parametrize(
    ("colors", "attributes"),
    [(3, ""), (2, ""), (3, 'action="symanzik"'), (3, 'action="zeuthen" anisotropy="1.3"')],
)
def test_the_default_gives_the_scales_of_small_steps(on_device, precision, colors, attributes):
    level = {3: 0.3, 2: 0.15}[colors]
    conf = lime.write_gauge(on_device.folder / "conf", rough(colors=colors))
    flow = f'<flow time="0.6" reference="{level}" {attributes}'
    exact = limit_of_small_steps(on_device.run(flow + ' step="0.005"/>', conf), level)
    scale = on_device.run(flow + "/>", conf, "--precision", precision).event("scale")
    assert_close([scale["t0"], scale["w0"]], exact, 1e-4)


def reported_scales(program, outcome):
    report = json.loads(program("report", "--json", "-", stdin=outcome.raw_stdout).stdout)
    return [row["mean"] for row in report["ensembles"][0]["observables"] if row["key"] in ("t0", "w0")][-2:]


@pytest.mark.parametrize("members", [1, 4])
def test_so_does_a_report(smearctl, members):
    names, flow = thermalised(smearctl, members), '<flow time="2.4" reference="0.08"'
    exact = limit_of_small_steps(smearctl.run(flow + ' step="0.01"/>', *names), 0.08)
    assert_close(reported_scales(smearctl, smearctl.run(flow + "/>", *names)), exact, 1e-4)


def test_so_does_a_flow_that_ends_just_after_the_crossing(smearctl):
    flow = '<flow reference="0.08" time='
    exact = limit_of_small_steps(smearctl.run(flow + '"2" step="0.01"/>', SHIPPED_CONFIGURATION), 0.08)
    scale = smearctl.run(flow + f'"{exact[1] ** 2 + 0.06}"/>', SHIPPED_CONFIGURATION).event("scale")
    assert_close([scale["t0"], scale["w0"]], exact, 1e-5)


@pytest.mark.parametrize("step", ["", 'step="0.02"'])
@pytest.mark.parametrize(
    ("first", "second"), [("", 'field-strength="three-loop"'), ('margin="0"', 'margin="2"')]
)
def test_a_curve_does_not_go_on_from_that_of_another_energy(smearctl, step, first, second):
    """The jump between the two would pass for a slope that reaches the reference."""
    conf = lime.write_gauge(smearctl.folder / "conf", fields.opened(lime.read_gauge(SHIPPED_CONFIGURATION)))
    flow = f'<flow {step} reference="0.1"'
    whole = smearctl.run(f'{flow} time="1.6" {second}/>', conf).event("scale")
    outcome = smearctl.run(f'{flow} time="0.2" {first}/>{flow} time="1.4" {second}/>', conf)
    for t0, w0 in (
        [outcome.events("scale")[-1][key] for key in ("t0", "w0")],
        reported_scales(smearctl, outcome),
    ):
        assert_close(t0, whole["t0"], 1e-5)
        assert w0 is whole["w0"] is None


def test_slices_of_different_field_strengths_are_not_exported_as_one_flow(smearctl, configuration):
    job = '<flow time="0.4" slices="true"/><flow time="0.4" slices="true" field-strength="rectangle"/>'
    smearctl.run(job, configuration, "--log", "log")
    assert (
        "the same field-strength" in smearctl("report", "log", "--export-openqcd", "ms.dat", status=1).stderr
    )


def test_it_lands_on_the_logged_times(on_device):
    conf = lime.write_gauge(on_device.folder / "conf", fields.thermal_links((3, 2, 4, 3)))
    outcome = on_device.run('<flow time="0.7"/><flow time="0.25" interval="0.1"/><plaquette/>', conf)
    logged = [(record["step"], record["time"]) for record in outcome.events("flow")]
    assert logged == [*enumerate([0, 0.2, 0.4, 0.6, 0.7]), *enumerate([0.7, 0.8, 0.9, 0.95], 4)]
    assert outcome.event("plaquette")["step"] == 7
    fixed = on_device.run('<flow time="0.95" step="0.002" every="25"/>', conf)
    for record in outcome.events("flow"):
        assert record["energy"] == pytest.approx(fixed.event("flow", time=record["time"])["energy"], rel=2e-4)


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("action", ["wilson", "symanzik", "zeuthen"])
def test_links_converge_with_the_tolerance_at_fourth_order(on_device, action, is_open):
    """Steps shrink as the cube root of the tolerance."""
    links = fields.thermal_links((3, 2, 2, 4))
    links = fields.opened(links) if is_open else links
    conf, tolerances = lime.write_gauge(on_device.folder / "conf", links), (1e-5, 1e-8)
    flow = f'<flow time="0.1" action="{action}"'
    outcome = on_device.run(
        branches(*(f'{flow} tolerance="{t}"/>' for t in tolerances), f'{flow} step="5e-5"/>'), conf
    )
    *found, exact = (lime.read_gauge(on_device.folder / f"out/conf.{k}") for k in range(3))
    errors = [abs(result - exact).max() for result in found]
    steps = [record["steps_taken"] for record in outcome.events("scale")[:2]]
    assert errors[0] < tolerances[0]
    assert np.log(errors[0] / errors[1]) / np.log(steps[1] / steps[0]) == pytest.approx(4, abs=0.5)


def test_a_step_beyond_the_tolerance_is_taken_again(on_device):
    """Near a maximum of the action nothing moves, until the links fall away from it within a few steps."""
    links = fields.random_links((2, 2, 2, 2), 2, bias=1e7)
    x = np.indices((2, 2, 2, 2))[::-1]
    for mu in range(1, 4):
        links[..., mu, :, :] *= ((-1) ** x[:mu].sum(axis=0))[..., None, None]
    conf = lime.write_gauge(on_device.folder / "conf", links)
    job = branches(
        '<flow time="1.4" interval="2" tolerance="1e-5"/>', '<flow time="1.4" step="0.001" every="1400"/>'
    )
    adaptive, fixed = on_device.run(job, conf).events("flow", time=1.4)
    assert fixed["plaquette"] > 0.5
    assert_close(adaptive["plaquette"], fixed["plaquette"], 1e-2)


def test_the_clock_goes_on_through_a_file_of_the_same_kind_of_flow(smearctl, configuration):
    smearctl.run('<flow time="0.3" anisotropy="2"/><write-gauge file="flowed"/>', configuration)
    for attributes, start in (('anisotropy="2"', 0.3), ("", 0), ('anisotropy="2" action="zeuthen"', 0)):
        outcome = smearctl.run(f'<flow time="0.02" step="0.02" {attributes}/>', "flowed")
        assert outcome.events("flow")[0]["time"] == start
        assert ("reason" in outcome.event("scale")) == (start == 0)


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ('time="1" every="5"', "give interval"),
        ('time="1" step="0.1" interval="0.5"', "give every"),
        ('time="1" step="0.1" tolerance="1e-5"', "with a fixed step"),
        ('time="1" tolerance="0"', "cannot reach"),
        ('time="1" interval="0"', "positive interval"),
        ('time="1" anisotropy="-2"', "from 0.01"),
        ('time="1e9" interval="1e9"', "the limit is"),
    ],
)
def test_bad_attributes_are_named(smearctl, attributes, cause):
    assert cause in smearctl.check(f"<flow {attributes}/>", status=2).stderr
