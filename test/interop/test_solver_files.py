"""Files that real solvers wrote, with the values of their index."""

import json

import pytest

from support import lime

GAUSSIAN = '<wuppertal width="1.5" steps="10"/>'
STOUT = '<stout rho="0.1" steps="3"/>'
NORMS = {
    "chroma_shell.src": 0.21725497017326623,
    "chroma_wilson.prop": 0.008293548422944901,
    "chroma_wilson_sink.prop": 0.0018431936759074094,
    "milc_point.src": 12,
    "milc_point_ks.src": 3,
    "milc_clover.prop": 0.5201873848714357,
    "tmlqcd.0010.02.07.inverted": 0.0017759146031880017,
}


@pytest.fixture
def run(on_device, shared):
    """Runs stages, in which {DIR} is the folder of the files, on their links."""
    folder = shared / "solvers"
    return lambda stages: on_device.run(stages, folder / "gauge_4448.ildg", "-D", f"DIR={folder}")


def solver_records(path):
    return [
        r for r in lime.unpack(path) if not r.type.startswith("smearctl-") and r.type != "scidac-checksum"
    ]


def test_each_file_has_its_norm_and_comes_back_unchanged(run, shared, tmp_path):
    sources = [
        f'<source type="file" file="{{DIR}}/{n}"><norm/><write-source file="{n}"/></source>' for n in NORMS
    ]
    log = run("<plaquette/>" + "".join(sources))
    assert log.event("plaquette")["total"] == pytest.approx(0.466545656333332, abs=1e-15)
    assert [record["norm2"] for record in log.events("norm")] == pytest.approx(
        list(NORMS.values()), rel=1e-14
    )
    for name in NORMS:
        assert solver_records(tmp_path / name) == solver_records(shared / "solvers" / name)


def test_chroma(run, smearctl, shared):
    run(f"""{STOUT}<source at="1 2 3 2">{GAUSSIAN}<write-source file="source" format="chroma"/></source>
        <source type="file" file="{{DIR}}/chroma_wilson.prop">{GAUSSIAN}<write-source file="sink"/>
        </source>""")
    smearctl("diff", "source", shared / "solvers/chroma_shell.src", "--tolerance", 1e-15)
    smearctl("diff", "sink", shared / "solvers/chroma_wilson_sink.prop", "--tolerance", 1e-16)


def test_milc(run, smearctl, shared):
    log = run(f"""<source type="file" file="{{DIR}}/milc_clover.prop">{GAUSSIAN}<norm/></source>
        <source at="1 2 3 2"><write-source file="milc_point.src" format="milc"/></source>
        <source at="1 2 3 2" spins="1"><write-source file="milc_point_ks.src" format="milc"/></source>""")
    assert log.event("norm")["norm2"] == pytest.approx(0.06987187817549509, rel=1e-14)
    for name in ("milc_point.src", "milc_point_ks.src"):
        smearctl("diff", name, shared / "solvers" / name, "--tolerance", 0)


def test_tmlqcd_names_its_links(smearctl, shared):
    propagator, links = (
        json.loads(smearctl("info", "--json", shared / "solvers" / name).stdout)
        for name in ("tmlqcd.0010.02.07.inverted", "gauge_4448.ildg")
    )
    assert propagator["gauge_checksum"] == links["stored_checksum"]
