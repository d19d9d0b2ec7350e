"""bench: its rows and their arithmetic, not its speed."""

import json

import pytest

QUICK = ("bench", "--dims", "4,4,2,4", "--runs", "1")


@pytest.mark.parametrize("colors", [3, 2])
def test_every_stage_is_timed(smearctl, device, tmp_path, colors):
    out = smearctl.with_env(TMPDIR=str(tmp_path))(*QUICK, "--device", device, "--colors", colors, "--json")
    figures = json.loads(out.stdout)
    assert (figures["dims"], figures["colors"]) == ([4, 4, 2, 4], colors)
    rows = {(row["stage"], row["precision"]): row for row in figures["results"]}
    stages = {stage for stage, _ in rows}
    assert {"ape", "stout", "hyp", "hex", "flow", "plaquette", "wuppertal-dirac", "write-gauge"} <= stages
    assert len(rows) == 2 * len(stages)
    for row in rows.values():
        assert row["ms_per_step"] > 0, row
        assert row["share_of_ceiling"] == pytest.approx(row["gb_per_s"] / figures["ceiling_gb_per_s"])
    ape, link_bytes = rows["ape", "double"], (colors - 1) * colors * 16
    assert ape["gb_per_s"] * ape["ms_per_step"] * 1e6 == pytest.approx(128 * 6 * link_bytes)
    assert list(tmp_path.iterdir()) == []


def test_a_table_of_chosen_rows(smearctl, configuration):
    chosen = ("--only", "stout*", "--only", "norm", "--precision", "single")
    title, _, heading, *rows = smearctl(*QUICK, "--device", "cpu", *chosen, configuration).stdout.splitlines()
    assert "SU(3) on 4x4x2x4" in title
    assert "ms per step" in heading
    assert [row.split()[:2] for row in rows] == [
        [name, "single"] for name in ("stout", "stout-4d", "stout-improved", "norm")
    ]


def test_mistakes(smearctl):
    assert "apes" in smearctl(*QUICK, "--only", "apes", status=2).stderr
    assert "absent" in smearctl(*QUICK, "absent", status=1).stderr
