"""Diluted and diagonal noise. Each is held against plain noise of the same seed, which other tests pin."""

import numpy as np
import pytest

from support import fields, lime, reference
from support.compare import TOLERANCE, assert_close
from support.slabs import planned, results

DIMS = (3, 4, 2, 5)
SMEARED = '<wuppertal alpha="0.3" steps="7"/><norm/><overlap/><write-source file="out/smeared.{source}"/>'


def noise(attributes, stages="", kind="z4"):
    written = '<write-source file="out/{source}"/>'
    return f'<source type="{kind}" seed="7" {attributes}>{written}{stages}</source>'


def made(program, job, *arguments):
    """The fields of each source."""
    outcome = program.run(job, "conf", "--overwrite", *arguments)
    paths = [record["path"] for record in outcome.events("output")]
    return outcome, [lime.read_fermions(program.folder / path) for path in paths]


def masks(indices, spins, colors):
    """[field, t, z, y, x, spin, colour], by parity, spin and colour."""
    *site, spin, color = np.indices((*DIMS[::-1], spins, colors))
    number = np.zeros_like(spin)
    for name, value, count in [("parity", sum(site) % 2, 2), ("spin", spin, spins), ("color", color, colors)]:
        number = number * count + value if name in indices else number
    return np.array([number == n for n in range(number.max() + 1)])


@pytest.mark.parametrize("colors", [3, 2])
@pytest.mark.parametrize(
    ("spins", "diluted", "diagonal"),
    [
        (4, "spin", ""),
        (4, "color", ""),
        (4, "parity", ""),
        (4, "parity spin color", ""),
        (1, "color parity", ""),
        (4, "", "spin"),
        (4, "", "color"),
        (4, "", "spin color"),
        (4, "color parity", "spin"),
        (4, "spin", "color"),
        (1, "", "color"),
    ],
)
def test_fields_are_parts_of_plain_noise(on_device, precision, colors, spins, diluted, diagonal):
    links = fields.thermal_links(DIMS, colors)
    lime.write_gauge(on_device.folder / "conf", links)
    kind = "z2" if colors == 2 else "z4"
    _, (whole,) = made(on_device, noise(f'spins="{spins}"', kind=kind))
    numbers = whole[..., : 1 if "spin" in diagonal else None, : 1 if "color" in diagonal else None]
    expected = numbers * masks(f"{diluted} {diagonal}", spins, colors)

    job = noise(f'spins="{spins}" dilution="{diluted}" diagonal="{diagonal}"', SMEARED, kind)
    outcome, (pieces, smeared) = made(on_device, job, "--precision", precision)
    assert np.array_equal(pieces, expected)
    assert diagonal or np.array_equal(pieces.sum(axis=0), whole[0])
    wanted = reference.wuppertal(links, expected, 1 / 2.8, 0.3 / 2.8, steps=7)
    assert_close(smeared, wanted, TOLERANCE[precision])
    assert outcome.event("norm")["norm2"] == pytest.approx(np.vdot(wanted, wanted).real, TOLERANCE[precision])
    assert outcome.event("overlap")["re"] == pytest.approx(
        np.vdot(expected, wanted).real, TOLERANCE[precision]
    )


@pytest.fixture
def conf(smearctl):
    return lime.write_gauge(smearctl.folder / "conf", fields.thermal_links(DIMS))


