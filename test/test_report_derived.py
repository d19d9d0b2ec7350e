"""The rows that `report` derives from others: against known answers, and a jackknife."""

import numpy as np
import pytest

from support.made_up_logs import autocorrelated, block, find, start, summarise

VOLUME = 4 * 4 * 4 * 8
SIGMA, COULOMB = 0.055, np.pi / 12


def ensemble_of(smearctl, records_by_configuration):
    log = start()
    for number, records in enumerate(records_by_configuration):
        log += block(f"c.{number}", *({"label": "", "step": 0, **record} for record in records))
    (ensemble,) = summarise(smearctl, log)["ensembles"]
    return ensemble


def assert_as_jackknife(row, function, samples, bin_size=1, within=0.01):
    """`function` takes the means of the columns of `samples`."""
    bins = samples.reshape(-1, bin_size, *samples.shape[1:]).mean(axis=1)
    resampled = [function((bins.sum(axis=0) - one) / (len(bins) - 1)) for one in bins]
    assert row["mean"] == pytest.approx(function(samples.mean(axis=0)), rel=1e-8)
    error = np.sqrt((len(bins) - 1) * np.var(resampled))
    inflation = np.sqrt(2 * row["tau_int"]) if bin_size == 1 else 1
    assert row["error"] == pytest.approx(error * inflation, rel=within)
    assert bin_size > 1 or row["tau_int"] < 0.7


@pytest.mark.parametrize(
    ("count", "memory", "bin_size", "within"), [(2000, 0, 1, 0.01), (20000, 0.8, 100, 0.15)]
)
def test_susceptibilities_and_the_binder_cumulant(smearctl, count, memory, bin_size, within):
    x = autocorrelated(count, memory, seed=4)
    plaquettes, loops, charges = 0.6 + 0.01 * x, abs(0.1 + 0.05 * x), np.round(3 * x + 1)
    ensemble = ensemble_of(
        smearctl,
        (
            [
                {"event": "plaquette", "total": plaquette},
                {"event": "polyakov", "direction": "t", "abs": loop},
                {"event": "topology", "charge": charge},
            ]
            for plaquette, loop, charge in zip(plaquettes, loops, charges)
        ),
    )
    for event, key, values, function in [
        ("plaquette", "susceptibility", plaquettes, lambda m: VOLUME * (m[2] - m[1] ** 2)),
        ("polyakov", "susceptibility", loops, lambda m: VOLUME / 8 * (m[2] - m[1] ** 2)),
        ("polyakov", "binder", loops, lambda m: 1 - m[4] / (3 * m[2] ** 2)),
        ("topology", "susceptibility", charges, lambda m: m[2] / VOLUME),
    ]:
        assert_as_jackknife(
            find(ensemble, event, key), function, values[:, None] ** np.arange(5), bin_size, within
        )
    tau_of_squares = (1 + memory**2) / (1 - memory**2) / 2
    assert find(ensemble, "polyakov", "abs")["tau_int"] == pytest.approx(
        (1 + memory) / (1 - memory) / 2, rel=0.2
    )
    assert (
        tau_of_squares * 0.9 < find(ensemble, "topology", "susceptibility")["tau_int"] < tau_of_squares * 1.4
    )


def loops_of(distances=7, heights=7, excited=0.0, sigma=SIGMA):
    """[r - 1, t - 1], for a Cornell potential with one excited state."""
    r, t = np.indices((distances, heights)) + 1.0
    return np.exp(-(0.3 + sigma * r - COULOMB / r) * t) * (1 + excited * np.exp(-0.9 * t))


def noisy(loops, noise, count=400, seed=1):
    return loops + noise * np.random.default_rng(seed).standard_normal((count, *loops.shape))


def loop_records(loops):
    return [
        {"event": "wilson-loop", "r": r + 1, "t": t + 1, "value": w} for (r, t), w in np.ndenumerate(loops)
    ]


def rows(ensemble, event, key):
    return [o for o in ensemble["observables"] if (o["event"], o["key"]) == (event, key)]


def test_a_cornell_potential_gives_its_r0_exactly(smearctl):
    ensemble = ensemble_of(smearctl, [loop_records(scale * loops_of()) for scale in (0.99, 1, 1.01, 1)])
    r = np.arange(1, 8)
    assert [row["mean"] for row in rows(ensemble, "potential", "value")] == pytest.approx(
        0.3 + SIGMA * r - COULOMB / r, abs=1e-13
    )
    assert find(ensemble, "r0", "value")["mean"] == pytest.approx(
        np.sqrt((1.65 - COULOMB) / SIGMA), abs=1e-11
    )


