"""--split, on this machine alone: ranks change no bit, and fail together."""

import os
import random
import re
import shutil
import signal

import numpy as np
import pytest

from support import fields, lime
from support.model import branches
from support.program import ROOT, environment
from support.slabs import DIMS, JOBS, leftovers, planned, random_job, results, write_inputs

# Shared memory and the loopback only.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    # Open MPI keeps memory until the process ends.
    "ASAN_OPTIONS": environment()["ASAN_OPTIONS"] + ":detect_leaks=0",
}


def mpirun(ranks):
    return ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)]


@pytest.fixture
def with_mpi(smearctl):
    if " mpi" not in smearctl("--version").stdout or not shutil.which("mpirun"):
        pytest.skip("no MPI")
    return smearctl.with_env(**OPEN_MPI)


def split(program, ranks, job, *arguments, **options):
    return program.run(job, *arguments, "--split", "--threads", 1, launcher=mpirun(ranks), **options)


@pytest.mark.parametrize("job", JOBS)
def test_results_do_not_depend_on_the_ranks(with_mpi, device, job):
    program = with_mpi.on(device)
    conf = write_inputs(program.folder)
    expected = results(program, program.run(JOBS[job], conf))
    for ranks in (1, 2, 3, 4):
        assert results(program, split(program, ranks, JOBS[job], conf)) == expected


@pytest.mark.parametrize("job", JOBS)
def test_ranks_in_their_least_memory(with_mpi, job):
    """The spatial job then takes three rounds, and the last leaves a rank without a slab."""
    conf = write_inputs(with_mpi.folder)
    least = planned(with_mpi, JOBS[job], conf, "--split", launcher=mpirun(4))["least"]
    expected = results(with_mpi, with_mpi.run(JOBS[job], conf))
    assert results(with_mpi, split(with_mpi, 4, JOBS[job], conf, "--memory", least)) == expected


def test_ranks_agree_on_placed_and_diluted_sources(with_mpi, device):
    program = with_mpi.on(device)
    conf = lime.write_gauge(program.folder / "conf", fields.thermal_links((4, 6, 4, 9)))
    stages = '<wuppertal stride="2" alpha="0.3" steps="6"/><norm/><write-source file="out/{source}"/>'
    sources = ['grid="1 1 2 3"', 'type="z2" dilution="parity"', 'type="z4" diagonal="spin" dilution="time"']
    job = "".join(f'<source seed="1" {source}>{stages}</source>' for source in sources)
    expected = results(program, program.run(job, conf))
    assert results(program, split(program, 3, job, conf)) == expected


def test_ranks_share_the_slices_of_eigenvectors(with_mpi, device):
    program = with_mpi.on(device)
    conf = lime.write_gauge(program.folder / "conf", fields.thermal_links((4, 6, 4, 7)))
    job = '<eigenvectors count="5" file="out/npy"/><eigenvectors count="2" file="out/mod" format="chroma"/>'
    expected = results(program, program.run(job, conf))
    assert results(program, split(program, 3, job, conf)) == expected


def test_a_wall_has_the_parity_of_its_time_on_any_rank(with_mpi, device):
    """Three ranks begin at even and at odd times."""
    program = with_mpi.on(device)
    conf = lime.write_gauge(program.folder / "conf", fields.thermal_links((4, 2, 6, 9)))
    job = (
        '<source type="wall" t="0; 3; 4; 8" momentum="1 0 -0.5" sites="even"><wuppertal alpha="0.3"/>'
        '<norm/><overlap/><write-source file="out/{t}"/></source>'
    )
    expected = results(program, program.run(job, conf))
    assert results(program, split(program, 3, job, conf)) == expected


@pytest.mark.parametrize("smearing", ['<ape alpha="0.5"/>', '<stout links="all" rho="0.05"/>'])
def test_ranks_write_the_same_openqcd_files(with_mpi, device, precision, smearing):
    """A rank's slices end up in its own part of the file and in the next rank's."""
    program, links = with_mpi.on(device), fields.thermal_links((2, 4, 2, 4))
    links[-1, ..., 3, :, :] *= -1
    conf = lime.write_gauge(program.folder / "conf", links)
    job = smearing.join(f'<write-gauge file="out/{name}" format="openqcd"/>' for name in ("thin", "smeared"))
    arguments = (conf, "--precision", precision)
    expected = results(program, program.run(job, *arguments))
    for ranks in (3, 4):
        assert results(program, split(program, ranks, job, *arguments)) == expected


