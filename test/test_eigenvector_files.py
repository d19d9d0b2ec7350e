"""Eigenvectors as NumPy's .npy and Chroma's .mod, and links as .npy."""

import itertools
import json
import os

import numpy as np
import pytest

from support import fields, lime, map_object
from support.compare import assert_close
from support.program import parse_log, select

BOTH = """<eigenvectors count="4" file="out/e.npy"/>
          <eigenvectors count="4" file="out/e.mod" format="chroma" label="mod"/>"""


@pytest.fixture
def out(smearctl, configuration):
    smearctl.run(BOTH, configuration, "--log", "log")
    return smearctl.folder / "out"


def facts(smearctl, *arguments, **options):
    return json.loads(smearctl("info", "--json", *arguments, **options).stdout)


@pytest.mark.parametrize("colors", [3, 2])
def test_a_mod_file_holds_the_vectors_and_their_values(on_device, colors, precision):
    lime.write_gauge(on_device.folder / "conf", fields.thermal_links((3, 4, 5, 6), colors))
    outcome = on_device.run(BOTH.replace("file=", f'precision="{precision}" file='), "conf")
    metadata, vectors = map_object.read(on_device.folder / "out/e.mod", lime.STORED[precision], colors)
    assert vectors.shape == (6, 4, 5, 4, 3, colors)
    assert np.array_equal(vectors, np.load(on_device.folder / "out/e.npy"))
    assert (metadata.findtext("id"), metadata.findtext("decay_dir")) == ("eigenVecsTimeSlice", "3")
    weights = [[float(word) for word in elem.text.split()] for elem in metadata.find("Weights")]
    assert np.transpose(weights).tolist() == [r["values"] for r in outcome.events("eigenvalues", label="mod")]
    assert facts(on_device, "out/e.mod")["checksum"] == "ok"


def test_a_vector_that_is_written_in_two_pieces_has_its_crc(on_device):
    """A slice's vectors are just over the size of a piece."""
    on_device("generate", "unit", 16, 16, 16, 2, "unit")
    on_device.run(
        '<eigenvectors count="11" tolerance="1e-4" file="mod" format="chroma" precision="double"/>', "unit"
    )
    _, vectors = map_object.read(on_device.folder / "mod", ">c16")
    assert_close(np.linalg.norm(vectors.reshape(2, 11, -1), axis=-1), np.ones((2, 11)), 1e-13)


def test_info_and_diff_read_both(smearctl, out):
    mod, npy = (facts(smearctl, out / name) for name in ("e.mod", "e.npy"))
    for found in (mod, npy):
        assert (found["kind"], found["dims"], found["count"]) == ("eigenvectors", [3, 4, 5, 6], 4)
    assert (mod["precision"], mod["checksum"], npy["precision"], npy["checksum"]) == (
        ("single", "ok", "double", "absent")
    )
    assert "<eigenvectors" in smearctl("info", out / "e.mod").stdout
    assert facts(smearctl, "-", stdin=(out / "e.mod").read_bytes())["checksum"] == "ok"
    smearctl("diff", out / "e.mod", out / "e.npy", "--tolerance", 1e-7)
    changed = np.load(out / "e.npy")
    changed[5, 2, 4, 3, 1, 2] += 1
    np.save(out / "changed.npy", changed)
    place = "(1, 3, 4, 5), vector 2, colour 2"
    assert place in smearctl("diff", out / "e.npy", out / "changed.npy", status=1).stdout
    assert "vector 2 of time slice 5 has the norm" in smearctl("info", out / "changed.npy", status=1).stderr


def test_no_damage_to_a_mod_files_data_or_index_goes_unseen(smearctl, out):
    whole = (out / "e.mod").read_bytes()
    start = whole.index(b"</MODMetaData>") + len("</MODMetaData>\n") + 8
    for place in [*range(start, len(whole), 1499), len(whole) - 1, len(whole) - 100]:
        (out / f"flipped.{place}").write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        (out / f"cut.{place}").write_bytes(whole[:place])
    damaged = [*out.glob("flipped.*"), *out.glob("cut.*")]
    assert len(smearctl("info", *damaged, status=1).stderr.splitlines()) == len(damaged)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"e+00 ", b"e+01 ", "list of eigenvalues is damaged"),
        (b"XXXX\0\0\0\1", b"XXXX\0\0\0\2", "another version"),
        (b"<num_vecs>4", b"<num_vecs>5", "does not fit"),
        (b"5 6</lattSize>", b"5 7</lattSize>", "does not fit"),
    ],
)
def test_nor_does_damage_to_its_header(smearctl, out, old, new, cause):
    (out / "changed").write_bytes((out / "e.mod").read_bytes().replace(old, new, 1))
    assert cause in smearctl("info", out / "changed", status=1).stderr