def test_errors_of_the_potential_and_r0_are_the_jackknifes(smearctl):
    samples = noisy(loops_of(excited=0.01), 2e-4)
    ensemble = ensemble_of(smearctl, map(loop_records, samples))

    def potential(t):
        return lambda loops: np.log(loops[:, t - 1] / loops[:, t])

    def r0(t):
        squares = np.arange(1, 7) * np.arange(2, 8)
        return lambda loops: np.sqrt(np.interp(1.65, squares * np.diff(potential(t)(loops)), squares))

    plateaus = [row for row in rows(ensemble, "potential", "value") if "plateau_t" in row]
    assert len(plateaus) > 3
    for row in rows(ensemble, "potential", "effective")[::5] + plateaus:
        at = potential(row.get("t") or row["plateau_t"])
        assert_as_jackknife(row, lambda loops, at=at, r=row["r"]: at(loops)[r - 1], samples)
    row = find(ensemble, "r0", "value")
    assert_as_jackknife(row, r0(row["plateau_t"]), samples)


def test_plateaus_cover_the_truth_despite_excited_states(smearctl):
    r, pulls = np.arange(1, 8), []
    for seed in range(8):
        ensemble = ensemble_of(smearctl, map(loop_records, noisy(loops_of(7, 10, 0.2), 1e-3, 100, seed)))
        found = zip(rows(ensemble, "potential", "value"), 0.3 + SIGMA * r - COULOMB / r)
        pulls += [(row["mean"] - truth) / row["error"] for row, truth in found if row["mean"]]
    assert len(pulls) > 40 and np.sqrt(np.mean(np.square(pulls))) < 1.7


@pytest.mark.parametrize(
    ("loops", "noise", "event", "reason"),
    [
        (loops_of(heights=2), 1e-4, "potential", "three heights or more"),
        (loops_of(heights=4, excited=1), 1e-6, "potential", "still changes at max-t"),
        (loops_of(), 3, "potential", "lost in their noise"),
        (loops_of(), 3, "r0", "lost in their noise"),
        (loops_of(distances=5), 1e-5, "r0", "raise max-r"),
        (loops_of(sigma=0.3, heights=3), 1e-8, "r0", "too coarse"),
    ],
)
def test_what_the_data_do_not_support_is_empty_with_the_reason(smearctl, loops, noise, event, reason):
    row = rows(ensemble_of(smearctl, map(loop_records, noisy(loops, noise, 50))), event, "value")[-1]
    assert (row["mean"], row["error"], set(row["history"])) == (None, None, {None})
    assert reason in row["reason"] and f"({row['reason']})" in smearctl("report", "log.0").stdout


def test_each_stage_of_loops_has_its_own_potential(smearctl):
    both = [
        loop_records(s * loops_of(2, 4)) + loop_records(s * loops_of(3, 3, sigma=1)) for s in (1, 1.01) * 2
    ]
    found = rows(ensemble_of(smearctl, both), "potential", "value")
    assert [(row["r"], row.get("occurrence")) for row in found] == [
        (1, None),
        (2, None),
        (1, 2),
        (2, 2),
        (3, 2),
    ]
    assert found[-1]["mean"] == pytest.approx(3.3 - COULOMB / 3)


def test_a_lost_loop_costs_only_its_configuration(smearctl):
    records = [loop_records(scale * loops_of()) for scale in (0.99, 1, 1.01, 1, 1)]
    del records[0][2]
    assert find(ensemble_of(smearctl, records), "r0", "value")["mean"] == pytest.approx(5.024, abs=1e-3)


def test_three_configurations_have_no_derived_rows(smearctl):
    ensemble = ensemble_of(smearctl, [[{"event": "plaquette", "total": n}] for n in range(3)])
    assert [row["key"] for row in ensemble["observables"]] == ["total"]


def test_replicas_are_not_paired(smearctl):
    """Joined, the two chains would have one slow step in the square."""
    log = start()
    for name, charges in {"a": [1, 1.1] * 3, "b": [3, 3.1] * 3}.items():
        for number, charge in enumerate(charges):
            squared = {"event": "plaquette", "label": "", "step": 0, "total": charge**2 / VOLUME}
            log += block(
                f"{name}.{number}", {"event": "topology", "label": "", "step": 0, "charge": charge}, squared
            )
    (ensemble,) = summarise(smearctl, log, options=["--replicas", "*"])["ensembles"]
    derived, plain = find(ensemble, "topology", "susceptibility"), find(ensemble, "plaquette", "total")
    assert [derived[key] for key in ("mean", "error")] == pytest.approx(
        [plain[key] for key in ("mean", "error")]
    )
