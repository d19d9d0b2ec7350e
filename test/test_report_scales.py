"""smearctl report: t0 and w0 of an ensemble, however few of the flow's steps are logged."""

import numpy as np
import pytest

from support import fields, lime
from support.made_up_logs import block, flow, report, start, summarise
from support.program import SHIPPED_CONFIGURATION

STEP = 0.02
TIMES = np.round(STEP * np.arange(121), 2)


def curves(count, spread, seed=1):
    """As on a real lattice, t^2 E rises steeply and then goes on nearly straight."""
    a, b = 1 + spread * np.random.default_rng(seed).normal(size=(2, count, 1))
    return 0.13 * a * (1 - np.exp(-6 * TIMES)) ** 2 + 0.18 * b * TIMES + 0.02 * b * TIMES**2


def crossing(times, values):
    (above,) = np.nonzero(values >= 0.3)
    if len(above) == 0:
        return None
    pair = slice(above[0] - 1, above[0] + 1)
    return float(np.interp(0.3, values[pair], times[pair]))


def scales(curve):
    """t0 and w0 of a curve of t^2 E that has every step from the origin."""
    times = TIMES[: len(curve)]
    middles = (times[1:] + times[:-1]) / 2
    w0_squared = crossing(middles, middles * np.diff(curve) / STEP)
    return crossing(times, curve), w0_squared and w0_squared**0.5


def piece(curve, first, last, every):
    """The records of a flow from step `first` to step `last`."""
    steps = sorted({*range(first, last, every), last})
    return flow(TIMES[steps], curve[steps], steps, *scales(curve[: last + 1]))


def reported(smearctl, ensemble, *pieces):
    log = start()
    for number, curve in enumerate(ensemble):
        log += block(f"c.{number}", *(record for steps in pieces for record in piece(curve, *steps)))
    (summary,) = summarise(smearctl, log)["ensembles"]
    return [o for o in summary["observables"] if o["event"] == "scale"]


def means(observables):
    return [observable["mean"] for observable in observables]


@pytest.mark.parametrize("every", [7, 25, 60, 120])
def test_coarse_logs_give_the_scales_of_every_step(smearctl, every):
    ensemble = curves(100, 0.03)
    fine, coarse = (reported(smearctl, ensemble, (0, 120, stride)) for stride in (1, every))
    assert means(fine) == pytest.approx(scales(ensemble.mean(axis=0)), rel=1e-12)
    for exact, found in zip(fine, coarse):
        assert found["mean"] == pytest.approx(exact["mean"], abs=0.1 * exact["error"])
        assert found["error"] == pytest.approx(exact["error"], rel=0.03)


@pytest.mark.parametrize(("key", "last"), [(0, 45), (1, 66)], ids=["t0", "w0"])
def test_configurations_that_fall_short_of_the_reference_still_count(smearctl, key, last):
    ensemble = curves(100, 0.03)
    exact, found = (reported(smearctl, ensemble, (0, last, every))[key] for every in (1, 15))
    assert 5 < found["history"].count(None) < 50
    assert found["count"] == 100
    assert found["mean"] == pytest.approx(exact["mean"], abs=0.2 * exact["error"])


def test_a_scale_that_few_reach_is_null(smearctl):
    t0, _ = reported(smearctl, curves(100, 0.03), (0, 43, 15))
    assert 50 < t0["history"].count(None) < 100
    assert (t0["mean"], t0["error"]) == (None, None)


@pytest.mark.parametrize("every", [1, 8])
def test_a_continued_flow_has_the_scales_of_the_whole(smearctl, every):
    ensemble = curves(50, 0.03)
    whole = reported(smearctl, ensemble, (0, 120, 1))
    found = reported(smearctl, ensemble, *((first, first + 24, every) for first in range(0, 120, 24)))
    assert means(found[:2]) == [None, None]
    for exact, last in zip(whole, found[-2:]):
        assert last["mean"] == pytest.approx(
            exact["mean"], abs=1e-12 if every == 1 else 0.05 * exact["error"]
        )
        assert last["error"] == pytest.approx(exact["error"], rel=0.03)


def test_two_branches_continue_one_flow(smearctl):
    ensemble = curves(5, 0.03)
    found = reported(smearctl, ensemble, (0, 70, 1), (70, 100, 1), (70, 120, 1))
    assert means(found) == pytest.approx(3 * list(scales(ensemble.mean(axis=0))), rel=1e-12)


