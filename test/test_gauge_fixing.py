"""Coulomb and Landau gauge. Algorithms end in different Gribov copies, so results are held against the gauge
condition and against invariants, and not link by link."""

import json
import os
import pty
import re
import signal

import numpy as np
import pytest

from support import fields, formats, lime, reference
from support.compare import TOLERANCE, assert_close
from support.model import assert_record
from support.slabs import leftovers, planned, results

DIRECTIONS = {"coulomb": reference.SPACE, "landau": reference.SPACETIME}
THETA = {"double": 1e-14, "single": 1e-11}


@pytest.fixture(params=list(DIRECTIONS))
def gauge(request):
    return request.param


def fixing(gauge, attributes=""):
    stage = f'<gauge-fix type="{gauge}" transform="out/{{name}}.g" {attributes}/>'
    return stage + '<write-gauge file="out/{name}"/>'


def fix(program, job, configurations, *arguments):
    for name, links in configurations.items():
        lime.write_gauge(program.folder / name, links)
    return program.run(job, *configurations, *arguments)


def read_transform(path, links):
    records = lime.unpack(path)
    described = lime.find(records, "scidac-private-record-xml").data.decode()
    letter, colors = re.search(r"<datatype>QDP_([FD])(\d)_ColorMatrix<", described).groups()
    assert "<datacount>1<" in described
    numbers = np.frombuffer(lime.find(records, "scidac-binary-data").data, {"F": ">c8", "D": ">c16"}[letter])
    return numbers.reshape(*links.shape[:4], int(colors), int(colors))


def test_every_slice_meets_the_condition(on_back_end, precision, gauge):
    inputs = fields.ensemble((2, 2, 2, 2), (7, 3, 5, 3), (4, 6, 4, 5))
    for colors in (2, 3):
        inputs[f"unit{colors}"] = fields.unit_links((3, 2, 4, 2), colors)
        inputs[f"random{colors}"] = fields.random_links((5, 4, 7, 3), colors)
        inputs[f"open{colors}"] = fields.opened(fields.thermal_links((3, 4, 2, 7), colors))
    invariants = '<plaquette/><polyakov direction="x"/><topology/>'
    outcome = fix(on_back_end, invariants + fixing(gauge) + invariants, inputs, "--precision", precision)
    for name, links in inputs.items():
        fixed, record = (
            lime.read_gauge(on_back_end.folder / "out" / name),
            outcome.event("gauge-fix", config=name),
        )
        theta = reference.gauge_theta(fixed, DIRECTIONS[gauge])
        assert theta.max() < THETA[precision], name
        expected = theta.max() if gauge == "coulomb" else theta.mean()
        assert_close(record["theta"], expected, THETA[precision] * {"double": 1e-6, "single": 0.1}[precision])
        assert_close(
            record["functional"], reference.gauge_functional(fixed, DIRECTIONS[gauge]), TOLERANCE[precision]
        )
        assert (record["type"], record["iterations"] == 0) == (gauge, name.startswith("unit"))

        g = read_transform(on_back_end.folder / f"out/{name}.g", links)
        assert_close(fixed, fields.transform_links(links, g), TOLERANCE[precision])
        assert_close(
            g @ reference.adjoint(g), np.broadcast_to(np.eye(g.shape[-1]), g.shape), TOLERANCE[precision]
        )
        for event in ("plaquette", "polyakov", "topology"):
            assert_record(*outcome.events(event, config=name), TOLERANCE[precision])


def test_so_does_a_file_in_single_precision(smearctl):
    names = [
        lime.write_gauge(smearctl.folder / str(n), fields.random_links((4, 4, 4, 8), 3, n), "single")
        for n in range(8)
    ]
    for record in smearctl.run('<gauge-fix type="coulomb"/><write-gauge file="out/{name}"/>', *names).events(
        "output"
    ):
        links = lime.read_gauge(smearctl.folder / record["path"]).astype(complex)
        assert reference.gauge_theta(links, reference.SPACE).max() < 1e-14


def test_the_polyakov_loop_and_its_antiperiodic_sign_stay(on_device, gauge):
    links = fields.thermal_links((3, 4, 2, 5))
    signed = links.copy()
    signed[-1, ..., 3, :, :] *= -1
    outcome = fix(on_device, fixing(gauge) + "<polyakov/>", {"periodic": links, "signed": signed})
    found = outcome.event("polyakov", config="signed")
    assert_close(complex(found["re"], found["im"]), reference.polyakov(links), 1e-13)
    expected = lime.read_gauge(on_device.folder / "out/periodic").copy()
    expected[-1, ..., 3, :, :] *= -1
    assert np.array_equal(lime.read_gauge(on_device.folder / "out/signed"), expected)


