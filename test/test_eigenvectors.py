"""The Laplacian's lowest modes, against a dense solver and the plain operator."""

import itertools
import signal

import numpy as np
import pytest

from support import fields, lime, reference
from support.compare import assert_close
from support.slabs import leftovers, planned, results

LEAST_PIVOT = 1e-8


def stage(count, attributes=""):
    return f'<eigenvectors count="{count}" file="out/{{name}}.npy" {attributes}/>'


def solve(program, job, inputs, *arguments):
    """For each input: the records of its slices, and its vectors."""
    for name, links in inputs.items():
        lime.write_gauge(program.folder / name, links)
    outcome = program.run(job, *inputs, "--overwrite", *arguments)
    return {
        name: (outcome.events("eigenvalues", config=name), np.load(program.folder / f"out/{name}.npy"))
        for name in inputs
    }


def assert_lowest_modes(links, records, vectors, tolerance=1e-10):
    slices, count = vectors.shape[:2]
    assert [record["t"] for record in records] == list(range(slices))
    values = np.array([record["values"] for record in records])
    assert (np.diff(values) >= 0).all()
    assert_close(values, reference.laplacian_spectrum(links)[:, :count], max(1e-11, tolerance / 10))

    columns = vectors.reshape(slices, count, -1)
    residuals = reference.laplacian(links, vectors).reshape(columns.shape) - values[..., None] * columns
    worst = np.linalg.norm(residuals, axis=-1).max(axis=1)
    assert worst.max() <= tolerance
    assert_close([record["residual"] for record in records], worst, 1e-13)
    assert_close(columns @ reference.adjoint(columns), np.tile(np.eye(count), (slices, 1, 1)), 1e-12)

    pivots = np.take_along_axis(columns, (abs(columns) >= LEAST_PIVOT).argmax(axis=-1)[..., None], axis=-1)
    assert_close(pivots, abs(pivots), 1e-14, "the phase")


def verify(program, count, inputs):
    for name, found in solve(program, stage(count), inputs).items():
        assert_lowest_modes(inputs[name], *found)


@pytest.mark.parametrize("count", [1, 7, 20])
def test_they_are_those_of_a_dense_solver(on_back_end, count):
    """Even extents are solved on the even sites, unless the basis is wide."""
    inputs = fields.ensemble((4, 6, 4, 2), (7, 3, 5, 3), (2, 6, 3, 2))
    for colors in (2, 3):
        inputs[f"unit{colors}"] = fields.unit_links((6, 4, 4, 2), colors)
        inputs[f"odd_unit{colors}"] = fields.unit_links((3, 5, 4, 2), colors)
        inputs[f"random{colors}"] = fields.random_links((4, 4, 6, 2), colors)
    verify(on_back_end, count, inputs)


def test_no_mode_is_missed_wherever_the_count_ends_in_a_level(on_device):
    """On a cube of unit links, the second level of SU(3) has 18 modes, and the third 36."""
    unit = fields.unit_links((6, 6, 6, 2))
    inputs = {"unit": unit, "pure": fields.transform_links(unit, fields.gauge_transformation((6, 6, 6, 2)))}
    free = [sum(2 - 2 * np.cos(2 * np.pi * np.array(k) / 6)) for k in itertools.product(range(6), repeat=3)]
    counts = (2, 3, 4, 20, 21, 22, 57, 58)
    for name, links in inputs.items():
        lime.write_gauge(on_device.folder / name, links)
    for record in on_device.run("".join(f'<eigenvectors count="{n}"/>' for n in counts), *inputs).events(
        "eigenvalues"
    ):
        assert_close(record["values"], sorted(3 * free)[: len(record["values"])], 1e-11)


@pytest.mark.parametrize("bias", [30, 1e3, 1e6, 1e9])
def test_nearly_unit_links_have_nearly_equal_levels(smearctl, bias):
    inputs = {str(dims): fields.random_links(dims, 3, 1, bias) for dims in [(4, 4, 4, 2), (5, 5, 5, 2)]}
    for count in (2, 10):
        verify(smearctl, count, inputs)


@pytest.mark.parametrize(("bias", "twisted", "count"), [(400, 1, 6), (100, 3, 32)])
def test_a_cluster_wider_than_the_basis_converges_all_the_same(smearctl, bias, twisted, count):
    """Polyakov loops of -1 make the lowest levels of SU(2) wider than those of unit links."""
    links = fields.random_links((6, 6, 6, 2), 2, 1, bias)
    for mu in range(twisted):
        np.moveaxis(links, 3 - mu, 0)[-1, ..., mu, :, :] *= -1
    verify(smearctl, count, {"twisted": links})


def test_every_mode_of_a_slice_can_be_had(on_device):
    verify(
        on_device, 24, {"su3": fields.thermal_links((2, 2, 2, 3)), "su2": fields.unit_links((2, 3, 2, 2), 2)}
    )
    refused = on_device.run(stage(25), "su3", "--overwrite", status=1)
    assert "a time slice of su3 has only 24 modes" in refused.stderr