def test_slices_diluted_in_time_sum_to_the_volumes_noise(on_device, conf):
    _, whole = made(on_device, noise('count="2"'))
    _, slices = made(on_device, noise('count="2" dilution="time parity"'))
    assert len(slices) == 2 * DIMS[3]
    for copy in range(2):
        assert np.array_equal(sum(slices[copy::2]).sum(axis=0), whole[copy][0])
    assert [np.flatnonzero(s.any(axis=(0, 2, 3, 4, 5, 6))).tolist() for s in slices] == [
        [n // 2] for n in range(10)
    ]
    _, some = made(on_device, noise('t="3; 1" dilution="time parity"'))
    assert np.array_equal(some, [slices[6], slices[2]])


def test_a_later_source_has_noise_of_its_own(smearctl, conf):
    _, (*slices, later) = made(smearctl, noise('dilution="time"') + noise(""))
    assert abs(np.vdot(sum(slices), later)) < 5 * np.sqrt(later.size)


def test_no_bit_depends_on_the_slabs(on_device, conf):
    job = noise('dilution="spin color parity"', SMEARED) + noise('diagonal="spin" dilution="time"', SMEARED)
    least = planned(on_device, job, conf)["least"]
    expected = results(on_device, on_device.run(job, conf))
    assert results(on_device, on_device.run(job, conf, "--memory", least)) == expected


def test_spellings_give_one_job_and_the_history_states_it(smearctl, conf):
    outcomes = [made(smearctl, noise(f'dilution="{text}"'))[0] for text in ("spin color", " Colour,SPIN ")]
    assert len({outcome.event("start")["fingerprint"] for outcome in outcomes}) == 1
    assert 'seed="7" index="0" dilution="spin color"' in smearctl("info", "out/0").stdout


@pytest.mark.parametrize(
    ("attributes", "formats"),
    [
        ('diagonal="spin color" t="1"', ["chroma", "milc", "grid", "etmc", "quda"]),
        ('dilution="spin color"', ["chroma", "milc", "grid", "etmc", "quda"]),
        ('dilution="spin color parity"', ["milc", "grid", "etmc", "quda"]),
        ('diagonal="spin" t="0"', ["milc", "grid", "etmc", "quda"]),
        ('dilution="spin parity"', ["milc", "grid", "etmc", "quda"]),
        ('dilution="color parity"', ["grid", "etmc", "quda"]),
        ('spins="1" dilution="color parity"', ["milc", "quda"]),
        ('spins="1" dilution="color"', ["milc", "quda"]),
    ],
)
def test_each_solvers_format_holds_the_same_fields_or_refuses(smearctl, conf, attributes, formats):
    _, (expected,) = made(smearctl, noise(attributes))
    back = (
        '<source type="file" file="theirs"><write-source file="back" format="scidac" extent="full"/></source>'
    )
    for name in ("chroma", "milc", "grid", "etmc", "quda"):
        job = noise(attributes, f'<write-source file="theirs" format="{name}"/>')
        outcome = smearctl.run(job, conf, "--overwrite", status=0 if name in formats else 2)
        if name not in formats:
            assert f"has the {name} format, which holds" in outcome.stderr
            continue
        smearctl.run(back.replace('"back"', '"out/back.{field}"'), conf, "--overwrite")
        found = [lime.read_fermions(smearctl.folder / f"out/back.{n}")[0] for n in range(len(expected))]
        order = range(len(expected))
        if name == "milc" and len(expected) == 24:
            order = [12 * parity + 3 * spin + color for parity, color, spin in np.ndindex(2, 3, 4)]
        assert np.array_equal(found, [expected[n] for n in order]), name


def test_eight_fields_of_su2_are_a_propagator_only_by_spin_and_colour(smearctl):
    lime.write_gauge(smearctl.folder / "conf", fields.thermal_links(DIMS, 2))
    for diluted, records in [("spin color", 1), ("spin parity", 8)]:
        job = noise(f'dilution="{diluted}"', '<write-source file="grid" format="grid"/>')
        assert (
            len(smearctl.run(job, "conf", "--overwrite").event("output", path="grid")["checksums"]) == records
        )


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ('dilution="space"', 'give any of "spin color parity time"'),
        ('diagonal="parity"', 'give any of "spin color"'),
        ('dilution="spin color" diagonal="color"', 'has "color" in both'),
        ('spins="1" diagonal="spin"', "has no spin"),
    ],
)
def test_mistakes_are_named(smearctl, conf, attributes, cause):
    assert cause in smearctl.run(noise(attributes), conf, status=2).stderr


def test_standard_output_takes_a_volumes_pieces_as_one_record(smearctl, conf):
    job = '<source type="z2" seed="1" dilution="spin"><write-source file="-" format="{}"/></source>'
    assert "fields of noise on the whole lattice" in smearctl.run(job.format("scidac"), conf, status=1).stderr
    piped = smearctl.run(job.format("quda"), conf).raw_stdout
    smearctl.run(job.format("quda").replace('"-"', '"set"'), conf)
    assert piped == (smearctl.folder / "set").read_bytes()
