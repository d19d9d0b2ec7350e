"""tools/plot, on real logs."""

import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from support import fields, lime
from support.made_up_logs import block, blocks, correlator_log, ended, flow, start, write_log
from support.program import EXECUTABLE, ROOT, environment

pytest.importorskip("matplotlib")

EVERYTHING = """<plaquette label="_$ _ $"/><polyakov/><eigenvectors count="5"/>
<source type="point" at="0 0 0 0">
  <repeat times="8"><wuppertal alpha="0.2"/><radius profile="true"/></repeat>
</source>
<flow time="0.5" step="0.1" reference="0.002"/>"""


def plot(folder, *arguments):
    (folder / "matplotlibrc").write_text("svg.fonttype: none\n")  # keeps text as text
    command = [sys.executable, ROOT / "tools/plot", *arguments]
    variables = environment({"SMEARCTL": str(EXECUTABLE)})
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


def test_every_panel_is_drawn(smearctl, tmp_path):
    names = [
        lime.write_gauge(tmp_path / f"conf.{n}", fields.thermal_links((4, 4, 4, 4), 3, n)) for n in (9, 10)
    ]
    smearctl.run(EVERYTHING, *names, "--log", "log")
    plotted = plot(tmp_path, "log", "-o", "pictures/all.svg")
    assert (plotted.returncode, plotted.stderr) == (0, "")
    text = "\n".join(ElementTree.parse(tmp_path / "pictures/all.svg").getroot().itertext())
    titles = [
        "Plaquette",
        "Polyakov loop",
        "Topological charge",
        "Source radius",
        "Source profile",
        "Gradient flow",
        "w₀ = ",
        "Histogram of the charge",
        "Laplacian spectrum",
    ]
    assert [
        word for word in [*titles, "t₀ = ", "6 of 8", "_$ _ $", "2 configurations"] if word not in text
    ] == []


def test_each_ensemble_gets_a_picture(smearctl, configuration, tmp_path):
    (tmp_path / "other").mkdir()
    smearctl.run(
        "<plaquette/>", configuration, shutil.copy(configuration, tmp_path / "other"), "--log", "log"
    )
    assert plot(tmp_path, "log").returncode == 0
    pictures = sorted(tmp_path.glob("*.png"))
    assert [picture.name for picture in pictures] == ["ensemble-1.png", "ensemble-2.png"]
    assert all(picture.read_bytes().startswith(b"\x89PNG") for picture in pictures)


def test_nothing_to_plot_is_an_error(smearctl, configuration, tmp_path):
    smearctl.run('<ape alpha="0.5"/>', configuration, "--log", "log")
    for log, cause in [("log", "hold no measurement"), ("absent", "absent: cannot read")]:
        plotted = plot(tmp_path, log)
        assert plotted.returncode != 0 and cause in plotted.stderr and "Traceback" not in plotted.stderr
    assert not any(name.endswith(".png") for name in os.listdir(tmp_path))


def words_in(picture):
    return "\n".join(ElementTree.parse(picture).getroot().itertext())


def test_chains_are_drawn_apart_unless_they_are_replicas(tmp_path):
    write_log(tmp_path / "log", start() + blocks(["a.10", "a.20", "b.15", "b.25"]))
    assert plot(tmp_path, "log", "-o", "apart.svg").stdout.splitlines() == [
        "apart-1.svg: ensemble a.*, job aaaa",
        "apart-2.svg: ensemble b.*, job aaaa",
    ]
    assert plot(tmp_path, "log", "--replicas", "[ab].*", "-o", "one.svg").returncode == 0
    text = words_in(tmp_path / "one.svg")
    assert "[ab].*: 4 configurations" in text and "2 chains in turn" in text


def test_a_continued_flow_is_one_curve_with_one_t0(tmp_path):
    records = [r for n in range(3) for r in flow([n, n + 1], [0.4 * n, 0.4 * n + 0.4], [n, n + 1], 0.75, 0.8)]
    write_log(tmp_path / "log", start() + block("c.1", *records))
    assert plot(tmp_path, "log", "-o", "flow.svg").returncode == 0
    text = words_in(tmp_path / "flow.svg")
    assert (text.count("mean and error"), text.count("t₀ = "), text.count("t₀ = 0.750")) == (1, 1, 1)


def test_the_radii_of_two_branches_are_two_curves(tmp_path):
    radius = {"event": "radius", "label": "", "step": 0, "source": 0}
    records = [{**radius, "source_step": step, "rms": rate * step} for rate in (1, 2) for step in (1, 2)]
    write_log(tmp_path / "log", start() + block("c.1", *records))
    assert plot(tmp_path, "log", "-o", "radius.svg").returncode == 0
    assert words_in(tmp_path / "radius.svg").count("source 0") == 2


def test_absent_configurations_are_mentioned(tmp_path):
    write_log(tmp_path / "log", start() + blocks(["c.1"]) + ended("c.2", "failed", "truncated"))
    plotted = plot(tmp_path, "log")
    assert plotted.returncode == 0 and "some configurations are not drawn" in plotted.stderr


@pytest.mark.parametrize("count", [1, 5])
def test_the_potential_and_the_slices_have_panels(smearctl, tmp_path, count):
    """The loops of one configuration are drawn as they are."""
    names = [
        lime.write_gauge(tmp_path / f"conf.{n}", fields.random_links((4, 4, 4, 6), 3, n, 8))
        for n in range(count)
    ]
    job = '<wilson-loops max-r="3" max-t="5"/><polyakov correlator="true"/><topology slices="true"/>'
    smearctl.run(job, *names, "--log", "log")
    plotted = plot(tmp_path, "log", "-o", "loops.svg", "--skip", str(count // 5))
    assert (plotted.returncode, plotted.stderr) == (0, "")
    loops = {"Static potential", "Effective potential", "r = 1"} if count > 1 else {"wilson-loop"}
    words = words_in(tmp_path / "loops.svg")
    assert {"Energy by time slice", "polyakov-correlator", *loops} <= set(words.split("\n"))
    assert f"{count - count // 5} configurations" in words


def test_loops_without_a_plateau_are_drawn_themselves(tmp_path):
    loop = {"event": "wilson-loop", "label": "", "step": 0, "r": 1, "t": 1}
    write_log(
        tmp_path / "log", start() + [r for n in range(5) for r in block(f"c.{n}", {**loop, "value": n})]
    )
    assert plot(tmp_path, "log", "-o", "loops.svg").returncode == 0
    assert "wilson-loop" in words_in(tmp_path / "loops.svg") and "potential" not in words_in(
        tmp_path / "loops.svg"
    )


def test_an_unknown_measurement_is_drawn_against_its_last_axis(tmp_path):
    write_log(tmp_path / "log", correlator_log())
    plotted = plot(tmp_path, "log", "-o", "new.svg")
    assert (plotted.returncode, plotted.stderr) == (0, "")
    words = words_in(tmp_path / "new.svg").split("\n")
    assert words.count("correlator") == 2
    assert {"t", "dx", "slices", "index", "dx 1", "dx 2"} <= set(words)
