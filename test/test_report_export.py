"""report --export-openqcd: the slices of flows as openQCD's ms.dat."""

import struct

import numpy as np
import pytest

from support.batches import contents
from support.made_up_logs import block, ended, plaquette, save_logs, start

SLICES = 6
SERIES = {
    "plaquette": {"axes": ["label", "step"], "constants": []},
    "slices": {"axes": ["label", "step", "time"], "constants": []},
}
EVEN = [(0, 0.0), (3, 0.3), (6, 0.6)]


def sums(seed, step):
    """The action, energy and charge of each slice."""
    return np.random.default_rng([seed, step]).normal(size=(3, SLICES))


def slices(seed, points, label=""):
    return [
        {"event": "slices", "label": label, "step": step, "time": time}
        | dict(zip(("action", "energy", "charge"), sums(seed, step).tolist()))
        for step, time in points
    ]


def measured(path, *records, slice_count=SLICES, **done):
    return block(path, plaquette(0.5), *records, dims=(4, 4, 4, slice_count), series=SERIES, **done)


def chain(prefix="conf.", numbers=(1, 2), points=EVEN, seed=0):
    return [record for n in numbers for record in measured(f"{prefix}{n}", *slices(seed + n, points))]


def ms_dat(seeds, steps=(0, 3, 6), dn=3, eps=0.1):
    """`seeds` are by configuration number."""
    content = struct.pack("<3id", dn, len(steps) - 1, SLICES, eps)
    for number, seed in seeds.items():
        arrays = np.stack([sums(seed, step) for step in steps], axis=1) * np.c_[[1, 1, -1]][..., None]
        content += struct.pack("<i", number) + arrays.astype("<f8").tobytes()
    return content


def export(smearctl, *logs, file="out/ms.dat", options=(), status=0):
    return smearctl(
        "report", "--export-openqcd", file, *options, *save_logs(smearctl.folder, *logs), status=status
    )


def written(smearctl):
    return contents(smearctl.folder / "out")


def test_configurations_go_in_chain_order_each_once(smearctl):
    early = (
        start() + chain(numbers=[100]) + measured("conf.90", *slices(1, EVEN), began=1, input_checksum="a")
    )
    late = (
        start()
        + measured("conf.90", *slices(2, EVEN), began=2, input_checksum="b")
        + chain(numbers=[80, 100])
    )
    outcome = export(smearctl, late, early)
    assert written(smearctl) == {"ms.dat": ms_dat({80: 80, 90: 2, 100: 100})}
    assert (
        outcome.stdout == "out/ms.dat: 3 configurations of conf.*, flow times 0 to 0.6 at intervals of 0.3\n"
    )
    assert not outcome.stderr


def test_slices_outside_a_flow_and_other_jobs_are_passed_over(smearctl):
    (topology,) = slices(7, [(0, None)])
    del topology["time"]
    log = start() + measured("conf.1", topology, *slices(1, EVEN), {**topology, "step": 6})
    export(smearctl, log, start("bbbb") + measured("conf.1", topology))
    assert written(smearctl) == {"ms.dat": ms_dat({1: 1})}


@pytest.mark.parametrize(
    ("flows", "steps", "dn", "eps", "left_out"),
    [
        ([EVEN[:2], EVEN[1:]], (0, 3, 6), 3, 0.1, None),
        ([EVEN[:2], [(3, 0.3), (4, 0.6)]], (0, 3, 4), 3, 0.1, None),
        ([[(20, 0.0), (21, 0.1), (22, 0.2), (23, 0.3)]], (20, 21, 22, 23), 1, 0.1, None),
        ([[*EVEN, (7, 0.7)]], (0, 3, 6), 3, 0.1, "0.7"),
        ([[*EVEN[:2], (4, 0.4)], [(4, 0.4), (6, 0.6)]], (0, 3, 6), 3, 0.1, "0.4"),
    ],
    ids=["continued", "longer steps", "after smearing", "last off the grid", "joined off the grid"],
)
def test_flows_make_one_even_curve(smearctl, flows, steps, dn, eps, left_out):
    outcome = export(smearctl, start() + chain(points=[point for flow in flows for point in flow]))
    assert written(smearctl) == {"ms.dat": ms_dat({1: 1, 2: 2}, steps, dn, eps)}
    assert (f"leaves out flow time {left_out}," in outcome.stderr) if left_out else not outcome.stderr


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (chain(points=EVEN[1:]), "begin at flow time 0.3"),
        (chain(points=EVEN[:1]), "flow time 0 alone"),
        (chain(points=[*EVEN, (7, 0.7), (8, 0.8)]), "up to flow time 0.6, and next at 0.7"),
        (chain(points=[*EVEN, (12, 1.2)]), "up to flow time 0.6, and next at 1.2"),
        (chain(numbers=[1]) + chain(numbers=[2], points=EVEN[1:]), "conf.2 lacks some of the slices"),
        (chain(numbers=[1]) + measured("conf.2", slice_count=8), "different lattices"),
        (chain(numbers=[1]) + measured("conf.01", *slices(1, EVEN)), "the same number"),
        (chain(numbers=[2**31]), "no number"),
        (measured("conf", *slices(1, EVEN)), "no number"),
        (measured("conf.1"), '<flow slices="true">'),
        (ended("conf.1", "failed", "damaged"), "nothing to export"),
    ],
)
def test_what_ms_dat_cannot_hold_is_refused(smearctl, log, cause):
    assert cause in export(smearctl, start() + log, status=1).stderr
    assert not written(smearctl)


