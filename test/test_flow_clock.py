"""A flow goes on from the flow time of its links, within a job and through files."""

import pytest

from support import fields, lime
from support.model import Case
from support.program import SHIPPED_CONFIGURATION

# With this reference, `field` has w0^2 = 0.185 and t0 = 0.261.
REFERENCE = 0.02


@pytest.fixture
def field(smearctl):
    """A constant field does not flow, so t^2 E is a parabola."""
    lime.write_gauge(smearctl.folder / "field", fields.abelian_links((4, 4, 4, 4), (1, -1), {(0, 1): 1}))
    return "field"


def flow(time: float, step: float = 0.02, **others: object) -> str:
    attributes = {"time": time, "step": step, "reference": REFERENCE} | others
    return "<flow" + "".join(f' {key}="{value}"' for key, value in attributes.items()) + "/>"


def write(path: str, format_: str = "ildg") -> str:
    return f'<write-gauge file="{path}" format="{format_}" precision="single"/>'


def start_of(outcome) -> float:
    return outcome.events("flow")[0]["time"]


def scales_of(outcome) -> list:
    last = outcome.events("scale")[-1]
    return [last["t0"], last["w0"]]


@pytest.fixture(scope="module")
def chains():
    stages = f"""
        <branch>{flow(0.1, 0.05)}<plaquette/>
          <branch>{flow(0.3, 0.03, every=4)}</branch>
          <branch><stout rho="0.01"/>{flow(0.2, 0.05)}{flow(0.2, 0.05)}</branch>
          <branch>{flow(0.2, 0.05, action="symanzik")}{flow(0.3, 0.05)}</branch>
          <ape alpha="0.5" steps="0"/>{flow(0, action="symanzik")}{flow(0)}
          <source type="wall" t="0" spins="1"><wuppertal alpha="0.1"/><norm/></source>
          <repeat times="3">{flow(0.1, 0.05)}<branch>{flow(0.05, 0.05, reference=0.005)}</branch></repeat>
        </branch>
        <stout rho="0.01"/>{flow(0.1, 0.05)}{flow(0.3, 0.1)}"""
    return Case(stages, {f"su{colors}": fields.random_links((3, 2, 3, 2), colors) for colors in (2, 3)})


def test_the_clock_follows_the_links_through_a_job(on_device, precision, chains):
    assert all(scales_of(chains.verify(on_device, precision)))


def test_a_divided_flow_gives_the_very_numbers_of_a_whole_one(smearctl):
    def results(stages):
        outcome = smearctl.run(stages, SHIPPED_CONFIGURATION)
        return {r["time"]: (r["step"], r["t2e"]) for r in outcome.events("flow")}, scales_of(outcome)

    whole = results(flow(0.6))
    assert all(whole[1])
    assert results(flow(0.1) + flow(0.5)) == whole
    assert results(flow(0.5) + flow(0.1)) == whole
    assert results(f'<repeat times="30">{flow(0.02)}</repeat>') == whole


@pytest.mark.parametrize("format_", ["ildg", "nersc"])
def test_the_clock_goes_on_through_files(smearctl, field, format_):
    whole = scales_of(smearctl.run(flow(0.4), field))
    first = f'<repeat times="2"><repeat times="2">{flow(0.02)}</repeat></repeat><branch>{flow(1)}</branch>'
    smearctl.run(first + write("a", format_), field)
    smearctl("convert", "a", "b", "--format", format_)
    smearctl.run(flow(0.04, 0.01) + write("c", format_), "b")
    last = smearctl.run(flow(0.28), "c")
    assert start_of(last) == 0.12
    assert scales_of(last) == pytest.approx(whole, rel=1e-5)


@pytest.mark.parametrize(("time", "seen"), [(0.16, "t0 w0"), (0.18, "t0"), (0.24, "t0"), (0.3, "")])
def test_a_crossing_before_the_file_is_null(smearctl, field, time, seen):
    whole = smearctl.run(flow(0.4), field).event("scale")
    smearctl.run(flow(time) + write("a"), field)
    scale = smearctl.run(flow(0.4), "a").event("scale")
    for key in ("t0", "w0"):
        assert scale[key] == (pytest.approx(whole[key], rel=1e-5) if key in seen else None)


