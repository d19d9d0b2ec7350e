"""Small ensembles, and what a run over one leaves behind."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pytest

from support import fields, lime
from support.program import Record, parse_log, select

DIMS = (2, 2, 2, 4)
MEASURE = "<plaquette/>"
SMEAR = '<ape alpha="0.5"/><plaquette/><write-gauge file="out/{name}.ape"/>'


def write_configuration(path: Path, seed: int, dims: Sequence[int] = DIMS) -> Path:
    return lime.write_gauge(path, fields.thermal_links(dims, seed=seed))


def write_ensemble(folder: Path, numbers: Iterable[int], dims: Sequence[int] = DIMS) -> list[str]:
    """Different configurations ens/conf.N in `folder`; their relative paths."""
    paths = {f"ens/conf.{number}": number for number in numbers}
    for path, seed in paths.items():
        write_configuration(folder / path, seed, dims)
    return list(paths)


def read_logs(*paths: Path) -> list[Record]:
    return [record for path in paths for record in parse_log(path.read_text(encoding="utf-8"))]


def statuses(log: Sequence[Record]) -> list[str]:
    return [record["status"] for record in select(log, "done")]


def configurations(log: Sequence[Record], status: str = "ok") -> list[str]:
    return [record["config"] for record in select(log, "done", status=status)]


def require_folder_ids(log: Path) -> None:
    if select(read_logs(log), "done")[-1]["folder_id"] is None:
        pytest.skip("this file system keeps no time of birth")


def last_run(log: Sequence[Record]) -> Sequence[Record]:
    return log[max(index for index, record in enumerate(log) if record["event"] == "start") :]


def results(log: Sequence[Record]) -> list[Record]:
    """The records that do not depend on the run, by configuration."""
    kept = [record for record in log if record["event"] not in ("start", "done")]
    return sorted(kept, key=lambda record: record["config"])


def contents(folder: Path) -> dict[str, bytes]:
    """Every file below `folder`, hidden ones too."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wait_until(condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.001)


def count_done(log: Path) -> int:
    """Of a log that is still being written."""
    return log.read_bytes().count(b'"event":"done"') if log.exists() else 0
