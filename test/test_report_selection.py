"""What `report` leaves out, and what its table shows first."""

import json

import pytest

from support.made_up_logs import block, ended, find, flow, plaquette, report, start, write_log


@pytest.fixture
def log(tmp_path):
    records = start()
    for name in ("a", "b"):
        for n in range(1, 9):
            curve = flow([0, 0.5, 1], [0, 0.2 + n / 100, 0.4 + n / 100])
            smeared = {**plaquette(0.9, "fat"), "step": 5}
            records += block(f"{name}.{n}", plaquette(n), {**plaquette(0.7), "step": 3}, smeared, *curve)
    write_log(tmp_path / "log", records + ended("a.0", "failed", "truncated"))
    return "log"


def test_skip_leaves_out_the_start_of_each_chain(smearctl, log):
    (ensemble,) = report(smearctl, log, "--skip", 3, "--replicas", "*")["ensembles"]
    assert ensemble["numbers"] == [*range(3, 9), *range(4, 9)] == ensemble["observables"][0]["history"]
    assert (ensemble["left_out"], ensemble["failed"], ensemble["missing"]) == (6, [], [])
    assert find(ensemble, "scale", "t0")["count"] == 11
    assert "left out by --skip: 3" in smearctl("report", log, "--skip", 3).stdout
    assert "after those of --skip" in smearctl("report", log, "--skip", 2**63, status=1).stderr


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (["t0"], ["t0"]),
        (["scale"], ["t0", "w0"]),
        (["fat", "flow.t2*,time=0.5"], ["total", "susceptibility", "t2e"]),
        (["plaquette.total,step=[03]"], ["total", "total"]),
        (["time=1.0"], ["t2e"]),
        (["label=f*,sus*"], ["susceptibility"]),
    ],
)
def test_only_selects_rows_and_changes_none(smearctl, log, patterns, expected):
    options = [f"--only={pattern}" for pattern in patterns]
    found = report(smearctl, log, *options)["ensembles"][0]["observables"]
    assert [row["key"] for row in found] == expected
    assert all(row in report(smearctl, log)["ensembles"][0]["observables"] for row in found)
    table = smearctl("report", log, *options).stdout.splitlines()
    assert sum(line.startswith(("plaquette", "flow", "scale")) for line in table) == 2 * len(expected)


def test_a_line_is_read_alike_whatever_the_block_before_held(smearctl, tmp_path):
    """Blocks mostly repeat the form of the last, and the reader counts on that for its speed."""
    values = [
        "0.5",
        "1",
        "-2e-3",
        "1E+2",
        "null",
        "[1,2.5]",
        "[3,4.5]",
        "[5]",
        '"x"',
        "0.25",
        "007.",
        "0.5.",
        "7.0",
    ]
    labels = ["", "a", "ab", "a", "\\u00e9", "é", 'q\\"', ""]
    lines = [
        json.dumps(record, separators=(",", ":"))
        for n in range(60)
        for record in block(f"c.{n}", plaquette("V", "L"))
    ]
    for n in range(60):
        lines[3 * n + 1] = (
            lines[3 * n + 1].replace('"V"', values[n % 13]).replace('"L"', f'"{labels[n // 2 % 8]}"')
        )
    found = []
    for opening in ("", " "):
        (tmp_path / "log").write_text("".join(f"{opening}{line}\n" for line in lines), encoding="utf-8")
        found.append(report(smearctl, "log"))
    assert found[0] == found[1] and found[0]["lost_lines"] == {"log": 8}
    assert sum(row["count"] for row in found[0]["ensembles"][0]["observables"] if row["key"] == "total") == 53


def test_a_pattern_that_matches_nothing_is_an_error(smearctl, log):
    refused = smearctl("report", log, "--only", "t0", "--only", "t1", status=2)
    assert "--only t1 matches no row" in refused.stderr and not refused.stdout


def test_the_table_opens_with_the_headlines_and_has_each_row_once(smearctl, log):
    table = smearctl("report", log, "--replicas", "*").stdout.splitlines()
    rows = [line.split()[:5] for line in table[4:] if not line.startswith(("*", "failed"))]
    assert rows[:5] == [
        ["scale", "-", "2", "-", "t0"],
        ["scale", "-", "2", "-", "w0"],
        ["plaquette", "-", "0", "-", "total"],
        ["plaquette", "fat", "5", "-", "total"],
        [],
    ]
    (ensemble,) = json.loads(smearctl("report", "--json", log, "--replicas", "*").stdout)["ensembles"]
    assert len(set(map(tuple, rows))) == len(rows) == len(ensemble["observables"]) + 1


def test_headlines_go_by_the_smearing_and_not_by_the_order(smearctl, tmp_path):
    def measured(n):
        loops = [{"event": "polyakov", "step": 0, "direction": direction, "abs": n} for direction in "xt"]
        charges = [{"event": "topology", "step": step, "charge": n} for step in (5, 0)]
        return [{**plaquette(n), "step": 5}, plaquette(n), *loops, *charges]

    write_log(tmp_path / "log", start() + [r for n in range(4) for r in block(f"c.{n}", *measured(n))])
    assert [line.split()[:4] for line in smearctl("report", "log").stdout.splitlines()[2:5]] == [
        ["topology", "-", "5", "-"],
        ["plaquette", "-", "0", "-"],
        ["polyakov", "-", "0", "direction=t"],
    ]