@pytest.mark.parametrize("every", [1, 20])
def test_a_flowed_file_gives_the_scales_within_its_flow(smearctl, every):
    ensemble = curves(50, 0.03)
    exact = reported(smearctl, ensemble, (0, 120, 1))
    for whole, found in zip(exact, reported(smearctl, ensemble, (30, 120, every))):
        assert found["mean"] == pytest.approx(whole["mean"], abs=0.05 * whole["error"])


@pytest.mark.parametrize("every", [1, 10])
def test_a_scale_before_the_first_record_is_not_interpolated_from_the_origin(smearctl, every):
    ensemble = curves(50, 0.03)
    exact = reported(smearctl, ensemble, (0, 120, 1))
    for whole, found in zip(exact, reported(smearctl, ensemble, (90, 120, every))):
        assert found["mean"] == pytest.approx(whole["mean"], abs=0.15 * whole["error"])
    steps = list(range(90, 121, every))
    unknown = block("c.1", *flow(TIMES[steps], ensemble[0][steps], steps, None, None))
    (summary,) = summarise(smearctl, start() + unknown)["ensembles"]
    assert means(summary["observables"][-2:]) == [None, None]


def test_a_real_coarse_flow_gives_back_its_own_scales(smearctl, tmp_path):
    path = lime.write_gauge(tmp_path / "conf.1", fields.thermal_links((4, 4, 4, 4)))
    run = smearctl.run('<flow time="0.6" step="0.02" every="15" reference="0.002"/>', path)
    (tmp_path / "log").write_text(run.stdout)
    (ensemble,) = report(smearctl, "log")["ensembles"]
    own = run.event("scale")
    assert None not in (own["t0"], own["w0"])
    assert means(ensemble["observables"][-2:]) == pytest.approx([own["t0"], own["w0"]], rel=1e-12)


def real_flow(time, every=1, reference=0.02, more=""):
    return f'<flow time="{time}" step="0.02" every="{every}" reference="{reference}" {more}/>'


def real_scales(smearctl, stages, *paths):
    """Of each `scale` record, after checking that the report of single configurations gives them back."""
    run = smearctl.run(stages, *paths)
    (smearctl.folder / "log").write_text(run.stdout)
    own = [record[key] for record in run.events("scale") for key in ("t0", "w0")]
    rows = [o for ensemble in report(smearctl, "log")["ensembles"] for o in ensemble["observables"]]
    assert means(o for o in rows if o["event"] == "scale") == pytest.approx(own, rel=1e-9)
    return own


@pytest.mark.parametrize("every", [1, 3])
@pytest.mark.parametrize("times", [(0.02, 0.58), (0.1, 0.5), (0.5, 0.1), (0.06,) * 10])
def test_real_flows_in_a_row(smearctl, times, every):
    stages = "".join(real_flow(time, every) for time in times)
    assert all(real_scales(smearctl, stages, SHIPPED_CONFIGURATION)[-2:])


@pytest.mark.parametrize("every", [1, 3])
def test_real_flows_of_files_with_different_flow_times(smearctl, every):
    for name, time in [("a", 0), ("b", 0.02), ("c", 0.5)]:
        smearctl.run(f'{real_flow(time)}<write-gauge file="{name}"/>', SHIPPED_CONFIGURATION)
    found = real_scales(smearctl, real_flow(0.6, every), "a", "b", "c")
    assert all(found[:4]) and found[4:] == [None, None]


def test_a_second_crossing_in_a_flowed_file_is_null(smearctl):
    smearctl.run(real_flow(0.5) + '<write-gauge file="a"/>', SHIPPED_CONFIGURATION)
    assert real_scales(smearctl, real_flow(1, reference=0.04), "a") == [None, None]


@pytest.mark.parametrize("every", [1, 3])
def test_a_scale_with_a_reason_is_null(smearctl, every):
    before = real_flow(0.02) + '<stout rho="0.001"/>'
    stages = before + real_flow(0.6, every) + real_flow(0.1, every)
    assert real_scales(smearctl, stages, SHIPPED_CONFIGURATION)[2:] == [None] * 4

    smearctl.run(f'<write-gauge file="c.1"/>{before}<write-gauge file="c.2"/>', SHIPPED_CONFIGURATION)
    smearctl.run(real_flow(0.6, every), "c.1", "c.2", "--log", "mixed")
    (ensemble,) = report(smearctl, "mixed")["ensembles"]
    t0 = ensemble["observables"][-2]
    assert t0["history"][0] > 0 and (t0["history"][1], t0["mean"]) == (None, None)
