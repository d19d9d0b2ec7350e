"""Links in openQCD's format: their order, the header's plaquette, and resuming without a history."""

import itertools
import os

import numpy as np
import pytest

from support import fields, formats, lime, reference
from support.batches import contents, last_run, read_logs, statuses, write_configuration, write_ensemble
from support.compare import TOLERANCE, assert_close, assert_in_group
from support.program import select
from support.slabs import leftovers, planned, results

DIMS = (4, 2, 6, 12)
WRITE = '<write-gauge file="out/{name}" format="openqcd"/>'
SMEARINGS = {
    "none": ("", lambda links: links),
    "spatial": ('<ape alpha="0.5"/>', lambda links: reference.ape(links, 4, 1)),
    "4d": ('<stout links="all" rho="0.1"/>', lambda links: reference.stout(links, 0.1, reference.SPACETIME)),
}
LAST_TIME_LINKS = {"periodic": 1, "antiperiodic": -1, "open": 0}
CASES = list(itertools.product(LAST_TIME_LINKS, SMEARINGS))


def with_boundary(boundary, dims=DIMS):
    links = fields.thermal_links(dims)
    links[-1, ..., 3, :, :] *= LAST_TIME_LINKS[boundary]
    return links


def imported(path, is_open=False):
    """The links, after the checks of openQCD's import_cnfg, and one of their unitarity."""
    links, stated = formats.read_openqcd(path.read_bytes())
    assert stated == pytest.approx(formats.plaquette(links), rel=128 * np.finfo(float).eps, abs=0)
    if is_open:
        assert not links[-1, ..., 3, :, :].any()
    assert_in_group(links[:-1], 1e-14)
    assert_in_group(links[-1, ..., : 3 if is_open else 4, :, :], 1e-14)
    return links


@pytest.mark.parametrize("stored", ["double", "single"])
@pytest.mark.parametrize(("boundary", "smearing"), CASES)
def test_links_are_in_the_group_and_have_no_sign(on_back_end, precision, stored, boundary, smearing):
    stage, smear = SMEARINGS[smearing]
    conf = lime.write_gauge(on_back_end.folder / "conf", with_boundary(boundary), stored)
    on_back_end.run(stage + WRITE, conf, job={"precision": precision})
    expected = reference.through_mirror(smear, with_boundary("open" if boundary == "open" else "periodic"))
    is_rounded = stored == "single" or (precision == "single" and stage)
    found = imported(on_back_end.folder / "out/conf", boundary == "open")
    assert_close(found, expected, TOLERANCE["single" if is_rounded else "double"])


