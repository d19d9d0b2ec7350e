"""info, diff, convert and generate."""

import json
import os
import subprocess

import numpy as np
import pytest

from support import fields, formats, lime
from support.compare import assert_in_group
from support.program import parse_log

DIMS = (3, 4, 5, 6)
SU3, PSI = fields.thermal_links(DIMS), fields.random_fermion(DIMS)


def test_info_prints_what_a_catalogue_holds(smearctl, tmp_path):
    """Large enough to be read in several pieces and slabs."""
    smearctl("generate", "random", 9, 10, 11, 41, "in")
    payload = lime.find(lime.unpack(tmp_path / "in"), "ildg-binary-data").data
    expected = subprocess.run("cksum", input=payload, capture_output=True, check=True).stdout.split()[0]
    facts = json.loads(smearctl("info", "--json", "in").stdout)
    assert facts["crcCheckSum"] == int(expected)
    assert facts["plaquette"] == pytest.approx(formats.plaquette(lime.read_gauge(tmp_path / "in")), abs=1e-14)
    table = smearctl("info", "in").stdout
    for text in (expected.decode(), repr(facts["plaquette"]), "9x10x11x41", "ildg-binary-data", "<generate"):
        assert text in table


def test_info_goes_on_after_a_bad_file(smearctl, tmp_path):
    lime.write_fermions(tmp_path / "good", [PSI, PSI])
    lime.write_fermions(tmp_path / "nan", [PSI, PSI * np.nan])
    out = smearctl("info", "--json", "missing", "nan", "good", status=1)
    missing, nan, good = parse_log(out.stdout)
    assert "No such file" in missing["error"]
    assert "field 1 is not finite" in nan["error"]
    assert (good["kind"], good["fields"], good["status"]) == ("fermion", 2, "ok")
    assert good["norm2"] == pytest.approx(2 * np.vdot(PSI, PSI).real, rel=1e-14)


def test_diff_names_the_largest_difference(smearctl, tmp_path):
    other = SU3.copy()
    other[5, 4, 3, 2, 1, 2, 0] += 3e-9 + 4e-9j
    other[0, 0, 0, 0, 0, 0, 0] += 4.9e-9
    lime.write_gauge(tmp_path / "a", SU3)
    (tmp_path / "b").write_bytes(formats.nersc(other, "<f8"))
    text = smearctl("diff", "a", "b", status=1).stdout
    assert "(2, 3, 4, 5), y link, row 2, column 0" in text
    assert float(text.split()[3]) == pytest.approx(5e-9, rel=1e-6)
    smearctl("diff", "a", "b", "--tolerance", "5.1e-9")
    assert smearctl("diff", "a", "a", "--tolerance", "0").stdout == "equal: largest difference 0\n"


@pytest.mark.parametrize("change", [1e-3, np.nan])
def test_diff_compares_every_fermion_field(smearctl, tmp_path, change):
    other = PSI.copy()
    other[1, 2, 3, 0, 3, 1] += change
    lime.write_fermions(tmp_path / "a", [PSI, PSI], "single")
    lime.write(tmp_path / "b", lime.etmc_fermion_records([PSI, other]))
    text = smearctl("diff", "a", "b", "--tolerance", "1e-6", status=1).stdout
    assert "(0, 3, 2, 1), field 1, vector 0, spin 3, colour 1" in text


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        (lime.gauge_records(fields.unit_links((4, 3, 5, 6))), "4x3x5x6"),
        (lime.gauge_records(fields.unit_links(DIMS, 2)), "SU(2)"),
        (lime.scidac_fermion_records([PSI]), "fermions"),
        ([*lime.gauge_records(SU3)[:-1], lime.gauge_records(-SU3)[-1]._replace(data=b"")], "checksum"),
        ([], "empty"),
    ],
)
def test_diff_in_trouble(smearctl, configuration, records, cause):
    out = smearctl("diff", configuration, "-", stdin=lime.pack(records), status=2)
    assert cause in out.stderr
    assert not out.stdout


def test_diff_never_misreads_the_order_of_links(smearctl, tmp_path):
    links = fields.random_links((4, 4, 4, 4))
    lime.write_gauge(tmp_path / "a", links)
    smearctl("diff", "a", "-", "--tolerance", "0", stdin=formats.openqcd(links))
    assert "ddalphaamg" in smearctl("diff", "a", "-", stdin=formats.ddalphaamg(links), status=2).stderr