def test_a_pure_gauge_field_comes_back_to_unit_links(on_device, gauge):
    inputs = {
        f"{colors}.{seed}": fields.transform_links(
            fields.unit_links(dims, colors), fields.gauge_transformation(dims, colors, seed)
        )
        for colors in (2, 3)
        for seed, dims in enumerate([(2, 2, 2, 2), (5, 7, 3, 4), (12, 8, 10, 6)])
    }
    centre = np.exp(2j * np.pi / 3 * np.random.default_rng(1).integers(3, size=(4, 4, 4, 4, 1, 1))) * np.eye(
        3
    )
    inputs["on a saddle"] = fields.transform_links(fields.unit_links((4, 4, 4, 4)), centre)
    fix(on_device, fixing(gauge, 'tolerance="1e-24"'), inputs)
    for name in inputs:
        fixed = lime.read_gauge(on_device.folder / "out" / name)
        expected = fields.unit_links(lime.extents(fixed), fixed.shape[-1])
        if gauge == "coulomb":  # one rotation stays free on each slice
            expected[..., 3, :, :] = fixed[:, :1, :1, :1, 3]
        assert_close(fixed, expected, 1e-10)


def test_fixed_links_are_a_maximum_and_stay_as_they_are(smearctl, configuration, gauge):
    smearctl.run(fixing(gauge), configuration)
    again = smearctl.run(fixing(gauge), "out/conf.1", "--name", "again")
    assert again.event("gauge-fix")["iterations"] == 0
    fixed = lime.read_gauge(smearctl.folder / "out/conf.1")
    assert_close(lime.read_gauge(smearctl.folder / "out/again"), fixed, 1e-14)
    for seed in range(5):
        nudged = fields.transform_links(fixed, fields.group_elements(fixed.shape[:4], 3, seed, bias=100))
        assert reference.gauge_functional(nudged, DIRECTIONS[gauge]) < again.event("gauge-fix")["functional"]


@pytest.mark.parametrize("fixed_start", [True, False], ids=["sf", "open-sf"])
def test_sf_boundaries_stay_fixed_in_coulomb_gauge(smearctl, fixed_start):
    whole = fields.sf_links(1, fixed_start)
    content = formats.openqcd_sf(whole)
    (smearctl.folder / "conf").write_bytes(content)
    for name in ("conf", "-"):
        smearctl.run(fixing("coulomb"), name, "--name", "x", "--overwrite", stdin=content)
        g = read_transform(smearctl.folder / "out/x.g", whole[:-1])
        expected = fields.transform_links(
            whole, np.concatenate([g, np.broadcast_to(np.eye(3), g[:1].shape)])
        )[:-1]
        fixed = lime.read_gauge(smearctl.folder / "out/x")
        assert_close(fixed, expected, 1e-13)
        assert reference.gauge_theta(fixed, reference.SPACE).max() < 1e-14
        assert not fixed_start or np.array_equal(g[0], np.broadcast_to(np.eye(3), g[0].shape))
    converted = smearctl(
        "convert", "-", "-", "--format", "ildg", stdin=(smearctl.folder / "out/x").read_bytes()
    )
    for name in ("out/x", "-"):
        found = smearctl.run("<plaquette/>", name, stdin=converted.raw_stdout)
        assert found.event("input")["boundary"] == ("sf" if fixed_start else "open-sf")
        assert_record(found.event("plaquette"), reference.plaquette(whole[:-1], 0), 1e-13)
    if not fixed_start:  # unlike openQCD's format, this one is not spooled
        piped = smearctl("convert", "conf", "-").raw_stdout
        assert (
            "would lose" in smearctl.run(fixing("coulomb"), "-", "--name", "y", stdin=piped, status=1).stderr
        )
    assert "Schroedinger-functional" in smearctl.run(fixing("landau"), "conf", status=1).stderr