@pytest.mark.parametrize(("boundary", "smearing"), CASES)
def test_the_bytes_do_not_depend_on_the_schedule(on_device, precision, boundary, smearing):
    job, options = SMEARINGS[smearing][0] + WRITE, {"job": {"precision": precision}}
    conf = lime.write_gauge(on_device.folder / "conf", with_boundary(boundary))
    expected = results(on_device, on_device.run(job, conf, **options))
    plan = planned(on_device, job, conf, **options)
    assert planned(on_device, job, conf, "--memory", plan["least"], **options)["slabs"] > 1
    for memory in (plan["least"], (plan["least"] + plan["memory"]) // 2):
        assert results(on_device, on_device.run(job, conf, "--memory", memory, **options)) == expected
    piped = ("-", "--name", "conf", *(("--memory", plan["least"]) if smearing != "4d" else ()))
    assert results(on_device, on_device.run(job, *piped, stdin=conf.read_bytes(), **options)) == expected


def test_memory_does_not_grow_with_the_time_extent(smearctl):
    least = []
    for slices in (12, 48):
        conf = lime.write_gauge(smearctl.folder / "conf", fields.unit_links((4, 4, 4, slices)))
        least.append(planned(smearctl, SMEARINGS["4d"][0] + WRITE, conf)["least"])
    assert least[0] == least[1]


@pytest.mark.parametrize("dims", [(2, 2, 2, 2), DIMS, (16, 18, 16, 2)])
@pytest.mark.parametrize("boundary", ["periodic", "open"])
def test_a_file_comes_back_as_it_was(smearctl, boundary, dims):
    """The largest slices are moved in pieces, which end within a link."""
    content = formats.openqcd(with_boundary(boundary, dims))
    (smearctl.folder / "conf").write_bytes(content)
    smearctl("convert", "conf", "copy", "--format", "openqcd")
    imported(smearctl.folder / "copy", boundary == "open")
    copy = (smearctl.folder / "copy").read_bytes()
    assert (copy[:16], copy[24:]) == (content[:16], content[24:])


def test_the_logged_checksum_is_that_of_reading(smearctl):
    conf = lime.write_gauge(smearctl.folder / "conf", with_boundary("antiperiodic"), "single")
    written = smearctl.run(WRITE, conf).event("output")
    read = smearctl.run("<plaquette/>", "out/conf")
    assert (written["format"], read.event("input")["format"]) == ("openqcd", "openqcd")
    assert written["checksums"] == [read.event("done")["input_checksum"]]


@pytest.mark.parametrize(
    ("dims", "colors", "precision", "cause"),
    [
        (DIMS, 2, "double", "SU(3) only"),
        ((2, 3, 2, 4), 3, "double", "2x3x2x4 has an odd one"),
        ((2, 2, 2, 5), 3, "double", "2x2x2x5 has an odd one"),
        (DIMS, 3, "single", "double precision only"),
    ],
)
def test_what_the_format_cannot_hold_is_refused(smearctl, dims, colors, precision, cause):
    conf = lime.write_gauge(smearctl.folder / "conf", fields.unit_links(dims, colors))
    job = f'<write-gauge file="out/links" format="openqcd" precision="{precision}"/>'
    assert cause in smearctl.check(job, conf, status=2 if precision == "single" else 1).stderr
    options = ("--format", "openqcd", "--precision", precision)
    assert cause in smearctl("convert", conf, "out/links", *options, status=1).stderr
    assert not leftovers(smearctl.folder)


def test_standard_output_is_refused(smearctl):
    conf = lime.write_gauge(smearctl.folder / "conf", fields.unit_links(DIMS))
    outcome = smearctl("convert", conf, "-", "--format", "openqcd", status=2)
    assert "openqcd header holds the plaquette" in outcome.stderr
    assert not outcome.raw_stdout


class Resumed:
    """A finished run over two configurations, of which `output` is the first one's."""

    def __init__(self, smearctl):
        self.smearctl, self.log = smearctl, smearctl.folder / "log"
        self.inputs = write_ensemble(smearctl.folder, (1, 2))
        self.output = smearctl.folder / "out/conf.1"
        assert self.resume() == ["ok", "ok"]
        self.files = contents(self.output.parent)

    def resume(self, alpha=0.5):
        job = f'<ape alpha="{alpha}"/><plaquette/>{WRITE}'
        self.smearctl.run(job, *self.inputs, "--log", self.log, "--resume", status=None)
        return statuses(last_run(read_logs(self.log)))

    def is_whole(self):
        return contents(self.output.parent) == self.files


@pytest.fixture
def resumed(smearctl):
    return Resumed(smearctl)


def test_finished_outputs_are_skipped_also_when_touched(resumed):
    os.utime(resumed.output)
    assert resumed.resume() == ["skipped", "skipped"]


@pytest.mark.parametrize("damage", ["removed", "truncated", "flipped"])
def test_a_damaged_output_is_made_again(resumed, damage):
    content = bytearray(resumed.output.read_bytes())
    content[-8] ^= 1
    resumed.output.write_bytes(content[:1000] if damage == "truncated" else content)
    if damage == "removed":
        resumed.output.unlink()
    assert resumed.resume() == ["ok", "skipped"]
    assert resumed.is_whole()
    assert len(select(read_logs(resumed.log), "plaquette")) == 2


def test_outputs_that_were_published_but_not_logged_are_taken_over(resumed):
    resumed.log.unlink()
    assert resumed.resume() == ["ok", "ok"]
    assert resumed.is_whole()


def test_a_repaired_input_replaces_its_output(resumed):
    write_configuration(resumed.smearctl.folder / resumed.inputs[0], seed=9)
    assert resumed.resume() == ["ok", "skipped"]
    assert resumed.output.read_bytes() != resumed.files["conf.1"]


@pytest.mark.parametrize("has_log", [True, False])
def test_the_outputs_of_another_job_are_kept(resumed, has_log):
    if not has_log:
        resumed.log.unlink()
    assert resumed.resume(alpha=0.4) == ["failed", "failed"]
    assert resumed.is_whole()


def test_another_file_in_the_place_of_an_output_is_kept(resumed):
    """It has the same header, being the same field in another gauge."""
    links, _ = formats.read_openqcd(resumed.files["conf.1"])
    other = formats.openqcd(fields.transform_links(links, fields.gauge_transformation(lime.extents(links))))
    other = resumed.files["conf.1"][:24] + other[24:]
    resumed.output.write_bytes(other)
    assert resumed.resume() == ["failed", "skipped"]
    assert "--overwrite" in select(read_logs(resumed.log), "done", status="failed")[0]["error"]
    assert resumed.output.read_bytes() == other
