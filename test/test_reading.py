"""Every format, and every quirk of real files, gives the links or fermions that were stored."""

import os

import numpy as np
import pytest

from support import fields, formats, lime
from support.compare import assert_close
from support.lime import Record, pack

DIMS = (2, 4, 6, 8)
SU3, SU2 = fields.thermal_links(DIMS), fields.thermal_links(DIMS, 2)
HOT, UNIT_SU2 = fields.random_links(DIMS), fields.unit_links(DIMS, 2)
EIGHT, PLAIN = lime.gauge_records(SU3), formats.plain_ildg(SU3)
PSI = fields.random_fermion(DIMS)
SIZED = ("--dims", "2,4,6,8")


def edited(records, kind, change):
    return pack(r._replace(data=change(r.data)) if r.type == kind else r for r in records)


def format_xml(change):
    return edited(PLAIN, "ildg-format", change)


def checksum_xml(change):
    return edited(PLAIN, "scidac-checksum", change)


def scidac(*fields_before):
    return pack([*lime.scidac_file_records(DIMS), *fields_before, *formats.scidac_object(SU3, count=4)])


def global_record():
    labels = lime.scidac_field_records("Real", "double", recordtype=1, typesize=144, datacount=4)
    return [*labels, Record("scidac-binary-data", bytes(576)), PLAIN[-1]]


# Double-precision SU3 with a checksum.
LIME_QUIRKS = {
    "eight records": pack(EIGHT),
    "three records": pack(PLAIN),
    "NUL and text after the XML": format_xml(lambda xml: xml + b"\0<lx>9</lx>"),
    "newline before the declaration": format_xml(lambda xml: b"\n" + xml),
    "no declaration": format_xml(lambda xml: xml[xml.index(b"<ildg") :]),
    "unclosed quote, no field": format_xml(
        lambda xml: xml.replace(b"<ildgFormat>", b'<ildgFormat a="b>').replace(
            b"<field>su3gauge</field>", b""
        )
    ),
    "blanks around values": format_xml(lambda xml: xml.replace(b">", b">\n ").replace(b"</", b" \t</")),
    "a comment": format_xml(lambda xml: xml.replace(b"<lx>", b"<!-- <lx>8</lx> --><lx>")),
    "namespace prefix": format_xml(lambda xml: xml.replace(b"<l", b"<i:l").replace(b"</l", b"</i:l")),
    "tagged field": format_xml(lambda xml: xml.replace(b"su3gauge", b"su3gauge#thin")),
    "rows of all": pack(formats.plain_ildg(SU3, rows=3)),
    "0x checksum": checksum_xml(lambda xml: xml.replace(b"<suma>", b"<suma> 0x")),
    "upper-case checksum": checksum_xml(
        lambda xml: xml.upper().replace(b"SUMA", b"suma").replace(b"SUMB", b"sumb")
    ),
    "LFN before the checksum": pack([*PLAIN[:2], Record("ildg-data-lfn", b"name"), PLAIN[2]]),
    "meaningless flags": pack(record._replace(flags=lime.BEGINS) for record in EIGHT),
    "unknown records": pack(
        [Record("xlf-info", b"plaquette = 9"), Record("", b""), *PLAIN, Record("rng", b"\xff" * 9)]
    ),
    "unpadded end": pack(PLAIN).rstrip(b"\0"),
    "stray byte": pack(PLAIN) + b"\n",
    "cut record at the end": pack([*EIGHT, Record("rng", bytes(400))])[:-200],
    "damaged header at the end": pack(EIGHT) + b"?" + pack([Record("rng", bytes(400))])[1:],
    "user record of bytes": edited(EIGHT, "scidac-record-xml", lambda _: b"<\xff\0<"),
    "huge user record": edited(EIGHT, "scidac-record-xml", lambda _: b"<a>" * 500_000),
    "damaged private records": pack(r._replace(data=b"?") if "private" in r.type else r for r in EIGHT),
    "damaged ildg-format beside SciDAC's": edited(EIGHT, "ildg-format", lambda _: b""),
    "SciDAC": scidac(),
    "SciDAC 1.0": scidac().replace(b"recordtype", b"globaldata"),
    "other fields first": scidac(
        *formats.scidac_object(SU3[..., 0, :, :]), *global_record(), *formats.scidac_object(PSI)
    ),
}

