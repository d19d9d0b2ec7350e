"""Files that other programs wrote give the values in their index, or the refusal that they call for."""

import csv
import re

import numpy as np
import pytest

from support import formats, lime
from support.compare import assert_close
from support.program import parse_log

FORMATS_WITHOUT_SIZE = ("bare LIME", "su2hmc")


@pytest.fixture(scope="module")
def samples(shared):
    with (shared / "samples/INDEX.tsv").open(newline="") as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    return [{**row, "path": shared / "samples" / row["file"]} for row in rows]


def options(row):
    """What the file cannot do without."""
    needed = []
    if row["format"].startswith(FORMATS_WITHOUT_SIZE):
        needed += ["--dims", row["dims_xyzt"].replace("x", ",")]
    if row["stored_checksum"].startswith("MISMATCH"):
        needed += ["--ignore-checksum"]
    return needed


def is_open(row):
    return "open boundary" in row["quirks"]


def refusal(row):
    if "SU(4)" in row["format"]:
        return "another group"
    if not row["plaq"]:
        return "fermions, not a gauge field"
    if float(row["max_nonunitarity"]) > 1e-3 and not is_open(row):
        return "(0, 0, 0, 0) is not an SU(3) matrix"
    return None


def readable(samples):
    rows = [row for row in samples if not refusal(row)]
    assert rows
    return rows


def tolerance(row):
    return 1e-6 if 1e-9 < float(row["max_nonunitarity"]) < 1e-3 else 1e-12


def test_measurements(on_device, samples):
    for row in readable(samples):
        stages = "<plaquette/>" if is_open(row) else "<plaquette/><polyakov/>"
        out = on_device.run(stages, row["path"], *options(row))
        found = {
            f"plaq{key}": out.event("plaquette")[key[1:] or "total"] for key in ("", "_spatial", "_temporal")
        }
        for loop in out.events("polyakov"):
            found |= {"polyakov_re": loop["re"], "polyakov_im": loop["im"]}
        assert_close(list(found.values()), [float(row[key]) for key in found], tolerance(row), row["file"])

        described = out.event("input")
        verdict = {"ok": "ok", "none": "absent", "MISMATCH": "ignored"}[row["stored_checksum"].split()[0]]
        boundary = "open" if is_open(row) else "antiperiodic" if "det=-1" in row["quirks"] else "periodic"
        assert "x".join(map(str, described["dims"])) == row["dims_xyzt"], row["file"]
        assert (described["checksum"], described["boundary"]) == (verdict, boundary), row["file"]


@pytest.mark.parametrize("piped", [False, True])
def test_info(smearctl, samples, piped):
    for row in readable(samples):
        out = smearctl(
            "info", "--json", "-" if piped else row["path"], *options(row), stdin=row["path"].read_bytes()
        )
        (facts,) = parse_log(out.stdout)
        expected = [float(row["plaq"]), float(row["link_trace"])]
        assert_close([facts["plaquette"], facts["link_trace"]], expected, tolerance(row), row["file"])
        for key, column in (("computed_checksum",) * 2, ("crcCheckSum", "posix_cksum_of_payload")):
            assert not row[column] or str(facts[key]) == row[column], row["file"]


def test_refusals(smearctl, samples):
    for row in samples:
        if refusal(row):
            assert refusal(row) in smearctl.run("<plaquette/>", row["path"], *options(row), status=1).stderr
        if options(row):
            assert options(row)[0] in smearctl("info", row["path"], status=1).stderr


def test_fermions_are_read_and_smeared(smearctl, tmp_path, samples):
    rows = [row for row in samples if not row["plaq"]]
    assert rows
    for row in rows:
        squares = float(re.search(r"sum of squares ([\d.]+)", row["quirks"])[1])
        (facts,) = parse_log(smearctl("info", "--json", row["path"]).stdout)
        assert facts["norm2"] == pytest.approx(squares, rel=1e-11)

        smearctl("generate", "unit", *row["dims_xyzt"].split("x"), "unit", "--overwrite")
        plain = 'format="scidac" precision="double"'
        stages = f"""<source type="file" file="{row["path"]}" other-links="allow">
            <write-source file="before" {plain}/><wuppertal alpha="0.5"/><write-source file="after" {plain}/>
            </source>"""
        smearctl.run(stages, "unit", "--overwrite")
        smearctl("diff", row["path"], "before", "--tolerance", "0")
        psi = lime.read_fermions(tmp_path / "before")
        hops = sum(np.roll(psi, step, axis) for step in (1, -1) for axis in (2, 3, 4))
        assert_close(lime.read_fermions(tmp_path / "after"), (psi + hops / 2) / 4, 1e-13 * abs(psi).max())


def test_one_field_in_four_formats(smearctl, shared):
    for other in ("milc_l4444_f32.ildg", "milc_l4444_f32.scidac", "milc_l4444_archive.nersc"):
        limit = 1e-6 if other.endswith("nersc") else 0
        smearctl("diff", shared / "samples/milc_l4444.milc", shared / "samples" / other, "--tolerance", limit)


def described(smearctl, path):
    (facts,) = parse_log(smearctl("info", "--json", path).stdout)
    return facts


def test_culgt_leaves_placeholders(smearctl, shared):
    facts = described(smearctl, shared / "faults/culgt.nersc")
    assert facts["checksum"] == "absent"
    assert facts["plaquette"] == pytest.approx(0.594850158, abs=5e-10)


def test_a_converted_header_states_the_plaquette_of_the_stored_links(smearctl, shared):
    smearctl(
        "convert", shared / "faults/config.4444.milc", "out", "--format", "nersc", "--precision", "double"
    )
    assert described(smearctl, "out")["header_plaquette"] == pytest.approx(0.6346444790626001, abs=3e-16)


def test_old_milc(smearctl, shared):
    """MILC's own test of this file prints the plaquette 2.973028."""
    facts = described(smearctl, shared / "faults/milc_old_format.lat")
    assert (facts["format"], facts["dims"], facts["checksum"]) == ("milc", [4, 4, 4, 4], "absent")
    assert 3 * facts["plaquette"] == pytest.approx(2.973028, abs=5e-7)


def test_openqcd_sf(smearctl, shared):
    path = shared / "faults/openqcd_sf.n1"
    facts = described(smearctl, path)
    spatial, temporal = formats.slice_plaquettes(lime.read_gauge(smearctl("convert", path, "-").raw_stdout))
    assert facts["boundary"] == "sf"
    assert facts["plaquette"] == pytest.approx(np.r_[spatial, temporal[:-1]].mean(), abs=1e-13)
    assert "Schroedinger-functional" in smearctl.check('<flow time="1"/>', path, status=1).stderr


def test_openqcd_is_written_as_openqcd_writes_it(smearctl, shared):
    path = shared / "reference/openqcd_open.n1"
    smearctl("convert", path, "ildg")
    smearctl("convert", "ildg", "copy", "--format", "openqcd")
    original, copy = path.read_bytes(), (smearctl.folder / "copy").read_bytes()
    assert (copy[:16], copy[24:]) == (original[:16], original[24:])
    assert formats.read_openqcd(copy)[1] == pytest.approx(formats.read_openqcd(original)[1], abs=1e-15)


def test_five_dimensions(smearctl, shared):
    path = shared / "faults/five_d.scidac"
    for outcome in (
        smearctl("info", path, status=1),
        smearctl("convert", path, "out", status=1),
        smearctl("diff", path, path, status=2),
        smearctl.run("<plaquette/>", path, status=1),
        smearctl.check("<plaquette/>", path, status=1),
    ):
        assert "in 5 dimensions" in outcome.stderr