@pytest.mark.parametrize("log", [chain(numbers=[1, 2, 4]), chain() + ended("conf.3", "failed", "damaged")])
def test_absent_configurations_are_pointed_out(smearctl, log):
    assert "failed or are missing" in export(smearctl, start() + log).stderr


def test_each_flow_has_a_file(smearctl):
    log = start() + measured("conf.1", *slices(1, EVEN, "wilson"), *slices(2, EVEN[:2], "zeuthen"))
    error = export(smearctl, log, status=2).stderr
    assert all(word in error for word in ('"wilson"', '"zeuthen"', "{label}"))
    export(smearctl, log, file="out/{label}")
    assert written(smearctl) == {"wilson": ms_dat({1: 1}), "zeuthen": ms_dat({1: 2}, (0, 3))}


@pytest.mark.parametrize(
    ("prefixes", "file", "names"),
    [
        (("H101r000n", "H101r001n"), "{chain}.ms.dat", ("H101r000.ms.dat", "H101r001.ms.dat")),
        (("run_a_", "run_b."), "{chain}", ("run_a", "run_b")),
        (("a/conf.", "b/conf."), "H101r{replica:03}.ms.dat", ("H101r000.ms.dat", "H101r001.ms.dat")),
    ],
)
def test_each_chain_has_a_file(smearctl, prefixes, file, names):
    log = start() + chain(prefixes[1], seed=10) + chain(prefixes[0])
    error = export(smearctl, log, status=2).stderr
    assert all(word in error for word in (f"{prefixes[0]}*", f"{prefixes[1]}*", "{replica}", "{chain}"))
    assert not written(smearctl)
    export(smearctl, log, file=f"out/{file}")
    assert written(smearctl) == dict(zip(names, (ms_dat({1: 1, 2: 2}), ms_dat({1: 11, 2: 12}))))


def test_two_jobs_are_not_taken_for_replicas(smearctl):
    error = export(
        smearctl, start() + chain(), start("bbbb") + chain(), file="out/r{replica}", status=2
    ).stderr
    assert all(word in error for word in ("aaaa", "bbbb", "one job at a time"))


def test_no_file_is_written_unless_all_can_be(smearctl):
    log = start() + chain("a.") + chain("b.", [1]) + chain("b.", [2], EVEN[:2])
    assert "b.2 lacks" in export(smearctl, log, file="out/{chain}", status=1).stderr
    assert not written(smearctl)


def test_an_earlier_export_is_replaced_on_request(smearctl):
    export(smearctl, start() + chain(numbers=[1]))
    assert "--overwrite" in export(smearctl, start() + chain(), status=1).stderr
    assert written(smearctl) == {"ms.dat": ms_dat({1: 1})}
    export(smearctl, start() + chain(), options=["--overwrite"])
    assert written(smearctl) == {"ms.dat": ms_dat({1: 1, 2: 2})}


def test_a_log_is_never_replaced(smearctl):
    logs = save_logs(smearctl.folder, start() + chain(), start() + chain(numbers=[3]))
    before = contents(smearctl.folder)
    outcome = smearctl("report", "--overwrite", "--export-openqcd", *logs, status=2)
    assert "log.0 is no ms.dat" in outcome.stderr
    assert contents(smearctl.folder) == before


@pytest.mark.parametrize(
    ("file", "options", "cause"),
    [("out/{name}", [], "the placeholders are"), ("-", [], "no ms.dat"), ("out/a", ["--json"], "JSON")],
)
def test_mistakes_on_the_command_line(smearctl, file, options, cause):
    assert cause in export(smearctl, start() + chain(), file=file, options=options, status=2).stderr
    assert not written(smearctl)
