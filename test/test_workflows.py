"""The jobs in configs/, each with the results that its comment promises."""

import os

import pytest

from support import fields, lime, reference
from support.compare import assert_close
from support.program import ROOT, SHIPPED_CONFIGURATION


@pytest.fixture
def run(smearctl, tmp_path):
    for name in ("conf", "conf.70"):
        (tmp_path / name).symlink_to(SHIPPED_CONFIGURATION)
    return lambda job, conf="conf", *options: smearctl(
        "run", "--device", "cpu", ROOT / f"configs/{job}.xml", conf, *options
    )


def written(tmp_path):
    return sorted(os.listdir(tmp_path / "out"))


def test_every_job_is_tested_here():
    jobs = {job.stem.replace("-", "_") for job in ROOT.glob("configs/*.xml")}
    assert {f"test_{job}" for job in jobs} <= set(globals())


def test_example(run, tmp_path):
    assert run("example").event("plaquette", label="smeared")["spatial"] > 0.999
    assert written(tmp_path) == ["conf.ape", "conf.src0", "conf.src1"]


def test_etmc(run, tmp_path):
    assert [output["format"] for output in run("etmc").events("output")] == ["ildg", "etmc", "etmc"]
    assert written(tmp_path) == ["conf.etmc.ape", "conf.etmc.x0y0z0t0", "conf.etmc.x2y3z4t5"]


def test_chroma(run, tmp_path):
    log = run("chroma")
    assert log.event("start")["job"][0]["projection"] == "max-trace"
    assert [output["format"] for output in log.events("output")] == ["chroma"] * 2
    assert written(tmp_path) == ["conf.chroma.point", "conf.chroma.wall"]


def test_tmlqcd(run, tmp_path):
    run("tmlqcd", "conf.70")
    assert written(tmp_path) == [f"source.0070.00.{index:02}" for index in range(12)]


def test_milc(run):
    assert [(r["format"], len(r["checksums"])) for r in run("milc").events("output")] == [
        ("milc", 12),
        ("milc", 3),
    ]


def test_grid(run, tmp_path):
    assert run("grid", "conf.70").event("output")["format"] == "grid"
    assert written(tmp_path) == ["source.70.bin"]


def test_quda(run):
    assert run("quda").event("output")["format"] == "quda"


def test_sink(run):
    run("chroma")
    assert (
        run("sink", "conf", "-D", "PROPAGATOR=out/{name}.chroma.point").event("output")["format"] == "chroma"
    )


def test_tune_radius(run):
    log = run("tune-radius")
    radii = log.events("radius", source=0)
    assert [radius["source_step"] for radius in radii] == list(range(10, 110, 10))
    assert radii[0]["rms"] < radii[1]["rms"] < radii[2]["rms"]
    assert log.events("profile", source=1, source_step=100)


def test_boosted(run, tmp_path):
    plus, minus = run("boosted").events("output")
    assert plus["checksums"] != minus["checksums"]
    assert written(tmp_path) == ["conf.boost.minus", "conf.boost.plus"]


def test_scale_setting(run, tmp_path):
    run(
        "scale-setting",
        lime.write_gauge(tmp_path / "open", fields.opened(fields.thermal_links((2, 2, 2, 4)))),
    )
    log = run("scale-setting")
    t2e = [point["t2e"] for point in log.events("flow")]
    assert len(t2e) == 51 and t2e[:41] == sorted(t2e[:41])
    assert max(t2e) < 0.3 and log.event("scale")["t0"] is None  # this lattice is too small to reach t0


def test_wall(run, tmp_path):
    run("wall")
    assert written(tmp_path) == ["conf.corner", "conf.coulomb", "conf.wall"]
    assert (
        reference.gauge_theta(lime.read_gauge(tmp_path / "out/conf.coulomb"), reference.SPACE).max() < 1e-14
    )


def test_campaign(run, tmp_path):
    log = run("campaign", lime.write_gauge(tmp_path / "unit", fields.unit_links((8, 8, 8, 8), 2)))
    assert [loop["value"] for loop in log.events("wilson-loop")] == pytest.approx([1] * 64)
    assert log.events("flow")[-1]["time"] == 4 and len(log.events("slices")) == 21


def test_distillation(run, tmp_path):
    spectra = [record["values"] for record in run("distillation").events("eigenvalues")]
    assert written(tmp_path) == ["conf.mod", "conf.stout"]
    expected = reference.laplacian_spectrum(lime.read_gauge(tmp_path / "out/conf.stout")[:2])
    assert_close(spectra[:2], expected[:, :16], 1e-11)


def test_su2(run, tmp_path):
    log = run("su2", lime.write_gauge(tmp_path / "su2", fields.thermal_links((4, 4, 4, 6), 2)))
    assert log.event("input")["colors"] == 2
    assert len(log.events("wilson-loop", label="smeared")) == 3 * 4