def test_a_second_crossing_is_not_taken_for_the_first(smearctl):
    """On thermalised links the slope passes 0.04 in an early peak, falls below it, and rises again."""
    whole = smearctl.run(flow(1.5, 0.05, reference=0.04), SHIPPED_CONFIGURATION)
    assert scales_of(whole)[1] ** 2 < 0.2
    smearctl.run(flow(0.5, 0.05) + write("a"), SHIPPED_CONFIGURATION)
    assert scales_of(smearctl.run(flow(1, 0.05, reference=0.04), "a")) == [None, None]


@pytest.mark.parametrize(
    "before",
    [
        flow(0.1, action="symanzik"),
        flow(0.1) + '<stout rho="0.1"/>',
        f'<repeat times="2">{flow(0.1)}<ape alpha="0.1"/></repeat>',
    ],
)
def test_other_smearing_after_a_flow_leaves_no_scales(smearctl, field, before):
    in_job = smearctl.run(before + write("a") + flow(0.4, label="last"), field)
    for outcome in in_job, smearctl.run(flow(0.4, label="last"), "a"):
        assert outcome.events("flow", label="last")[0]["time"] == 0
        assert scales_of(outcome) == [None, None]
        assert "flowed before" in outcome.event("scale", label="last")["reason"]


def test_a_file_that_was_never_flowed_starts_at_zero(smearctl, field):
    smearctl.run('<stout rho="0.1"/>' + write("a"), field)
    outcome = smearctl.run(flow(0.4), "a")
    assert start_of(outcome) == 0
    assert scales_of(outcome) == pytest.approx(scales_of(smearctl.run(flow(0.4), field)), rel=1e-5)


@pytest.mark.parametrize(
    ("format_", "stages"), [("milc", flow(0.1)), ("nersc", flow(0.001, 0.001) * 100)], ids=["milc", "nersc"]
)
def test_an_incomplete_history_gives_no_scales_without_a_start(smearctl, field, format_, stages):
    smearctl.run(stages + write("a", format_), field)
    smearctl("convert", "a", "b")
    whole = pytest.approx(scales_of(smearctl.run(flow(0.4), field)), rel=1e-5)
    for name in "ab":
        outcome = smearctl.run(flow(0.4), name)
        assert scales_of(outcome) == [None, None]
        assert "start" in outcome.event("scale")["reason"]
        assert scales_of(smearctl.run(flow(0.3, start=0.1), name)) == whole
    smearctl.run(flow(0.02, start=0.1) + write("c"), "a")
    assert scales_of(smearctl.run(flow(0.3), "c")) == whole


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('action="wilson"', 'action="future"'),
        ('step="0.02"', 'step="0.00"'),
        ('times="1000"', 'times="1e99"'),
    ],
)
def test_a_history_that_is_not_understood_gives_no_scales(smearctl, field, old, new):
    smearctl.run(f'<repeat times="1000"><ape alpha="0.01"/></repeat>{flow(0.1)}{write("a")}', field)
    path = smearctl.folder / "a"
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    assert scales_of(smearctl.run(flow(0.4), "a")) == [None, None]


def test_no_number_of_generations_gives_a_wrong_time(smearctl, field):
    name, restated = field, 0
    for generation in range(35):
        outcome = smearctl.run(flow(0.02) + write(f"g{generation}"), name)
        if "reason" in outcome.event("scale"):
            stages = flow(0.02, start=0.02 * generation) + write(f"g{generation}")
            outcome, restated = smearctl.run(stages, name, "--overwrite"), restated + 1
        assert start_of(outcome) == pytest.approx(0.02 * generation)
        name = f"g{generation}"
    assert restated == 1


@pytest.mark.parametrize(("format_", "count"), [("milc", 1), ("nersc", 200), ("ildg", 900)])
def test_unflowed_links_stay_so_however_short_their_history(smearctl, field, format_, count):
    smearctl.run('<stout rho="1e-9"/>' * count + write("a", format_), field)
    smearctl("convert", "a", "b")
    whole = pytest.approx(scales_of(smearctl.run(flow(0.4), field)), rel=1e-4)
    assert [scales_of(smearctl.run(flow(0.4), name)) for name in "ab"] == [whole] * 2


def test_a_start_sets_the_clock(smearctl, field):
    outcome = smearctl.run(flow(0.1) + flow(0.4, start=0, label="again"), field)
    assert outcome.events("flow", label="again")[0]["time"] == 0
    assert all(scales_of(smearctl.run(flow(0.3) + flow(0.1, start=0.3), field)))
    assert "negative" in smearctl.check(flow(0.1, start=-1), status=2).stderr
