"""Boundaries in time are told from the links, and rule out the stages that would cross them. Of links outside
the group, only those of antiperiodic and open boundaries pass."""

import numpy as np
import pytest

from support import fields, formats, lime, reference
from support.compare import assert_close
from support.fields import sf_links
from support.model import assert_record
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


def test_no_polyakov_line_winds_around_open_boundaries(smearctl):
    conf = lime.write_gauge(smearctl.folder / "conf", with_last_time_links(0))
    job = '<write-gauge file="out/links"/><polyakov/><plaquette/>'
    memory = planned(smearctl, job, lime.write_gauge(smearctl.folder / "periodic", with_last_time_links(1)))[
        "least"
    ]
    ran = smearctl.run(job, conf, status=1)
    assert not (smearctl.folder / "out").exists()
    piped = smearctl.run(job, "-", "--memory", 2 * memory, stdin=conf.read_bytes(), status=1)
    for outcome in (smearctl.check(job, conf, status=1), ran, piped):
        assert "<polyakov>" in outcome.stderr
        assert "open boundaries" in outcome.stderr
    assert not ran.events("plaquette") + piped.events("plaquette")
    assert not leftovers(smearctl.folder)


def test_a_last_slice_of_zeros_is_damage_and_no_boundary(smearctl):
    links = with_last_time_links(1)
    links[-1] = 0
    assert (
        "damaged"
        in smearctl.run("<polyakov/>", lime.write_gauge(smearctl.folder / "conf", links), status=1).stderr
    )


def assert_plaquette(outcome, spatial, temporal):
    expected = {
        "spatial": spatial.mean(),
        "temporal": temporal.mean(),
        "total": np.r_[spatial, temporal].mean(),
    }
    assert_close([outcome.event("plaquette")[key] for key in expected], list(expected.values()), 1e-13)


SF_KINDS = [("sf", 0), ("sf", 1), ("open-sf", 0), ("open-sf", 1)]


@pytest.mark.parametrize(("boundary", "angles"), SF_KINDS)
def test_spatial_stages_work_on_sf_boundaries(on_device, boundary, angles):
    whole = sf_links(angles, boundary == "sf")
    (on_device.folder / "conf").write_bytes(formats.openqcd_sf(whole))
    spatial, temporal = formats.slice_plaquettes(whole)
    job = f'<plaquette/>{SPATIAL}<write-gauge file="links"/>'
    for memory in (planned(on_device, job, "conf")["least"], "1G"):
        outcome = on_device.run(job, "conf", "--memory", memory, "--overwrite")
        assert outcome.event("input")["boundary"] == boundary
        assert_plaquette(outcome, spatial[:-1], temporal[:-2])
    smeared = reference.ape(reference.ape(whole[:-1], 4, 1), 4, 1)
    assert_close(lime.read_gauge(on_device.folder / "links"), smeared, 1e-12)


@pytest.mark.parametrize(("boundary", "angles"), SF_KINDS)
def test_measurements_keep_within_sf_boundaries(smearctl, boundary, angles):
    whole = sf_links(angles, boundary == "sf")
    content, links = formats.openqcd_sf(whole), whole[:-1]
    (smearctl.folder / "conf").write_bytes(content)
    for name in ("conf", "-"):
        outcome = smearctl.run(
            '<topology slices="true"/><wilson-loops max-r="1" max-t="1"/>', name, stdin=content
        )
        assert_record(outcome.event("topology"), reference.topology(links, margin=2), 1e-12)
        assert_close(
            outcome.event("slices")["charge"], reference.densities(links, has_ends=True)["charge"], 1e-12
        )
        assert_close(outcome.event("wilson-loop")["value"], reference.wilson_loop(links, 1, 1, 2), 1e-13)


@pytest.mark.parametrize(("boundary", "angles"), SF_KINDS)
def test_sf_boundaries_rule_out_stages_also_after_smearing_and_converting(smearctl, boundary, angles):
    (smearctl.folder / "conf").write_bytes(formats.openqcd_sf(sf_links(angles, boundary == "sf")))
    smearctl.run(
        '<write-gauge file="nersc" format="nersc"/><ape alpha="0.5" steps="30"/>'
        '<write-gauge file="smeared" precision="single"/>',
        "conf",
    )
    for name in ("conf", "nersc", "smeared"):
        content = (smearctl.folder / name).read_bytes()
        assert smearctl.run("<plaquette/>", "-", stdin=content).event("input")["boundary"] == boundary
        job = '<write-gauge file="out/links"/><polyakov/>'
        for outcome in (
            smearctl.check(job, name, status=1),
            smearctl.run(job, name, status=1),
            smearctl.run(job, "-", stdin=content, status=1),
        ):
            assert "<polyakov>" in outcome.stderr
            assert "Schroedinger-functional" in outcome.stderr
        assert not leftovers(smearctl.folder)


