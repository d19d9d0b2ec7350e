"""smearctl report: which names are one Markov chain, and which chains one ensemble."""

import math

import numpy as np
import pytest

from support.made_up_logs import autocorrelated, block, blocks, find, plaquette, save_logs, start, summarise


def chains_of(smearctl, names, *options):
    summary = summarise(smearctl, start() + blocks(reversed(names)), options=options)
    return [ensemble["configurations"] for ensemble in summary["ensembles"]]


@pytest.mark.parametrize(
    "chains",
    [
        "a.10 a.20 | b.15 b.25",
        "a.90 a.100 | b.90 b.100",
        "b5.7_conf.10 b5.7_conf.20 | b6.0_conf.10 b6.0_conf.20",
        "b5.7_conf.100 | b5.8_conf.100 | b5.9_conf.100",
        "b5.7_c100 b5.7_c110 | b5.8_c100",
        "beta_570.100 | beta_580.100 | beta_590.100",
        "conf_570_100 conf_570_110 | conf_580_100 | conf_590_100",
        "conf.100_b5.7 conf.110_b5.7 | conf.100_b5.8 conf.110_b5.8",
        "conf.100_b5.7 conf.110_b5.7 | conf.100_b5.8 conf.110_b5.8 | conf.100_b5.9 conf.110_b5.9",
        "conf.100_b5.7 | conf.100_b5.8 | conf.100_b5.9",
        "c.1_k0.135 c.2_k0.135 | c.1_k0.136 | c.1_k0.137",
        "conf_b5.7 | conf_b5.8 | conf_b5.9",
        "conf_b6.9 conf_b6.10",
        "10_b5.70 20_b5.70 | 10_b5.80 | 10_b5.90",
        "ens_1_b6.100 ens_1_b6.110 ens_1_b6.120 | ens_2_b6.100",
        "conf_32x64_b6.100 conf_32x64_b6.110",
        "conf_570_run1.100 conf_570_run1.110",
        "H101r000n5 H101r000n6 | H101r001n5 H101r001n6",
        "H101n5 | H102n5 | H105n5",
        "l3264f21b650a.100 l3264f21b650a.106 | l3264f21b650b.103",
        "l3264f21b650.100 | l3264f21b660.100 | l3264f21b670.100",
        "c.100.stout2 c.105.stout2 | c.100.stout4 c.105.stout4 | c.100.stout6",
        "c.100 c.110 | c.100.ape c.110.ape",
        "cold | hot",
    ],
)
def test_chains_of_different_names_are_not_averaged_together(smearctl, chains):
    expected = [chain.split() for chain in chains.split("|")]
    assert sorted(chains_of(smearctl, chains.replace("|", "").split())) == sorted(expected)


@pytest.mark.parametrize(
    "pattern",
    ["c.{}.stout2", "cfg{}_32x64", "{}_b5.70", "conf.{}.2", "u{}v2", "conf.{}.ape0.5", "H101r001n{}"],
)
def test_the_number_is_the_digits_that_count(smearctl, pattern):
    names = [pattern.format(number) for number in (105, 90, 95, 110)]
    (ensemble,) = summarise(smearctl, start() + blocks(names))["ensembles"]
    assert ensemble["numbers"] == [90, 95, 105, 110]
    assert ensemble["missing"] == [pattern.format(100)]


def test_each_chain_has_its_own_gaps(smearctl):
    names = ["a.10", "a.20", "a.30", "a.50", "b.15", "b.20", "b.25", "b.35"]
    (ensemble,) = summarise(smearctl, start() + blocks(names), options=["--replicas", "*"])["ensembles"]
    assert ensemble["missing"] == ["a.40", "b.30"]


def test_replicas_are_averaged_when_the_user_says_so(smearctl):
    names = ["H101r000n5", "H101r000n6", "H101r001n5", "H102r001n5", "H102r002n5", "H105r001n5"]
    found = chains_of(smearctl, names, "--replicas", "H101r*", "--replicas", "H102r*")
    assert found == [names[:3], names[3:5], names[5:]]
    logs = save_logs(smearctl.folder, start() + blocks(names))
    assert "--replicas PATTERN" in smearctl("report", *logs).stdout
    assert "chain H101r000n*: 2" in smearctl("report", "--replicas", "H101r*", *logs).stdout
    assert "matches no configuration" in smearctl("report", "--replicas", "N200*", *logs, status=2).stderr


def test_replicas_may_lie_in_several_folders_but_have_one_job_and_lattice(smearctl):
    log = start() + blocks(["e/r0/c.1", "e/r1/c.1"]) + block("e/r2/c.1", plaquette(0.5), dims=(8, 8, 8, 8))
    summary = summarise(smearctl, log, start("bbbb") + blocks(["e/r1/c.1"]), options=["--replicas", "e/*"])
    assert [(e["fingerprint"], e["configurations"]) for e in summary["ensembles"]] == [
        ("aaaa", ["e/r0/c.1", "e/r1/c.1"]),
        ("bbbb", ["e/r1/c.1"]),
        ("aaaa", ["e/r2/c.1"]),
    ]


def test_replicas_with_interleaved_numbers_keep_their_autocorrelation(smearctl):
    count, memory = 5000, 0.8
    log = start()
    for seed, (stream, offset) in enumerate([("a", 0), ("b", 5)]):
        for i, value in enumerate(autocorrelated(count, memory, seed)):
            log += block(f"{stream}.{10 * i + offset}", plaquette(value))
    (ensemble,) = summarise(smearctl, log, options=["--replicas", "[ab].*"])["ensembles"]
    total = find(ensemble, "plaquette", "total")
    assert total["error"] == pytest.approx(math.sqrt(9 / (2 * count)), rel=0.1)
    assert total["tau_int"] == pytest.approx(4.5, rel=0.2)


def test_no_correlation_is_taken_across_chains(smearctl):
    """In one chain, these ascending values would have a long autocorrelation time."""
    values = np.linspace(0, 1, 40)
    log = start() + [r for i, value in enumerate(values) for r in block(f"r{i}/c.1", plaquette(value))]
    (ensemble,) = summarise(smearctl, log, options=["--replicas", "c.*"])["ensembles"]
    total = find(ensemble, "plaquette", "total")
    assert (total["tau_int"], total["error"]) == (0.5, pytest.approx(values.std(ddof=1) / math.sqrt(40)))


def test_configurations_staged_under_one_path_are_told_apart_by_name(smearctl):
    log = [r for n in (1, 2) for r in start() + block("staged", plaquette(n / 10), name=f"conf.{n}")]
    (ensemble,) = summarise(smearctl, log)["ensembles"]
    assert (ensemble["configurations"], ensemble["repeated"]) == (["conf.1", "conf.2"], [])
