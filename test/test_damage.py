"""No bad file gets through, and each refusal names its cause."""

import gzip
import random
import struct

import numpy as np
import pytest

from support import fields, formats, lime
from support.lime import Record, pack
from support.program import parse_log

DIMS = (2, 2, 2, 4)
SU3, SU2 = fields.thermal_links(DIMS), fields.thermal_links(DIMS, 2)
PSI = fields.random_fermion(DIMS)
EIGHT, PLAIN = lime.gauge_records(SU3), formats.plain_ildg(SU3)
HUGE_RECORD = lime.HEADER.pack(lime.MAGIC, 1, 0, 2**64 - 8, b"xlf-info")
SIZED = ("--dims", "2,2,2,4")


def with_link(value):
    links = SU3.copy()
    links[3, 1, 0, 1, 2] = value
    return pack(lime.gauge_records(links))


def with_dims(content, *dims):
    return content[:4] + struct.pack("<4i", *dims) + content[20:]


REFUSED = {
    "empty": (b"", "is empty"),
    "text": (b"some words\n" * 99, "not in a known format"),
    "compressed": (b"\x1f\x8b" + bytes(999), "zcat"),
    "no size": (pack(PLAIN[1:]), "--dims"),
    "su2hmc without a size": (formats.su2hmc(SU2), "--dims"),
    "su2hmc of another size": (formats.su2hmc(SU2), "other --dims", "--dims", "2,2,2,2"),
    "SU(4)": (pack(formats.plain_ildg(fields.unit_links(DIMS, 4))), "su4gauge"),
    "bare SU(4)": (pack(formats.plain_ildg(fields.unit_links(DIMS, 4))[1:]), "another group", *SIZED),
    "label against length": (pack(PLAIN).replace(b">64<", b">32<"), "contradicts"),
    "two shapes": (pack(EIGHT).replace(b">2 2 2 4<", b">4 2 2 2<"), "both 2x2x2x4 and 4x2x2x2"),
    "one part": (pack(EIGHT).replace(b"<volfmt>0", b"<volfmt>2"), "multi-part"),
    "fermions": (pack(lime.scidac_fermion_records([PSI])), "not a gauge field"),
    "two fields": (pack(EIGHT + EIGHT[2:]), "second gauge field"),
    "two fields without checksums": (pack(PLAIN[:2] * 2), "second gauge field"),
    "a second field behind damage": (pack(EIGHT) + b"\n" + pack(EIGHT), "damaged in the header of record 9"),
    "two NERSC files": (formats.nersc(SU3) * 2, "several gauge fields"),
    "promised checksum": (pack(EIGHT[:-1]), "truncated", "--ignore-checksum"),
    "unreadable checksum": (pack([*PLAIN[:2], Record("scidac-checksum", b"<suma>x</suma>")]), "unreadable"),
    "damaged checksum header": (pack(PLAIN[:2]) + b"?" + pack(PLAIN[2:])[1:], "damaged in the header"),
    "LIME version": (pack(PLAIN)[:5] + b"\2" + pack(PLAIN)[6:], "damaged in the header of record 1"),
    "huge record": (HUGE_RECORD + pack(PLAIN), "truncated"),
    "too many records": (pack([Record("a", b"")] * 100_001), "limit of 100000"),
    "huge MILC": (with_dims(formats.milc(SU3), 2**31 - 1, 2, 2, -1), "outside the limits"),
    "long MILC": (with_dims(formats.milc(SU3), 2, 2, 2, 2**20), "truncated"),
    "NERSC without an end": (b"BEGIN_HEADER\n" + b"A = b\n" * 200_000, "no END_HEADER"),
    "NERSC three rows without a type": (formats.nersc(SU3, DATATYPE=None, CHECKSUM=None), "header is wrong"),
    "NERSC packed": (formats.nersc(SU3, DATATYPE="4D_SU3_GAUGE_SMALL"), "DATATYPE"),
    "NERSC TIDSP32": (formats.nersc(SU3, FLOATING_POINT="TIDSP32"), "FLOATING_POINT"),
    "NERSC two sizes": (formats.nersc(SU3, DIMENSION_1="2\nDIMENSION_1 = 4"), "both 2 and 4"),
    "NERSC plaquette": (formats.nersc(SU3, PLAQUETTE=formats.plaquette(SU3) + 3e-5), "plaquette"),
    "NERSC link trace": (formats.nersc(SU3, LINK_TRACE=0.9), "link trace"),
    "NERSC four digits": (formats.nersc(SU3, PLAQUETTE=f"{formats.plaquette(SU3) + 2e-4:.4f}"), "plaquette"),
    "NERSC D exponent": (
        formats.nersc(SU3, PLAQUETTE=f"{formats.plaquette(SU3) * 100 + 0.003:.6f}D-2"),
        "links give",
    ),
    "NERSC one digit": (formats.nersc(SU3, PLAQUETTE=1), "links give"),
    "NERSC plaquette beside placeholders": (
        formats.nersc(SU3, CHECKSUM=0, LINK_TRACE=0, PLAQUETTE=0.12345),
        "links give",
    ),
    "HiRep plaquette": (formats.hirep(SU3, stated=formats.plaquette(SU3) + 3e-6), "links give"),
    "HiRep SU(4)": (formats.hirep(fields.unit_links(DIMS, 4)), "HiRep file with 4 colours"),
    "HiRep SO(3)": (formats.hirep(SU3)[: 28 + SU3.nbytes // 2], "SO(3)"),
    "HiRep matrices cut in half": (formats.hirep(SU2)[: 28 + SU2.nbytes // 2], "truncated:"),
    "DDalphaAMG as openQCD": (formats.ddalphaamg(fields.random_links(DIMS)), "--input-format ddalphaamg"),
    "another format": (pack(EIGHT), "nersc", "--input-format", "nersc"),
    "NaN": (with_link(np.nan), "z link at (x, y, z, t) = (1, 0, 1, 3)"),
    "fat link": (with_link(1.01 * np.eye(3)), "z link at (x, y, z, t) = (1, 0, 1, 3)"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusal(smearctl, tmp_path, name):
    content, cause, *options = REFUSED[name]
    (tmp_path / "in").write_bytes(content)
    out = smearctl.run('<plaquette/><write-gauge file="out"/>', "in", *options, status=1)
    assert cause in out.event("done")["error"]
    assert not out.events("plaquette")
    assert cause in smearctl("convert", "-", "out", *options, stdin=content, status=1).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "job.xml"]


FIVE_DIMENSIONS = pack(lime.scidac_fermion_records([PSI])).replace(b"<spacetime>4", b"<spacetime>5")

UNREAD = {
    "five dimensions": (FIVE_DIMENSIONS, "in 5 dimensions"),
    "HDF5": (b"\x89HDF\r\n\x1a\n" + bytes(999), "HDF5"),
    "gzip": (gzip.compress(pack(EIGHT)), "gzip"),
    "tar": (b"conf".ljust(257, b"\0") + b"ustar" + bytes(999), "tar archive"),
    "MILC in ASCII": (b'20103\n"a date"\n' + b"1.0\t0.0\n" * 99, "in ASCII"),
    "MILC Wilson propagator": (struct.pack("<5i", 12781, *DIMS) + bytes(999), "Wilson propagator in MILC's"),
    "MILC staggered propagator": (struct.pack(">5i", 23209, *DIMS) + bytes(999), "staggered propagator"),
    "Fermilab propagator": (struct.pack("<9i", 0x71626434, 0, 4, 288, *DIMS, 0) + bytes(999), "Fermilab"),
    "openQCD block": (struct.pack("<12id", *[8] * 4, *[4] * 4, *[0] * 4, 1.8) + bytes(999), "by blocks"),
}


@pytest.mark.parametrize("name", UNREAD)
def test_every_command_names_what_is_not_read(smearctl, tmp_path, name):
    content, cause = UNREAD[name]
    (tmp_path / "in").write_bytes(content)
    lime.write(tmp_path / "links", EIGHT)
    source = '<source type="file" file="in"><norm/></source>'
    for outcome in (
        smearctl("info", "in", status=1),
        smearctl("info", "-", stdin=content, status=1),
        smearctl("diff", "links", "in", status=2),
        smearctl("convert", "in", "out", status=1),
        *(
            command(*job, status=1)
            for command in (smearctl.run, smearctl.check)
            for job in (("<plaquette/>", "in"), (source, "links"))
        ),
    ):
        assert cause in outcome.stderr
        assert "damaged" not in outcome.stderr


CHECKSUMMED = {
    "eight records": pack(EIGHT),
    "three records": pack(PLAIN),
    "fermions": pack(lime.scidac_fermion_records([PSI])),
    "one parity": pack(formats.one_parity(PSI, "odd")),
    "NERSC": formats.nersc(SU3, rows=2),
    "MILC": formats.milc(SU3),
}
WHOLE = {
    **CHECKSUMMED,
    "openQCD": formats.openqcd(SU3),
    "su2hmc": formats.su2hmc(SU2),
    "HiRep": formats.hirep(SU2, quaternions=True),
    "old MILC": formats.old_milc(SU3, "version 4"),
}


def examine(smearctl, contents):
    """What info says of each."""
    for number, content in enumerate(contents):
        (smearctl.folder / str(number)).write_bytes(content)
    out = smearctl("info", "--json", *SIZED, *range(len(contents)), status=None)
    assert out.status in (0, 1)
    facts = parse_log(out.stdout)
    assert len(facts) == len(contents)
    return facts


def record_boundaries(content):
    records = lime.unpack(content)
    starts = [len(pack(records[:count])) for count in range(len(records))]
    return starts + [start + lime.HEADER.size for start in starts]


def flipped(content, bit):
    damaged = bytearray(content)
    damaged[bit // 8] ^= 1 << bit % 8
    return bytes(damaged)


@pytest.mark.parametrize("name", WHOLE)
def test_cuts(smearctl, name):
    content = WHOLE[name]
    lengths = random.Random(1).sample(range(len(content) - 8), 30)
    if content.startswith(pack(PLAIN)[:4]):
        lengths += record_boundaries(content)
    for length, facts in zip(lengths, examine(smearctl, [content[:length] for length in lengths])):
        only_checksum_is_gone = name == "three records" and 0 <= length - len(pack(PLAIN[:2])) < 4
        assert facts["status"] == ("ok" if only_checksum_is_gone else "failed"), length
    for length in lengths[-6:]:
        smearctl("info", "-", *SIZED, stdin=content[:length], status=int(content[:length] != pack(PLAIN[:2])))


@pytest.mark.parametrize("name", CHECKSUMMED)
def test_a_flipped_bit_is_refused_or_harmless(smearctl, name):
    content, chance = CHECKSUMMED[name], random.Random(2)
    in_payload = [chance.randrange(8 * (len(content) - 3000), 8 * (len(content) - 300)) for _ in range(20)]
    in_metadata = [chance.randrange(8 * 1500) for _ in range(40)]
    whole, *damaged = examine(
        smearctl, [content, *(flipped(content, bit) for bit in in_payload + in_metadata)]
    )
    assert whole["checksum"] == "ok"
    for facts in damaged[: len(in_payload)]:
        assert "checksum mismatch" in facts["error"]
    for facts in damaged:
        assert facts["status"] == "failed" or all(
            facts.get(key) == whole.get(key) for key in ("plaquette", "norm2")
        )


def test_a_wrong_checksum_can_be_ignored(smearctl, tmp_path):
    (tmp_path / "in").write_bytes(flipped(formats.milc(SU3), 8 * 88))
    assert "--ignore-checksum" in smearctl.run("<plaquette/>", "in", status=1).stderr
    assert smearctl.run("<plaquette/>", "in", "--ignore-checksum").event("input")["checksum"] == "ignored"


@pytest.mark.parametrize("form", ["scidac", "etmc"])
def test_our_source_cut_between_its_fields_is_truncated(smearctl, tmp_path, form):
    lime.write(tmp_path / "in", EIGHT)
    smearctl.run(
        f'<source type="point" at="0 0 0 1"><write-source file="out" format="{form}"/></source>', "in"
    )
    content = (tmp_path / "out").read_bytes()
    last_record = len(pack(lime.unpack(content)[:-1]))
    lengths = record_boundaries(content)
    for length, facts in zip(lengths, examine(smearctl, [content[:length] for length in lengths])):
        assert facts["status"] == ("ok" if length >= last_record else "failed"), length