# The bytes, the links, how closely they come back, and the options.
FILES = {
    **{name: (content, SU3, 0, ()) for name, content in LIME_QUIRKS.items()},
    "ILDG two rows": (pack(formats.plain_ildg(SU3, rows=2)), SU3, 1e-14, ()),
    "ILDG SU(2) one row": (pack(formats.plain_ildg(SU2, "single", rows=1)), SU2, 1e-7, ()),
    "ILDG SU(2) one row, labelled like four vectors": (
        pack(
            lime.scidac_field_records("Lattice", "double", typesize=32, datacount=4)
            + formats.plain_ildg(SU2, rows=1)
        ),
        SU2,
        1e-14,
        (),
    ),
    "single accuracy in 64 bits": (pack(formats.plain_ildg(SU3.astype(np.complex64))), SU3, 1e-7, ()),
    "bare SU(3)": (pack(PLAIN[1:]), SU3, 0, SIZED),
    "bare SU(2) single": (pack(lime.payload_records("ildg-binary-data", SU2, "single")), SU2, 1e-7, SIZED),
    **{
        f"NERSC {dtype} SU({links.shape[-1]}) {rows} rows": (
            formats.nersc(links, dtype, rows),
            links,
            1e-6,
            (),
        )
        for dtype in (">f8", "<f4")
        for links, rows in ((SU3, 3), (SU3, 2), (SU2, 2), (SU2, 1))
    },
    **{
        f"NERSC {name} {dtype}": (formats.nersc(SU3, dtype, FLOATING_POINT=name), SU3, 1e-7, ())
        for name, dtype in (
            ("IEEE32", ">f4"),
            ("IEEE32", "<f4"),
            ("IEEE64", ">f8"),
            ("IEEE64", "<f8"),
            (None, ">f4"),
        )
    },
    "NERSC five digits": (formats.nersc(SU3, PLAQUETTE=f"{formats.plaquette(SU3):.9f}"[:7]), SU3, 0, ()),
    **{
        f"NERSC plaquette {text}": (formats.nersc(SU3, PLAQUETTE=text), SU3, 0, ())
        for text in (
            f"{formats.plaquette(SU3):.3f}",
            f"{formats.plaquette(SU3):.12f}D+00",
            f"{formats.plaquette(SU3):.3e}".replace("e", "d"),
            "0",
        )
    },
    "NERSC four digits": (formats.nersc(SU2, PLAQUETTE=f"{formats.plaquette(SU2):.9f}"[:6]), SU2, 0, ()),
    "NERSC link trace left at 0": (formats.nersc(SU3, LINK_TRACE="0.0000000000"), SU3, 0, ()),
    "NERSC odd keys": (
        formats.nersc(SU3, A="x = y\nA = z\nfree text", LINK_TRACE="", B="b" * 9000),
        SU3,
        0,
        (),
    ),
    "NERSC without a type": (formats.nersc(SU3, rows=2, DATATYPE=None), SU3, 1e-14, ()),
    "NERSC CRLF": (formats.nersc(SU3).replace(b"\n", b"\r\n", 11), SU3, 0, ()),
    "MILC little": (formats.milc(SU3, "<"), SU3, 1e-7, ()),
    "MILC big": (formats.milc(SU3, ">"), SU3, 1e-7, ()),
}
WITHOUT_CHECKSUM = {
    "ILDG": (pack(PLAIN[:2]), SU3, 0, ()),
    "NERSC": (formats.nersc(SU3, CHECKSUM=None), SU3, 0, ()),
    "NERSC as cuLGT writes it": (formats.nersc(SU3, ">f4", 2, CHECKSUM=0, LINK_TRACE=0), SU3, 1e-6, ()),
    "NERSC of placeholders": (formats.nersc(SU3, CHECKSUM=0, LINK_TRACE=0, PLAQUETTE=0), SU3, 0, ()),
    "MILC sums left at 0": (formats.milc(SU3)[:88] + bytes(8) + formats.milc(SU3)[96:], SU3, 1e-7, ()),
    "ILDG sums left at 0": (checksum_xml(lambda _: b"<suma>0</suma><sumb>0</sumb>"), SU3, 0, ()),
    **{
        f"MILC {header} {order}": (formats.old_milc(SU3, header, order), SU3, 1e-7, ())
        for header in formats.OLD_MILC_HEADERS
        for order in "<>"
    },
    "HiRep SU(3)": (formats.hirep(SU3), SU3, 0, ()),
    "HiRep SU(2) matrices": (formats.hirep(SU2), SU2, 0, ("--input-format", "hirep")),
    "HiRep SU(2) quaternions": (formats.hirep(SU2, quaternions=True), SU2, 1e-14, ()),
    "HiRep unit quaternions": (formats.hirep(UNIT_SU2, quaternions=True), UNIT_SU2, 0, ()),
    "HiRep unit matrices": (formats.hirep(UNIT_SU2), UNIT_SU2, 0, ()),
    "HiRep with four fermions": (formats.hirep(SU2, quaternions=True, auxiliary=True), SU2, 1e-14, ()),
    "openQCD": (formats.openqcd(SU3), SU3, 0, ()),
    "openQCD hot": (formats.openqcd(HOT), HOT, 0, ()),
    "DDalphaAMG": (formats.ddalphaamg(SU3), SU3, 0, ()),
    "DDalphaAMG hot": (formats.ddalphaamg(HOT), HOT, 0, ("--input-format", "ddalphaamg")),
    "su2hmc C": (formats.su2hmc(SU2, ranks=16, seed_bytes=4), SU2, 1e-14, SIZED),
    "su2hmc Fortran": (formats.su2hmc(SU2, ranks=0), SU2, 1e-14, SIZED),
    "su2hmc big-endian": (formats.su2hmc(SU2, order=">"), SU2, 1e-14, SIZED),
}