def test_the_phase_is_defined_where_the_first_element_vanishes(on_device):
    """Diagonal links do not mix the colours, so two modes in three have none of the first."""
    angles = np.random.default_rng(1).uniform(-0.5, 0.5, (2, 2, 4, 4, 6, 4))
    links = fields.diagonal(*angles)
    records, vectors = solve(on_device, stage(6), {"abelian": links})["abelian"]
    assert (abs(vectors[:, :, 0, 0, 0, 0]) < LEAST_PIVOT).any()
    assert_lowest_modes(links, records, vectors)


@pytest.mark.parametrize("dims", [(4, 6, 4, 2), (5, 3, 4, 2)])
@pytest.mark.parametrize("colors", [2, 3])
def test_the_projector_is_gauge_covariant(on_device, dims, colors):
    links, g = fields.thermal_links(dims, colors), fields.gauge_transformation(dims, colors)
    inputs = {"plain": links, "turned": fields.transform_links(links, g)}
    found = solve(on_device, '<stout rho="0.1" steps="3"/>' + stage(8, 'tolerance="1e-13"'), inputs)
    turned_later = np.einsum("tzyxij,tnzyxj->tnzyxi", g, found["plain"][1])
    one, other = (vectors.reshape(2, 8, -1) for vectors in (turned_later, found["turned"][1]))
    assert_close(reference.adjoint(one) @ one, reference.adjoint(other) @ other, 1e-11)


@pytest.mark.parametrize("tolerance", [1e-4, 1e-13])
def test_the_tolerance_is_kept(on_device, tolerance):
    links = fields.thermal_links((4, 4, 6, 2))
    found = solve(on_device, stage(5, f'tolerance="{tolerance}"'), {"conf": links})
    assert_lowest_modes(links, *found["conf"], tolerance)


def test_a_job_in_single_precision_still_meets_it(on_device):
    """For the links as it holds them, which are rounded."""
    links = fields.thermal_links((4, 4, 6, 2))
    records, vectors = solve(on_device, stage(5), {"conf": links}, "--precision", "single")["conf"]
    assert vectors.dtype == np.complex64 and max(record["residual"] for record in records) <= 1e-10
    assert_close([r["values"] for r in records], reference.laplacian_spectrum(links)[:, :5], 1e-6)


def test_boundaries_in_time_change_nothing(smearctl):
    links = fields.thermal_links((3, 4, 2, 4))
    found = solve(smearctl, stage(4), {"periodic": links, "open": fields.opened(links)})
    assert np.array_equal(found["periodic"][1], found["open"][1])


@pytest.mark.parametrize("dims", [(8, 10, 8, 7), (7, 9, 8, 5)])
def test_no_bit_depends_on_threads_or_slabs(on_device, dims):
    """Columns this long are cut into several runs for the dense products."""
    conf = lime.write_gauge(on_device.folder / "conf", fields.thermal_links(dims))
    job = '<stout rho="0.1"/>' + stage(6) + '<eigenvectors count="2" file="out/mod" format="chroma"/>'
    whole = planned(on_device, job, conf)
    expected = results(on_device, on_device.run(job, conf, "--threads", 1))
    for options in (["--threads", 3], ["--memory", whole["least"]], ["--memory", whole["memory"] * 3 // 4]):
        assert results(on_device, on_device.run(job, conf, *options)) == expected


def test_a_count_that_cannot_fit_is_refused_before_any_work(smearctl, configuration):
    least = planned(smearctl, stage(40), configuration)["least"]
    for command in (smearctl.check, smearctl.run):
        refused = command(stage(40), configuration, "--memory", least - 1, status=1)
        assert "of memory" in refused.stderr and "lower the count" in refused.stderr
    assert not (smearctl.folder / "out").exists()


def test_check_gives_the_size_of_the_file(smearctl, configuration):
    for attributes in ("", 'format="chroma"'):
        stated = smearctl.check(stage(9, attributes), configuration, "--overwrite").stdout
        written = smearctl.run(stage(9, attributes), configuration, "--overwrite").event("output")
        assert f"{written['bytes']} bytes" in stated


def test_a_signal_is_heeded_within_a_slice(smearctl):
    smearctl("generate", "random", 24, 24, 24, 2, "conf")
    job = smearctl.job(stage(400))
    with smearctl.start("run", job, "conf", "--device", "cpu") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=60)
    assert process.returncode == 75 and not leftovers(smearctl.folder)


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ("", "count"),
        ('count="5000"', "4096"),
        ('count="2" tolerance="1e-15"', "between 1e-13"),
        ('count="2" format="chroma"', "without a file"),
        ('count="2" file="-"', "standard output"),
        ('count="2" file="e.mod.100"', 'format="chroma"'),
    ],
)
def test_mistakes_are_named(smearctl, configuration, attributes, cause):
    refused = smearctl.run(f"<eigenvectors {attributes}/>", configuration, status=2)
    assert cause in refused.stderr
