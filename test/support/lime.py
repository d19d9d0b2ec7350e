"""LIME files with ILDG, SciDAC and ETMC contents.

Links are complex arrays [t, z, y, x, mu, row, column], fermions [t, z, y, x, spin, colour].
A file is a list of records, which a test may edit before it packs them.
"""

import struct
import xml.etree.ElementTree as ET
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

HEADER = struct.Struct(">IHBxQ128s")
MAGIC = 0x456789AB
BEGINS, ENDS = 0x80, 0x40
STORED = {"single": np.dtype(">c8"), "double": np.dtype(">c16")}
LETTER = {"single": "F", "double": "D"}
BITS = {"single": 32, "double": 64}

Source = Path | bytes


class Record(NamedTuple):
    type: str
    data: bytes
    flags: int = 0

    @property
    def values(self) -> dict[str, str]:
        """The text of each child of an XML record."""
        root = ET.fromstring(self.data.rstrip(b"\0"))
        return {child.tag.rpartition("}")[2]: (child.text or "").strip() for child in root}


def pack(records: Iterable[Record]) -> bytes:
    return b"".join(
        HEADER.pack(MAGIC, 1, flags, len(data), kind.encode()) + data + bytes(-len(data) % 8)
        for kind, data, flags in records
    )


def unpack(source: Source) -> list[Record]:
    content = source if isinstance(source, bytes) else source.read_bytes()
    records, offset = [], 0
    while offset < len(content):
        magic, version, flags, length, kind = HEADER.unpack_from(content, offset)
        assert (magic, version) == (MAGIC, 1), f"no LIME header at byte {offset}"
        start = offset + HEADER.size
        records.append(Record(kind.rstrip(b"\0").decode(), content[start : start + length], flags))
        offset = start + length + -length % 8
    assert offset == len(content), "the last record is cut short"
    return records


def find(records: Iterable[Record], kind: str) -> Record:
    """The only record of a type."""
    (record,) = (record for record in records if record.type == kind)
    return record


def checksum(payload: bytes, sites: int, first_site: int = 0) -> tuple[int, int]:
    """SciDAC's suma and sumb. The sites of a sub-box keep the numbers that they have on the whole lattice."""
    size, view = len(payload) // sites, memoryview(payload)
    crcs = np.array([zlib.crc32(view[n * size : (n + 1) * size]) for n in range(sites)], np.uint64)

    def folded(period: int) -> int:
        shifted = crcs << ((first_site + np.arange(sites)) % period).astype(np.uint64)
        total = int(np.bitwise_xor.reduce(shifted))
        return (total & 0xFFFFFFFF) ^ (total >> 32)

    return folded(29), folded(31)


def xml_record(kind: str, root: str, flags: int = 0, **values: object) -> Record:
    """`root` may carry attributes."""
    body = "".join(f"<{key}>{value}</{key}>" for key, value in values.items())
    text = f'<?xml version="1.0" encoding="UTF-8"?><{root}>{body}</{root.split()[0]}>'
    return Record(kind, text.encode(), flags)


def extents(field: np.ndarray) -> tuple[int, ...]:
    """Lx, Ly, Lz, Lt."""
    return field.shape[3::-1]


def _named_extents(field: np.ndarray) -> dict[str, int]:
    return dict(zip(("lx", "ly", "lz", "lt"), extents(field)))


def payload_records(kind: str, field: np.ndarray, precision: str) -> list[Record]:
    """The binary data and their checksum."""
    payload = field.astype(STORED[precision]).tobytes()
    a, b = checksum(payload, int(np.prod(extents(field))))
    sums = xml_record(
        "scidac-checksum", "scidacChecksum", ENDS, version=1.0, suma=f"{a:08x}", sumb=f"{b:08x}"
    )
    return [Record(kind, payload), sums]


def scidac_file_records(dims: Sequence[int]) -> list[Record]:
    values = {"version": 1.1, "spacetime": 4, "dims": " ".join(map(str, dims)), "volfmt": 0}
    return [
        xml_record("scidac-private-file-xml", "scidacFile", BEGINS, **values),
        xml_record("scidac-file-xml", "info", ENDS),
    ]


def scidac_field_records(datatype: str, precision: str, **values: object) -> list[Record]:
    """The two records before a field's data. `values` are colors, spins, typesize and datacount."""
    values = {"version": 1.1, "recordtype": 0, "datatype": datatype, "precision": LETTER[precision], **values}
    return [
        xml_record("scidac-private-record-xml", "scidacRecord", BEGINS, **values),
        xml_record("scidac-record-xml", "info"),
    ]


