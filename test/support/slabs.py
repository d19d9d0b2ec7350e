"""Jobs that use every way of crossing from one slab to the next, and what must not depend on the slabs."""

import itertools
import random
import re
from pathlib import Path

from support import fields, lime, reference, solvers
from support.program import Outcome, Program, Record

# Eleven slices divide evenly among no number of ranks, and odd extents leave no slice aligned.
DIMS = (3, 2, 5, 11)

SOURCES = """
<source type="point" at="0 1 2 0; 2 0 4 10">
  <wuppertal alpha="0.3" steps="3" momentum="0.5 0 1"/><radius profile="true"/><overlap/>
  <write-source file="out/{name}.{source}"/>
  <write-source file="out/{name}.{source}.chroma" format="chroma"/>
</source>
<source type="wall" t="5" spins="1"><wuppertal width="1" steps="2"/><norm/></source>
<source count="2" seed="5"><jacobi kappa="0.2" steps="3"/><norm/></source>
<source type="z4" seed="3" count="1">
  <wuppertal alpha="0.2" steps="2"/><norm/><overlap/><write-source file="out/{name}.{source}" format="etmc"/>
</source>
<source type="file" file="stored">
  <wuppertal alpha="0.2" steps="2"/><norm/><overlap/><write-source file="out/{name}.{source}"/>
</source>
<source type="file" file="pairs">
  <wuppertal alpha="0.2" steps="2"/><norm/><write-source file="out/{name}.{source}"/>
  <write-source file="out/{name}.{source}.{field}"/><write-source file="out/{name}.set" format="quda"/>
</source>
"""
MEASUREMENTS = """
<plaquette/><polyakov correlator="true"/><polyakov direction="y"/><topology/>
<wilson-loops max-r="2" max-t="4"/>
"""
JOBS = {
    "spatial": f"""
        <polyakov/><ape alpha="0.5" steps="3"/>{MEASUREMENTS}
        <branch><hyp links="spatial" alpha2="0.6" alpha3="0.3"/><plaquette/></branch>
        <write-gauge file="out/{{name}}.ildg"/><write-gauge file="out/{{name}}.nersc" format="nersc"/>
        <stout rho="0.08" epsilon="0.5" steps="2"/>
        <eigenvectors count="3" file="out/{{name}}.mod" format="chroma"/>{SOURCES}""",
    "4d": f"""
        <write-gauge file="out/{{name}}.thin" format="nersc" precision="single"/>
        <ape alpha="0.5" steps="2" staples="all"/><write-gauge file="out/{{name}}.ildg"/>
        <branch><hyp alpha1="0.75" alpha2="0.6" alpha3="0.3"/><polyakov/></branch>
        <branch><hyp links="time" alpha1="1" alpha2="1" alpha3="0.5"/><plaquette/></branch>
        <hex alpha1="0.9" alpha2="0.7" alpha3="0.3"/><stout links="all" rho="0.05" epsilon="0"/>
        <flow time="0.04" step="0.02" action="symanzik"/><ape alpha="0.5"/>{MEASUREMENTS}
        <write-gauge file="out/{{name}}.nersc" format="nersc"/>{SOURCES}""",
    "4d without the input's bytes": """
        <ape alpha="0.5" steps="2" links="all"/><plaquette/><write-gauge file="out/{name}.ildg"/>""",
}

FLOWS = [
    'time="0.02" step="0.02"',
    'time="0.02" step="0.02" action="zeuthen" anisotropy="1.5" slices="true"',
    'time="0.1" interval="0.06" slices="true"',
]


