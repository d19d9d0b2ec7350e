"""What the plan refuses before any data is read, and what it records of a job."""

import os
import re
import subprocess

import numpy as np
import pytest

from support import fields, lime
from support.slabs import leftovers

POINTS = '<source at="0 0 0 0; 0 0 0 1">{}</source>'


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ('<write-gauge file="{name}"/>\n<write-gauge file="{name}"/>', "as line 2 does"),
        ('<repeat times="2"><ape alpha="0.5"/><write-gauge file="a"/></repeat>', "{step}"),
        (POINTS.format('<write-source file="a{x}"/>'), "{source}"),
        (POINTS.format('<write-source file="-"/>'), "standard output"),
        ('<repeat times="2000"><repeat times="2000"><repeat times="2000"/></repeat></repeat>', "limit"),
        ('<source type="z2" seed="1" count="1000000"><norm/></source>', "limit"),
        ('<source type="wall" t="0" at="0 0 0 0"/>', "takes no at"),
        ('<source type="z2" seed="1"><write-source file="a{t}"/></source>', "{t}"),
        ('<source type="z2" seed="1"><write-source file="a" extent="slice"/></source>', "volume"),
        ('<source positions="nowhere"/>', "nowhere"),
        ('<write-gauge file="a" format="milc" precision="double"/>', "single"),
        ('<write-gauge file="-" format="nersc"/>', "LIME"),
    ],
)
def test_a_wrong_job_is_refused_without_a_configuration(smearctl, job, cause):
    message = smearctl.check(job, status=2).stderr
    assert re.search(r"job\.xml:\d+: <", message)
    assert cause in message


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ('<source at="0 0 0 0; 0 4 0 0"/>', "y runs from 0 to 3"),
        ('<source type="wall" t="6"/>', "t runs from 0 to 5"),
        ('<source type="file" file="small"/>', "2x2x2x2"),
        ('<wilson-loops max-r="4" max-t="1"/>', "at most 3"),
        ('<write-gauge file="out/milc" format="milc"/>', 'precision="single"'),
    ],
)
def test_a_job_that_does_not_suit_the_lattice_fails_before_computing(smearctl, configuration, job, cause):
    lime.write_fermions(smearctl.folder / "small", [fields.random_fermion((2, 2, 2, 2))])
    job = '<write-gauge file="out/first"/>' + job
    assert cause in smearctl.check(job, configuration, status=1).stderr
    assert cause in smearctl.run(job, configuration, status=1).stderr
    assert not (smearctl.folder / "out").exists()


@pytest.mark.parametrize("use", ["<norm/>", "<radius/>", '<write-source file="out/source"/>'])
def test_an_overflow_leaves_no_result(smearctl, configuration, use):
    job = f"""<plaquette/><write-gauge file="out/links"/>
              <source at="0 0 0 5"><wuppertal a="1e100" b="1e100" steps="4"/>{use}</source>"""
    outcome = smearctl.run(job, configuration, status=1)
    assert "not finite" in outcome.stderr
    assert [record["event"] for record in outcome.log] == ["start", "done"]
    assert not leftovers(smearctl.folder)


def test_a_damaged_stored_source_fails_the_configuration(smearctl, configuration):
    stored = lime.write_fermions(smearctl.folder / "stored", [fields.random_fermion((3, 4, 5, 6))] * 2)
    content = bytearray(stored.read_bytes())
    content[content.rindex(lime.unpack(stored)[-2].data) + 7] ^= 1
    stored.write_bytes(content)
    job = '<source type="file" file="stored"><write-source file="out/copy"/></source>'
    assert "checksum" in smearctl.run(job, configuration, status=1).stderr
    assert not leftovers(smearctl.folder)
    assert smearctl.run(job, configuration, "--ignore-checksum").event("source-file")["checksum"] == "ignored"


def test_a_file_s_history_is_a_job_that_makes_its_links(smearctl, configuration):
    job = """<stout rho="0.1"/><branch><ape alpha="0.1"/></branch>
             <repeat times="3">
               <repeat times="2"><ape staple-weight="0.1" projection="max-trace"/><plaquette/></repeat>
               <write-gauge file="{step}"/><flow time="0.1" step="0.05" label="&lt;"/>
             </repeat>"""
    smearctl.run(job, configuration)
    history = re.search(rb"<stages>(.*?)</stages>", (smearctl.folder / "11").read_bytes())[1].decode()
    smearctl.run(history + '<write-gauge file="again"/>', configuration)
    assert np.array_equal(lime.read_gauge(smearctl.folder / "again"), lime.read_gauge(smearctl.folder / "11"))


