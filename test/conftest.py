"""Fixtures of the black-box tests. docs/testing.md lists the environment variables that steer them."""

import os
from pathlib import Path

# Tests run side by side, and their matrices are tiny.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest

pytest.register_assert_rewrite("support")

from support import fields, lime  # noqa: E402
from support.program import ROOT, Program  # noqa: E402


@pytest.fixture
def smearctl(tmp_path: Path) -> Program:
    """The executable, on the CPU, working in the test's `tmp_path`."""
    return Program(tmp_path)


@pytest.fixture(scope="session")
def gpu(tmp_path_factory: pytest.TempPathFactory) -> str:
    """Skips the test if there is no GPU. With SMEARCTL_REQUIRE_GPU set, the test runs and fails instead."""
    if not os.environ.get("SMEARCTL_REQUIRE_GPU"):
        folder = tmp_path_factory.mktemp("probe")
        unit = lime.write_gauge(folder / "unit", fields.unit_links((2, 2, 2, 2)))
        if Program(folder, "gpu").run("<plaquette/>", unit, status=None).status != 0:
            pytest.skip("no GPU")
    return "gpu"


@pytest.fixture(params=["cpu", "gpu"])
def device(request: pytest.FixtureRequest) -> str:
    return request.getfixturevalue("gpu") if request.param == "gpu" else "cpu"


@pytest.fixture
def on_device(smearctl: Program, device: str) -> Program:
    """The executable, once on each device."""
    return smearctl.on(device)


@pytest.fixture(params=["cpu", "avx2", "baseline", "gpu"])
def on_back_end(smearctl: Program, request: pytest.FixtureRequest) -> Program:
    """As `on_device`, and also with the CPU held to each narrower vector width."""
    if request.param == "gpu":
        return smearctl.on(request.getfixturevalue("gpu"))
    return smearctl if request.param == "cpu" else smearctl.with_env(SMEARCTL_VECTORS=request.param)


@pytest.fixture(params=["double", "single"])
def precision(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture
def configuration(tmp_path: Path) -> Path:
    """The file conf.1 in `tmp_path`: fields.thermal_links((3, 4, 5, 6)), in double precision."""
    return lime.write_gauge(tmp_path / "conf.1", fields.thermal_links((3, 4, 5, 6)))


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of other programs' files, which is no part of the project. Skips the test without it."""
    folder = Path(os.environ.get("SMEARCTL_SHARED", ROOT.parent / "shared")).resolve()
    if not folder.is_dir():
        pytest.skip(f"no {folder}")
    return folder