def random_job(chance: random.Random, extent: int, is_open: bool = False) -> str:
    """Smearings, measurements, sources and outputs in any order, with branches and repeats."""
    numbers = itertools.count()

    def stage(depth: int, may_write: bool) -> str:
        links, steps = chance.choice(["spatial", "spatial", "all"]), chance.randint(1, 2)
        outer = 'alpha1="0.6"' if links == "all" else ""
        nested = chance.choice(["all", "time"]) if outer else links
        source = chance.choice([f'at="0 1 0 {chance.randrange(extent)}"', 'type="z2" seed="1" spins="1"'])
        choices = [
            f'<ape alpha="0.4" links="{links}" steps="{steps}"/>',
            f'<stout rho="0.05" links="{links}" epsilon="{chance.choice([0, 1])}"/>',
            f'<hyp links="{nested}" {outer} alpha2="0.5" alpha3="0.3"/>',
            chance.choice([f"<flow {chance.choice(FLOWS)}/>", '<ape alpha="0.4" staples="all"/>']),
            chance.choice(["<plaquette/>", "<plaquette/>", '<eigenvectors count="2"/>']),
            f'<gauge-fix type="{chance.choice(["coulomb", "coulomb", "landau"])}"/>',
            f'<topology slices="true" field-strength="{chance.choice(list(reference.CLOVERS))}" margin="0"/>',
            f'<polyakov direction="{chance.choice("xy" if is_open else "xtt")}"/>',
            f'<wilson-loops max-r="1" max-t="{chance.randint(1, min(4, extent - 1))}" margin="0"/>',
            f'<source {source}><wuppertal alpha="0.3" steps="2"/><overlap/></source>',
        ]
        if may_write:
            choices += [
                f'<write-gauge file="out/{next(numbers)}" format="{name}"/>' for name in ("ildg", "nersc")
            ]
        if depth < 2 and chance.random() < 0.15:
            return f"<branch>{stages(depth + 1, may_write)}</branch>"
        if depth < 2 and chance.random() < 0.08:
            return f'<repeat times="2">{stages(depth + 1, may_write=False)}</repeat>'
        return chance.choice(choices)

    def stages(depth: int, may_write: bool) -> str:
        return "".join(stage(depth, may_write) for _ in range(chance.randint(1, 5 - depth)))

    return '<branch><source at="0 0 0 0"><norm/><write-source file="out/point"/></source></branch>' + stages(
        0, True
    )


def write_inputs(folder: Path) -> Path:
    """The files `stored` and `pairs`, and a configuration with antiperiodic time links."""
    lime.write(folder / "pairs", solvers.milc(*fields.gaussian((2, 3, *DIMS[::-1], 1, 3), 4)))
    lime.write_fermions(folder / "stored", [fields.random_fermion(DIMS, seed=seed) for seed in range(3)])
    links = fields.thermal_links(DIMS)
    links[-1, ..., 3, :, :] *= -1
    return lime.write_gauge(folder / "conf.1", links)


def results(program: Program, outcome: Outcome) -> tuple[list[Record], dict[str, bytes]]:
    """The measurements of a run, and the bytes of its files, which are removed."""
    records = [
        {key: value for key, value in record.items() if key != "config"}
        for record in outcome.log
        if record["event"] not in ("start", "input", "done")
    ]
    files = {path.name: path.read_bytes() for path in (program.folder / "out").iterdir()}
    for name in files:
        (program.folder / "out" / name).unlink()
    assert records and files
    return records, files


def planned(program: Program, stages: str, *arguments: object, **options: object) -> dict[str, int]:
    """What `check` says of a job: its slabs and their slices, its memory and the least that would do."""
    text = program.check(stages, "--device", program.device, *arguments, **options).stdout
    memory, least = re.search(r"memory:.*?\((\d+) bytes\).*?\((\d+) bytes\)", text).groups()
    cut = re.search(r"(\d+) slabs of up to (\d+)", text)
    slabs, slices = map(int, cut.groups()) if cut else (1, 0)
    return {"slabs": slabs, "slices": slices, "memory": int(memory), "least": int(least)}


def leftovers(folder: Path) -> list[Path]:
    """The files under out/, hidden ones too."""
    return [path for path in (folder / "out").rglob("*") if path.is_file()]