@pytest.mark.parametrize(
    "whole", [sf_links(1), sf_links(1, False), fields.unit_links((4, 4, 4, 5))], ids=["sf", "open-sf", "cold"]
)
def test_sf_boundaries_are_not_written_in_the_openqcd_format(smearctl, whole):
    content = formats.openqcd_sf(whole)
    (smearctl.folder / "conf").write_bytes(content)
    for name in ("conf", "-"):
        outcome = smearctl("convert", name, "out/links", "--format", "openqcd", stdin=content, status=1)
        assert "Schroedinger-functional" in outcome.stderr
        assert not leftovers(smearctl.folder)


def test_the_header_shows_the_sf_boundary_of_a_unit_field(smearctl):
    (smearctl.folder / "conf").write_bytes(formats.openqcd_sf(fields.unit_links((4, 4, 4, 5))))
    outcome = smearctl.run("<plaquette/>", "conf")
    assert (outcome.event("input")["boundary"], outcome.event("plaquette")["total"]) == ("sf", 1)
    assert "Schroedinger-functional" in smearctl.run('<flow time="0.1"/>', "conf", status=1).stderr


@pytest.mark.parametrize("fixed_start", [True, False])
def test_an_sf_header_still_shows_damage(smearctl, fixed_start):
    whole = sf_links(1, fixed_start)
    header = formats.openqcd_sf(whole)[:24]
    whole[3, 0, 0] = whole[4, 0, 0]
    (smearctl.folder / "conf").write_bytes(header + formats.openqcd_sf(whole)[24:])
    assert "damaged" in smearctl.run("<plaquette/>", "conf", status=1).stderr


@pytest.mark.parametrize("colors", [2, 3])
def test_periodic_fields_are_not_taken_for_sf(smearctl, colors):
    """From random links to nearly unit ones, as in a fixed gauge."""
    periodic = [
        fields.random_links(dims, colors, seed, bias)
        for dims in ((2, 2, 2, 2), (4, 4, 4, 4), (10, 8, 8, 2))
        for seed, bias in enumerate((0, 0, 0, 0.5, 1, 1.5, 2, 3, 5, 50))
    ]
    periodic += [fields.abelian_links((4, 4, 4, 4), [1] * (colors - 1), {(mu, 3): 4 for mu in range(3)})]
    paths = [lime.write_gauge(smearctl.folder / str(i), links) for i, links in enumerate(periodic)]
    assert [record["boundary"] for record in smearctl.run("<polyakov/>", *paths).events("input")] == [
        "periodic"
    ] * len(paths)


def test_hirep_weights_the_plaquettes_of_open_boundaries(smearctl):
    links = with_last_time_links(0)
    spatial, temporal = formats.slice_plaquettes(links)
    stated = (spatial.sum() - spatial[[0, -1]].mean() + temporal.sum()) / (2 * (len(links) - 1))
    (smearctl.folder / "conf").write_bytes(formats.hirep(links, stated=stated))
    outcome = smearctl.run("<plaquette/>", "conf")
    assert outcome.event("input")["boundary"] == "open"
    assert_plaquette(outcome, spatial, temporal[:-1])
    assert (
        "damaged" in smearctl("info", "-", stdin=formats.hirep(links, stated=stated + 3e-6), status=1).stderr
    )


@pytest.mark.parametrize(("colors", "uncounted_slices"), [(2, 2), (3, 0)], ids=["plain", "chirally rotated"])
def test_hirep_pads_sf_boundaries(smearctl, colors, uncounted_slices):
    lattice = sf_links(1, colors=colors)
    lattice[-1, ..., 3, :, :] = np.eye(colors)
    links = np.concatenate([fields.unit_links((4, 6, 4, 1), colors), lattice])
    spatial, temporal = formats.slice_plaquettes(lattice)
    weighted = spatial[1:-1].sum() + temporal[1:-2].sum() + 0.9 * temporal[[0, -2]].sum()
    stated = weighted / (2 * (len(links) - uncounted_slices))
    (smearctl.folder / "conf").write_bytes(formats.hirep(links, stated=stated))
    outcome = smearctl.run(
        "<plaquette/>", "conf", "--memory", planned(smearctl, "<plaquette/>", "conf")["least"]
    )
    assert outcome.event("input")["boundary"] == "sf"
    assert_plaquette(outcome, spatial, temporal[:-1])
    for stage in ('<flow time="0.1"/>', '<polyakov direction="x"/>'):
        assert "no part of its lattice" in smearctl.check(stage, "conf", status=1).stderr

    job, content = '<topology slices="true" margin="1"/>', smearctl("convert", "conf", "-").raw_stdout
    outcome = smearctl.run(job, "conf")
    assert_record(outcome.event("topology"), reference.topology(lattice, margin=1), 1e-12)
    action = reference.densities(lattice, has_ends=True)["action"]
    assert_close(outcome.event("slices")["action"], np.r_[0, action], 1e-10)
    assert "not from a pipe" in smearctl.run(job, "-", stdin=content, status=1).stderr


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
