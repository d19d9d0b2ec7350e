"""What written files hold, and how they come to be: atomically, or as a stream."""

import json
import os
import signal
import time
import xml.etree.ElementTree as ET

import numpy as np
import pytest

from support import fields, formats, lime

DIMS = (2, 4, 6, 8)
SU3 = fields.thermal_links(DIMS)
STREAM = lime.pack(lime.gauge_records(SU3))
COPY = ("convert", "-", "out", "--overwrite")


def info(smearctl, path):
    return json.loads(smearctl("info", "--json", path).stdout)


def hidden(folder):
    return sorted(folder.glob(".*"))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def start_halfway(smearctl):
    """A conversion that has its temporary, and waits for the rest of its input."""
    before = hidden(smearctl.folder)
    process = smearctl.start(*COPY)
    process.stdin.write(STREAM[:9000])
    process.stdin.flush()
    wait_until(lambda: set(hidden(smearctl.folder)) - set(before))
    return process


def test_ildg_has_eight_records_and_then_the_input_checksum(smearctl, configuration):
    smearctl.run('<ape alpha="0.1372938"/><write-gauge file="out"/>', configuration)
    records = lime.unpack(smearctl.folder / "out")
    layout = [(record.type, record.flags) for record in lime.unpack(configuration)]
    assert [(record.type, record.flags) for record in records[:8]] == layout
    assert ET.fromstring(records[3].data).find("stages/ape").get("alpha") == "0.1372938"
    sums = lime.unpack(configuration)[-1].values
    assert ET.fromstring(records[8].data).text == f"{sums['suma']} {sums['sumb']} scidac"


@pytest.mark.parametrize("form", ["ildg", "nersc"])
def test_history_nests_that_of_the_input(smearctl, configuration, form):
    smearctl.run(f'<ape alpha="0.5"/><write-gauge file="once" format="{form}"/>', configuration)
    smearctl.run('<stout rho="0.1"/><write-gauge file="twice"/>', "once")
    history = ET.fromstring(info(smearctl, "twice")["history"])
    assert history.find("stages/stout").get("rho") == "0.1"
    assert history.find("previous/smearctl/stages/ape").get("alpha") == "0.5"


@pytest.mark.parametrize(
    ("form", "bits", "colors"),
    [(form, bits, colors) for form in ("ildg", "nersc") for bits in ("double", "single") for colors in (3, 2)]
    + [("milc", "single", 3)],
)
def test_round_trip(smearctl, tmp_path, form, bits, colors):
    source = lime.write_gauge(tmp_path / "in", fields.thermal_links(DIMS, colors), bits)
    smearctl("convert", "in", "middle", "--format", form)
    smearctl("convert", "middle", "out")
    assert np.array_equal(lime.read_gauge(tmp_path / "out"), lime.read_gauge(source))
    facts = info(smearctl, "middle")
    assert (facts["format"], facts["checksum"], facts["precision"]) == (form, "ok", bits)
    assert facts["input_checksum"].startswith(info(smearctl, "in")["stored_checksum"])


@pytest.mark.parametrize("sign", [1, -1])
def test_nersc_header_and_payload(smearctl, tmp_path, sign):
    links = sign * fields.random_links(DIMS, 2, bias=3)
    smearctl("convert", lime.write_gauge(tmp_path / "in", links), "out", "--format", "nersc")
    (text, payload), (expected_text, expected_payload) = (
        content.split(b"END_HEADER\n") for content in ((tmp_path / "out").read_bytes(), formats.nersc(links))
    )
    assert payload == expected_payload
    header = dict(line.split(" = ", 1) for line in text.decode().splitlines()[1:])
    assert f"CHECKSUM = {int(header['CHECKSUM'], 16):x}\n".encode() in expected_text
    assert float(header["PLAQUETTE"]) == pytest.approx(formats.plaquette(links), abs=1e-14)
    assert float(header["LINK_TRACE"]) == pytest.approx(formats.link_trace(links), abs=1e-14)


def test_milc_bytes(smearctl, tmp_path):
    smearctl("convert", "-", "out", "--format", "milc", "--precision", "single", stdin=STREAM)
    found, expected = (tmp_path / "out").read_bytes(), formats.milc(SU3)
    assert (found[:20], found[84:]) == (expected[:20], expected[84:])


@pytest.mark.parametrize("attributes", ['format="scidac"', 'format="etmc"', 'extent="slice"'])
def test_a_source_is_the_same_in_a_file_and_on_a_pipe(smearctl, configuration, attributes):
    stages = '<source type="point" at="1 1 1 2"><wuppertal alpha="0.2"/><write-source file="{}" {}/></source>'
    smearctl.run(stages.format("out", attributes), configuration)
    piped = smearctl.run(stages.format("-", attributes), configuration).raw_stdout
    assert piped == (smearctl.folder / "out").read_bytes()
    facts = info(smearctl, "out")
    assert (facts["fields"], facts["checksum"]) == (12, "ok")


