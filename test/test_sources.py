"""What each type of source holds."""

import numpy as np
import pytest

from support import fields, lime, reference
from support.compare import TOLERANCE, assert_close
from support.model import Case

DIMS = (5, 4, 6, 3)
WRITE = '<write-source file="out/{name}.{source}"/>'


def test_points_and_walls_are_exact_unit_vectors(on_device, precision):
    stages = (
        '<source type="point" at="0 0 0 0; 4 3 5 2; 1 2 3 1">'
        '<write-source file="out/{name}.{source}_{x}_{y}_{z}_{t}"/><norm/><overlap/><radius/></source>'
        f'<source type="point" at="3 0 1 2" spins="1">{WRITE}<norm/></source>'
        f'<source type="wall" t="2">{WRITE}<norm/><overlap/></source>'
        f'<source type="wall" t="0" spins="1">{WRITE}<norm/></source>'
    )
    Case(stages, fields.ensemble(DIMS)).verify(on_device, precision, tolerance=1e-300)


def test_each_way_to_write_a_source(on_device, precision):
    stages = (
        '<source type="point" at="1 2 3 1"><wuppertal alpha="0.3" steps="3"/>'
        '<write-source file="etmc" format="etmc"/><write-source file="slice" extent="slice"/>'
        '<write-source file="default"/><write-source file="single" precision="single"/></source>'
    )
    case = Case(stages, fields.ensemble(DIMS, groups=[3]))
    case.verify(on_device, precision, tolerance=TOLERANCE["single"])
    full, etmc, box, single = (
        lime.read_fermions(on_device.folder / name) for name in ("default", "etmc", "slice", "single")
    )
    assert full.itemsize == lime.STORED[precision].itemsize
    assert np.array_equal(etmc, full)
    assert np.array_equal(box, full[:, 1:2])
    assert np.array_equal(single, full.astype(np.complex64))


def test_a_positions_file_is_chosen_by_the_configuration(smearctl):
    points = {"conf.10": [(0, 1, 2, 0), (4, 3, 5, 2)], "conf.20": [(2, 2, 2, 1)]}
    children = '<wuppertal alpha="0.3" steps="2"/><radius/>'
    for name, positions in points.items():
        lime.write_gauge(smearctl.folder / name, fields.thermal_links(DIMS))
        np.savetxt(smearctl.folder / f"points.{name[-2:]}", positions, "%d")
    listed = smearctl.run(f'<source type="point" positions="points.{{number}}">{children}</source>', *points)
    for name, positions in points.items():
        at = ";".join(" ".join(map(str, position)) for position in positions)
        inline = smearctl.run(f'<source type="point" at="{at}">{children}</source>', name).events("radius")
        assert len(inline) == len(positions)
        assert listed.events("radius", config=name) == inline


def propagator_records(columns):
    """Chroma's one record: spin, spin, colour, colour, with the row before the column."""
    matrices = columns.reshape(4, 3, *columns.shape[1:]).transpose(2, 3, 4, 5, 6, 0, 7, 1)
    return [
        *lime.scidac_file_records(DIMS),
        *lime.scidac_field_records("Lattice", "double", colors=3, spins=4, typesize=2304, datacount=1),
        *lime.payload_records("scidac-binary-data", matrices, "double"),
    ]


def vector_set_records(vectors):
    """QUDA's one record: vector, spin, colour."""
    sizes = {"colors": 3, "spins": 4, "typesize": 192, "datacount": len(vectors)}
    return [
        *lime.scidac_file_records(DIMS),
        *lime.scidac_field_records("QUDA_DNs4Nc3_ColorSpinorField", "double", **sizes),
        *lime.payload_records("scidac-binary-data", np.moveaxis(vectors, 0, 4), "double"),
    ]


