"""What the headers of written gauge files say, in the form that other programs can read."""

import json

import numpy as np
import pytest

from support import fields, formats, lime
from support.slabs import planned

DIMS = (3, 4, 2, 5)
LINKS = fields.thermal_links(DIMS)
XLF_INFO = b"plaquette = 0.628\n trajectory nr = 230\n beta = 6.0, kappa = 0.177\n"


def read_nersc(path, colors=3):
    text, payload = path.read_bytes().split(b"END_HEADER\n")
    header = {}
    for line in text.decode().splitlines()[1:]:
        key, value = line.split("=")
        header[key.strip()] = value.strip()
    stored = ">c8" if header["FLOATING_POINT"] == "IEEE32BIG" else ">c16"
    return header, np.frombuffer(payload, stored).astype(complex).reshape(*DIMS[::-1], 4, colors, colors)


@pytest.mark.parametrize("colors", [3, 2])
@pytest.mark.parametrize("links", ["spatial", "all"])
def test_a_nersc_header_has_the_means_of_the_stored_numbers(on_back_end, tmp_path, precision, colors, links):
    antiperiodic = fields.thermal_links(DIMS, colors)
    antiperiodic[-1, ..., 3, :, :] *= -1
    arguments = lime.write_gauge(tmp_path / "in", antiperiodic, "single"), "--precision", precision
    writing = "".join(
        f'<write-gauge file="out/{{step}}.{bits}" format="nersc" precision="{bits}"/>' for bits in lime.BITS
    )
    job = f'{writing}<ape alpha="0.5" links="{links}"/>{writing}'
    on_back_end.run(job, *arguments, "--memory", planned(on_back_end, job, *arguments)["least"])
    paths = list((tmp_path / "out").iterdir())
    assert len(paths) == 4
    for path in paths:
        header, stored = read_nersc(path, colors)
        assert float(header["PLAQUETTE"]) == pytest.approx(formats.plaquette(stored), abs=2e-15)
        assert float(header["LINK_TRACE"]) == pytest.approx(formats.link_trace(stored), abs=2e-15)


def test_ildg_format_has_an_element_on_each_line(smearctl, configuration):
    lines = lime.find(
        lime.unpack(smearctl("convert", configuration, "-").raw_stdout), "ildg-format"
    ).data.split(b"\n")
    assert (
        lines[4:]
        == b"<precision>64</precision> <lx>3</lx> <ly>4</ly> <lz>5</lz> <lt>6</lt> </ildgFormat>".split()
    )


def test_the_ensemble_and_number_survive_every_format_that_can_hold_them(smearctl, tmp_path):
    labels = {"ENSEMBLE_ID": "b6.0 <a&b>", "ENSEMBLE_LABEL": "beta=6 \u03b2", "SEQUENCE_NUMBER": "400"}
    (tmp_path / "in").write_bytes(formats.nersc(LINKS, **labels))
    smearctl.run('<ape alpha="0.5"/><write-gauge file="middle"/>', "in")
    smearctl("convert", "-", "out", "--format", "nersc", stdin=(tmp_path / "middle").read_bytes())
    header, _ = read_nersc(tmp_path / "out")
    assert {key: header[key] for key in labels} == {**labels, "ENSEMBLE_LABEL": "beta:6 \u03b2"}
    facts = json.loads(smearctl("info", "--json", "out").stdout)
    assert (facts["ensemble_id"], facts["sequence_number"]) == ("b6.0 <a&b>", 400)
    assert 'alpha="0.5"' in facts["history"]


@pytest.mark.parametrize(
    ("text", "after_smearing"),
    [
        (XLF_INFO, XLF_INFO[XLF_INFO.index(b"\n") :]),
        (
            b"<xlf-info><plaquette>0.6</plaquette><trajectory>230</trajectory></xlf-info>",
            b"<xlf-info><trajectory>230</trajectory></xlf-info>",
        ),
    ],
)
def test_xlf_info_stays_but_for_a_plaquette_that_no_longer_holds(smearctl, tmp_path, text, after_smearing):
    lime.write(tmp_path / "in", [lime.Record("xlf-info", text), *formats.plain_ildg(LINKS)])
    smearctl.run(
        '<write-gauge file="a"/><ape alpha="0.5"/><write-gauge file="b"/>'
        '<write-gauge file="c" format="nersc"/>',
        "in",
    )
    assert [lime.find(lime.unpack(tmp_path / name), "xlf-info").data for name in "ab"] == [
        text,
        after_smearing,
    ]
    assert read_nersc(tmp_path / "c")[0]["SEQUENCE_NUMBER"] == "230"


def test_each_field_has_its_own_lfn(smearctl, tmp_path):
    for seed in (1, 2):
        lime.write(tmp_path / f"in{seed}", formats.plain_ildg(fields.thermal_links(DIMS, seed=seed))[:2])
    smearctl.run(
        '<repeat times="2"><stout rho="0.1"/><write-gauge file="out/{name}.{step}"/></repeat>', "in1", "in2"
    )
    names = {lime.find(lime.unpack(path), "ildg-data-lfn").data for path in (tmp_path / "out").iterdir()}
    assert len(names) == 4 and all(name.startswith(b"lfn://smearctl/") for name in names)


@pytest.mark.parametrize("form", ["hirep", "nersc", "milc"])
def test_fields_with_one_first_slice_have_their_own_lfns(smearctl, tmp_path, form):
    names = set()
    for seed in (1, 2):
        links = fields.thermal_links(DIMS, seed=seed)
        links[0] = LINKS[0]
        content = getattr(formats, form)(links)
        for _ in range(2):
            (tmp_path / "in").write_bytes(content)
            piped = smearctl("convert", "-", "-", stdin=content).raw_stdout
            smearctl("convert", "in", "out", "--overwrite")
            content = (tmp_path / "out").read_bytes()
            assert content == piped
            names.add(lime.find(lime.unpack(content), "ildg-data-lfn").data)
    assert len(names) == 4