def test_no_bit_depends_on_slabs_threads_or_a_pipe(on_device, precision, gauge):
    conf = lime.write_gauge(on_device.folder / "conf", fields.thermal_links((5, 8, 7, 70)))
    job, options = fixing(gauge, 'tolerance="1e-12"'), ("--precision", precision, "--name", "x")
    plan = planned(on_device, job, conf, *options)
    expected = results(on_device, on_device.run(job, conf, *options))
    for memory, threads in ((plan["least"], 1), ((plan["least"] + plan["memory"]) // 2, 3)):
        limits = ("--memory", memory, "--threads", threads)
        assert results(on_device, on_device.run(job, conf, *options, *limits)) == expected
        assert (
            results(on_device, on_device.run(job, "-", *options, *limits, stdin=conf.read_bytes()))
            == expected
        )


def test_coulomb_gauge_takes_the_same_memory_at_ten_times_the_slices(smearctl):
    def plan(extent):
        smearctl("generate", "unit", 16, 16, 16, extent, "conf", "--overwrite")
        return planned(smearctl, fixing("coulomb"), "conf")

    short, long = plan(32), plan(320)
    assert (short["memory"], short["least"]) == (long["memory"], long["least"])


def test_a_slice_that_does_not_converge_is_started_again(on_device):
    """Half the first starts miss the limit. A second start is another draw, and often a luckier one."""
    inputs = {str(seed): fields.random_links((6, 6, 6, 2), 2, seed) for seed in range(24)}
    needed = [
        r["iterations"] for r in fix(on_device, '<gauge-fix type="coulomb"/>', inputs).events("gauge-fix")
    ]
    limit = int(np.median(needed))
    outcome = on_device.run(fixing("coulomb", f'max-iterations="{limit}"'), *inputs, status=None)
    restarted = [record["config"] for record in outcome.events("gauge-fix") if record["iterations"] > limit]
    assert restarted
    for name in restarted:
        assert (
            reference.gauge_theta(lime.read_gauge(on_device.folder / "out" / name), reference.SPACE).max()
            < 1e-14
        )


def test_a_slice_that_still_does_not_converge_is_named(on_device, gauge):
    links = fields.unit_links((4, 4, 4, 6))
    links[3] = fields.random_links((4, 4, 4, 1))
    lime.write_gauge(on_device.folder / "conf", links)
    error = on_device.run(fixing(gauge, 'max-iterations="5"'), "conf", status=1).event("done")["error"]
    assert re.search(
        f"time slice {'3' if gauge == 'coulomb' else '[0-5]'} has theta [-.e0-9]+ after 5 iterations", error
    )
    assert not leftovers(on_device.folder)


def test_a_tolerance_is_one_that_can_be_reached(smearctl, configuration):
    job = '<gauge-fix type="landau" tolerance="1e-20"/>'
    assert smearctl.run(job, configuration).event("gauge-fix")["theta"] < 1e-20
    single = smearctl.run(job, configuration, "--precision", "single")
    assert single.event("start")["job"][0]["tolerance"] == THETA["single"]
    assert "1e-26" in smearctl.check('<gauge-fix type="landau" tolerance="0"/>', status=2).stderr


def test_it_is_no_smearing_step_and_leaves_the_flow_clock_running(smearctl, configuration):
    flow = '<flow time="0.1" step="0.05"/>'
    outcome = smearctl.run(flow + fixing("landau") + flow, configuration)
    assert [(r["step"], r["time"]) for r in outcome.events("flow")][3] == (2, 0.1)
    assert smearctl.run(flow, "out/conf.1").events("flow")[0]["time"] == 0.1
    history = json.loads(smearctl("info", "--json", "out/conf.1").stdout)["history"]
    assert '<gauge-fix type="landau" tolerance="1e-14" max-iterations="50000"/>' in history


def test_the_transform_is_an_output_like_any_other(smearctl, configuration):
    job, arguments = fixing("coulomb"), (configuration, "--log", "log", "--resume")

    def statuses():
        return [
            r["status"] for r in map(json.loads, (smearctl.folder / "log").open()) if r["event"] == "done"
        ]

    smearctl.run(job, *arguments)
    path = smearctl.folder / "out/conf.1.g"
    facts, content = json.loads(smearctl("info", "--json", path).stdout), path.read_bytes()
    assert (facts["kind"], facts["checksum"]) == ("transform", "ok")
    smearctl.run(job, *arguments)
    path.write_bytes(content[:5000] + bytes(8) + content[5008:])
    smearctl.run(job, *arguments)
    assert (statuses(), path.read_bytes()) == (["ok", "skipped", "ok"], content)
    assert (
        "no record of fermions"
        in smearctl.run(f'<source type="file" file="{path}"/>', configuration, status=1).stderr
    )


@pytest.mark.parametrize("kind", ["ildg", "nersc", "milc"])
def test_a_smeared_source_is_taken_only_in_its_own_gauge(smearctl, configuration, kind):
    def source(name):
        return f'<source at="0 0 0 0"><wuppertal alpha="1"/><write-source file="{name}"/></source>'

    def fixed(gauge):
        return f'<gauge-fix type="{gauge}"/><write-gauge file="{gauge}" format="{kind}" precision="single"/>'

    job = f"{source('unfixed')}<branch>{fixed('coulomb')}{source('with')}</branch>{fixed('landau')}"
    smearctl.run(job, configuration)
    smearctl.run(source("on") + '<ape alpha="0.5"/><write-gauge file="smeared"/>', "coulomb")
    # A MILC file has no room to say how its gauge was fixed.
    in_coulomb_gauge = ["on"] if kind == "milc" else ["on", "with"]
    fitting = {"conf.1": ["unfixed"], "coulomb": in_coulomb_gauge, "smeared": in_coulomb_gauge, "landau": []}
    for stored in ("unfixed", "with", "on"):
        job = f'<source type="file" file="{stored}"><norm/></source>'
        for links, sources in fitting.items():
            outcome = smearctl.run(job, links, status=int(stored not in sources))
            assert ("another gauge" in outcome.stderr) == (stored not in sources)
        assert "another gauge" in smearctl.run('<gauge-fix type="coulomb"/>' + job, "conf.1", status=1).stderr


def test_progress_shows_and_a_signal_is_heeded(smearctl, gauge):
    smearctl("generate", "random", 24, 24, 24, 8, "conf")
    terminal, stderr = pty.openpty()
    arguments = ("run", smearctl.job(fixing(gauge)), "conf", "--device", "cpu", "--threads", 1)
    with smearctl.start(*arguments, stderr=stderr) as process:
        os.close(stderr)
        shown = b""
        while len(set(re.findall(rb"(\d+)%", shown))) < 3:
            shown += os.read(terminal, 4096)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 75
    os.close(terminal)
    assert not leftovers(smearctl.folder)