def test_stored_fields_are_smeared_and_keep_their_layout(on_device, precision):
    links = fields.thermal_links(DIMS)
    psi = np.stack([fields.random_fermion(DIMS, seed=n) for n in range(12)])
    layouts = {
        "scidac": lambda stack: lime.scidac_fermion_records(stack[:2]),
        "etmc": lambda stack: lime.etmc_fermion_records(stack[:3]),
        "propagator": propagator_records,
        "vector-set": lambda stack: vector_set_records(stack[:5]),
    }
    lime.write_gauge(on_device.folder / "conf", links)
    stages = ""
    for name, records in layouts.items():
        lime.write(on_device.folder / name, records(psi))
        stages += f'<source type="file" file="{name}"><wuppertal a="0.4" b="0.1" steps="3"/>{WRITE}</source>'
    on_device.run(stages, "conf", "--precision", precision)
    smeared = reference.wuppertal(links, psi, 0.4, 0.1, steps=3)
    for source, (name, records) in enumerate(layouts.items()):
        found = lime.read_fermions(on_device.folder / f"out/conf.{source}")
        assert_close(found, lime.read_fermions(lime.pack(records(smeared))), TOLERANCE[precision], name)


@pytest.mark.parametrize(("spins", "other"), [(4, 1), (1, 4)])
def test_the_spins_of_a_stored_field_may_be_stated(smearctl, configuration, spins, other):
    smearctl.run(
        f'<source type="wall" t="0" spins="{spins}"><write-source file="wall"/></source>', configuration
    )
    stored = '<source type="file" file="wall" spins="{}"><norm/></source>'
    assert smearctl.run(stored.format(spins), configuration).event("norm")["norm2"] == spins * 3 * (3 * 4 * 5)
    assert f"of wall has {spins}" in smearctl.run(stored.format(other), configuration, status=1).stderr


def test_a_stored_field_may_have_the_other_precision(on_device, precision):
    stored, psi = {"double": "single", "single": "double"}[precision], fields.random_fermion(DIMS)
    lime.write_gauge(on_device.folder / "conf", fields.unit_links(DIMS))
    lime.write_fermions(on_device.folder / "psi", [psi], stored)
    on_device.run(f'<source type="file" file="psi">{WRITE}</source>', "conf", "--precision", precision)
    assert np.array_equal(lime.read_fermions(on_device.folder / "out/conf.0")[0], psi.astype(np.complex64))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('type="point" at="0 0 0 0; 3 0 0 0"', "outside"),
        ('type="point" at="0 0 0 6"', "outside"),
        ('type="wall" t="6"', "outside"),
        ('type="z2" seed="1" count="1" t="6"', "outside"),
        ('type="file" file="transposed"', "transposed"),
        ('type="file" file="two-colours"', "two-colours"),
    ],
)
def test_a_source_that_does_not_fit_the_lattice_fails(smearctl, configuration, source, words):
    lime.write_fermions(smearctl.folder / "transposed", [fields.random_fermion((4, 3, 5, 6))])
    lime.write_fermions(smearctl.folder / "two-colours", [fields.random_fermion((3, 4, 5, 6), colors=2)])
    outcome = smearctl.run(f"<plaquette/><source {source}>{WRITE}</source>", configuration, status=1)
    assert words in outcome.event("done")["error"]
    assert outcome.events("plaquette") == []
    assert list(smearctl.folder.glob("out/*")) == []


@pytest.mark.parametrize(
    "source", ['type="wall" t="0"', 'type="z4" seed="1" count="1"', 'type="file" file="f"']
)
def test_a_radius_needs_a_point(smearctl, configuration, source):
    assert "point" in smearctl.run(f"<source {source}><radius/></source>", configuration, status=2).stderr


def noise(program, sources, *arguments, names=("conf.1",), colors=3):
    """The fields of the job's sources, by name and number."""
    for name in names:
        lime.write_gauge(program.folder / name, fields.unit_links(DIMS, colors))
    stages = "".join(f"<source {source}>{WRITE}</source>" for source in sources)
    outputs = program.run(stages, *names, "--overwrite", *arguments).events("output")
    return {r["path"].removeprefix("out/"): lime.read_fermions(program.folder / r["path"]) for r in outputs}