def check_links(smearctl, case, verdict):
    content, links, tolerance, options = case
    (smearctl.folder / "in").write_bytes(content)
    out = smearctl.run('<write-gauge file="out"/>', "in", *options)
    assert out.event("input")["checksum"] == verdict
    assert_close(lime.read_gauge(smearctl.folder / "out"), links, tolerance)
    piped = smearctl("convert", "-", "-", *options, stdin=content).raw_stdout
    assert np.array_equal(lime.read_gauge(piped), lime.read_gauge(smearctl.folder / "out"))


@pytest.mark.parametrize("name", FILES)
def test_links(smearctl, name):
    check_links(smearctl, FILES[name], "ok")


@pytest.mark.parametrize("name", WITHOUT_CHECKSUM)
def test_links_without_a_checksum(smearctl, name):
    check_links(smearctl, WITHOUT_CHECKSUM[name], "absent")


def test_our_own_checksum_of_0_is_no_placeholder(smearctl, tmp_path):
    smearctl("generate", "unit", 4, 4, 8, 8, "unit")
    smearctl("convert", "unit", "out", "--format", "nersc")
    assert b"CHECKSUM = 00000000" in (tmp_path / "out").read_bytes()
    assert smearctl.run("<plaquette/>", "out").event("input")["checksum"] == "ok"


