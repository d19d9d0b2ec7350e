"""Chroma's .mod files of eigenvectors, as QDP++'s MapObjectDisk stores them."""

import struct
import zlib
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

MAGIC = b"XXXXQDPLazyDiskMapObjFileXXXX"


def _string(text: bytes) -> bytes:
    return struct.pack(">I", len(text)) + text


def _with_crc(data: bytes) -> bytes:
    return data + struct.pack(">I", zlib.crc32(data))


def read(path: Path, dtype: str = ">c8", colors: int = 3) -> tuple[ElementTree.Element, np.ndarray]:
    """The metadata, and the vectors as [t, number, z, y, x, colour]. Every CRC is checked."""
    content, opening = path.read_bytes(), _string(MAGIC) + struct.pack(">I", 1)
    assert content.startswith(opening)
    start = len(opening) + 4
    end = start + struct.unpack_from(">I", content, len(opening))[0]
    metadata = ElementTree.fromstring(content[start:end])
    *space, slices = map(int, metadata.findtext("lattSize").split(" "))
    vectors = np.full((slices, int(metadata.findtext("num_vecs")), *space[::-1], colors), np.nan, dtype)
    index = content[int.from_bytes(content[end : end + 16], "big") :]
    assert index == _with_crc(index[:-4]) and struct.unpack_from(">I", index)[0] == len(index) // 28
    for key_bytes, t, number, high, offset in struct.iter_unpack(">IiiQQ", index[4:-4]):
        record = content[offset : offset + vectors[0, 0].nbytes + 4]
        assert (key_bytes, high, record) == (8, 0, _with_crc(record[:-4]))
        vectors[t, number] = np.frombuffer(record[:-4], dtype).reshape(vectors.shape[2:])
    return metadata, vectors


def content(vectors: np.ndarray, keys: Sequence[tuple[int, int]], extents: str) -> bytes:
    """With the records of these (t, number), in that order."""
    xml = (
        f"<MODMetaData>\n  <id>eigenVecsTimeSlice</id>\n  <lattSize>{extents}</lattSize>\n"
        f"  <decay_dir>3</decay_dir>\n  <num_vecs>{vectors.shape[1]}</num_vecs>\n</MODMetaData>"
    )
    header = _string(MAGIC) + struct.pack(">I", 1) + _string(xml.encode())
    records, index = b"", struct.pack(">I", len(keys))
    for key in keys:
        index += struct.pack(">IiiQQ", 8, *key, 0, len(header) + 16 + len(records))
        records += _with_crc(vectors[key].astype(">c8").tobytes())
    return header + (len(header) + 16 + len(records)).to_bytes(16, "big") + records + _with_crc(index)
