"""The layouts that solvers demand of a source (docs/solvers.md), and the names of its files."""

import json
import xml.etree.ElementTree as ET

import numpy as np
import pytest

from support import fields, lime, reference, solvers
from support.batches import last_run, read_logs, statuses
from support.compare import assert_close
from support.slabs import planned

DIMS = (3, 4, 2, 5)
LINKS = {colors: fields.thermal_links(DIMS, colors) for colors in (2, 3)}
SMEAR = '<wuppertal a="0.4" b="0.1" steps="2"/>'
FORMATS = ["scidac", "etmc", "chroma", "milc", "grid", "quda"]


def point(spins=4, colors=3):
    """The smeared source at 1 2 0 3, as [3 spin + colour, t, z, y, x, spin, colour]."""
    unit = reference.unit_source(LINKS[colors], spins, (3, 0, 2, 1))
    return reference.wuppertal(LINKS[colors], unit, 0.4, 0.1, [0, 0, 0], 2)


def write(program, writing, source='at="1 2 0 3"', colors=3, smear=SMEAR, **options):
    conf = lime.write_gauge(program.folder / "conf.12", LINKS[colors])
    return program.run(f"<source {source}>{smear}{writing}</source>", conf, **options)


def written(program, attributes, *arguments, **options):
    write(program, f'<write-source file="out" {attributes}/>', *arguments, **options)
    return lime.unpack(program.folder / "out")


def of_type(records, kind):
    return [record for record in records if record.type == kind]


def shape_of(record):
    return [record.values[key] for key in ("precision", "typesize", "datacount")]


@pytest.mark.parametrize("colors", [3, 2])
def test_chroma_gets_one_propagator(on_back_end, colors):
    records = written(on_back_end, 'format="chroma"', colors=colors)
    assert shape_of(lime.find(records, "scidac-private-record-xml")) == ["D", str(256 * colors**2), "1"]
    expected = solvers.as_propagator(point(colors=colors))
    assert_close(lime.read_fermions(on_back_end.folder / "out").reshape(expected.shape), expected, 1e-14)


@pytest.mark.parametrize(
    ("source", "smear", "kind", "place"),
    [
        ('at="1 2 0 3"', SMEAR, "SHELL_SOURCE", {"t_srce": "1 2 0 3"}),
        ('at="1 2 0 3"', "", "POINT_SOURCE", {"t_srce": "1 2 0 3"}),
        ('type="wall" t="4"', SMEAR, "WALL_SOURCE", {"t_source": "4"}),
    ],
)
def test_chroma_is_told_the_kind_and_place(smearctl, source, smear, kind, place):
    records = written(smearctl, 'format="chroma"', source, smear=smear)
    root = ET.fromstring(lime.find(records, "scidac-record-xml").data)
    assert (root.tag, root.findtext("PropSource/version")) == ("MakeSource", "6")
    assert {e.tag: e.text for e in root.find("PropSource/Source")} == {
        "SourceType": kind,
        "j_decay": "3",
        **place,
    }
    assert root.find("Config_info/smearctl/stages/source") is not None


@pytest.mark.parametrize("spins", [4, 1])
def test_milc_gets_labelled_slices_with_the_spin_fastest(on_device, spins):
    records = written(on_device, 'format="milc"', f'at="1 2 0 3" spins="{spins}"')
    order = [(spin, color) for color in range(3) for spin in range(spins)]
    for (spin, color), record in zip(order, of_type(records, "scidac-record-xml"), strict=True):
        labels = {"version": "1.0", **({"spin": str(spin)} if spins == 4 else {}), "color": str(color)}
        assert ET.fromstring(record.data).tag == "usqcdSourceInfo"
        assert record.values == {**labels, "info": "smearctl"}
    expected = point(spins)[[3 * spin + color for spin, color in order], 3:4]
    assert_close(lime.read_fermions(on_device.folder / "out"), expected, 1e-14)


def test_grid_finds_its_records_in_order(on_device, precision):
    records = written(on_device, f'format="grid" precision="{precision}"')
    order = "scidac-file-xml grid-format scidac-record-xml scidac-private-record-xml"
    order += " ildg-binary-data scidac-checksum"
    assert [record.type for record in records if record.type in order.split()] == order.split()
    numbers = "nd data_start link_trace plaquette checksum scidac_checksuma scidac_checksumb sequence_number"
    assert all(records[2].values[key].isdigit() for key in numbers.split())
    assert [ET.fromstring(record.data).tag for record in records[2:4]] == [
        "FieldMetaData",
        "GenericFieldMetadata",
    ]
    expected = solvers.as_propagator(point())
    found = np.frombuffer(lime.find(records, "ildg-binary-data").data, lime.STORED[precision])
    assert_close(found.reshape(expected.shape), expected, 1e-14 if precision == "double" else 1e-7)