def test_a_plan_s_memory_grows_no_faster_than_the_job(smearctl):
    def peak(count):
        job = smearctl.job('<ape alpha="0.5"/><source at="0 0 0 0"/>' * count)
        with smearctl.start("check", job, "--device", "cpu", stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    assert peak(6000) < 4 * peak(1500)


def test_the_fingerprint_follows_what_decides_results(smearctl):
    def fingerprint(job, *arguments, **attributes):
        return re.search(r"fingerprint (\w+)", smearctl.check(job, *arguments, job=attributes).stdout)[1]

    job = '<ape alpha="0.5"/><source positions="points"><write-source file="a"/></source>'
    (smearctl.folder / "points").write_text("0 0 0 0")
    first = fingerprint(job)
    assert fingerprint(job.replace('"0.5"', '"5e-1" steps="1"').replace('"a"', '"b"')) == first
    others = [
        fingerprint(job.replace("0.5", "0.5000000000000001")),
        fingerprint(job, "--precision", "single"),
        fingerprint(job, reconstruct=8),
    ]
    (smearctl.folder / "points").write_text("0 0 0 1")
    assert len({first, *others, fingerprint(job)}) == 5


@pytest.mark.parametrize(
    ("job", "fingerprint"),
    [
        ('<ape alpha="0.9" steps="2" unstable="allow"/><stout rho="0.1"/>', "8b72290e3e5667a1"),
        (
            '<hyp alpha2="0.6" alpha3="0.3" links="spatial"/>'
            '<hex alpha1="0.95" alpha2="0.76" alpha3="0.38"/>',
            "35fcdd07ee3a1d3e",
        ),
        (
            '<flow time="0.4" step="0.2" unstable="allow"/><wilson-loops max-r="2" max-t="3"/>',
            "6e07d7956ef3c1ad",
        ),
        (
            '<source at="0 0 0 0"><wuppertal width="3" steps="2" unstable="allow"/></source>',
            "63751c7e4c42c052",
        ),
    ],
)
def test_fingerprints_are_those_of_the_first_release_with_or_without_permission(smearctl, job, fingerprint):
    for variant in job, re.sub("<(hyp|hex|stout) ", r'<\1 unstable="allow" ', job):
        assert f"fingerprint {fingerprint}" in smearctl.check(variant).stdout


@pytest.mark.parametrize(
    ("times", "stage", "limit"),
    [
        (1000, '<flow time="1000" step="0.001"/>', "2000000 log records"),
        (1000, '<flow time="1000" step="0.001" every="1000000"/>', "50000000 sums"),
        (1000000, '<wilson-loops max-r="3" max-t="6"/>', "2000000 log records"),
        (100000, f'<plaquette label="{"x" * 100000}"/>', "shorter label"),
    ],
    ids=["flow", "unlogged-flow", "loops", "label"],
)
def test_a_job_whose_results_outgrow_memory_is_refused(smearctl, configuration, times, stage, limit):
    job = f'<repeat times="{times}">{stage}</repeat>'
    assert limit in smearctl.check(job, status=2).stderr
    assert limit in smearctl.run(job, configuration, status=2).stderr


def test_results_are_counted_for_every_source_and_on_the_lattice(smearctl):
    lime.write_gauge(smearctl.folder / "long", fields.unit_links((200, 2, 2, 2)))
    job = POINTS.format('<repeat times="300"><radius profile="true"/></repeat>')
    for command in smearctl.check, smearctl.run:
        outcome = command(job, "long", status=None)
        assert outcome.status in (1, 2)
        assert "beyond the limit" in outcome.stderr


def test_the_largest_single_stages_are_within_the_limits(smearctl):
    smearctl.check('<flow time="1000" step="0.001"/>')
    smearctl.check('<wilson-loops max-r="1024" max-t="1024"/>')
    smearctl.check('<repeat times="20"><flow time="1000" step="0.001" every="1000"/></repeat>')
