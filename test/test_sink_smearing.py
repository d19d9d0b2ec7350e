"""A solver's propagator comes back with its own records, and only on its own links."""

import json
import xml.etree.ElementTree as ET

import numpy as np
import pytest

from support import fields, formats, lime, reference, solvers
from support.batches import last_run, read_logs, statuses
from support.compare import assert_close

DIMS = (3, 2, 4, 3)
LINKS = fields.thermal_links(DIMS)
GAUGE = lime.gauge_records(LINKS)
SOURCES, SOLUTIONS = (fields.gaussian((12, *DIMS[::-1], 4, 3), seed) for seed in (1, 2))
SMEAR = '<wuppertal a="0.4" b="0.1" steps="2"/>'
PAIRS = "DiracFermion_Source_Sink_Pairs"

# From solutions and their precision to a file's records; and the part of the solutions that it holds.
FILES = {
    "chroma": (solvers.chroma, np.s_[:]),
    "grid": (solvers.grid, np.s_[:]),
    "milc": (lambda psi, bits: solvers.milc(SOURCES, psi, bits), np.s_[:]),
    "milc staggered": (lambda psi, bits: solvers.milc(SOURCES[..., :1, :], psi, bits), np.s_[:3, ..., :1, :]),
    "etmc": (lambda psi, bits: solvers.tmlqcd(psi, bits, GAUGE), np.s_[:1]),
    "etmc pairs": (lambda psi, bits: solvers.tmlqcd(psi, bits, sources=SOURCES, kind=PAIRS), np.s_[:2]),
    "etmc unnamed pairs": (lambda psi, bits: solvers.tmlqcd(psi, bits, sources=SOURCES), np.s_[:2]),
}


def smeared(psi):
    return reference.wuppertal(LINKS, psi, 0.4, 0.1, [0, 0, 0], 2)


def job(writing='<write-source file="out"/>', attributes=""):
    return f'<source type="file" file="in" {attributes}>{SMEAR}<norm/>{writing}</source>'


@pytest.fixture(autouse=True)
def links(tmp_path):
    lime.write(tmp_path / "conf", GAUGE)


def assert_same_file(found, expected, precision):
    """Apart from our own records, and Grid's note of the norm."""
    found = [record for record in found if not record.type.startswith("smearctl-")]
    expected = [record for record in expected if record.type != "FieldNormMetaData"]
    assert [(r.type, r.flags) for r in found] == [(r.type, r.flags) for r in expected]
    for ours, theirs in zip(found, expected):
        if ours.type.endswith("binary-data") and ours.data != theirs.data:
            numbers = [np.frombuffer(record.data, lime.STORED[precision]) for record in (ours, theirs)]
            assert_close(*numbers, 1e-14 if precision == "double" else 1e-6)
        elif ours.type != "scidac-checksum":
            assert ours == theirs


@pytest.mark.parametrize("name", FILES)
def test_the_file_comes_back_with_its_solutions_smeared(on_device, tmp_path, name, precision):
    make, part = FILES[name]
    lime.write(tmp_path / "in", make(SOLUTIONS[part], precision))
    log = on_device.run(job(), "conf")
    expected = smeared(SOLUTIONS[part])
    assert_same_file(lime.unpack(tmp_path / "out"), make(expected, precision), precision)
    assert log.event("norm")["norm2"] == pytest.approx((abs(expected) ** 2).sum(), rel=1e-6)
    assert log.event("output")["format"] == name.split()[0]
    facts = json.loads(on_device("info", "--json", "out").stdout)
    assert facts["checksum"] == "ok" and "<wuppertal" in facts["history"]


@pytest.mark.parametrize("name", FILES)
def test_pipes_slabs_and_resuming_change_nothing(smearctl, tmp_path, name):
    make, part = FILES[name]
    lime.write(tmp_path / "in", make(SOLUTIONS[part], "double"))
    piped = smearctl.run(job('<write-source file="-"/>'), "conf").raw_stdout
    for status in ("ok", "skipped"):
        smearctl.run(job(), "conf", "--memory", "300K", "--log", "log", "--resume")
        assert statuses(last_run(read_logs(tmp_path / "log"))) == [status]
        (tmp_path / "out").touch()
    assert (tmp_path / "out").read_bytes() == piped