@pytest.mark.parametrize("smearing", ['<ape alpha="0.5"/>', '<stout links="all" rho="0.05" epsilon="0"/>'])
def test_one_slice_for_each_rank(with_mpi, smearing):
    names = [
        lime.write_gauge(with_mpi.folder / f"su{colors}", fields.thermal_links((2, 3, 2, 4), colors))
        for colors in (2, 3)
    ]
    job = smearing + '<topology/><polyakov/><wilson-loops max-r="1" max-t="4"/>'
    job += '<write-gauge file="out/{name}"/>'
    expected = results(with_mpi, with_mpi.run(job, *names, "--precision", "single"))
    assert results(with_mpi, split(with_mpi, 4, job, *names, "--precision", "single")) == expected


@pytest.mark.parametrize("ranks", [2, 5])
def test_flows_steer_alike_on_all_ranks(with_mpi, device, ranks):
    """Steps are adapted, taken back and left unmeasured; and a rank may have nothing but an open end."""
    program, links = with_mpi.on(device), fields.random_links((3, 2, 2, 5))
    names = [
        lime.write_gauge(program.folder / name, u) for name, u in (("a", links), ("b", fields.opened(links)))
    ]
    job = branches(
        '<flow time="1" tolerance="1e-4" slices="true" reference="0.1"/>',
        '<flow time="0.3" action="zeuthen" anisotropy="2" field-strength="three-loop" margin="1"/>',
        '<flow time="1" step="0.02" every="50"/><hyp alpha1="0.75" alpha2="0.6" alpha3="0.3"/>',
    )
    expected = results(program, program.run(job, *names))
    assert results(program, split(program, ranks, job, *names)) == expected


@pytest.mark.parametrize("gauge", ["coulomb", "landau"])
def test_gauge_fixing_does_not_depend_on_the_ranks(with_mpi, device, precision, gauge):
    program, links = with_mpi.on(device), fields.thermal_links((3, 2, 4, 5))
    names = [
        lime.write_gauge(program.folder / name, u) for name, u in (("a", links), ("b", fields.opened(links)))
    ]
    job = f'<gauge-fix type="{gauge}" transform="out/{{name}}.g"/><write-gauge file="out/{{name}}"/>'
    arguments = (*names, "--precision", precision)
    expected = results(program, program.run(job, *arguments))
    for ranks in (2, 5):
        assert results(program, split(program, ranks, job, *arguments)) == expected


@pytest.mark.parametrize("gauge", ["coulomb", "landau"])
def test_ranks_start_again_and_fail_to_converge_together(with_mpi, configuration, gauge):
    job = f'<gauge-fix type="{gauge}" max-iterations="4"/>'
    alone = with_mpi.run(job, configuration, status=1).event("done")["error"]
    assert split(with_mpi, 3, job, configuration, status=1).event("done")["error"] == alone


@pytest.mark.parametrize("seed", range(6))
def test_any_job_gives_the_same_bits_on_any_ranks(with_mpi, device, seed):
    chance, program = random.Random(seed), with_mpi.on(device)
    extent, ranks = chance.choice([5, 12, 23]), chance.randint(2, 4)
    conf = lime.write_gauge(program.folder / "conf", fields.thermal_links((2, 3, 2, extent)))
    job = '<stout rho="0.05" links="all"/>' * (seed % 2) + random_job(chance, extent)
    least = planned(program, job, conf, "--split", launcher=mpirun(ranks))["least"]
    expected = results(program, program.run(job, conf))
    for limit in ([], ["--memory", least]):
        assert results(program, split(program, ranks, job, conf, *limit)) == expected, job


def test_check_tells_that_ranks_share_a_whole_lattice(with_mpi, configuration):
    job = '<ape alpha="0.5" links="all"/><plaquette/>'
    assert planned(with_mpi, job, configuration, "--split", launcher=mpirun(3))["slabs"] == 3


def write_failing_inputs(folder):
    """Configurations that one of three ranks alone can find fault with, and what it says."""
    links = fields.thermal_links(DIMS)
    bent, open_ended, singular = links.copy(), links.copy(), fields.unit_links(DIMS)
    bent[5, 1, 1, 2, 0] *= 1.1
    open_ended[-1, ..., 3, :, :] = 0
    singular[9, 0, 0, 0, 0] = np.diag([-1, -1, 1])
    for name, field in {"bent": bent, "open": open_ended, "singular": singular, "damaged": links}.items():
        lime.write_gauge(folder / name, field)
    damaged = bytearray((folder / "damaged").read_bytes())
    damaged[-5000:-4992] = b"\x7f" * 8
    (folder / "damaged").write_bytes(damaged)
    lime.write_gauge(folder / "short", fields.unit_links((2, 2, 2, 2)))
    return {
        "bent": "(2, 1, 1, 5)",
        "open": "open boundaries",
        "singular": "(0, 0, 0, 9)",
        "damaged": "checksum",
        "short": "more ranks (3) than time slices (2)",
        "missing": "No such file",
    }


