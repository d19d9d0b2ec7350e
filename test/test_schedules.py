"""However the passes are scheduled, a job gives the same bits; and it pays only for what it uses."""

import random

import pytest

from support import fields, lime
from support.slabs import planned, random_job, results

HYP = '<hyp alpha1="0.75" alpha2="0.6" alpha3="0.3"/><plaquette/><write-gauge file="out/links"/>'


@pytest.mark.parametrize("seed", range(30))
def test_any_job_gives_the_same_bits_in_any_memory(on_device, seed):
    chance = random.Random(seed)
    extent = chance.choice([5, 12, 23, 40])
    links, is_open = fields.thermal_links((2, 3, 2, extent), 2 + seed % 2), seed % 3 == 0
    conf = lime.write_gauge(on_device.folder / "conf", fields.opened(links) if is_open else links)
    job = random_job(chance, extent, is_open)
    plan = planned(on_device, job, conf)
    expected = results(on_device, on_device.run(job, conf))
    for memory in (plan["least"], chance.randint(plan["least"], plan["memory"])):
        assert results(on_device, on_device.run(job, conf, "--memory", memory)) == expected, job


def test_4d_smearing_takes_the_same_memory_at_ten_times_the_slices(smearctl):
    def plan(extent):
        smearctl("generate", "unit", 16, 16, 16, extent, "conf", "--overwrite")
        assert "wavefront" in smearctl.check(HYP, "conf", "--device", "cpu").stdout
        return planned(smearctl, HYP, "conf")

    short, long = plan(16), plan(160)
    assert (short["memory"], short["least"]) == (long["memory"], long["least"])


def test_a_pipe_says_why_it_cannot_stream_4d_smearing(smearctl):
    conf = lime.write_gauge(smearctl.folder / "conf", fields.unit_links((2, 2, 2, 32)))
    least = planned(smearctl, HYP, conf)["least"]
    assert "of a pipe" in smearctl.run(HYP, "-", "--memory", least, stdin=conf.read_bytes(), status=1).stderr


def test_unused_smearing_costs_nothing(smearctl):
    links = fields.thermal_links((2, 2, 2, 16))
    links[-1, ..., 3, :, :] = 0
    conf = lime.write_gauge(smearctl.folder / "open", links)
    used = '<ape alpha="0.5"/><plaquette/>'
    unused = '<branch><hyp alpha1="0.75" alpha2="0.6" alpha3="0.3"/></branch>'
    source = '<source type="z2" seed="1"><wuppertal alpha="1" steps="1000000"/></source>'
    padded = f'{unused}{used}<stout rho="0.1" links="all" steps="1000000"/>{source}'
    assert planned(smearctl, padded, conf) == planned(smearctl, used, conf)
    assert smearctl.run(padded, conf).event("done")["stages"]["stout"] == 0


def test_smearing_after_the_last_use_of_a_source_is_left_out(smearctl, configuration):
    job = '<source type="z2" seed="1"><norm/><wuppertal alpha="1" steps="1000000"/></source>'
    assert smearctl.run(job, configuration).event("done")["stages"]["wuppertal"] == 0


def test_a_bad_link_in_a_margin_is_blamed_on_the_file(smearctl):
    links = fields.thermal_links((2, 2, 2, 32))
    links[-1, 0, 1, 0, 3] = 0
    conf = lime.write_gauge(smearctl.folder / "conf", links)
    job = '<stout rho="0.1" links="all" steps="2"/><plaquette/>'
    outcome = smearctl.run(job, conf, "--memory", planned(smearctl, job, conf)["least"], status=1)
    assert "(0, 1, 0, 31) is not an SU(3) matrix" in outcome.stderr
