"""Runs the examples of README.md and docs/*.md; docs/testing.md says how they are written."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap

import pytest

from support import fields, lime
from support.program import EXECUTABLE, ROOT, SHIPPED_CONFIGURATION, TIMEOUT_SECONDS, Program, environment

PAGES = sorted(str(page.relative_to(ROOT)) for page in [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^ *```(\S*) *(\S*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
NOT_EXAMPLES = {"text", "json", "c"}
NEEDS = {"needs-gpu", "needs-install", "needs-mpi", "needs-pytest", "needs-remote", "needs-slurm"}

MPI_ON_A_SMALL_MACHINE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def furnish(folder):
    """What every page may count on."""
    for name in ("build", "ensemble"):
        (folder / name).mkdir(parents=True)
    (folder / "build/smearctl").symlink_to(EXECUTABLE)
    (folder / "tools").symlink_to(ROOT / "tools")
    shutil.copytree(ROOT / "configs", folder / "configs")
    for number in range(10, 90, 10):
        shutil.copy(SHIPPED_CONFIGURATION, folder / f"ensemble/conf.{number}")
    return folder


def enlarge_ensemble(folder):
    """The tutorial's loops need a longer lattice, of which four configurations are enough."""
    shutil.rmtree(folder / "ensemble")
    (folder / "ensemble").mkdir()
    for number in range(4):
        lime.write_gauge(
            folder / f"ensemble/conf.{10 * number}", fields.random_links((8, 8, 8, 8), 3, number, 20)
        )


def run_shell(folder, script):
    path = os.pathsep.join([str(folder / "build"), os.path.dirname(sys.executable), os.environ["PATH"]])
    variables = environment({"PATH": path, "SMEARCTL": str(EXECUTABLE), **MPI_ON_A_SMALL_MACHINE})
    if "mpirun" in script:  # Open MPI keeps memory until the process ends.
        variables["ASAN_OPTIONS"] += ":detect_leaks=0"
    shell = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert shell.returncode == 0, f"{script}\n{shell.stderr.decode(errors='replace')}"


def needs_a_command(job):
    """Whether a job has -D values or files of its own, which the shell example after it must supply."""
    return bool(re.search(r'\{[A-Z]|positions=|type="file"', job))


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(smearctl, tmp_path, page):
    folder = furnish(tmp_path / "page")
    if page == "docs/tutorial.md":
        enlarge_ensemble(folder)
    has_mpi = " mpi" in smearctl("--version").stdout and shutil.which("mpirun")
    job_awaits_shell = False
    for number, (language, need, text) in enumerate(BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))):
        assert language in {"sh", "xml", "python", *NOT_EXAMPLES} and need in {"", *NEEDS}, (
            f"```{language} {need}\n{text}"
        )
        if language in NOT_EXAMPLES or (need and not (need == "needs-mpi" and has_mpi)):
            continue
        assert not job_awaits_shell or "job.xml" in text, f"no example runs the job before:\n{text}"
        job_awaits_shell = language == "xml" and needs_a_command(text)
        if language != "xml":
            script = textwrap.dedent(text)
            run_shell(folder, script if language == "sh" else shlex.join([sys.executable, "-c", script]))
            continue
        job = folder / "job.xml"
        job.write_text(text if "<job" in text else f"<job>\n{text}</job>\n", encoding="utf-8")
        if not job_awaits_shell:
            Program(furnish(tmp_path / f"job{number}"))("run", job, "ensemble/conf.10", "--device", "cpu")
    assert not job_awaits_shell, "no example runs the last job"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", (ROOT / page).read_text(encoding="utf-8"))
    assert [target for target in targets if not ((ROOT / page).parent / target).exists()] == []


def test_the_job_reference_names_all_of_the_schema():
    schema = (ROOT / "configs/job.xsd").read_text()
    names = re.findall(r'<xs:(?:element name|attribute name|enumeration value)="([^"]+)"', schema)
    code = re.findall(r"`([^`\n]+)`", (ROOT / "docs/jobs.md").read_text(encoding="utf-8"))
    assert set(names) - set(re.findall(r"[\w-]+", " ".join(code))) == set()
