"""What released versions wrote still opens, reports and resumes; their fingerprints and noise stay."""

import json
import shutil

import numpy as np
import pytest

from support import lime
from support.batches import contents, last_run, read_logs, statuses
from support.program import ROOT, select

RELEASES = sorted(log.parent for log in ROOT.glob("test/released/*/log.jsonl"))
RUN = ("run", "job.xml", "ens/conf.10", "ens/conf.20")


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def log(request, tmp_path):
    """The release's log, with a copy of its folder in `tmp_path`."""
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    return read_logs(tmp_path / "log.jsonl")


def test_outputs_open_with_their_history(smearctl, log):
    for done in select(log, "done"):
        for output in select(log, "output", config=done["config"]):
            facts = json.loads(smearctl("info", "--json", output["path"]).stdout)
            assert (facts["format"], facts["checksum"]) == (output["format"], "ok")
            assert done["config_fingerprint"] in facts["history"]
            assert facts["input_checksum"].startswith(done["input_checksum"])
            assert output["format"] == "milc" or '<stout steps="2" rho="0.1"' in facts["history"]


def test_the_log_is_reported(smearctl, log):
    (ensemble,) = json.loads(smearctl("report", "--json", "log.jsonl").stdout)["ensembles"]
    (row,) = select(ensemble["observables"], "plaquette", label="smeared", key="total")
    values = [record["total"] for record in select(log, "plaquette", label="smeared")]
    assert (row["count"], row["mean"]) == (2, pytest.approx(np.mean(values), abs=1e-15))


def test_the_run_resumes(smearctl, log, tmp_path):
    before = contents(tmp_path / "out")
    smearctl(*RUN, "--device", "cpu", "--log", "log.jsonl", "--resume")
    assert statuses(last_run(read_logs(tmp_path / "log.jsonl"))) == ["skipped", "skipped"]
    assert contents(tmp_path / "out") == before

    (tmp_path / "out/conf.20.z2").unlink()
    smearctl(*RUN, "--device", "cpu", "--log", "log.jsonl", "--resume")
    again = last_run(read_logs(tmp_path / "log.jsonl"))
    assert statuses(again) == ["skipped", "ok"] and not select(again, "plaquette")


def test_results_and_noise_stay(on_device, log, tmp_path):
    (tmp_path / "out").rename(tmp_path / "old")
    on_device(*RUN, "--device", on_device.device)
    for old in (tmp_path / "old").iterdir():
        is_noise = old.suffix in (".z2", ".z4")
        on_device("diff", old, f"out/{old.name}", "--tolerance", 0 if is_noise else 1e-6)
    assert abs(lime.read_fermions(tmp_path / "old/conf.10.z4")).min() == pytest.approx(1)


def test_fingerprints_stay(smearctl, log, tmp_path):
    for line in (tmp_path / "fingerprints.tsv").read_text().splitlines():
        *expected, job = line.split("\t")
        done = smearctl("run", "-e", job, "ens/conf.10", "--device", "cpu", "--overwrite").event("done")
        assert [done["fingerprint"], done["config_fingerprint"]] == expected, job