@pytest.mark.parametrize("name", FILES)
def test_another_precision_keeps_the_labels(smearctl, tmp_path, name):
    make, part = FILES[name]
    lime.write(tmp_path / "in", make(SOLUTIONS[part], "double"))
    expected = lime.write(tmp_path / "expected", make(smeared(SOLUTIONS[part]), "single"))
    smearctl.run(job(f'<write-source file="out" precision="single" format="{name.split()[0]}"/>'), "conf")
    smearctl("diff", "out", expected, "--tolerance", 1e-6)
    ours, theirs = (
        [r for r in lime.unpack(tmp_path / path) if "private-record" not in r.type]
        for path in ("out", expected)
    )
    assert_same_file(ours, theirs, "single")


def test_the_history_grows_with_each_smearing(smearctl, tmp_path):
    lime.write(tmp_path / "in", solvers.chroma(SOLUTIONS))
    smearctl.run(job(), "conf")
    (tmp_path / "out").rename(tmp_path / "in")
    smearctl.run('<stout rho="0.1"/>' + job(), "conf")
    records = lime.unpack(tmp_path / "out")
    history = ET.fromstring(lime.find(records, "smearctl-history").data)
    assert history.find("stages/stout") is not None
    assert history.find("previous-source/smearctl/stages/source/wuppertal") is not None
    assert lime.find(records, "smearctl-input") == records[-1]


def test_one_parity_comes_back_whole(smearctl, tmp_path):
    links, psi = fields.thermal_links((4, 2, 2, 2)), fields.random_fermion((4, 2, 2, 2))
    lime.write(tmp_path / "in", formats.one_parity(psi, "odd"))
    smearctl.run(job(), lime.write_gauge(tmp_path / "even", links))
    odd = psi * formats.parity_mask(psi, "odd")[..., None, None]
    expected = reference.wuppertal(links, odd[None], 0.4, 0.1, [0, 0, 0], 2)
    assert_close(lime.read_fermions(tmp_path / "out"), expected, 1e-14)


def test_a_damaged_or_missing_half_of_a_pair_is_refused(smearctl, tmp_path):
    records = solvers.milc(SOURCES, SOLUTIONS)
    lime.write(tmp_path / "in", records[:-4])
    assert "ends after a source" in smearctl.run(job(), "conf", status=1).stderr
    records[4] = records[4]._replace(data=bytes(len(records[4].data)))
    lime.write(tmp_path / "in", records)
    assert "checksum mismatch" in smearctl.run(job(), "conf", status=1).stderr
    assert not (tmp_path / "out").exists()


def accepted_cuts(smearctl, records):
    """The numbers of fields, sources included, after which the file passes for whole."""
    ends = [i + 1 for i, record in enumerate(records) if record.type == "scidac-checksum"]
    paths = [lime.write(smearctl.folder / f"cut{end}", records[:end]) for end in ends]
    lines = smearctl("info", "--json", *paths, status=None).stdout.splitlines()
    return [count for count, line in enumerate(lines, 1) if json.loads(line)["status"] == "ok"]


def relabelled(records, old, new):
    return [r._replace(data=r.data.replace(old, new)) if r.type.endswith("-xml") else r for r in records]


def test_a_cut_between_solutions_is_refused_where_the_labels_show_it(smearctl):
    dirac = solvers.milc(SOURCES, SOLUTIONS)
    staggered = solvers.milc(SOURCES[..., :1, :], SOLUTIONS[:3, ..., :1, :])
    assert accepted_cuts(smearctl, dirac) == [24]
    assert accepted_cuts(smearctl, staggered) == [6]
    dirac, staggered = (relabelled(records, b">point<", b">vector_field<") for records in (dirac, staggered))
    assert accepted_cuts(smearctl, dirac) == [8, 16, 24]
    assert accepted_cuts(smearctl, staggered) == [2, 4, 6]

    pairs = [dirac[2 + 8 * (4 * color + spin) :][:8] for spin in range(4) for color in range(3)]
    assert accepted_cuts(smearctl, dirac[:2] + [record for pair in pairs for record in pair]) == [24]
    sinks = relabelled(dirac[:2], b"Source_Sink_Pairs", b"ScalarSource_TwelveSink")
    assert accepted_cuts(smearctl, sinks + [r for i, r in enumerate(dirac[2:]) if i % 8 >= 4]) == [12]


