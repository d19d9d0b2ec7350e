"""HYP on the time links alone, and the Polyakov loop's correlator."""

import numpy as np
import pytest

from support import fields, lime
from support.model import Case, branches

HYP1, HYP2 = 'alpha1="0.75" alpha2="0.6" alpha3="0.3"', 'alpha1="1" alpha2="1" alpha3="0.5"'


@pytest.fixture(scope="module")
def time_links():
    inputs = fields.ensemble((3, 4, 5, 2), (4, 2, 3, 7)) | {
        "open": fields.opened(fields.thermal_links((3, 2, 4, 6)))
    }
    job = branches(
        f'<hyp links="time" {HYP2}/><ape alpha="0.5" steps="2"/><wilson-loops max-r="2" max-t="1"/>',
        f'<hyp links="time" {HYP1} steps="3" projection="max-trace"/>',
        f'<hex links="time" {HYP1}/>',
    )
    return Case(job, inputs)


def test_time_links_get_the_4d_step(on_back_end, precision, time_links):
    time_links.verify(on_back_end, precision)


def test_spatial_links_keep_their_bits(smearctl, configuration):
    smearctl.run(f'<hyp links="time" {HYP2} steps="20"/><write-gauge file="out"/>', configuration)
    before, after = lime.read_gauge(configuration), lime.read_gauge(smearctl.folder / "out")
    assert np.array_equal(before[..., :3, :, :], after[..., :3, :, :])


def test_a_step_that_roughens_them_is_refused(smearctl, configuration):
    job = '<hyp links="time" alpha1="1" alpha2="0" alpha3="0" steps="30"/><plaquette/>'
    smearctl.run(job, configuration)
    assert "is unstable" in smearctl.run(job.replace('"1"', '"1.2"'), configuration, status=2).stderr


def test_the_correlator_is_that_of_the_plain_loops(on_back_end, precision):
    correlator = '<polyakov correlator="true"/>'
    job = f'<polyakov/>{correlator}<ape alpha="0.5"/><polyakov/>{correlator}'
    job += f'<hyp links="time" {HYP1}/>{correlator}'
    Case(job, fields.ensemble((5, 7, 6, 3), (4, 8, 6, 2))).verify(on_back_end, precision)


def test_it_needs_loops_around_time(smearctl, configuration):
    refused = smearctl.run('<polyakov direction="x" correlator="true"/>', configuration, status=2)
    assert 'only for direction="t"' in refused.stderr
