"""Carries out a job with support.reference, and holds the executable's log and files against the result."""

import xml.etree.ElementTree as ET
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from support import lime, reference
from support.compare import TOLERANCE, assert_close
from support.program import Outcome, Program, Record
from support.reference import SPACE, SPACETIME, Field, T

PROJECTIONS = {"polar": reference.polar, "max-trace": reference.max_trace}
DIRECTION_SETS = {"spatial": SPACE, "all": SPACETIME, "time": SPACETIME}
NO_MEASUREMENTS = ("start", "input", "source", "source-file", "output", "done")


def measurements(outcome: Outcome, config: str) -> list[Record]:
    return [r for r in outcome.log if r["event"] not in NO_MEASUREMENTS and r["config"] == config]


def branches(*stages: str) -> str:
    """A job that runs each of `stages` on the input's links, and writes number k to out/{name}.k."""
    return "\n".join(
        f'<branch>{stage}<write-gauge file="out/{{name}}.{k}"/></branch>' for k, stage in enumerate(stages)
    )


def smear_links(links: Field, stage: ET.Element) -> Field:
    """One step."""

    def number(name: str, default: float | None = None) -> float:
        return float(stage.get(name, default))

    extent = stage.get("links", "spatial" if stage.tag in ("ape", "stout") else "all")
    moved, project = DIRECTION_SETS[extent], PROJECTIONS[stage.get("projection", "polar")]
    if stage.tag == "stout":
        return reference.stout(links, number("rho"), moved, number("epsilon", 1))
    if stage.tag == "ape":
        planes = DIRECTION_SETS[stage.get("staples", extent)]
        weights = number("link-weight", 1), number("staple-weight", 1)
        if "alpha" in stage.attrib:
            weights = 1 - number("alpha"), number("alpha") / (2 * len(planes) - 2)
        return reference.ape(links, *weights, moved, planes, project)
    alphas = [number(f"alpha{level}") for level in range(5 - len(moved), 4)]
    smeared = reference.hyp(links, alphas, project) if stage.tag == "hyp" else reference.hex_(links, alphas)
    return reference.with_links(links, {T: smeared[..., T, :, :]}) if extent == "time" else smeared


def momentum_of(stage: ET.Element) -> list[float]:
    return [*map(float, stage.get("momentum", "0 0 0").split())]


def wuppertal_weights(stage: ET.Element, steps: int) -> tuple[float, float]:
    given = {key: float(stage.get(key)) for key in ("alpha", "width", "a", "b") if key in stage.attrib}
    if "a" in given:
        return given["a"], given["b"]
    width = given.get("width", 0) / int(stage.get("stride", 1))
    b = width**2 / (4 * steps) if "width" in given else given["alpha"] / (1 + 6 * given["alpha"])
    return 1 - 6 * b, b


@dataclass
class Source:
    number: int
    position: Sequence[int] | None
    original: Field
    current: Field
    step: int = 0


@dataclass(frozen=True)
class FlowCurve:
    """t^2 E by flow time, while the links are smeared only by flows of one action and anisotropy."""

    action: tuple[str, float] | None = None
    times: tuple[float, ...] = (0.0,)
    t2e: tuple[float, ...] = (0.0,)
    flowed_before: bool = False

    def interrupted(self) -> "FlowCurve":
        return FlowCurve(flowed_before=self.flowed_before or self.action is not None)

    def extended(self, action: tuple[str, float], time: float, t2e: float) -> "FlowCurve":
        return FlowCurve(action, (*self.times, time), (*self.t2e, t2e), self.flowed_before)