@pytest.mark.parametrize("colors", [2, 3])
def test_noise_is_uniform_and_uncorrelated(smearctl, colors):
    for kind, roots in (("z2", [1, -1]), ("z4", [1, -1, 1j, -1j])):
        drawn = noise(smearctl, [f'type="{kind}" seed="7" count="3"'], names=["a", "b"], colors=colors)
        drawn = np.array([[drawn[f"{name}.{source}"] for source in range(3)] for name in "ab"])
        assert drawn.shape == (2, 3, 1, *DIMS[::-1], 4, colors)
        assert np.isin(drawn, roots).all()
        five_sigma = 5 / np.sqrt(drawn.size)
        assert_close(
            [np.mean(drawn == root) for root in roots], [1 / len(roots)] * len(roots), five_sigma / 2
        )
        for axis, extent in enumerate(drawn.shape):
            for shift in range(1, extent):
                assert abs(np.mean(drawn.conj() * np.roll(drawn, shift, axis))) < 2**0.5 * five_sigma


NOISE = (
    'type="z2" seed="7" count="2"',
    'type="z4" seed="7" count="1" spins="1"',
    'type="z4" seed="8" count="2" t="1"',
)


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    assert all(np.array_equal(found[name], expected[name]) for name in expected)


def test_noise_ignores_device_precision_threads_and_order(on_back_end, smearctl, precision):
    expected = noise(smearctl, NOISE, "--threads", 1, names=["a", "b"])
    assert_same(noise(on_back_end, NOISE, "--precision", precision, names=["b", "a"]), expected)


def test_noise_follows_the_seed_and_the_name_but_not_the_folder(smearctl):
    first = noise(smearctl, NOISE)
    assert_same(noise(smearctl, NOISE, names=["elsewhere/conf.1"]), first)
    reseeded = noise(smearctl, ['type="z2" seed="8" count="1"'])
    assert abs(np.mean(reseeded["conf.1.0"] * first["conf.1.0"])) < 0.1


def test_noise_on_a_slice_is_part_of_the_noise_in_the_volume(smearctl):
    whole, part = (noise(smearctl, [f'type="z4" seed="7" count="1" {t}'])["conf.1.0"] for t in ("", 't="2"'))
    assert np.array_equal(part[:, 2], whole[:, 2])
    assert not part[:, :2].any()


def test_two_inputs_of_one_name_are_refused_in_a_noise_job(smearctl):
    inputs = [
        lime.write_gauge(smearctl.folder / f"{folder}/conf.1", fields.unit_links(DIMS)) for folder in "ab"
    ]
    assert "conf.1" in smearctl.run(f"<source {NOISE[0]}><norm/></source>", *inputs, status=2).stderr


def test_noise_is_smeared_like_any_field(on_device, precision):
    smeared = (
        '<wuppertal a="0.4" b="0.1" steps="5"/><write-source file="out/{name}.{source}.smeared"/><overlap/>'
    )
    case = Case(
        "".join(f"<source {source}>{WRITE}{smeared}</source>" for source in NOISE), fields.ensemble(DIMS)
    )
    outcome = case.run(on_device, precision)
    for name, links in case.configurations.items():
        for source in range(5):
            before, after = (
                lime.read_fermions(on_device.folder / f"out/{name}.{source}{end}") for end in ("", ".smeared")
            )
            expected = reference.wuppertal(links, before, 0.4, 0.1, steps=5)
            assert_close(after, expected, TOLERANCE[precision])
            overlap = outcome.event("overlap", config=name, source=source)
            assert overlap["re"] == pytest.approx(np.vdot(before, expected).real, rel=TOLERANCE[precision])