@pytest.mark.parametrize("write", [formats.openqcd, formats.ddalphaamg, formats.hirep, formats.su2hmc])
def test_reordering_in_pieces_that_split_sites(smearctl, tmp_path, write):
    colors = 2 if write is formats.su2hmc else 3
    links = fields.tile(fields.thermal_links((6, 10, 2, 4), colors), (2, 1, 7 * (5 - colors) // 2, 1))
    (tmp_path / "in").write_bytes(write(links))
    smearctl("convert", "in", "out", "--dims", ",".join(map(str, lime.extents(links))))
    assert_close(lime.read_gauge(tmp_path / "out"), links, 1e-14)


def test_su2hmc_takes_its_size_from_its_name(smearctl, tmp_path):
    links = fields.thermal_links((4, 4, 4, 6), 2)
    name = "config.b170k1780mu0300j000c100s04t06.000596"
    (tmp_path / name).write_bytes(formats.su2hmc(links))
    smearctl("convert", name, "out")
    assert_close(lime.read_gauge(tmp_path / "out"), links, 1e-14)


def etmc_propagator():
    """tmLQCD's, with lx in place of lz, the gauge field's checksum, and two flavours."""
    values = {"field": "diracFermion", "precision": 64, "flavours": 2, "lx": 2, "ly": 4, "lz": 2, "lt": 8}
    return [
        Record("propagator-type", b"DiracFermion_Sink"),
        PLAIN[-1]._replace(type="gauge-scidac-checksum-copy"),
        lime.xml_record("etmc-propagator-format", "etmcFormat", **values),
        *lime.payload_records("scidac-binary-data", PSI, "double"),
        *lime.payload_records("scidac-binary-data", 2 * PSI, "double"),
    ]


def grid_fermion():
    private, user, data, checksum = formats.scidac_object(PSI)
    data, norm = data._replace(type="ildg-binary-data"), Record("FieldNormMetaData", b"<norm2>1</norm2>")
    return [*lime.scidac_file_records(DIMS), Record("grid-format", b""), user, private, data, norm, checksum]


def boxed(lower, upper):
    filled, box = np.zeros_like(PSI), formats.box_slices(lower, upper)
    filled[box] = PSI[box]
    return formats.sub_box(PSI, lower, upper), [filled]


def of_parity(parity):
    return formats.one_parity(PSI, parity), [PSI * formats.parity_mask(PSI, parity)[..., None, None]]


VECTOR_SET = fields.random_fermion(DIMS, spins=12)
SCALAR_SOURCE = formats.scidac_object(PSI[..., 0, 0])

FERMIONS = {
    "colour vectors": (lime.scidac_fermion_records([PSI[..., :1, :]] * 2), [PSI[..., :1, :]] * 2),
    "scalar source first": (
        [*lime.scidac_file_records(DIMS), *SCALAR_SOURCE, *formats.scidac_object(PSI)],
        [PSI],
    ),
    "vector set": (
        [*lime.scidac_file_records(DIMS), *formats.scidac_object(VECTOR_SET, count=3)],
        [VECTOR_SET],
    ),
    "ETMC source": (lime.etmc_fermion_records([PSI]), [PSI]),
    "ETMC propagator": (etmc_propagator(), [PSI, 2 * PSI]),
    "Grid": (grid_fermion(), [PSI]),
    "even": of_parity("even"),
    "odd": of_parity("odd"),
    "slices": boxed((0, 0, 0, 3), (1, 3, 5, 4)),
    "box": boxed((1, 1, 2, 5), (1, 2, 4, 6)),
}


@pytest.mark.parametrize("name", FERMIONS)
def test_fermions(smearctl, tmp_path, name):
    records, expected = FERMIONS[name]
    lime.write(tmp_path / "in", records)
    lime.write_gauge(tmp_path / "links", SU3)
    out = smearctl.run(
        '<source type="file" file="in"><write-source file="out" format="scidac"/></source>', "links"
    )
    assert out.event("source-file")["checksum"] == "ok"
    assert np.array_equal(lime.read_fermions(tmp_path / "out"), expected)
    smearctl("diff", "-", "out", "--tolerance", "0", stdin=pack(records))


@pytest.mark.parametrize("colors", [3, 2])
def test_chroma_propagator_is_smeared_in_its_sink_colour(smearctl, tmp_path, colors):
    links = SU3 if colors == 3 else SU2
    propagator = fields.gaussian((*DIMS[::-1], 4, 4, colors, colors), 5)
    lime.write(tmp_path / "whole", formats.propagator(propagator))
    lime.write_fermions(tmp_path / "column", [propagator[..., 2, :, 1]])
    source = '<source type="file" file="{0}"><wuppertal alpha="0.3"/>'
    source += '<write-source file="{0}.out" format="scidac"/></source>'
    smearctl.run(
        source.format("whole") + source.format("column"), lime.write_gauge(tmp_path / "links", links)
    )
    smeared = lime.read_fermions(tmp_path / "whole.out").reshape(propagator.shape)
    assert_close(smeared[..., 2, :, 1], lime.read_fermions(tmp_path / "column.out")[0], 1e-14)


def test_links_behind_a_record_of_5_gib(smearctl, tmp_path):
    with (tmp_path / "in").open("wb") as file:
        file.write(lime.HEADER.pack(lime.MAGIC, 1, 0, 5 << 30, b"holes"))
        file.seek(5 << 30, os.SEEK_CUR)
        file.write(pack(EIGHT))
    assert np.array_equal(lime.read_gauge(smearctl("convert", "in", "-").raw_stdout), SU3)
    (tmp_path / "in").unlink()
