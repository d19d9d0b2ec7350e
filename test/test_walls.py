"""Walls with a momentum, and on the even, odd or corner sites (docs/definitions.md)."""

import xml.etree.ElementTree as ET
from fractions import Fraction

import numpy as np
import pytest

from support import fields, lime, reference, solvers
from support.compare import assert_close
from support.model import Case

DIMS = (4, 6, 2, 3)
WRITE = '<write-source file="out/{name}.{source}"/>'
CHILDREN = f'<norm/><wuppertal alpha="0.3" steps="2" momentum="-1 0 0.5"/><overlap/>{WRITE}'


@pytest.fixture(scope="module")
def staggered_walls():
    stages = "".join(
        f'<source type="wall" t="1; 2" sites="{sites}" {more}>{CHILDREN}</source>'
        for sites in ("even", "odd", "corner")
        for more in ('spins="1"', 'momentum="1 -2 0.3"')
    )
    return Case(stages, fields.ensemble(DIMS))


def test_walls_on_some_sites(on_back_end, precision, staggered_walls):
    staggered_walls.verify(on_back_end, precision)


def test_plane_waves_on_odd_extents(on_back_end, precision):
    stages = "".join(
        f'<source type="wall" t="1" momentum="{momentum}">{CHILDREN}</source>'
        for momentum in ("1 0 0", "0 -1 0", "0 0 2", "-7.25 0.1 12")
    )
    Case(stages, fields.ensemble((5, 3, 7, 2))).verify(on_back_end, precision)


def wall_values(program, dims, attributes, *arguments):
    """The wall at t = 0, as [z, y, x]."""
    conf = lime.write_gauge(program.folder / "conf", fields.unit_links(dims, 2))
    job = f'<source type="wall" t="0" spins="1" {attributes}><write-source file="out"/></source>'
    program.run(job, conf, *arguments)
    return lime.read_fermions(program.folder / "out")[0, 0, ..., 0, 0]


def test_quarter_turns_are_exact(on_back_end, precision):
    """Also where they are sums of thirds, sixths and twelfths."""
    found = wall_values(on_back_end, (12, 6, 3, 2), 'momentum="5 -1 2"', "--precision", precision)
    z, y, x = np.indices(found.shape)
    quarters, rest = np.divmod(5 * x - 2 * y + 8 * z, 3)
    assert np.array_equal(found[rest == 0], np.array([1, 1j, -1, -1j])[quarters[rest == 0] % 4])


@pytest.mark.parametrize("k", [499, -333.3, 1e15 + 7, 1e300])
def test_phases_are_accurate_on_a_long_lattice(on_device, k):
    found = wall_values(on_device, (1000, 2, 2, 2), f'momentum="{k!r} 0 0"')[0, 0]
    turns = [Fraction(k) * x / 1000 for x in range(1000)]
    assert_close(found, np.exp(2j * np.pi * np.array([float(turn - round(turn)) for turn in turns])), 1e-15)


def test_smearing_with_the_opposite_momentum_keeps_a_free_wall(smearctl):
    conf = lime.write_gauge(smearctl.folder / "conf", fields.unit_links(DIMS))
    smearing = '<wuppertal alpha="0.3" steps="4" momentum="-1 2 0"/>'
    job = f'<source type="wall" t="0" momentum="1 -2 0">{smearing}<overlap/></source>'
    assert smearctl.run(job, conf).event("overlap")["re"] == pytest.approx(12 * 4 * 6 * 2, rel=1e-14)


def write_wall(program, attributes, form):
    conf = lime.write_gauge(program.folder / "conf", fields.unit_links(DIMS))
    job = f'<source type="wall" t="1" {attributes}><write-source file="out" format="{form}"/></source>'
    program.run(job, conf, "--overwrite")
    return program.folder / "out"


LAYOUTS = {
    "scidac": lambda wall: wall,
    "etmc": lambda wall: wall,
    "chroma": solvers.as_propagator,
    "milc": lambda wall: wall[np.arange(12).reshape(4, 3).T.ravel(), 1:2],
    "grid": solvers.as_propagator,
    "quda": lambda wall: np.moveaxis(wall, 0, 4),
}


@pytest.mark.parametrize("form", LAYOUTS)
def test_each_format_holds_the_wall_and_its_history(smearctl, form):
    path = write_wall(smearctl, 'momentum="1, -2, 0.1" sites="Odd"', form)
    expected = LAYOUTS[form](reference.wall_source(fields.unit_links(DIMS), 4, 1, (1, -2, 0.1), "odd"))
    payloads = [record.data for record in lime.unpack(path) if record.type.endswith("-binary-data")]
    found = np.frombuffer(b"".join(payloads), lime.STORED["double"])
    assert_close(found.reshape(expected.shape), expected, 1e-14)
    assert b'<source type="wall" t="1" momentum="1 -2 0.1" sites="odd" spins="4">' in path.read_bytes()


@pytest.mark.parametrize("given", [{"momentum": "0 0.5 -1"}, {"sites": "corner"}])
def test_chroma_is_told_how_a_wall_differs_from_its_own(smearctl, given):
    path = write_wall(smearctl, " ".join(f'{name}="{value}"' for name, value in given.items()), "chroma")
    source = ET.fromstring(lime.find(lime.unpack(path), "scidac-record-xml").data).find("PropSource/Source")
    plain = {"SourceType": "WALL_SOURCE", "j_decay": "3", "t_source": "1"}
    assert {element.tag: element.text for element in source} == plain | given


def test_the_defaults_change_no_byte(smearctl):
    plain = write_wall(smearctl, "", "chroma").read_bytes()
    assert write_wall(smearctl, 'momentum="0 -0 0" sites="all"', "chroma").read_bytes() == plain


def test_other_walls_have_other_fingerprints(smearctl):
    walls = ["", 'momentum="1 0 0"', 'momentum="0 0 1"', 'sites="even"', 'sites="odd"', 'sites="corner"']
    files = (write_wall(smearctl, wall, "scidac").read_bytes() for wall in walls)
    assert len({content.split(b"<fingerprint>")[1].split(b"<")[0] for content in files}) == len(walls)


@pytest.mark.parametrize(
    ("sites", "dims", "words"),
    [
        ("even", (3, 2, 2, 2), "3 sites along x"),
        ("odd", (2, 5, 2, 2), "5 sites along y"),
        ("corner", (2, 2, 3, 2), "3 sites along z"),
    ],
)
def test_sites_need_even_extents_in_space(smearctl, sites, dims, words):
    conf = lime.write_gauge(smearctl.folder / "conf", fields.unit_links(dims))
    outcome = smearctl.run(f'<source type="wall" t="0" sites="{sites}">{WRITE}</source>', conf, status=1)
    assert f'sites="{sites}"' in outcome.event("done")["error"]
    assert words in outcome.event("done")["error"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('at="0 0 0 0" momentum="1 0 0"', 'takes no momentum with type="point"'),
        ('type="z2" seed="1" sites="even"', 'takes no sites with type="z2"'),
        ('type="wall" t="0" momentum="1 0 0 0"', "expected 3 numbers"),
        ('type="wall" t="0" momentum="1 0 NaN"', "momentum"),
        ('type="wall" t="0" sites="corners"', "corner"),
    ],
)
def test_a_wrong_wall_is_a_job_error(smearctl, source, words):
    assert words in smearctl.check(f"<source {source}><norm/></source>", status=2).stderr