def gauge_records(links: np.ndarray, precision: str = "double") -> list[Record]:
    """The eight records of an ILDG file."""
    colors = links.shape[-1]
    datatype, size = f"QDP_{LETTER[precision]}{colors}_ColorMatrix", colors**2 * STORED[precision].itemsize
    values = {"version": 1.0, "field": f"su{colors}gauge", "precision": BITS[precision]}
    root = 'ildgFormat xmlns="http://www.lqcd.org/ildg"'
    return [
        *scidac_file_records(extents(links)),
        *scidac_field_records(datatype, precision, colors=colors, typesize=size, datacount=4),
        xml_record("ildg-format", root, **values, **_named_extents(links)),
        Record("ildg-data-lfn", b"lfn://test"),
        *payload_records("ildg-binary-data", links, precision),
    ]


def scidac_fermion_records(fields: Sequence[np.ndarray], precision: str = "double") -> list[Record]:
    """One record for each Dirac field, or for each colour vector if the spin axis has length 1."""
    records = scidac_file_records(extents(fields[0]))
    for field in fields:
        spins, colors = field.shape[4:]
        datatype = f"USQCD_{LETTER[precision]}{colors}_{'ColorVector' if spins == 1 else 'DiracFermion'}"
        size = spins * colors * STORED[precision].itemsize
        records += scidac_field_records(
            datatype, precision, colors=colors, spins=spins, typesize=size, datacount=1
        )
        records += payload_records("scidac-binary-data", field, precision)
    return records


def etmc_fermion_records(fields: Sequence[np.ndarray], precision: str = "double") -> list[Record]:
    records = [Record("source-type", b"DiracFermion_Source", BEGINS | ENDS)]
    for field in fields:
        values = {"field": "diracFermion", "precision": BITS[precision], "flavours": 1}
        values |= {**_named_extents(field), "spin": field.shape[4], "colour": field.shape[5]}
        records.append(xml_record("etmc-source-format", "etmcFormat", BEGINS, **values))
        records += payload_records("scidac-binary-data", field, precision)
    return records


def write(path: Path, records: Iterable[Record]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pack(records))
    return path


def write_gauge(path: Path, links: np.ndarray, precision: str = "double") -> Path:
    return write(path, gauge_records(links, precision))


def write_fermions(path: Path, fields: Sequence[np.ndarray], precision: str = "double") -> Path:
    return write(path, scidac_fermion_records(fields, precision))


def _verified(
    records: Sequence[Record], index: int, dims: Sequence[int], precision: str, first_time: int = 0
) -> np.ndarray:
    """The payload at `index` as [t, z, y, x, the rest], once the checksum after it has been verified."""
    payload, sums = records[index].data, records[index + 1].values
    found = checksum(payload, int(np.prod(dims)), first_time * int(np.prod(dims[:3])))
    assert found == (int(sums["suma"], 16), int(sums["sumb"], 16))
    numbers = np.frombuffer(payload, STORED[precision])
    return numbers.astype(numbers.dtype.newbyteorder("=")).reshape(*dims[::-1], -1)


def _described(values: dict[str, str]) -> tuple[list[int], str]:
    """The extents and precision in an ILDG or ETMC format record."""
    dims = [int(values[key]) for key in ("lx", "ly", "lz", "lt")]
    return dims, {"32": "single", "64": "double"}[values["precision"]]


def read_gauge(source: Source) -> np.ndarray:
    """The links of an ILDG file, as complex64 or complex128 according to the file."""
    records = unpack(source)
    values = find(records, "ildg-format").values
    colors = {"su2gauge": 2, "su3gauge": 3}[values["field"]]
    index = [record.type for record in records].index("ildg-binary-data")
    links = _verified(records, index, *_described(values))
    return links.reshape(*links.shape[:4], 4, colors, colors)


def read_fermions(source: Source) -> np.ndarray:
    """The fields of a SciDAC or ETMC file, as [field, t, z, y, x, spin, colour]. Sub-boxes stay small."""
    records, fields, first_time = unpack(source), [], 0
    for index, record in enumerate(records):
        if record.type == "scidac-private-file-xml":
            whole = [int(extent) for extent in record.values["dims"].split()]
        elif record.type == "scidac-private-record-xml":
            values = record.values
            dims, colors = whole, int(values["colors"])
            precision = {"F": "single", "D": "double"}[values["precision"]]
            if values.get("recordtype") == "2":
                lower, upper = (np.array(values[key].split(), int) for key in ("hyperlower", "hyperupper"))
                dims, first_time = upper - lower + 1, lower[3]
        elif record.type in ("etmc-source-format", "etmc-propagator-format"):
            (dims, precision), colors = _described(record.values), int(record.values.get("colour", 3))
        elif record.type == "scidac-binary-data":
            numbers = _verified(records, index, dims, precision, first_time)
            fields.append(numbers.reshape(*dims[::-1], -1, colors))
    return np.stack(fields)
