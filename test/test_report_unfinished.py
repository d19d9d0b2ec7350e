"""smearctl report: input lists that were not finished, each judged by itself."""

import pytest

from support.batches import MEASURE, read_logs, write_configuration
from support.made_up_logs import as_first_release, blocks, report, start, summarise, write_log


def listed(folder, first, last):
    return [f"{folder}/conf.{number}" for number in range(first, last + 1)]


def verdicts(summary):
    return [(entry["listed"], entry["logged"], entry["missing_shards"]) for entry in summary["unfinished"]]


@pytest.fixture(params=["current", "first release"])
def unfinished(request, smearctl, tmp_path):
    """Of real runs, each (paths, shard) or (paths, shard, blocks before it was killed)."""

    def judge(*runs):
        logs = [tmp_path / f"run{index}.log" for index in range(len(runs))]
        for seed, path in enumerate(sorted({path for run in runs for path in run[0]})):
            write_configuration(tmp_path / path, seed)
        for log, (paths, shard, *kept) in zip(logs, runs):
            smearctl.run(MEASURE, *paths, "--shard", shard, "--log", log)
            if kept:
                write_log(log, read_logs(log)[: 1 + 3 * kept[0]])
            if request.param == "first release":
                as_first_release(log)
        return verdicts(report(smearctl, *logs))

    return judge


A, B = listed("a", 1, 4), listed("b", 1, 4)
WHOLE_A = [(A, "0/2"), (A, "1/2")]


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([*WHOLE_A, (B, "0/2")], [(4, 2, [1])]),
        ([*WHOLE_A, (B[:3], "1/2")], [(3, 1, [0])]),
        ([(A, "0/2"), (B, "1/2")], [(4, 2, [1]), (4, 2, [0])]),
        ([*WHOLE_A, (B, "0/1", 2)], [(4, 2, [])]),
        ([(A, f"{i}/4") for i in range(4)] + [(B, f"{i}/4") for i in range(3)], [(4, 3, [3])]),
        ([*WHOLE_A, (listed("a", 5, 10), "0/2")], [(6, 3, [1])]),
        ([(listed("a", 1, 6), "0/1"), (B, "0/1", 0)], [(4, 0, [])]),
    ],
    ids=["one job", "short list", "other shards", "killed", "one each", "extension", "killed at once"],
)
def test_another_list_does_not_hide_what_one_lacks(unfinished, runs, expected):
    assert unfinished(*runs) == expected


@pytest.mark.parametrize(
    "runs",
    [
        [*WHOLE_A, (B, "0/2"), (B, "1/2")],
        [(A + B, f"{i}/8") for i in range(8)],
        [(A, "0/2"), (A, "0/1")],
        [(A, "0/2"), (A[1::2], "0/1")],
        [(A, "1/2"), (A[0::2], "0/1")],
        [(A, "0/1", 2), (A[2:], "0/1")],
        [(A + B[:2], "0/1", 2), (A + B, "0/1")],
        [(A, "0/1", 0), (A, "0/1")],
        [(A[:1], f"{i}/3") for i in range(3)],
    ],
    ids=[
        "two",
        "two in one",
        "resharded",
        "by hand",
        "first by hand",
        "rest",
        "grown",
        "again",
        "idle shards",
    ],
)
def test_finished_lists_are_not_named(unfinished, runs):
    assert unfinished(*runs) == []


TWICE = [A[0], f"./{A[0]}", A[1]]


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([(TWICE, "0/1")], []),
        ([([A[0], *A], "0/1")], []),
        ([(TWICE, "0/2"), (TWICE, "1/2")], []),
        ([(TWICE, "0/1", 2)], [(3, 2, [])]),
        ([(A, "0/1", 2), (A, "0/1", 2)], [(4, 2, [])]),
    ],
    ids=["two spellings", "one spelling", "two shards", "killed", "two runs"],
)
def test_a_file_that_is_listed_twice_fills_two_places(unfinished, runs, expected):
    assert unfinished(*runs) == expected


def test_two_stretches_of_one_length_are_two_lists(unfinished):
    ((count, logged, shards),) = unfinished(*WHOLE_A, (listed("a", 5, 8), "0/2"))
    assert (count - logged, shards) == (2, [1])


def test_old_shards_of_two_lists_may_share_a_log(smearctl):
    starts = [r for shard in (0, 1, 0) for r in start(configurations=4, shards=2, shard=shard)]
    assert verdicts(summarise(smearctl, starts + blocks(A + B[0::2]))) == [(8, 6, [1])]


def test_the_table_says_which_list_it_is(smearctl, tmp_path):
    write_log(tmp_path / "log", start(configurations=4, shards=2, shard=1) + blocks(B[1::2]))
    assert "4 configurations such as b/conf.2 in /data, of which 2" in smearctl("report", "log").stdout