@pytest.mark.parametrize(("links", "memory"), [("spatial", "250K"), ("all", "1G")])
def test_a_failure_on_one_rank_fails_that_configuration_on_all(with_mpi, links, memory):
    causes = write_failing_inputs(with_mpi.folder)
    conf = write_inputs(with_mpi.folder)
    job = f"""<write-gauge file="out/{{name}}.before"/><ape alpha="0.5" links="{links}"/><polyakov/>
              <plaquette/><write-gauge file="out/{{name}}.after"/>"""
    outcome = split(with_mpi, 3, job, *causes, conf, "--memory", memory, status=1)
    for name, cause in causes.items():
        assert cause in outcome.event("done", config=name, status="failed")["error"]
    assert results(with_mpi, outcome) == results(with_mpi, with_mpi.run(job, conf))


def test_a_rank_that_cannot_write_stops_all(with_mpi):
    conf = lime.write_gauge(with_mpi.folder / "conf", fields.unit_links((8, 8, 8, 32)))
    job = with_mpi.job('<ape alpha="0.5" links="all"/><write-gauge file="out/links"/><plaquette/>')
    # Rank 1 alone may write no further than 6 MB into a file, which leaves room for Open MPI's own.
    limited = [
        "sh",
        "-c",
        '[ "$OMPI_COMM_WORLD_RANK" = 0 ] || exec prlimit --fsize=6000000 "$@"; exec "$@"',
        "sh",
    ]
    outcome = with_mpi(
        "run", job, conf, "--split", "--device", "cpu", launcher=mpirun(2) + limited, status=75
    )
    assert "out/links" in outcome.stderr
    assert not outcome.events("plaquette")
    assert not leftovers(with_mpi.folder)


def test_ranks_cannot_share_a_pipe(with_mpi):
    os.mkfifo(with_mpi.folder / "fifo")
    assert "pipe" in split(with_mpi, 2, "<plaquette/>", "fifo", status=2).stderr


def test_mpi_is_started_only_by_split(with_mpi, configuration):
    broken = with_mpi.with_env(OMPI_MCA_pml="none-such")
    broken.run("<plaquette/>", configuration)
    assert broken.run("<plaquette/>", configuration, "--split", status=None).status != 0


def test_a_signal_to_one_rank_stops_all(with_mpi, configuration, tmp_path):
    job = with_mpi.job('<ape alpha="0.5" steps="100000" links="all"/><write-gauge file="out/{name}"/>')
    note_process = ["sh", "-c", 'echo $$ > rank.$OMPI_COMM_WORLD_RANK; exec "$@"', "sh"]
    arguments = ["run", job, configuration, "--split", "--device", "cpu"]
    with with_mpi.start(*arguments, launcher=mpirun(2) + note_process) as process:
        assert process.stdout.readline()
        os.kill(int((tmp_path / "rank.1").read_text()), signal.SIGTERM)
        process.communicate(timeout=120)
    assert process.returncode == 75
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize("variable", ["PMI_SIZE", "OMPI_COMM_WORLD_SIZE"])
def test_the_launcher_of_another_mpi_is_refused(with_mpi, configuration, variable):
    out = with_mpi.with_env(**{variable: "4"}).run("<plaquette/>", configuration, "--split", status=2)
    assert "4 processes" in out.stderr and out.stdout == ""


def test_the_daemons_of_mpirun_are_not_counted_as_ranks(with_mpi, configuration):
    in_step = ["env", "SLURM_STEP_NUM_TASKS=3", "SLURM_PROCID=1"]
    out = with_mpi.run("<plaquette/>", configuration, "--split", launcher=mpirun(1) + in_step)
    assert out.event("start")["ranks"] == 1


def test_the_mpirun_line_of_the_manual_leaves_a_rank_all_cores(with_mpi):
    """Open MPI binds up to two ranks to one core each, unless it is told otherwise."""
    options = re.search(r"mpirun (.*?)-n \d+ smearctl", (ROOT / "docs/clusters.md").read_text())[1].split()
    count_cores = ["sh", "-c", "unset OMP_NUM_THREADS; nproc"]
    out = with_mpi(launcher=["mpirun", *options, "-n", "1", *count_cores])
    assert int(out.stdout) == len(os.sched_getaffinity(0))
