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
