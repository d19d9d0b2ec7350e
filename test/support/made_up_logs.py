"""Logs whose answers are known, in the shape that smearctl 0.1.0 wrote, and reading their reports."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from support.program import Program, Record, parse_log

Log = list[Record]


def start(job: str = "aaaa", **fields: object) -> Log:
    return [{"event": "start", "log_version": 1, "fingerprint": job, "directory": "/data", **fields}]


def block(path: str, *records: Record, dims: Sequence[int] = (4, 4, 4, 8), **done: object) -> Log:
    ending = {"event": "done", "status": "ok", **done}
    body = [{"event": "input", "dims": dims, "colors": 3}, *records, ending]
    return [{"config": path, **record} for record in body]


def ended(path: str, status: str, error: str | None = None) -> Log:
    return [{"event": "done", "config": path, "status": status, "error": error}]


def plaquette(total: float, label: str = "") -> Record:
    return {"event": "plaquette", "label": label, "step": 0, "total": total}


def history(folder: str, values: Mapping[object, float]) -> Log:
    """Files of equal value have equal checksums."""
    return [
        record
        for number, value in values.items()
        for record in block(f"{folder}/conf.{number}", plaquette(value), input_checksum=str(value))
    ]


def blocks(paths: Iterable[str]) -> Log:
    return [record for path in paths for record in block(path, plaquette(0.5))]


def flow(
    times: Sequence[float],
    t2e: Sequence[float],
    steps: Sequence[int] | None = None,
    t0: float | None = None,
    w0: float | None = 99.0,
) -> Log:
    steps = steps or range(len(times))
    points = [
        {"event": "flow", "label": "", "step": step, "time": time, "t2e": value}
        for step, time, value in zip(steps, times, t2e)
    ]
    return [*points, {"event": "scale", "label": "", "step": steps[-1], "t0": t0, "w0": w0}]


def correlator_log() -> Log:
    """Unlike the others it has `series`, for a measurement that smearctl does not know."""
    series = {"correlator": {"axes": ["label", "dx"], "constants": ["pairs"]}}
    log = start()
    for n in (1, 3):
        records = [
            {"event": "correlator", "label": "", "dx": dx, "pairs": 6, "t": n * dx, "slices": [n, n + dx]}
            for dx in (1, 2)
        ]
        log += block(f"c.{n}", *records, {"event": "note", "count": n}, series=series)
    return log


def autocorrelated(count: int, memory: float, seed: int) -> np.ndarray:
    """Unit variance; the error of its mean is sqrt((1 + memory) / (1 - memory) / count)."""
    chain = np.random.default_rng(seed).normal(size=count)
    for i in range(1, count):
        chain[i] = memory * chain[i - 1] + math.sqrt(1 - memory**2) * chain[i]
    return chain


def as_first_release(log: Path) -> None:
    """Takes from a real log the fields that smearctl 0.1.0 did not write."""
    records = parse_log(log.read_text())
    for record in records:
        later = ["run", "list_fingerprint", "first_config", "folder_id", "began", "series"]
        if record["event"] == "done":
            later += ["directory"] if record["status"] == "ok" else ["directory", "input_changed"]
        for key in later:
            record.pop(key, None)
    write_log(log, records)


def write_log(path: Path, records: Iterable[Record]) -> None:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def save_logs(folder: Path, *logs: Log) -> list[str]:
    names = [f"log.{i}" for i in range(len(logs))]
    for name, records in zip(names, logs):
        write_log(folder / name, records)
    return names


def report(smearctl: Program, *arguments: object) -> Record:
    return json.loads(smearctl("report", "--history", *arguments).stdout)


def summarise(smearctl: Program, *logs: Log, options: Sequence[str] = ()) -> Record:
    return report(smearctl, *options, *save_logs(smearctl.folder, *logs))


def find(ensemble: Record, event: str, key: str) -> Record:
    (observable,) = (o for o in ensemble["observables"] if (o["event"], o["key"]) == (event, key))
    return observable


def plaquettes(summary: Record) -> dict[str, list[float]]:
    """Each ensemble's history, by its directory."""
    measured = [ensemble for ensemble in summary["ensembles"] if ensemble["configurations"]]
    found = {e["directory"]: find(e, "plaquette", "total")["history"] for e in measured}
    assert len(found) == len(measured)
    return found