def test_a_named_format_is_compared_with_any_that_names_itself(smearctl, tmp_path):
    links = fields.random_links((4, 4, 4, 4))
    (tmp_path / "a").write_bytes(formats.ddalphaamg(links))
    for other in (lime.pack(lime.gauge_records(links)), formats.nersc(links)):
        smearctl("diff", "a", "-", "--input-format", "ddalphaamg", "--tolerance", "0", stdin=other)


@pytest.mark.parametrize("precision", ["single", "double"])
def test_a_file_of_two_rows_equals_its_conversion(smearctl, tmp_path, precision):
    (tmp_path / "a").write_bytes(formats.nersc(SU3, ">f4", rows=2))
    smearctl("convert", "a", "b", "--precision", precision)
    smearctl("diff", "a", "b", "--tolerance", "0")


def test_a_link_to_standard_output_is_not_replaced(smearctl, tmp_path, configuration):
    (tmp_path / "stdout").symlink_to("/proc/self/fd/1")
    for command in (
        ["convert", configuration, "stdout"],
        ["run", "-e", '<write-gauge file="stdout"/>', configuration, "--device", "cpu", "--log", "log"],
    ):
        with open(tmp_path / "redirected", "wb") as file:
            assert "or - for" in smearctl(*command, "--overwrite", stdout=file, status=2).stderr
        assert (tmp_path / "stdout").is_symlink()


def test_convert_protects_files(smearctl, tmp_path, configuration):
    os.link(configuration, tmp_path / "alias")
    (tmp_path / "old").write_text("mine")
    smearctl("convert", configuration, "alias", "--overwrite", status=2)
    smearctl("convert", configuration, "old", status=1)
    smearctl("generate", "unit", 2, 2, 2, 2, "old", status=1)
    assert (tmp_path / "old").read_text() == "mine"
    smearctl("convert", configuration, "old", "--overwrite")
    smearctl("diff", configuration, "old", "--tolerance", "0")


def test_convert_lowers_precision_only_when_asked(smearctl, configuration):
    assert "precision" in smearctl("convert", configuration, "out", "--format", "milc", status=1).stderr
    smearctl("convert", configuration, "out", "--precision", "single")
    assert np.array_equal(lime.read_gauge(smearctl.folder / "out"), SU3.astype(np.complex64))


@pytest.mark.parametrize("name", [b"new/a <&'\"> {name} {x \xff ", b"n" * 255])
def test_convert_takes_any_name(smearctl, configuration, name):
    smearctl("convert", configuration, name)
    assert np.array_equal(lime.read_gauge(smearctl.folder / os.fsdecode(name)), SU3)
    assert json.loads(smearctl("info", "--json", name).raw_stdout)["status"] == "ok"


@pytest.mark.parametrize("colors", [3, 2])
def test_generate(smearctl, tmp_path, colors):
    def links(kind, *options, threads="2"):
        command = ("generate", kind, *DIMS, "-", "--colors", colors, *options)
        return lime.read_gauge(smearctl.with_env(OMP_NUM_THREADS=threads)(*command).raw_stdout)

    assert np.array_equal(links("unit"), fields.unit_links(DIMS, colors))
    random = links("random", "--seed", "7")
    assert_in_group(random, 1e-14)
    traces = np.trace(random, axis1=-2, axis2=-1)
    assert len(np.unique(traces)) == traces.size
    assert np.mean(abs(traces) ** 2) == pytest.approx(1, abs=0.12), "the second moment of the Haar measure"
    smearctl("generate", "random", *DIMS, "out", "--colors", colors, "--seed", "7")
    assert np.array_equal(random, lime.read_gauge(tmp_path / "out"))
    assert np.array_equal(random, links("random", "--seed", "7", threads="1"))
    assert not np.array_equal(random, links("random", "--seed", 7 + 2**32))


@pytest.mark.parametrize(
    "words", ["hot 2 2 2 2 out", "unit 1 2 2 2 out", "unit 999 999 999 2 out", "unit 2 2 2 2 out --colors 4"]
)
def test_generate_refuses(smearctl, tmp_path, words):
    smearctl("generate", *words.split(), status=2)
    assert not list(tmp_path.iterdir())