def test_zero_slices_are_holes_with_the_right_checksum(smearctl, tmp_path):
    with (tmp_path / "probe").open("wb") as probe:
        probe.truncate(1 << 20)
    if (tmp_path / "probe").stat().st_blocks > 0:
        pytest.skip("this file system has no holes")
    smearctl("generate", "unit", 5, 5, 5, 61, "in")
    smearctl.run('<source type="wall" t="17"><write-source file="out"/></source>', "in")
    assert lime.read_fermions(tmp_path / "out").sum() == 12 * 5**3
    status = (tmp_path / "out").stat()
    assert 512 * status.st_blocks < status.st_size / 10


def test_a_stream_from_a_bad_input_ends_inside_its_payload(smearctl):
    bad = STREAM.replace(lime.unpack(STREAM)[-1].values["suma"].encode(), b"00000000")
    partial = smearctl("convert", "-", "-", stdin=bad, status=1).raw_stdout
    whole = smearctl("convert", "-", "-", stdin=STREAM).raw_stdout
    assert whole.startswith(partial)
    assert len(partial) < len(lime.pack(lime.unpack(whole)[:7]))


def test_a_fifo_is_a_pipe(smearctl, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with smearctl.start("convert", "fifo", "out") as process:
        (tmp_path / "fifo").write_bytes(STREAM)
        assert process.wait(60) == 0
    assert np.array_equal(lime.read_gauge(tmp_path / "out"), SU3)


def test_a_signal_ends_a_wait_for_input(smearctl, tmp_path):
    with start_halfway(smearctl) as process:
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 75
    assert not list(tmp_path.iterdir())


def test_a_signal_ends_a_wait_for_the_reader(smearctl):
    with smearctl.start("generate", "unit", 16, 16, 16, 16, "-") as process:
        process.stdout.read(9000)
        process.send_signal(signal.SIGUSR1)
        assert process.wait(60) == 75


def test_a_closed_pipe_is_sigpipe(smearctl):
    with smearctl.start("generate", "unit", 16, 16, 16, 16, "-") as process:
        process.stdout.close()
        assert process.wait(60) == -signal.SIGPIPE
        assert process.stderr.read() == b""


def test_temporaries_of_the_living_stay_and_those_of_the_dead_go(smearctl, tmp_path):
    with start_halfway(smearctl) as killed:
        killed.kill()
    stale = hidden(tmp_path)
    with start_halfway(smearctl) as predecessor:
        assert len(hidden(tmp_path)) == 1
        assert hidden(tmp_path) != stale
        smearctl(*COPY, stdin=STREAM)
        predecessor.communicate(STREAM[9000:], 60)
        assert predecessor.returncode == 0
    assert not hidden(tmp_path)
    assert np.array_equal(lime.read_gauge(tmp_path / "out"), SU3)


def test_a_temporary_of_another_host_goes_once_it_is_silent(smearctl, tmp_path):
    with start_halfway(smearctl) as killed:
        killed.kill()
    (temporary,) = hidden(tmp_path)
    parts = temporary.name.split("-")
    foreign = temporary.rename(tmp_path / "-".join([*parts[:2], "0badcafe", *parts[3:]]))
    smearctl(*COPY, stdin=STREAM)
    assert foreign.exists()
    os.utime(foreign, (0, 0))
    smearctl("convert", "-", "other", stdin=STREAM)
    assert foreign.exists()
    smearctl(*COPY, stdin=STREAM)
    assert not hidden(tmp_path)


def test_a_removed_temporary_is_never_published(smearctl, tmp_path):
    with start_halfway(smearctl) as process:
        hidden(tmp_path)[0].unlink()
        process.communicate(STREAM[9000:], 60)
        assert process.returncode == 1
    assert not list(tmp_path.iterdir())


def test_a_file_that_appears_meanwhile_is_kept(smearctl, tmp_path):
    with smearctl.start("convert", "-", "out") as process:
        process.stdin.write(STREAM[:9000])
        process.stdin.flush()
        wait_until(lambda: hidden(tmp_path))
        (tmp_path / "out").write_text("mine")
        assert b"--overwrite" in process.communicate(STREAM[9000:], 60)[1]
    assert (tmp_path / "out").read_text() == "mine"
    assert not hidden(tmp_path)


def test_only_a_regular_file_is_replaced(smearctl, tmp_path):
    os.mkfifo(tmp_path / "out")
    smearctl(*COPY, stdin=STREAM, status=1)
    assert (tmp_path / "out").is_fifo()
