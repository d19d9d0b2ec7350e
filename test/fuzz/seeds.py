"""Writes the seeds of each fuzz target into FOLDER/<target>/, from the project's own data."""

import sys
import tempfile
from pathlib import Path

from support import fields, formats, lime
from support.program import ROOT, SHIPPED_CONFIGURATION, Program

DIMS = (2, 2, 2, 2)

EVERY_STAGE = """<plaquette label="a"/><polyakov direction="x"/><topology/><wilson-loops max-r="1" max-t="1"/>
<branch><hyp alpha1="0.75" alpha2="0.6" alpha3="0.3"/><hex alpha1="0.9" alpha2="0.7" alpha3="0.3"/></branch>
<repeat times="2"><stout rho="0.1"/><ape alpha="0.5"/><plaquette/></repeat><flow time="0.04" step="0.02"/>
<source type="point" at="0 0 0 0"><wuppertal alpha="0.25" momentum="1 0 0"/><radius profile="true"/></source>
<source type="z4" seed="1" count="2" t="0"><norm/><overlap/></source>"""

WRITE_ALL = """<write-gauge file="ildg"/><write-gauge file="nersc" format="nersc"/>
<write-gauge file="milc" format="milc" precision="single"/>
<source type="z2" seed="1" count="1" t="1"><write-source file="etmc" format="etmc"/></source>
<source type="point" at="0 0 0 1" spins="1">
<write-source file="scidac" precision="single"/><write-source file="slice" extent="slice"/></source>"""


def field_files(smearctl: Program) -> list[bytes]:
    su3, su2 = fields.thermal_links(DIMS), fields.thermal_links(DIMS, 2)
    psi = fields.random_fermion(DIMS)
    smearctl.run(WRITE_ALL, lime.write_gauge(smearctl.folder / "links", su3, "single"))
    written = ["links", "ildg", "nersc", "milc", "scidac", "etmc", "slice"]
    records = [
        formats.plain_ildg(su2, rows=1),
        lime.payload_records("ildg-binary-data", su2, "single"),
        formats.propagator(fields.gaussian((*DIMS, 4, 4, 2, 2), 1), "single"),
        formats.one_parity(psi, "odd"),
        formats.sub_box(psi, (0, 1, 0, 0), (1, 1, 0, 1)),
    ]
    return [
        *((smearctl.folder / name).read_bytes() for name in written),
        *map(lime.pack, records),
        formats.nersc(su2, ">f4", rows=1, FLOATING_POINT="IEEE32"),
        formats.milc(su3, ">"),
        formats.nersc(su2, CHECKSUM=0, LINK_TRACE=0, PLAQUETTE="5.949D-01"),
        *(formats.old_milc(su3, header) for header in formats.OLD_MILC_HEADERS),
        formats.hirep(su3),
        formats.hirep(su2),
        formats.hirep(su2, quaternions=True, auxiliary=True),
        formats.openqcd(su3),
        formats.ddalphaamg(su3),
        formats.su2hmc(su2),
    ]


def jobs() -> list[bytes]:
    """The target takes an input of even length as a file, and one of odd length as inline stages."""
    texts = [path.read_text() for path in sorted((ROOT / "configs").glob("*.xml"))]
    texts += [EVERY_STAGE, f"<job>{EVERY_STAGE}</job>", f"<job>{WRITE_ALL}</job>", '<ape alpha="{ALPHA}"/>']
    return [(text + end).encode() for text in texts for end in ("", "\n")] + [texts[-2].encode("utf-16")]


def logs(smearctl: Program) -> list[bytes]:
    names = [f"conf.{number}" for number in (10, 20, 30, 50)]
    for name in names:
        (smearctl.folder / name).symlink_to(SHIPPED_CONFIGURATION)
    return [
        smearctl.run("<plaquette/><polyakov/>", *names, "-", "--name", "conf.60", status=1).raw_stdout,
        smearctl.run('<flow time="0.06" step="0.02" reference="0.001"/>', *names[:2]).raw_stdout,
        smearctl.run(EVERY_STAGE, names[0]).raw_stdout,
    ]


def texts() -> list[bytes]:
    positions = "# x y z t\r\n0 0 0 0\r\n1,2,3,4\n\n1\t2\t3\t4 # last\n"
    words = [
        "0 0 0 0; 1 2 3 4",
        "-5e-1",
        "1, .5, 0",
        "{OUT}.{source}{{x}}{number}",
        "A={t}",
        "1.5G",
        "4,4,4,8",
    ]
    return [positions.encode("utf-8-sig"), positions.encode("utf-16"), *(word.encode() for word in words)]


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        smearctl = Program(Path(scratch))
        seeds = {"field_file": field_files(smearctl), "job": jobs(), "log": logs(smearctl), "text": texts()}
    for target, contents in seeds.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(contents):
            (folder / target / f"seed-{number}").write_bytes(content)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
