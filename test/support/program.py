"""Running the executable and reading its log."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
EXECUTABLE = Path(os.environ.get("SMEARCTL", ROOT / "build/smearctl")).resolve()
SHIPPED_CONFIGURATION = ROOT / "configs/quenched_4x6x8x10.ildg"

SANITIZER_STATUS = 99
TIMEOUT_SECONDS = 300

Record = dict[str, Any]


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def parse_log(text: str) -> list[Record]:
    """The records of a JSON Lines log, which must be strict JSON."""
    return [json.loads(line, parse_constant=_refuse_constant) for line in text.splitlines()]


def select(log: Sequence[Record], event: str, **fields: object) -> list[Record]:
    """The records of one event that have the given fields."""
    wanted = {"event": event, **fields}
    return [record for record in log if all(record.get(key) == value for key, value in wanted.items())]


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """The caller's environment, without a surrounding SLURM job, and fit for tests that run side by side."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("SLURM_")}
    defaults = {
        "OMP_NUM_THREADS": "2",
        "OMP_WAIT_POLICY": "passive",
        # A sanitizer's own status is 1, which would pass for a refused input.
        "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
        "TSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:halt_on_error=1",
        "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:halt_on_error=1:print_stacktrace=1",
    }
    return {**defaults, **inherited, **(extra or {})}


@dataclass(frozen=True)
class Outcome:
    """A finished process."""

    status: int
    raw_stdout: bytes
    stderr: str

    @cached_property
    def stdout(self) -> str:
        return self.raw_stdout.decode(errors="surrogateescape")

    @cached_property
    def log(self) -> list[Record]:
        return parse_log(self.stdout)

    def events(self, event: str, **fields: object) -> list[Record]:
        return select(self.log, event, **fields)

    def event(self, event: str, **fields: object) -> Record:
        """The only such record."""
        found = self.events(event, **fields)
        assert len(found) == 1, f"{len(found)} records of {event} {fields}"
        return found[0]


@dataclass(frozen=True)
class Program:
    """smearctl, started in `folder`. Calls assert the exit `status`, unless that is None."""

    folder: Path
    device: str = "cpu"
    env: Mapping[str, str] = field(default_factory=dict)

    def on(self, device: str) -> "Program":
        return replace(self, device=device)

    def with_env(self, **env: str) -> "Program":
        return replace(self, env={**self.env, **env})

    def start(self, *arguments: object, launcher: Sequence[str] = (), **options: object) -> subprocess.Popen:
        """Starts any command and returns at once. `options` go to Popen; the streams default to pipes."""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*launcher, EXECUTABLE, *(a if isinstance(a, bytes) else str(a) for a in arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=environment(self.env), **{**streams, **options})

    def __call__(
        self, *arguments: object, status: int | None = 0, stdin: bytes = b"", **options: object
    ) -> Outcome:
        """Runs any command to its end. `options` go to `start`."""
        with self.start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(stdin, TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                raise
        outcome = Outcome(process.returncode, stdout or b"", (stderr or b"").decode(errors="surrogateescape"))
        assert outcome.status != SANITIZER_STATUS, outcome.stderr
        assert status in (None, outcome.status), f"status {outcome.status}, not {status}:\n{outcome.stderr}"
        return outcome

    def job(self, stages: str, name: str = "job.xml", **attributes: object) -> str:
        """Writes a job file with these attributes on <job>, and returns its name."""
        written = "".join(f' {key}="{value}"' for key, value in attributes.items())
        (self.folder / name).write_text(f"<job{written}>\n{stages}\n</job>\n", encoding="utf-8")
        return name

    def run(
        self, stages: str, *arguments: object, job: Mapping[str, object] | None = None, **options: object
    ) -> Outcome:
        """`smearctl run` on this device, for a job of `stages` and with the attributes `job`."""
        return self("run", self.job(stages, **(job or {})), "--device", self.device, *arguments, **options)

    def check(
        self, stages: str, *arguments: object, job: Mapping[str, object] | None = None, **options: object
    ) -> Outcome:
        return self("check", self.job(stages, **(job or {})), *arguments, **options)
