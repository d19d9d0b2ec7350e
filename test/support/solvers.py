"""Propagator files with the records that solvers write, on the arrays of support.lime."""

from collections.abc import Sequence

import numpy as np

from support import formats, lime
from support.lime import BEGINS, ENDS, Record


def as_propagator(fields: np.ndarray) -> np.ndarray:
    """Fields numbered 3 spin + colour, as [t, z, y, x, sink and source spin, sink and source colour]."""
    columns = fields.reshape(4, -1, *fields.shape[1:])
    return columns.transpose(2, 3, 4, 5, 6, 0, 7, 1)


def user_xml(text: str, kind: str = "scidac-record-xml", flags: int = 0) -> Record:
    return Record(kind, f'<?xml version="1.0"?>\n{text}\n\0'.encode(), flags)


def chroma(fields: np.ndarray, precision: str = "double") -> list[Record]:
    records = formats.propagator(as_propagator(fields), precision)
    records[3] = user_xml(
        "<Propagator><ForwardProp/><PropSource><version>6</version></PropSource></Propagator>"
    )
    return records


def grid(fields: np.ndarray, precision: str = "double") -> list[Record]:
    """As Hadrons saves it: only `grid-format` has the extents."""
    propagator = as_propagator(fields)
    private, _, data, checksum = formats.scidac_object(propagator, precision, spins=4)
    extents = "".join(f"<elem>{extent}</elem>\n" for extent in lime.extents(propagator))
    bits = lime.BITS[precision]
    return [
        user_xml("<hadronsFieldIo/>", "scidac-file-xml", BEGINS | ENDS),
        lime.xml_record(
            "grid-format", "FieldMetaData", BEGINS, nd=4, dimension=extents, floating_point=f"IEEE{bits}BIG"
        ),
        lime.xml_record("scidac-record-xml", "GenericFieldMetadata", name="quark"),
        private._replace(flags=0),
        data._replace(type="ildg-binary-data"),
        lime.xml_record("FieldNormMetaData", "FieldNormMetaData", norm2=(abs(fields) ** 2).sum()),
        checksum,
    ]


def milc(sources: np.ndarray, fields: np.ndarray, precision: str = "double", info: str = "") -> list[Record]:
    """Pairs of a source on slice 1 and its solution, with the spin running fastest."""
    spins, colors = fields.shape[-2:]
    dims, staggered = lime.extents(fields[0]), "KS" * (spins == 1)
    kind = f"USQCD_{'ColorVector' if staggered else 'DiracFermion'}_Source_Sink_Pairs"
    records = lime.scidac_file_records(dims)
    records[1] = lime.xml_record("scidac-file-xml", f"usqcd{staggered}PropFile", ENDS, type=kind, info=info)
    for color in range(colors):
        for spin in range(spins):
            number, labels = spin * colors + color, {"spin": spin} if spins > 1 else {}
            source = formats.sub_box(sources[number], (0, 0, 0, 1), (*np.subtract(dims[:3], 1), 1))[2:]
            source[1] = lime.xml_record("scidac-record-xml", "usqcdSourceInfo", info="point")
            solution = formats.scidac_object(fields[number], precision, colors=colors)
            solution[1] = lime.xml_record(
                "scidac-record-xml", f"usqcd{staggered}PropInfo", **labels, color=color
            )
            records += source + solution
    return records


def tmlqcd(
    fields: np.ndarray,
    precision: str = "double",
    gauge: Sequence[Record] = (),
    sources: np.ndarray | None = None,
    kind: str = "DiracFermion_Sink",
) -> list[Record]:
    """With a copy of the checksum among the records `gauge`, and with `sources` in pairs."""
    records = [Record("propagator-type", kind.encode(), BEGINS | ENDS)]
    records += [r._replace(type="gauge-scidac-checksum-copy") for r in gauge if r.type == "scidac-checksum"]
    records.append(Record("inverter-info", b"solver = CG\nkappa = 0.1\n", BEGINS))
    for number, field in enumerate(fields):
        if sources is not None:
            records += lime.etmc_fermion_records([sources[number]])[1:]
        shape, *data = lime.etmc_fermion_records([field], precision)[1:]
        records += [shape._replace(type="etmc-propagator-format"), *data]
    return records
