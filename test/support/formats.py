"""Writers of the formats and record layouts that other programs use, on the arrays of support.lime."""

import struct
import zlib
from collections.abc import Sequence

import numpy as np

from support import lime


def slice_plaquettes(links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean Re Tr / Nc of each slice's spatial plaquettes, and of its temporal ones."""

    def two_steps(mu: int, nu: int) -> np.ndarray:
        return links[..., mu, :, :] @ np.roll(links[..., nu, :, :], -1, axis=3 - mu)

    def mean(*planes: tuple[int, int]) -> np.ndarray:
        products = sum((two_steps(nu, mu).conj() * two_steps(mu, nu)).real for mu, nu in planes)
        return products.reshape(len(links), -1).mean(axis=1) * links.shape[-1] / len(planes)

    return mean((0, 1), (0, 2), (1, 2)), mean((0, 3), (1, 3), (2, 3))


def plaquette(links: np.ndarray) -> float:
    """Re Tr / Nc over all 6 V plaquettes, as headers state it."""
    return float(np.mean(slice_plaquettes(links)))


def link_trace(links: np.ndarray) -> float:
    return float(np.diagonal(links, axis1=-2, axis2=-1).real.mean())


def _reals(field: np.ndarray, dtype: str) -> bytes:
    return np.ascontiguousarray(field, complex).view(float).astype(dtype).tobytes()


def _rotated_sums(words: Sequence[int], numbers: Sequence[int]) -> list[int]:
    sums = [0, 0]
    for word, number in zip(words, numbers):
        for i, period in enumerate((29, 31)):
            wide = word << number % period
            sums[i] ^= (wide & 0xFFFFFFFF) | wide >> 32
    return sums


def nersc(links: np.ndarray, dtype: str = ">f8", rows: int = 0, **keys: object) -> bytes:
    """`keys` replace those of the header; None leaves one out."""
    colors = links.shape[-1]
    payload = _reals(links[..., : rows or colors, :], dtype)
    header = {
        "DATATYPE": f"4D_SU{colors}_GAUGE" + (f"_{colors}x{colors}" if rows in (0, colors) else ""),
        **{f"DIMENSION_{mu + 1}": extent for mu, extent in enumerate(lime.extents(links))},
        "CHECKSUM": f"{np.frombuffer(payload, dtype[0] + 'u4').sum(dtype=np.uint32):x}",
        "LINK_TRACE": f"{link_trace(links):.10f}",
        "PLAQUETTE": f"{plaquette(links):.10f}",
        "FLOATING_POINT": f"IEEE{8 * int(dtype[2])}{'BIG' if dtype[0] == '>' else 'LITTLE'}",
        **keys,
    }
    lines = "".join(f"{key} = {value}\n" for key, value in header.items() if value is not None)
    return f"BEGIN_HEADER\n{lines}END_HEADER\n".encode() + payload


def milc(links: np.ndarray, order: str = "<") -> bytes:
    payload = _reals(links, order + "f4")
    words = np.frombuffer(payload, order + "u4").tolist()
    sums = _rotated_sums(words, range(len(words)))
    return struct.pack(order + "5i64si2I", 20103, *lime.extents(links), b"a date", 0, *sums) + payload


OLD_MILC_HEADERS = ("version 4", "version 4 with long integers", "1996", "Fermilab")


def old_milc(links: np.ndarray, header: str, order: str = ">") -> bytes:
    """The headers before version 5, which have no checksum."""
    dims = lime.extents(links)
    layout, *values = {
        "version 4": ("5i2f", 59354, *dims, 6, 0.01),
        "version 4 with long integers": ("5q2f", 59354, *dims, 6, 0.01),
        "1996": ("8i200si2fi", 53546, *dims, 244, 0, 7, b"Wilson", 2, 6, 0.01, 0),
        "Fermilab": ("9i", 0x71626434, 0, 4, 72, *dims, 0),
    }[header]
    return struct.pack(order + layout, *values) + _reals(links, order + "f4")


def hirep(
    links: np.ndarray, quaternions: bool = False, auxiliary: bool = False, stated: float | None = None
) -> bytes:
    """`auxiliary` adds the two fields of a four-fermion interaction; `stated` is the header's plaquette."""
    sites = links.transpose(0, 3, 2, 1, 4, 5, 6)[..., [3, 0, 1, 2], :, :]
    a, b = sites[..., 0, 0], sites[..., 0, 1]
    parts = [a.real, b.imag, -b.real, a.imag] if quaternions else [sites.real, sites.imag]
    reals = np.stack(parts, axis=-1).reshape(*sites.shape[:4], -1)
    reals = np.concatenate([reals, np.full((*sites.shape[:4], 2 * auxiliary), 7.0)], axis=-1)
    header = (links.shape[-1], *sites.shape[:4], plaquette(links) if stated is None else stated)
    return struct.pack(">5id", *header) + reals.astype(">f8").tobytes()


def openqcd(links: np.ndarray, stated: float | None = None) -> bytes:
    pairs = [
        field
        for mu in (3, 0, 1, 2)
        for field in (links[..., mu, :, :], np.roll(links[..., mu, :, :], 1, axis=3 - mu))
    ]
    sites = np.stack(pairs, axis=4).transpose(0, 3, 2, 1, 4, 5, 6)
    odd = np.indices(sites.shape[:4]).sum(axis=0) % 2 == 1
    trace = 3 * (plaquette(links) if stated is None else stated)
    return struct.pack("<4id", *sites.shape[:4], trace) + _reals(sites[odd], "<f8")


def read_openqcd(content: bytes) -> tuple[np.ndarray, float]:
    """The links, and the header's plaquette as Re Tr / 3."""
    *extents, trace = struct.unpack_from("<4id", content)
    sites = np.zeros((*extents, 4, 2, 3, 3), complex)
    sites[np.indices(extents).sum(axis=0) % 2 == 1] = np.frombuffer(content, "<c16", offset=24).reshape(
        -1, 4, 2, 3, 3
    )
    links = [sites[..., mu, 0, :, :] + np.roll(sites[..., mu, 1, :, :], -1, axis=mu) for mu in (1, 2, 3, 0)]
    return np.stack(links, axis=4).transpose(0, 3, 2, 1, 4, 5, 6), trace / 3


def openqcd_sf(links: np.ndarray) -> bytes:
    """`links` end with the slice of the SF boundary, which counts in the header but is not stored."""
    spatial, temporal = slice_plaquettes(links)
    return openqcd(links[:-1], (spatial.sum() + temporal[:-1].sum()) / (2 * (len(links) - 1)))


def ddalphaamg(links: np.ndarray) -> bytes:
    return struct.pack("<4id", *links.shape[:4], 3 * plaquette(links)) + _reals(links[..., ::-1, :, :], "<f8")


def su2hmc(links: np.ndarray, ranks: int = 1, seed_bytes: int = 8, order: str = "<") -> bytes:
    """With 0 ranks, as the Fortran version writes it."""
    payload = _reals(links[..., 0, :].transpose(5, 4, 0, 1, 2, 3), order + "f8")
    word = struct.pack(order + "i", ranks or len(payload) + 8)
    return word + payload + (bytes(ranks * seed_bytes) if ranks else bytes(8) + word)


def plain_ildg(links: np.ndarray, precision: str = "double", rows: int = 0) -> list[lime.Record]:
    """Format, data and checksum, without SciDAC's other records. With `rows`, version 1.2."""
    values = {"version": 1.2 if rows else 1.0, "field": f"su{links.shape[-1]}gauge"}
    values |= {"rows": rows} if rows else {}
    values |= {"precision": lime.BITS[precision], **dict(zip(("lx", "ly", "lz", "lt"), lime.extents(links)))}
    data = lime.payload_records("ildg-binary-data", links[..., : rows or None, :], precision)
    return [lime.xml_record("ildg-format", "ildgFormat", **values), *data]


def scidac_object(field: np.ndarray, precision: str = "double", count: int = 1, **values: object) -> list:
    """The four records of any field, `count` items to a site."""
    size = field[0, 0, 0, 0].size * lime.STORED[precision].itemsize // count
    labels = lime.scidac_field_records("Lattice", precision, **values, typesize=size, datacount=count)
    return labels + lime.payload_records("scidac-binary-data", field, precision)


def propagator(field: np.ndarray, precision: str = "double") -> list[lime.Record]:
    """Chroma's one record, of [t, z, y, x, spin, spin, colour, colour]."""
    return lime.scidac_file_records(lime.extents(field)) + scidac_object(field, precision, spins=4)


def parity_mask(field: np.ndarray, parity: str) -> np.ndarray:
    return np.indices(field.shape[:4]).sum(axis=0) % 2 == ("even", "odd").index(parity)


def one_parity(psi: np.ndarray, parity: str) -> list[lime.Record]:
    """As QUDA saves it."""
    half = psi[parity_mask(psi, parity)].reshape(*psi.shape[:3], -1, *psi.shape[4:])
    records = lime.scidac_fermion_records([half])
    records[3] = lime.xml_record("scidac-record-xml", "info", subset="parity", parity=parity)
    return records


def box_slices(lower: Sequence[int], upper: Sequence[int]) -> tuple[slice, ...]:
    return tuple(slice(first, last + 1) for first, last in zip(lower[::-1], upper[::-1]))


def sub_box(psi: np.ndarray, lower: Sequence[int], upper: Sequence[int]) -> list[lime.Record]:
    """QIO numbers the sites of a box on the whole lattice."""
    box = box_slices(lower, upper)
    corners = {"hyperlower": " ".join(map(str, lower)), "hyperupper": " ".join(map(str, upper))}
    *records, _ = scidac_object(psi[box], recordtype=2, spacetime=4, **corners)
    numbers = np.arange(psi[..., 0, 0].size).reshape(psi.shape[:4])[box].ravel().tolist()
    crcs = [zlib.crc32(_reals(site, ">f8")) for site in psi[box].reshape(len(numbers), -1)]
    a, b = _rotated_sums(crcs, numbers)
    sums = lime.xml_record("scidac-checksum", "scidacChecksum", suma=f"{a:x}", sumb=f"{b:x}")
    return [*lime.scidac_file_records(lime.extents(psi)), *records, sums]