@pytest.mark.parametrize("spins", [4, 1])
def test_quda_gets_one_record_of_all_vectors(on_device, spins):
    records = written(on_device, 'format="quda"', f'at="1 2 0 3" spins="{spins}"')
    assert shape_of(lime.find(records, "scidac-private-record-xml")) == ["D", str(48 * spins), str(3 * spins)]
    expected = np.moveaxis(point(spins), 0, 4)
    assert_close(lime.read_fermions(on_device.folder / "out").reshape(expected.shape), expected, 1e-14)


@pytest.mark.parametrize("colors", [3, 2])
def test_tmlqcd_gets_a_file_for_each_field(on_device, colors):
    writing = '<write-source format="etmc" file="out/s.{number:04}.{t:02}.{field:02}"/><norm/>'
    job = on_device.job(f'<source at="1 2 0 3">{SMEAR}{writing}</source>')
    conf = lime.write_gauge(on_device.folder / "conf.12", LINKS[colors])
    for status in ("ok", "skipped"):
        on_device("run", job, conf, "--device", on_device.device, "--log", "log", "--resume")
        assert statuses(last_run(read_logs(on_device.folder / "log"))) == [status]
    paths = sorted((on_device.folder / "out").iterdir())
    assert [path.name for path in paths] == [f"s.0012.03.{index:02}" for index in range(4 * colors)]
    assert_close(np.concatenate([lime.read_fermions(path) for path in paths]), point(colors=colors), 1e-14)
    assert lime.unpack(paths[0])[0] == ("source-type", b"DiracFermion_Source", lime.BEGINS)


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_is_read_back_and_goes_through_a_pipe(smearctl, tmp_path, form):
    whole = lime.pack(written(smearctl, f'format="{form}"'))
    assert write(smearctl, f'<write-source file="-" format="{form}"/>').raw_stdout == whole
    facts = json.loads(smearctl("info", "--json", "out").stdout)
    assert (facts["solver_format"], facts["checksum"]) == (form, "ok")
    assert ET.fromstring(facts["history"]).find("stages/source/wuppertal").get("b") == "0.1"
    write(
        smearctl,
        '<write-source file="back{field}" extent="full" format="scidac"/>',
        'type="file" file="out"',
        smear="",
    )
    back = np.concatenate([lime.read_fermions(tmp_path / f"back{index}") for index in range(12)])
    assert_close(back, point(), 1e-14)


@pytest.mark.parametrize("origin", FORMATS)
@pytest.mark.parametrize("target", ["milc", "grid", "quda"])
def test_a_stored_source_is_converted_in_any_memory(smearctl, tmp_path, origin, target):
    write(smearctl, f'<write-source file="a" format="{origin}"/><write-source file="b" format="{target}"/>')
    job = f'<source type="file" file="a"><write-source file="c" format="{target}"/></source>'
    for memory in ("1G", planned(smearctl, job, "conf.12")["least"]):
        smearctl.run(job, "conf.12", "--memory", memory, "--overwrite")
        smearctl("diff", "b", "c", "--tolerance", 0)


@pytest.mark.parametrize("target", ["scidac", "etmc"])
def test_milc_labels_give_the_order_of_unlabelled_records(smearctl, tmp_path, target):
    write(smearctl, '<write-source file="a" format="milc"/>')
    job = f'<source type="file" file="a"><write-source file="b" format="{target}"/></source>'
    for memory in ("1G", planned(smearctl, job, "conf.12")["least"]):
        options = "conf.12", "--memory", memory, "--overwrite"
        smearctl.run(job, *options)
        assert_close(lime.read_fermions(tmp_path / "b"), point(), 1e-14)
    piped = smearctl.run(job.replace('"b"', '"-"'), "conf.12").raw_stdout
    assert piped == (tmp_path / "b").read_bytes()


def test_another_order_takes_no_more_memory(smearctl):
    write(smearctl, '<write-source file="a"/>')
    job = '<source type="file" file="a"><write-source file="b" format="{}"/></source>'
    same, other = (planned(smearctl, job.format(form), "conf.12")["least"] for form in ("scidac", "milc"))
    assert other == same


@pytest.mark.parametrize(
    "writing",
    [
        '<write-source file="-" format="milc"/>',
        '<write-source file="-"/><write-source file="b" format="quda"/>',
        '<write-source file="b" format="grid"/><write-source file="-"/>',
    ],
)
def test_whole_fields_are_not_regrouped_while_a_pipe_takes_them(smearctl, writing):
    write(smearctl, '<write-source file="a"/>')
    assert "cannot regroup" in write(smearctl, writing, 'type="file" file="a"', status=1).stderr


