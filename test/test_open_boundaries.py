"""Open boundaries: smearing acts as on the mirrored lattice, and means keep a margin from the ends."""

import numpy as np
import pytest

from support import fields, lime
from support.model import Case, branches, measurements
from support.slabs import leftovers


def open_ensemble(*lattices):
    return {name: fields.opened(links) for name, links in fields.ensemble(*lattices).items()}


@pytest.fixture(scope="module")
def smearings():
    stages = branches(
        '<ape alpha="0.5" links="all" steps="3"/>',
        '<ape alpha="0.5" staples="all" projection="max-trace"/>',
        '<stout rho="0.1" links="all" steps="2"/>',
        '<stout rho="0.06" epsilon="-0.25" links="all"/>',
        '<hyp alpha1="0.75" alpha2="0.6" alpha3="0.3" steps="2"/>',
        '<hex alpha1="0.75" alpha2="0.6" alpha3="0.3"/>',
    )
    return Case(stages, open_ensemble((3, 2, 4, 5), (2, 3, 2, 2)))


@pytest.mark.parametrize("reconstruct", [12, 8])
def test_smearing(on_device, precision, smearings, reconstruct):
    outcome = smearings.verify(on_device, precision, reconstruct=reconstruct)
    for record in outcome.events("output"):
        assert not lime.read_gauge(on_device.folder / record["path"])[-1, ..., 3, :, :].any()


@pytest.fixture(scope="module")
def flows_and_measurements():
    stages = branches(
        '<flow time="0.06" step="0.02" every="2" slices="true" reference="0.002"/><plaquette/>',
        '<flow time="0.02" step="0.02" action="symanzik" anisotropy="2" margin="0"/>',
        '<flow time="0.02" step="0.02" action="zeuthen" field-strength="rectangle" margin="3"/>',
        '<topology/><topology field-strength="three-loop" slices="true"/><topology margin="0"/>',
        '<wilson-loops max-r="2" max-t="4"/><wilson-loops max-r="1" max-t="6" margin="0"/>',
    )
    return Case(stages, open_ensemble((3, 2, 3, 7), (2, 2, 2, 12)))


def test_flows_and_measurements(on_device, precision, flows_and_measurements):
    flows_and_measurements.verify(on_device, precision)


@pytest.mark.parametrize(
    "job",
    ['<topology slices="true"/><wilson-loops max-r="2" max-t="2"/><flow time="0"/>', '<flow time="0.3"/>'],
)
def test_a_pipe_gives_the_same_although_it_shows_its_boundary_last(smearctl, job):
    conf = lime.write_gauge(smearctl.folder / "conf", fields.opened(fields.thermal_links((2, 3, 2, 9))))
    piped = measurements(smearctl.run(job, "-", stdin=conf.read_bytes()), "-")
    assert piped
    assert [record | {"config": "conf"} for record in piped] == measurements(
        smearctl.run(job, "conf"), "conf"
    )


@pytest.mark.parametrize(
    "stage", ['topology margin="4"', 'flow time="0.1" margin="5"', 'wilson-loops max-r="1" max-t="4"']
)
def test_margins_must_leave_room(smearctl, stage):
    links = fields.thermal_links((2, 2, 2, 8))
    conf = lime.write_gauge(smearctl.folder / "conf", fields.opened(links))
    job = f'<write-gauge file="out/links"/><{stage}/>'
    for outcome in (
        smearctl.check(job, conf, status=1),
        smearctl.run(job, conf, status=1),
        smearctl.run(job, "-", stdin=conf.read_bytes(), status=1),
    ):
        assert "give a smaller margin" in outcome.stderr
    assert not leftovers(smearctl.folder)


def test_a_periodic_lattice_has_no_margin(smearctl, configuration):
    plain, wide = smearctl.run('<topology/><topology margin="99"/>', configuration).events("topology")
    assert plain == wide


def test_the_wilson_flow_descends_the_action_with_half_weights_at_the_ends(smearctl):
    lime.write_gauge(smearctl.folder / "conf", fields.opened(fields.random_links((3, 3, 3, 4))))
    slices = smearctl.run('<flow time="3" slices="true"/>', "conf").events("slices")
    assert (np.diff([sum(record["action"]) for record in slices]) < 0).all()