@dataclass
class Model:
    """A job on one unflowed configuration. It knows no noise, `positions` file, `start` or adaptive flow."""

    name: str
    links: Field
    stored_sources: Mapping[str, Field]
    step: int = 0
    curve: FlowCurve = field(default_factory=FlowCurve)
    source: Source | None = None
    source_count: int = 0
    records: list[Record] = field(default_factory=list)
    gauge_files: dict[str, Field] = field(default_factory=dict)
    source_files: dict[str, Field] = field(default_factory=dict)

    def run(self, parent: ET.Element) -> "Model":
        for stage in parent:
            if stage.tag in ("ape", "stout", "hyp", "hex"):
                for _ in range(int(stage.get("steps", 1))):
                    self.links = reference.through_mirror(partial(smear_links, stage=stage), self.links)
                    self.step += 1
                    self.curve = self.curve.interrupted()
            else:
                getattr(self, "do_" + stage.tag.replace("-", "_"))(stage)
        return self

    def counters(self) -> dict[str, int]:
        of_source = {"source": self.source.number, "source_step": self.source.step} if self.source else {}
        return {"step": self.step, **of_source}

    def log(self, stage: ET.Element, event: str | None = None, **values: object) -> None:
        common = {"event": event or stage.tag, "label": stage.get("label", ""), **self.counters()}
        self.records.append(common | values)

    def path(self, stage: ET.Element) -> str:
        position = dict(zip("xyzt", getattr(self.source, "position", None) or ()))
        return stage.get("file").format(name=self.name, **self.counters(), **position)

    def do_repeat(self, stage: ET.Element) -> None:
        for _ in range(int(stage.get("times"))):
            self.run(stage)

    def do_branch(self, stage: ET.Element) -> None:
        before = self.links, self.step, self.curve
        self.run(stage)
        self.links, self.step, self.curve = before

    def margin(self, stage: ET.Element, least: int = 0) -> int | None:
        if not reference.is_open(self.links):
            return None
        return int(stage.get("margin", max(len(self.links) // 4, least)))

    def do_plaquette(self, stage: ET.Element) -> None:
        self.log(stage, **reference.plaquette(self.links, 0 if reference.is_open(self.links) else None))

    def clover(self, stage: ET.Element) -> tuple[str, int | None]:
        kind = stage.get("field-strength", "clover")
        return kind, self.margin(stage, least=np.max(list(reference.CLOVERS[kind])))

    def log_slices(self, stage: ET.Element, **axes: float) -> None:
        if stage.get("slices") == "true":
            sums = reference.densities(self.links, self.clover(stage)[0], reference.is_open(self.links))
            energy = sums["spatial"] + sums["temporal"]
            self.log(stage, "slices", **axes, energy=energy, charge=sums["charge"], action=sums["action"])

    def do_topology(self, stage: ET.Element) -> None:
        self.log(stage, **reference.topology(self.links, *self.clover(stage)))
        self.log_slices(stage)

    def do_polyakov(self, stage: ET.Element) -> None:
        direction = stage.get("direction", "t")
        value = reference.polyakov(self.links, "xyzt".index(direction))
        self.log(stage, direction=direction, re=value.real, im=value.imag, abs=abs(value))
        for r in range(min(self.links.shape[1:4]) // 2 + 1) if stage.get("correlator") == "true" else ():
            self.log(stage, "polyakov-correlator", r=r, value=reference.polyakov_correlator(self.links, r))

    def do_wilson_loops(self, stage: ET.Element) -> None:
        for r in range(1, int(stage.get("max-r")) + 1):
            for t in range(1, int(stage.get("max-t")) + 1):
                value = reference.wilson_loop(self.links, r, t, self.margin(stage))
                self.log(stage, "wilson-loop", r=r, t=t, value=value)

    def do_flow(self, stage: ET.Element) -> None:
        step, anisotropy = float(stage.get("step")), float(stage.get("anisotropy", 1))
        action, (kind, margin) = (stage.get("action", "wilson"), anisotropy), self.clover(stage)
        count = round(float(stage.get("time")) / step)
        curve = self.curve if self.curve.action == action else self.curve.interrupted()
        start = curve.times[-1]
        for n in range(count + 1):
            if n > 0:
                self.links = reference.flow(self.links, step, *action)
                self.step += 1
            clover = reference.topology(self.links, kind, margin)
            plaquette = reference.plaquette(self.links, margin)["total"]
            time = start + n * step
            t2e = time**2 * (clover["energy"] if anisotropy == 1 else 2 * clover["energy_spatial"])
            if n > 0:
                self.curve = curve = curve.extended(action, time, t2e)
            if n % int(stage.get("every", 1)) == 0 or n == count:
                self.log(stage, time=time, plaquette=plaquette, t2e=t2e, **clover)
                self.log_slices(stage, time=time)
        level = float(stage.get("reference", 0.3))
        t0, w0 = (None, None) if curve.flowed_before else reference.scales(curve.times, curve.t2e, level)
        self.log(stage, "scale", t0=t0, w0=w0)

    def do_write_gauge(self, stage: ET.Element) -> None:
        self.gauge_files[self.path(stage)] = self.links

    def sources(self, stage: ET.Element) -> Iterator[tuple[Sequence[int] | None, Field]]:
        spins = int(stage.get("spins", 4))
        if stage.get("type") == "file":
            yield None, self.stored_sources[stage.get("file").format(name=self.name)]
        elif stage.get("type") == "wall":
            momentum, sites = momentum_of(stage), stage.get("sites", "all")
            for t in stage.get("t").split(";"):
                yield None, reference.wall_source(self.links, spins, int(t), momentum, sites)
        else:
            for point in stage.get("at").split(";"):
                position = [int(coordinate) for coordinate in point.split()]
                yield position, reference.unit_source(self.links, spins, tuple(position[::-1]))

    def do_source(self, stage: ET.Element) -> None:
        for position, content in self.sources(stage):
            self.source = Source(self.source_count, position, content, content)
            self.source_count += 1
            self.run(stage)
        self.source = None

    def do_wuppertal(self, stage: ET.Element) -> None:
        steps, momentum = int(stage.get("steps", 1)), momentum_of(stage)
        a, b = wuppertal_weights(stage, steps)
        source, stride = self.source, int(stage.get("stride", 1))
        source.current = reference.wuppertal(self.links, source.current, a, b, momentum, steps, stride)
        source.step += steps

    def do_jacobi(self, stage: ET.Element) -> None:
        source, steps = self.source, int(stage.get("steps", 1))
        source.current = reference.jacobi(self.links, source.current, float(stage.get("kappa")), steps)
        source.step += steps

    def do_norm(self, stage: ET.Element) -> None:
        self.log(stage, norm2=float((abs(self.source.current) ** 2).sum()))

    def do_overlap(self, stage: ET.Element) -> None:
        value = complex((self.source.original.conj() * self.source.current).sum())
        self.log(stage, re=value.real, im=value.imag)

    def do_radius(self, stage: ET.Element) -> None:
        self.log(stage, **reference.radius(self.source.current, self.source.position))
        if stage.get("profile") == "true":
            for shell in reference.profile(self.source.current, self.source.position):
                self.log(stage, "profile", **shell)

    def do_write_source(self, stage: ET.Element) -> None:
        content = self.source.current
        if stage.get("extent") == "slice":
            content = content[:, content.any(axis=(0, 2, 3, 4, 5, 6))]
        self.source_files[self.path(stage)] = content


def assert_record(found: Record, expected: Record, tolerance: float) -> None:
    """Reals above 1, such as norms, are compared relative to the largest in the record."""
    reals = {key: value for key, value in expected.items() if isinstance(value, float | np.ndarray)}
    exact = {key: value for key, value in expected.items() if key not in reals}
    assert {key: found[key] for key in exact} == exact
    largest = max([1, *(np.abs(value).max() for value in reals.values())])
    for key, value in reals.items():
        assert_close(found[key], value, tolerance * largest, f"{key} of {found}")


@dataclass
class Case:
    """A job and its inputs, by file name. One process runs all configurations: a GPU is slow to start.

    Make a case in a fixture of module scope, so that all devices and precisions share its reference results.
    """

    stages: str
    configurations: Mapping[str, Field]
    stored_sources: Mapping[str, Field] = field(default_factory=dict)
    stored_precision: str = "double"

    @cached_property
    def models(self) -> list[Model]:
        job = ET.fromstring(f"<job>{self.stages}</job>")
        return [Model(name, u, self.stored_sources).run(job) for name, u in self.configurations.items()]

    def run(self, program: Program, precision: str = "double", **job: object) -> Outcome:
        for name, links in self.configurations.items():
            lime.write_gauge(program.folder / name, links, self.stored_precision)
        for name, content in self.stored_sources.items():
            lime.write_fermions(program.folder / name, content)
        return program.run(self.stages, *self.configurations, job={"precision": precision, **job})

    def verify(
        self, program: Program, precision: str = "double", tolerance: float | None = None, **job: object
    ) -> Outcome:
        outcome, tolerance = self.run(program, precision, **job), tolerance or TOLERANCE[precision]
        for model in self.models:
            written = model.gauge_files | model.source_files
            assert model.records or written, "the job has no results"
            for found, expected in zip(measurements(outcome, model.name), model.records, strict=True):
                assert_record(found, expected, tolerance)
            assert {r["path"] for r in outcome.events("output", config=model.name)} == set(written)
            for path, expected in written.items():
                read = lime.read_gauge if path in model.gauge_files else lime.read_fermions
                assert_close(read(program.folder / path), expected, tolerance, path)
        return outcome