@pytest.mark.parametrize("form", FORMATS)
def test_only_the_slices_of_the_source_take_room(smearctl, tmp_path, form):
    smearctl("generate", "unit", 8, 8, 8, 64, "in")
    with (tmp_path / "probe").open("wb") as probe:
        probe.truncate(1 << 20)
    if (tmp_path / "probe").stat().st_blocks > 0:
        pytest.skip("this file system has no holes")
    smearctl.run(f'<source type="wall" t="17"><write-source file="out" format="{form}"/></source>', "in")
    assert 1 <= 512 * (tmp_path / "out").stat().st_blocks / (8**3 * 2304) < 1.2


@pytest.mark.parametrize(
    ("source", "attributes", "cause"),
    [
        ('type="z2" seed="1"', 'file="o" format="chroma"', "not other noise"),
        ('type="z2" seed="1"', 'file="o" format="milc"', "a Dirac field for each spin;"),
        ('at="0 0 0 0" spins="1"', 'file="o" format="chroma"', "Dirac fields"),
        ('at="0 0 0 0" spins="1"', 'file="o" format="grid"', "Dirac fields"),
        ('at="0 0 0 0"', 'file="o" format="grid" extent="slice"', "whole lattice"),
        ('at="0 0 0 0"', 'file="o{field}" format="chroma"', "{field}"),
        ('at="0 0 0 0"', 'file="o{field}" format="milc"', "{field}"),
        ('at="0 0 0 0"', 'file="o{name:04}"', "no number"),
        ('at="0 0 0 0"', 'file="o{t:x}"', "width"),
        ('at="0 0 0 0" other-links="allow"', 'file="o"', "takes no other-links"),
    ],
)
def test_what_a_format_cannot_hold_is_a_job_error(smearctl, source, attributes, cause):
    assert cause in smearctl.check(f"<source {source}><write-source {attributes}/></source>", status=2).stderr


def test_milc_holds_no_su2(smearctl):
    assert (
        "SU(3) only" in write(smearctl, '<write-source file="o" format="milc"/>', colors=2, status=1).stderr
    )


@pytest.mark.parametrize(
    ("name", "pattern", "expected"),
    [
        ("c.7", "{number:04}", "0007"),
        ("c.000120", "{number:04}_{number}", "0120_000120"),
        ("c.12345", "{number:04d}.{step:3}", "12345.000"),
        ("c.0", "{N:03}.{PATH}", "042.00"),
        ("c.100.stout2", "{number}", "100"),
        ("c.100.stout2.ape25.h5", "{number}", "100"),
        ("H101r000n100.hyp1", "{number}", "100"),
        ("H101r000n100", "{number}", "100"),
        ("b6.0_L32_s100", "{number}", "100"),
        ("b6.0_ape_1000", "{number}", "1000"),
        ("run_2.cfg100.lime", "{number}", "100"),
        ("l3264f211b600a.1000", "{number}", "1000"),
        ("links.stout2", "{number}", "2"),
        ("c.100.flow0.5", "{number}", "100"),
        ("c.100.flow.0.5", "{number}", "100"),
        ("conf_32.hmc.0.10", "{number}", "10"),
        ("c.5.wflow_12.25.h5", "{number}", "5"),
        ("c.100.stout2.ape0.25", "{number}", "100"),
        ("conf_b5.7.100", "{number}", "100"),
        ("b6.0_hyp1.5", "{number}", "5"),
        ("ens_1_b6.100", "{number}", "100"),
        ("conf_32_s0.10", "{number}", "10"),
        ("l2464f21b676m005m050a.1002", "{number}", "1002"),
        ("cA211a.30.32.conf.0004", "{number}", "0004"),
    ],
)
def test_numbers_in_paths(smearctl, configuration, name, pattern, expected):
    definitions = ["-D", "N=42", "-D", "PATH={number:02}"]
    log = smearctl.run(f'<write-gauge file="{pattern}"/>', configuration, "--name", name, *definitions)
    assert log.event("output")["path"] == expected


@pytest.mark.parametrize(
    "name",
    [
        "c.100.sm2",
        "c.100.stout_2",
        "b6.0.hyp100",
        "c.100_ape_a0.5",
        "c_100_b5.7",
        "c.5_beta=5.70.h5",
        "u_20_k0.1355",
    ],
)
def test_an_ambiguous_number_is_refused(smearctl, configuration, name):
    outcome = smearctl.run('<write-gauge file="{number}"/>', configuration, "--name", name, status=2)
    assert "ambiguous" in outcome.stderr


def test_field_may_still_be_defined(smearctl):
    conf = lime.write_gauge(smearctl.folder / "conf", LINKS[3])
    log = smearctl.run('<source at="0 0 0 0"><write-source file="{field}"/></source>', conf, "-D", "field=up")
    assert log.event("output")["path"] == "up"
