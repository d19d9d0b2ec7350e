"""Links are checked as they load: of those outside the group, only antiperiodic and open boundaries pass."""

import numpy as np
import pytest

from support import fields, lime, reference
from support.compare import assert_close
from support.slabs import leftovers, planned

DIMS = (3, 4, 2, 6)
SPATIAL = '<ape alpha="0.5" steps="2"/>'
LAST_TIME_LINKS = np.s_[-1, :, :, :, 3]


def with_last_time_links(factor, colors=3):
    links = fields.thermal_links(DIMS, colors)
    links[LAST_TIME_LINKS] *= factor
    return links


@pytest.mark.parametrize("smearing", [SPATIAL, '<stout links="all" rho="0.1" steps="2"/>'])
def test_an_antiperiodic_sign_is_taken_off_and_put_back(on_device, smearing):
    job = smearing + '<plaquette/><polyakov/><topology/><write-gauge file="{name}.out"/>'
    for name, sign in (("periodic", 1), ("antiperiodic", -1)):
        lime.write_gauge(on_device.folder / name, with_last_time_links(sign))
    outcome = on_device.run(job, "periodic", "antiperiodic")
    assert all(record["boundary"] == record["config"] for record in outcome.events("input"))
    for event in ("plaquette", "polyakov", "topology"):
        periodic, antiperiodic = outcome.events(event)
        assert {**antiperiodic, "config": "periodic"} == periodic
    expected = lime.read_gauge(on_device.folder / "periodic.out").copy()
    expected[LAST_TIME_LINKS] *= -1
    assert np.array_equal(lime.read_gauge(on_device.folder / "antiperiodic.out"), expected)


@pytest.mark.parametrize("colors", [2, 3])
def test_spatial_stages_work_on_open_boundaries(on_device, colors):
    links = with_last_time_links(0, colors)
    conf = lime.write_gauge(on_device.folder / "conf", links)
    job = f'<plaquette/>{SPATIAL}<polyakov direction="x"/><write-gauge file="links"/>'
    outcome = on_device.run(job, conf)
    assert outcome.event("input")["boundary"] == "open"

    spatial, temporal_with_zeros = (reference.plaquette(links)[key] for key in ("spatial", "temporal"))
    slices = DIMS[3]
    plaquette = outcome.event("plaquette")
    assert plaquette["spatial"] == pytest.approx(spatial, abs=1e-14)
    assert plaquette["temporal"] == pytest.approx(temporal_with_zeros * slices / (slices - 1), abs=1e-14)
    total = (spatial + temporal_with_zeros) * slices / (2 * slices - 1)
    assert plaquette["total"] == pytest.approx(total, abs=1e-14)

    written = lime.read_gauge(on_device.folder / "links")
    assert np.array_equal(written[..., 3, :, :], links[..., 3, :, :])
    assert_close(written, reference.ape(reference.ape(links, 4, 1), 4, 1), 1e-12)


@pytest.mark.parametrize(
    "stage",
    [
        'ape alpha="0.5" staples="all"',
        'hyp alpha1="0.75" alpha2="0.6" alpha3="0.3"',
        'flow time="0.1" step="0.1"',
        "polyakov ",
        "topology ",
        'wilson-loops max-r="1" max-t="1"',
    ],
)
def test_a_stage_that_would_use_missing_links_is_refused_by_name(smearctl, stage):
    conf = lime.write_gauge(smearctl.folder / "conf", with_last_time_links(0))
    job = f'<write-gauge file="out/links"/><{stage}/><plaquette/>'
    outcome = smearctl.run(job, conf, "--memory", planned(smearctl, job, conf)["least"], status=1)
    assert f"<{stage.split()[0]}>" in outcome.stderr
    assert "open boundaries" in outcome.stderr
    assert not outcome.events("plaquette")
    assert not leftovers(smearctl.folder)


@pytest.mark.parametrize("factor", [-1, 0], ids=["antiperiodic", "open"])
def test_a_header_states_what_its_file_holds(smearctl, factor):
    links = with_last_time_links(factor)
    smearctl.run(
        '<write-gauge file="nersc" format="nersc"/>', lime.write_gauge(smearctl.folder / "conf", links)
    )
    header = (smearctl.folder / "nersc").read_bytes().split(b"END_HEADER")[0].decode()
    stated = dict(line.split(" = ", 1) for line in header.splitlines() if " = " in line)
    assert float(stated["PLAQUETTE"]) == pytest.approx(reference.plaquette(links)["total"], abs=1e-9)
    assert float(stated["LINK_TRACE"]) == pytest.approx(np.einsum("...ii", links).real.mean() / 3, abs=1e-9)
    assert smearctl.run("<plaquette/>", "nersc", "--precision", "single").event("input")["checksum"] == "ok"


@pytest.mark.parametrize(
    ("boundary", "time", "direction", "factor"),
    [
        (1, 2, 1, 1.01),
        (1, 0, 0, np.nan),
        (1, 5, 2, 0),
        (1, 3, 0, -1),
        (1, 3, 3, -1),
        (1, 5, 3, 0),
        (-1, 5, 3, -1),
        (-1, 5, 3, 0),
        (0, 4, 3, 0),
    ],
)
def test_the_first_bad_link_is_named(on_device, boundary, time, direction, factor):
    links = with_last_time_links(boundary)
    links[time, 1, 2:, 1, direction] *= factor
    conf = lime.write_gauge(on_device.folder / "conf", links)
    job = '<plaquette/><write-gauge file="out/links"/>'
    for memory in ("1G", planned(on_device, job, conf)["least"]):
        outcome = on_device.run(job, conf, "--memory", memory, status=1)
        assert f"{'xyzt'[direction]} link at (x, y, z, t) = (1, 2, 1, {time})" in outcome.stderr
        assert "checksum" not in outcome.stderr
        assert not outcome.events("plaquette")
        assert not leftovers(on_device.folder)


def test_a_sign_on_another_slice_is_no_boundary(smearctl):
    conf = lime.write_gauge(smearctl.folder / "conf", np.roll(with_last_time_links(-1), 1, axis=0))
    assert "(0, 0, 0, 0)" in smearctl.run("<plaquette/>", conf, status=1).stderr


def test_damage_is_reported_as_a_wrong_checksum_before_a_bad_link(smearctl, configuration):
    content = bytearray(configuration.read_bytes())
    content[content.index(lime.find(lime.unpack(configuration), "ildg-binary-data").data)] ^= 0x40
    memory = ("--memory", planned(smearctl, "<plaquette/>", configuration)["least"])
    configuration.write_bytes(content)
    for path in (configuration, "-"):
        error = smearctl.run("<plaquette/>", path, *memory, stdin=bytes(content), status=1).event("done")[
            "error"
        ]
        assert error.index("checksum") < error.index("(0, 0, 0, 0)")
    assert "(0, 0, 0, 0)" in smearctl.run("<plaquette/>", configuration, "--ignore-checksum", status=1).stderr
