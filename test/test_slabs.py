"""Slabs, pipes and threads change no bit; and the plan keeps to its memory."""

import re
import signal

import numpy as np
import pytest

from support import fields, lime
from support.compare import assert_close
from support.program import parse_log, select
from support.slabs import JOBS, leftovers, planned, results, write_inputs

APE = '<ape alpha="0.5" steps="2"/><plaquette/>'
PIPED = APE + '<write-gauge file="-"/>'


@pytest.mark.parametrize("job", JOBS)
def test_results_do_not_depend_on_memory_threads_or_a_pipe(on_device, job, precision):
    conf = write_inputs(on_device.folder)

    def run(*arguments, **options):
        return results(on_device, on_device.run(JOBS[job], "--precision", precision, *arguments, **options))

    whole = planned(on_device, JOBS[job], conf, "--precision", precision)
    least = whole["least"]
    assert whole["slabs"] == 1
    assert least < whole["memory"]
    expected = run(conf, "--threads", 2)
    assert run(conf, "--threads", 1) == expected
    for memory in (least, (2 * least + whole["memory"]) // 3):
        assert run(conf, "--memory", memory) == expected
        # 4D smearing streams only from a file, whose last slices it can read first.
        limit = ["--memory", memory if job == "spatial" else whole["memory"]]
        assert run("-", "--name", conf.name, *limit, stdin=conf.read_bytes()) == expected


def test_the_smallest_slab_of_a_spatial_job_is_one_slice(smearctl):
    conf = write_inputs(smearctl.folder)
    least = planned(smearctl, JOBS["spatial"], conf)["least"]
    assert planned(smearctl, JOBS["spatial"], conf, "--memory", least)["slices"] == 1


@pytest.mark.parametrize("extent", [2, 3, 4, 7])
def test_a_halo_may_be_as_long_as_the_lattice(smearctl, extent):
    conf = lime.write_gauge(smearctl.folder / "conf", fields.thermal_links((2, 3, 2, extent)))
    for reach in (1, extent - 1, extent):
        job = f'{APE}<topology/><wilson-loops max-r="1" max-t="{reach}"/><write-gauge file="out/links"/>'
        least = planned(smearctl, job, conf)["least"]
        piped = results(smearctl, smearctl.run(job, "-", "--memory", least, stdin=conf.read_bytes()))
        assert piped == results(smearctl, smearctl.run(job, conf))


def test_memory_grows_with_neither_time_nor_sources_nor_repeats(smearctl):
    def least(extent, count):
        conf = lime.write_gauge(smearctl.folder / "conf", fields.unit_links((2, 2, 2, extent)))
        job = f"""<repeat times="{count}"><branch>{APE}<polyakov/></branch>{APE}</repeat>
                  <source type="z2" seed="1" count="{count}"><wuppertal alpha="1"/><overlap/></source>"""
        return planned(smearctl, job, conf)["least"]

    assert least(16, 1) == least(160, 50)


def test_a_job_that_does_not_fit_says_what_it_needs(smearctl, configuration):
    job = '<ape alpha="0.5" links="all" steps="20"/><write-gauge file="out/links"/>'
    message = smearctl.run(job, configuration, "--memory", "20K", status=1).event("done")["error"]
    assert "whole lattice" in message
    assert "--split" in message
    assert not (smearctl.folder / "out").exists()
    smearctl.run(job, configuration, "--memory", re.search(r"needs (\w+) of memory", message)[1])


def test_tasks_on_one_node_divide_its_memory(smearctl, configuration):
    crowded = smearctl.with_env(
        SLURM_STEP_TASKS_PER_NODE="1(x2),2000000000,1", SLURM_STEP_NUM_TASKS="2000000003", SLURM_LOCALID="0"
    )
    crowded.with_env(SLURM_NODEID="1").run(APE, configuration)
    assert "budget" in crowded.with_env(SLURM_NODEID="2").run(APE, configuration, status=1).stderr


@pytest.mark.parametrize("variable", ["CUDA_VISIBLE_DEVICES", "SLURM_JOB_GPUS"])
def test_an_allocated_gpu_must_be_usable(smearctl, configuration, variable):
    automatic = smearctl.on("auto").with_env(**{variable: "99"})
    if variable == "SLURM_JOB_GPUS" and smearctl.on("gpu").run(APE, configuration, status=None).status == 0:
        pytest.skip("this machine's GPU is usable")
    assert variable in automatic.run(APE, configuration, status=2).stderr
    assert (
        automatic.with_env(CUDA_VISIBLE_DEVICES="").run(APE, configuration).event("start")["device"] == "cpu"
    )


def test_a_job_that_only_makes_sources_smears_only_their_slices(smearctl):
    links = fields.unit_links((2, 2, 2, 4))
    # At alpha 1/2 this link cancels its staples, so smearing its slice fails.
    links[1, 0, 0, 0, 0] = np.diag([-1, -1, 1])
    conf = lime.write_gauge(smearctl.folder / "conf", links)
    job = '<ape alpha="0.5"/><source at="0 0 0 {}"><wuppertal alpha="1"/><norm/></source>'
    smearctl.run(job.format(2), conf)
    assert "(0, 0, 0, 1)" in smearctl.run(job.format(1), conf, status=1).stderr


def test_mixed_sizes_reuse_the_memory(on_device):
    sizes = [(4, 4, 4, 8), (2, 2, 2, 2), (4, 4, 6, 8), (4, 4, 4, 8)]
    names = [
        lime.write_gauge(on_device.folder / f"conf.{i}", fields.thermal_links(dims, 2 + i % 2, i))
        for i, dims in enumerate(sizes)
    ]
    job = APE + '<polyakov/><write-gauge file="out/{name}"/>'
    records, files = results(on_device, on_device.run(job, *names))
    alone = [results(on_device, on_device.run(job, name)) for name in names]
    assert records == [record for one, _ in alone for record in one]
    assert files == {name: data for _, one in alone for name, data in one.items()}


@pytest.mark.parametrize(
    "source",
    ['at="1 1 1 4"', 'type="z2" seed="1"', 'type="file" file="stored"', None],
    ids=["point", "noise", "stored", "links"],
)
def test_standard_output_gets_the_bytes_of_a_file(smearctl, source):
    conf = write_inputs(smearctl.folder)
    job = APE + (
        f'<source {source}><wuppertal alpha="1"/><write-source file="{{OUT}}"/></source>'
        if source
        else '<write-gauge file="{OUT}"/>'
    )
    smearctl.run(job, conf, "-D", "OUT=file")
    least = planned(smearctl, job, conf, "-D", "OUT=-")["least"]
    for limit in ([], ["--memory", least]):
        assert (
            smearctl.run(job, conf, "-D", "OUT=-", *limit).raw_stdout
            == (smearctl.folder / "file").read_bytes()
        )


def test_a_chain_of_pipes_equals_one_job(smearctl, configuration):
    first = smearctl.run(PIPED, configuration).raw_stdout
    chained = smearctl.run(PIPED, "-", stdin=first).raw_stdout
    at_once = smearctl.run(APE + PIPED, configuration).raw_stdout
    assert np.array_equal(lime.read_gauge(chained), lime.read_gauge(at_once))
    assert chained.count(b"<ape ") == 2


def test_a_stream_from_a_damaged_input_never_looks_complete(smearctl, configuration):
    good = configuration.read_bytes()
    payload = lime.find(lime.unpack(good), "ildg-binary-data").data
    damaged = bytearray(good)
    damaged[good.index(payload) + 7] ^= 1
    least = planned(smearctl, PIPED, configuration)["least"]
    whole = smearctl.run(PIPED, "-", stdin=good).raw_stdout
    outcome = smearctl.run(PIPED, "-", "--memory", least, stdin=bytes(damaged), status=1)
    payload_end = whole.index(lime.find(lime.unpack(whole), "ildg-binary-data").data) + len(payload)
    assert 0 < len(outcome.raw_stdout) < payload_end
    assert "checksum" in outcome.stderr
    assert not select(parse_log("\n".join(re.findall("^{.*", outcome.stderr, re.MULTILINE))), "plaquette")
    smearctl.run("<plaquette/>", "-", "--ignore-checksum", stdin=outcome.raw_stdout, status=1)


def test_a_closed_pipe_ends_the_run_and_leaves_no_file(smearctl):
    conf = lime.write_gauge(smearctl.folder / "conf", fields.unit_links((8, 8, 8, 16)))
    job = smearctl.job('<write-gauge file="out/copy"/>' + PIPED)
    with smearctl.start("run", job, conf, "--device", "cpu", "--memory", "4M") as process:
        assert len(process.stdout.read(1000)) == 1000
        process.stdout.close()
        assert process.wait(60) == -signal.SIGPIPE
    assert not leftovers(smearctl.folder)


def test_more_outputs_than_descriptors(smearctl):
    conf = lime.write_gauge(smearctl.folder / "conf", fields.unit_links((2, 2, 2, 4)))
    job = '<source type="z2" seed="1" count="200" spins="1"><write-source file="out/{source}"/></source>'
    least = planned(smearctl, job, conf)["least"]
    smearctl.run(job, conf, "--memory", least, launcher=["prlimit", "--nofile=64"])
    assert np.all(np.abs(lime.read_fermions(smearctl.folder / "out/199")) == 1)


def test_stored_fields_on_different_slices_keep_their_places(smearctl, configuration):
    smearing = '<wuppertal alpha="0.5" steps="2"/>'
    job = f"""<source type="z4" seed="1" t="1; 4">
                <write-source file="box{{source}}" extent="slice"/>
                {smearing}<write-source file="full{{source}}"/>
              </source>"""
    smearctl.run(job, configuration)
    first, second = (lime.unpack(smearctl.folder / f"box{i}") for i in range(2))
    data = [record for record in first + second if record.type.startswith("scidac-")]
    lime.write(smearctl.folder / "both", [*data[:6], *data[8:]])
    writing = '<write-source file="out" extent="full"/><write-source file="boxes"/>'
    smearctl.run(f'<source type="file" file="both">{smearing}{writing}</source>', configuration)
    smearctl("diff", "out", "boxes", "--tolerance", 0)
    assert lime.read_fermions(smearctl.folder / "boxes").shape[:2] == (2, 1)
    expected = np.concatenate([lime.read_fermions(smearctl.folder / f"full{i}") for i in range(2)])
    assert_close(lime.read_fermions(smearctl.folder / "out"), expected, 1e-14)


def test_a_vector_is_smeared_alike_in_any_batch(on_device, precision):
    """Seven vectors together take the kernels for four, three, two and one; in the least memory, one each."""
    dims = (18, 20, 5, 3)
    conf = lime.write_gauge(on_device.folder / "conf", fields.thermal_links(dims))
    stored = [fields.random_fermion(dims, spins=1, seed=seed) for seed in range(7)]
    lime.write_fermions(on_device.folder / "stored", stored)
    job = """<source type="file" file="stored"><wuppertal alpha="0.25" steps="7"/>
        <wuppertal alpha="0.25" steps="2" momentum="3 2 1"/><jacobi kappa="0.2" steps="3"/>
        <jacobi kappa="0.1" steps="9"/>
        <wuppertal alpha="0.25" steps="8" momentum="1 2 3"/><write-source file="out/smeared"/></source>"""
    least = planned(on_device, job, conf, "--precision", precision)["least"]
    together, alone = (
        results(on_device, on_device.run(job, conf, "--precision", precision, *memory))
        for memory in ((), ("--memory", least))
    )
    assert together == alone