def test_resuming_keeps_another_jobs_array_that_begins_alike(smearctl, configuration):
    job = '<hyp links="time" alpha1="{}" alpha2="0.5" alpha3="0.3"/><write-gauge format="npy" file="links"/>'
    smearctl.run(job.format(0.5), configuration, "--log", "first")
    smearctl.run(job.format(0.7), configuration, "--overwrite")
    other = (smearctl.folder / "links").read_bytes()
    smearctl.run(job.format(0.5), configuration, "--log", "first", "--resume", status=1)
    assert (smearctl.folder / "links").read_bytes() == other


def test_chromas_own_files_may_have_any_order_and_some_of_the_slices(smearctl, out):
    vectors = np.load(out / "e.npy")
    keys = [(t, n) for n, t in itertools.product(range(4), range(6))]
    (out / "theirs").write_bytes(map_object.content(vectors, keys, "3 4 5"))
    smearctl("diff", out / "theirs", out / "e.mod", "--tolerance", 0)
    (out / "part").write_bytes(map_object.content(vectors, [key for key in keys if key[0] > 3], "3 4 5 6"))
    assert facts(smearctl, out / "part")["dims"] == [3, 4, 5, 2]
    (out / "ragged").write_bytes(map_object.content(vectors, keys[:-1], "3 4 5 6"))
    assert "same vectors on each" in smearctl("info", out / "ragged", status=1).stderr


@pytest.mark.parametrize("name", ["e.npy", "e.mod"])
def test_resuming_mends_a_file_and_measures_once(smearctl, configuration, out, name):
    def resume():
        smearctl.run(BOTH, configuration, "--log", "log", "--resume")
        return parse_log((smearctl.folder / "log").read_text())

    whole = (out / name).read_bytes()
    assert resume()[-1]["status"] == "skipped"
    os.utime(out / name)
    assert resume()[-1]["status"] == "skipped"
    for harm in (lambda: (out / name).write_bytes(whole[:-2000] + b"x" + whole[-1999:]), (out / name).unlink):
        harm()
        log = resume()
        assert log[-1]["status"] == "ok" and (out / name).read_bytes() == whole
    assert len(select(log, "eigenvalues")) == 2 * 6


def test_nothing_is_written_from_a_damaged_input(smearctl, configuration):
    content = bytearray(configuration.read_bytes())
    content[-1001] ^= 1
    configuration.write_bytes(content)
    smearctl.run(BOTH, configuration, status=1)
    assert not list(smearctl.folder.glob("out/*")) + list(smearctl.folder.glob("out/.*"))


def test_eigenvectors_are_no_configuration(smearctl, out):
    for name in ("e.npy", "e.mod"):
        assert "eigenvectors" in smearctl.run("<plaquette/>", out / name, status=1).stderr


@pytest.mark.parametrize("colors", [3, 2])
def test_links_go_to_numpy_and_come_back(smearctl, colors, precision):
    links = fields.thermal_links((3, 2, 5, 4), colors)
    lime.write_gauge(smearctl.folder / "conf", links, precision)
    smearctl("convert", "conf", "links.npy", "--format", "npy")
    assert np.array_equal(np.load(smearctl.folder / "links.npy"), lime.read_gauge(smearctl.folder / "conf"))
    piped = smearctl("convert", "conf", "-", "--format", "npy").raw_stdout
    assert piped == (smearctl.folder / "links.npy").read_bytes()
    smearctl("convert", "-", "back", stdin=piped)
    smearctl("diff", "conf", "back", "--tolerance", 0)


def test_numpys_own_links_are_read_unless_their_order_is_in_doubt(smearctl):
    links = fields.thermal_links((4, 2, 3, 5))
    for name, array in {"little": links, "big": links.astype(">c16")}.items():
        np.save(smearctl.folder / name, array)
        assert_close(
            facts(smearctl, f"{name}.npy")["plaquette"], facts(smearctl, "little.npy")["plaquette"], 0
        )
    refused = {
        "could both be the direction": links[:4],
        "another shape": np.moveaxis(links[..., :3, :, :, :], 4, 0),
        "Fortran": np.asfortranarray(links),
        "another type": links.real,
    }
    for cause, array in refused.items():
        np.save(smearctl.folder / "array", array if cause == "Fortran" else np.ascontiguousarray(array))
        assert cause in smearctl("info", "array.npy", status=1).stderr
    np.save(smearctl.folder / "array", links[:4])
    assert facts(smearctl, "array.npy", "--input-format", "npy")["dims"] == [4, 2, 3, 4]