@pytest.mark.parametrize("sources", [None, SOURCES])
def test_a_file_that_comes_back_counts_its_fields(smearctl, tmp_path, sources):
    lime.write(tmp_path / "in", solvers.tmlqcd(SOLUTIONS[:5], sources=sources))
    for _ in range(2):
        smearctl.run(job(), "conf")
        records = lime.unpack((tmp_path / "out").rename(tmp_path / "in"))
        assert accepted_cuts(smearctl, records) == [5 if sources is None else 10]
        assert [record.type for record in records].count("smearctl-contents") == 1


@pytest.mark.parametrize("checksum", ["stated", "absent", "piped"])
def test_other_links_are_refused(smearctl, tmp_path, checksum):
    lime.write(tmp_path / "in", solvers.tmlqcd(SOLUTIONS[:1], gauge=GAUGE))
    for name, links in {"own": LINKS, "other": fields.thermal_links(DIMS, seed=9)}.items():
        lime.write(tmp_path / name, formats.plain_ildg(links)[: 2 if checksum == "absent" else 3])

    def run(name, attributes="", **options):
        path = "-" if checksum == "piped" else name
        return smearctl.run(
            job(attributes=attributes), path, "--overwrite", stdin=(tmp_path / name).read_bytes(), **options
        )

    assert 'other-links="allow"' in run("other", status=1).stderr
    assert not (tmp_path / "out").exists()
    run("own")
    run("other", 'other-links="allow"')


@pytest.mark.parametrize("form", ["scidac", "etmc", "milc", "grid", "quda"])
def test_a_converted_file_still_names_its_links(smearctl, tmp_path, form):
    other = lime.write_gauge(tmp_path / "other", fields.thermal_links(DIMS, seed=9))
    lime.write(tmp_path / "in", solvers.tmlqcd(SOLUTIONS, gauge=GAUGE))
    for attributes in (f'file="out0" format="{form}"', 'file="out0"', 'file="out{field}"'):
        smearctl.run(f'<source type="file" file="in"><write-source {attributes}/></source>', "conf")
        (tmp_path / "out0").rename(tmp_path / "in")
        smearctl.check(job(), "conf")
        assert 'other-links="allow"' in smearctl.check(job(), other, status=1).stderr


@pytest.mark.parametrize("form", ["ildg", "nersc"])
def test_links_that_were_smeared_from_the_named_ones_will_do(smearctl, tmp_path, form):
    lime.write(tmp_path / "in", solvers.tmlqcd(SOLUTIONS[:1], gauge=GAUGE))
    name = "conf"
    for generation in range(6):
        smearctl.run(f'<stout rho="0.1"/><write-gauge file="g{generation}" format="{form}"/>', name)
        name = f"g{generation}"
        smearctl.check(job(), name)
    other = lime.write_gauge(tmp_path / "other", fields.thermal_links(DIMS, seed=9))
    smearctl("convert", other, "converted", "--format", form)
    smearctl.check(job(), "converted", status=1)


def test_milc_names_its_own_format_of_links(smearctl, tmp_path):
    for name, links in {"own": LINKS, "other": fields.thermal_links(DIMS, seed=9)}.items():
        (tmp_path / name).write_bytes(formats.milc(links))
    sums = json.loads(smearctl("info", "--json", "own").stdout)["stored_checksum"]
    lime.write(
        tmp_path / "in", solvers.milc(SOURCES, SOLUTIONS, info=f"gauge.checksums = {sums}\nkappa = 0.1")
    )
    smearctl.check(job(), "own")
    assert sums in smearctl.check(job(), "other", status=1).stderr
    (tmp_path / "archive").write_bytes(formats.nersc(LINKS))
    smearctl.check(job(), "archive")


@pytest.mark.parametrize("smearing", [SMEAR, '<jacobi kappa="0.1" steps="3"/>'])
def test_our_own_sources_belong_to_their_links_once_they_are_smeared(smearctl, tmp_path, smearing):
    other = lime.write_gauge(tmp_path / "other", fields.thermal_links(DIMS, seed=9))
    making = '<source type="z2" seed="1">{}<write-source file="in"/></source>'
    smearctl.run(making.format("") + '<stout rho="0.1"/><write-gauge file="stout"/>', "conf")
    smearctl.check(job(), other)
    smearctl.run(making.format(smearing), "stout", "--overwrite")
    smearctl.check(job(), "conf")
    smearctl.check(job(), other, status=1)
