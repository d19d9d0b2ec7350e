"""Every operator of docs/definitions.md, slowly, as products of links along paths.

A path is a sequence of moves: mu goes forward along mu and ~mu goes back. Smearing functions make one step.
Arrays have the axes of support.lime. Both back ends share their arithmetic, so only this can find its faults.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations, permutations

import numpy as np

X, Y, Z, T = range(4)
SPACE, SPACETIME = (X, Y, Z), (X, Y, Z, T)

Field = np.ndarray
Path = Sequence[int]
Projection = Callable[[Field], Field]


def adjoint(m: Field) -> Field:
    return np.conj(np.swapaxes(m, -1, -2))


def trace(m: Field) -> Field:
    return np.einsum("...ii", m)


def by_direction(links: Field) -> dict[int, Field]:
    return {mu: links[:, :, :, :, mu] for mu in SPACETIME}


def transport(u: Mapping[int, Field], path: Path, end: Field | None = None) -> Field:
    """At each site, the product of the links on the path from there, times `end` where the path ends."""
    for move in reversed(path):
        if move >= 0:
            end = u[move] if end is None else u[move] @ np.roll(end, -1, axis=T - move)
        else:
            end = np.roll(adjoint(u[~move]) if end is None else adjoint(u[~move]) @ end, 1, axis=T - ~move)
    return end


def staple_paths(mu: int, nu: int) -> Iterator[Path]:
    for side in (nu, ~nu):
        yield side, mu, ~side


def rectangle_paths(mu: int, nu: int) -> Iterator[Path]:
    for side in (nu, ~nu):
        yield side, side, mu, ~side, ~side
        yield side, mu, mu, ~side, ~mu
        yield ~mu, side, mu, mu, ~side


def detours(links: Field, mu: int, planes: Sequence[int], paths: Callable = staple_paths) -> Field:
    u = by_direction(links)
    return sum(transport(u, path) for nu in planes if nu != mu for path in paths(mu, nu))


def with_links(links: Field, changed: Mapping[int, Field]) -> Field:
    return np.stack(list((by_direction(links) | changed).values()), axis=4)


# Maps into the group


def _rephase_singular_values(m: Field, share: Callable[[Field, Field], Field]) -> Field:
    """With m = A diag(s) B, the matrix A diag(exp(-i share(s, arg det m))) B."""
    a, values, b = np.linalg.svd(m)
    phase = np.angle(np.linalg.det(a) * np.linalg.det(b))[..., None]
    return a * np.exp(-1j * share(values, phase))[..., None, :] @ b


def polar(m: Field) -> Field:
    return _rephase_singular_values(m, lambda values, phase: phase / values.shape[-1])


def max_trace(m: Field) -> Field:
    """Maximises sum_k s_k cos(angle_k) over angles that add up to the phase, so s_k sin(angle_k) is constant.

    Only the angle of the least s can pass pi / 2. The total is concave in that angle, and goes from 0 to pi
    as the angle does, so bisection finds the one solution.
    """

    def share(values: Field, phase: Field) -> Field:
        def angles(last: Field) -> Field:
            return np.concatenate([np.arcsin(values[..., -1:] / values[..., :-1] * np.sin(last)), last], -1)

        last = np.zeros_like(phase)
        for halving in range(1, 56):
            trial = last + np.pi / 2**halving
            last = np.where(angles(trial).sum(-1, keepdims=True) <= abs(phase), trial, last)
        return np.sign(phase) * angles(last)

    return _rephase_singular_values(m, share)


def traceless_antihermitian(m: Field) -> Field:
    colors = m.shape[-1]
    return (m - adjoint(m)) / 2 - np.multiply.outer(1j * trace(m).imag / colors, np.eye(colors))


def exponential(m: Field) -> Field:
    """A Taylor series for exp(m / 2^n) - 1, then n squarings."""
    squarings = int(np.ceil(np.log2(max(1, 8 * abs(m).max()))))
    small, series = m / 2**squarings, np.zeros_like(m)
    for order in range(13, 0, -1):
        series = (small + small @ series) / order
    for _ in range(squarings):
        series = 2 * series + series @ series
    return series + np.eye(m.shape[-1])


# Link smearing


def ape_sums(links: Field, link: float, staple: float, moved: Sequence[int], planes: Sequence[int]) -> dict:
    return {mu: link * links[:, :, :, :, mu] + staple * detours(links, mu, planes) for mu in moved}


def ape(
    links: Field,
    link: float,
    staple: float,
    moved: Sequence[int] = SPACE,
    planes: Sequence[int] = SPACE,
    project: Projection = polar,
) -> Field:
    """project(link U + staple S)"""
    sums = ape_sums(links, link, staple, moved, planes)
    return with_links(links, {mu: project(m) for mu, m in sums.items()})


def _generator(links: Field, mu: int, planes: Sequence[int], epsilon: float) -> Field:
    paths = (5 - 2 * epsilon) / 3 * detours(links, mu, planes)
    if epsilon != 1:
        paths -= (1 - epsilon) / 12 * detours(links, mu, planes, rectangle_paths)
    return traceless_antihermitian(paths @ adjoint(links[:, :, :, :, mu]))


def is_open(links: Field) -> bool:
    return not links[-1, ..., T, :, :].any()


def through_mirror(operation: Callable[[Field], Field], links: Field) -> Field:
    """An open lattice, followed by its mirror image in time, is a periodic one of 2 Lt - 2 slices."""
    if not is_open(links):
        return operation(links)
    doubled = np.concatenate([links, links[-2:0:-1]])
    doubled[len(links) - 1 :, ..., T, :, :] = adjoint(links[-2::-1, ..., T, :, :])
    result = operation(doubled)[: len(links)]
    result[-1, ..., T, :, :] = 0
    return result


def stout(links: Field, rho: float, planes: Sequence[int] = SPACE, epsilon: float = 1) -> Field:
    u = by_direction(links)
    turns = {mu: exponential(rho * _generator(links, mu, planes, epsilon)) for mu in planes}
    return with_links(links, {mu: turn @ u[mu] for mu, turn in turns.items()})


def _nested(links: Field, alphas: Sequence[float], blend: Callable[[Field, Field, float], Field]) -> Field:
    """Three `alphas`, outermost first, nest in four dimensions; two nest in space."""
    thin, directions = by_direction(links), frozenset(range(len(alphas) + 1))

    @cache
    def decorated(mu: int, avoided: frozenset[int]) -> Field:
        staples = []
        for nu in directions - avoided - {mu}:
            sides = {mu: decorated(mu, avoided | {nu}), nu: decorated(nu, avoided | {mu})}
            staples += [transport(sides, path) for path in staple_paths(mu, nu)]
        return blend(thin[mu], np.mean(staples, axis=0), alphas[len(avoided)]) if staples else thin[mu]

    return with_links(links, {mu: decorated(mu, frozenset()) for mu in directions})


def hyp(links: Field, alphas: Sequence[float], project: Projection = polar) -> Field:
    return _nested(links, alphas, lambda u, staple, alpha: project((1 - alpha) * u + alpha * staple))


def hex_(links: Field, alphas: Sequence[float]) -> Field:
    def blend(u: Field, staple: Field, alpha: float) -> Field:
        return exponential(alpha * traceless_antihermitian(staple @ adjoint(u))) @ u

    return _nested(links, alphas, blend)


def _flow_force(links: Field, action: str, anisotropy: float) -> Field:
    def of_periodic(u: Field) -> Field:
        epsilon, weights = action == "wilson", (1, 1, 1, anisotropy**2)
        planes = [
            [weights[nu] * _generator(u, mu, [nu], epsilon) for nu in SPACETIME if nu != mu]
            for mu in SPACETIME
        ]
        return np.stack([sum(forces) for forces in planes], axis=4)

    force, u = through_mirror(of_periodic, links), by_direction(links)
    if action != "zeuthen":
        return force

    def brought(move: int, z: Field) -> Field:
        return transport(u, [move], z) @ adjoint(transport(u, [move]))

    smoothed = {mu: (10 * z + brought(mu, z) + brought(~mu, z)) / 12 for mu, z in by_direction(force).items()}
    return with_links(force, smoothed)


def flow(links: Field, step: float, action: str = "wilson", anisotropy: float = 1) -> Field:
    generators = []
    for weights in ([1 / 4], [-17 / 36, 8 / 9], [17 / 36, -8 / 9, 3 / 4]):
        generators.append(_flow_force(links, action, anisotropy))
        links = exponential(step * sum(w * z for w, z in zip(weights, generators))) @ links
    return links


def scales(times: Sequence[float], t2e: Sequence[float], level: float) -> tuple[float | None, float | None]:
    """t0 and w0, from t^2 E at ascending times from 0."""

    def crossing(times: Field, curve: Field) -> float | None:
        above = np.flatnonzero(curve >= level)
        pair = slice(above[0] - 1, above[0] + 1) if above.size else None
        return pair and float(np.interp(level, curve[pair], times[pair]))

    times = np.array(times)
    between = (times[1:] + times[:-1]) / 2
    slope = between * np.diff(t2e) / np.diff(times)
    w0_squared = crossing(np.append(0, between), np.append(0, slope))
    return crossing(times, np.array(t2e)), w0_squared and w0_squared**0.5


# Measurements on links


def loop(links: Field, path: Path) -> complex:
    """The mean of Tr / Nc around a closed path."""
    return complex(trace(transport(by_direction(links), path)).mean()) / links.shape[-1]


def _within(by_slice: Field, t: int, margin: int | None) -> Field:
    """Those of the loops of height t that keep the margin, if there is one."""
    return by_slice if margin is None else by_slice[margin : len(by_slice) - margin - t]


def wilson_loop(links: Field, r: int, t: int, margin: int | None = None) -> float:
    return float(_within(loops_by_slice(links, r, t, TEMPORAL_PLANES), t, margin).mean())


def plaquette(links: Field, margin: int | None = None) -> dict[str, float]:
    spatial = _within(loops_by_slice(links, 1, 1, SPATIAL_PLANES), 0, margin)
    temporal = _within(loops_by_slice(links, 1, 1, TEMPORAL_PLANES), 1, margin)
    means = {"total": np.r_[spatial, temporal], "spatial": spatial, "temporal": temporal}
    return {key: float(values.mean()) for key, values in means.items() if values.size}


def polyakov(links: Field, mu: int = T) -> complex:
    return loop(links, [mu] * links.shape[T - mu])


def polyakov_correlator(links: Field, r: int) -> float:
    loops = trace(transport(by_direction(links), [T] * len(links)))[0] / links.shape[-1]
    return float(np.mean([(loops * np.roll(loops, r, axis).conj()).real for axis in range(3)]))


def loops_by_slice(links: Field, r: int, t: int, planes: Sequence[tuple[int, int]]) -> Field:
    """The mean of Re Tr / Nc over the loops that begin on each slice."""
    u = by_direction(links)
    traces = [trace(transport(u, [mu] * r + [nu] * t + [~mu] * r + [~nu] * t)).real for mu, nu in planes]
    return np.mean(traces, axis=(0, 2, 3, 4)) / links.shape[-1]


SPATIAL_PLANES, TEMPORAL_PLANES = list(combinations(SPACE, 2)), [(mu, T) for mu in SPACE]
CLOVERS = {
    "clover": {(1, 1): 1},
    "rectangle": {(1, 1): 5 / 3, (1, 2): -1 / 6, (2, 1): -1 / 6},
    "three-loop": {(1, 1): 3 / 2, (2, 2): -3 / 20, (3, 3): 1 / 90},
}


def densities(links: Field, kind: str = "clover", has_ends: bool = False) -> dict[str, Field]:
    """Sums over each slice. The plaquettes of `action` count for every slice that they touch."""
    u, strength = by_direction(links), {}
    for mu, nu in combinations(SPACETIME, 2):
        leaves = 0
        for (m, n), weight in CLOVERS[kind].items():
            sides = [[mu] * m, [nu] * n, [~mu] * m, [~nu] * n]
            for start in range(4):
                leaves += weight * transport(
                    u, [move for side in sides[start:] + sides[:start] for move in side]
                )
        strength[mu, nu] = traceless_antihermitian(leaves / 4)
        strength[nu, mu] = -strength[mu, nu]

    def contracted(a: int, b: int, c: int, d: int) -> Field:
        return np.einsum("tzyxij,tzyxji->t", strength[a, b], strength[c, d]).real

    dual = sum(np.linalg.det(np.eye(4)[list(p)]) * contracted(*p) for p in permutations(SPACETIME))
    sums = {
        "spatial": -sum(contracted(*plane, *plane) for plane in SPATIAL_PLANES),
        "temporal": -sum(contracted(*plane, *plane) for plane in TEMPORAL_PLANES),
        "charge": -dual / (32 * np.pi**2),
    }
    most = 3 * links.shape[-1] * np.prod(links.shape[1:4])
    within, between = (most * (1 - loops_by_slice(links, 1, 1, p)) for p in (SPATIAL_PLANES, TEMPORAL_PLANES))
    if has_ends:
        side = np.max(list(CLOVERS[kind]))
        for values in sums.values():
            values[:side] = values[-side:] = 0
        within[[0, -1]] /= 2
        between[-1] = 0
    return sums | {"action": 2 * within + between + np.roll(between, 1)}


def topology(links: Field, kind: str = "clover", margin: int | None = None) -> dict[str, float]:
    """With a margin, the lattice has ends."""
    sums, bulk = densities(links, kind, margin is not None), slice(margin, len(links) - (margin or 0))
    spatial, temporal = (
        float(sums[key][bulk].mean() / np.prod(links.shape[1:4])) for key in ("spatial", "temporal")
    )
    return {
        "energy": spatial + temporal,
        "charge": float(sums["charge"].sum()),
        "energy_spatial": spatial,
        "energy_temporal": temporal,
    }


def gauge_theta(links: Field, directions: Sequence[int]) -> Field:
    """For each slice, the mean of Tr D D^+ / Nc, where D is the divergence of the links' algebra part."""
    u = by_direction(links)
    divergence = traceless_antihermitian(sum(transport(u, [move]) for mu in directions for move in (mu, ~mu)))
    return trace(divergence @ adjoint(divergence)).real.mean(axis=(1, 2, 3)) / links.shape[-1]


def gauge_functional(links: Field, directions: Sequence[int]) -> float:
    return float(trace(links[:, :, :, :, list(directions)]).real.mean()) / links.shape[-1]


def laplacian(links: Field, vectors: Field) -> Field:
    """Of the colour vectors [t, number, z, y, x, colour]."""
    u, psi = by_direction(links), np.moveaxis(vectors, 1, -1)
    hops = sum(transport(u, [move], psi) for j in SPACE for move in (j, ~j))
    return np.moveaxis(6 * psi - hops, -1, 1)


def laplacian_spectrum(links: Field) -> Field:
    """All eigenvalues of each slice, ascending."""
    shape = (*links.shape[1:4], links.shape[-1])
    modes = int(np.prod(shape))
    basis = np.broadcast_to(np.eye(modes).reshape(modes, *shape), (len(links), modes, *shape))
    return np.linalg.eigvalsh(laplacian(links, basis).reshape(len(links), modes, modes))


# Sources. A source is a stack of fermions, [field, t, z, y, x, spin, colour].


def unit_source(links: Field, spins: int, where: tuple) -> Field:
    """One field for each spin and colour, with a 1 at the sites that `where` = (t, z, y, x) or (t,) picks."""
    colors = links.shape[-1]
    fields = np.zeros((*links.shape[:4], spins * colors, spins, colors), complex)
    fields[where] = np.eye(spins * colors).reshape(-1, spins, colors)
    return np.moveaxis(fields, 4, 0)


def wall_source(
    links: Field, spins: int, t: int, momentum: Sequence[float] = (0, 0, 0), sites: str = "all"
) -> Field:
    z, y, x = np.indices(links.shape[1:4])
    turns = sum(momentum[j] * at / links.shape[T - j] for j, at in enumerate((x, y, z)))
    occupied = {
        "all": True,
        "even": (x + y + z + t) % 2 == 0,
        "odd": (x + y + z + t) % 2 == 1,
        "corner": (x % 2 == 0) & (y % 2 == 0) & (z % 2 == 0),
    }[sites]
    return unit_source(links, spins, (t,)) * (occupied * np.exp(2j * np.pi * turns))[..., None, None]


def wuppertal(
    links: Field,
    source: Field,
    a: float,
    b: float,
    momentum: Sequence[float] = (0, 0, 0),
    steps: int = 1,
    stride: int = 1,
) -> Field:
    occupied = source.any(axis=(0, 2, 3, 4, 5, 6))
    u = by_direction(links[occupied])
    boosted = {j: u[j] * np.exp(2j * np.pi * momentum[j] / links.shape[T - j]) for j in SPACE}
    columns = np.moveaxis(source[:, occupied], (0, 5), (5, 6))
    psi = columns.reshape(*columns.shape[:5], -1)
    for _ in range(steps):
        psi = a * psi + b * sum(transport(boosted, [move] * stride, psi) for j in SPACE for move in (j, ~j))
    smeared = np.zeros(source.shape, complex)
    smeared[:, occupied] = np.moveaxis(psi.reshape(columns.shape), (5, 6), (0, 5))
    return smeared


def jacobi(links: Field, source: Field, kappa: float, steps: int) -> Field:
    return sum(wuppertal(links, source, 0, kappa, steps=power) for power in range(steps + 1))


def _density_and_distance(source: Field, position: Sequence[int]) -> tuple[Field, Field]:
    """On the slice of the point x y z t: the squared modulus, and the squared distance from that point."""
    density = (abs(source[:, position[T]]) ** 2).sum(axis=(0, 4, 5))
    offsets = [abs(axis - position[Z - k]) for k, axis in enumerate(np.indices(density.shape))]
    return density, sum(np.minimum(d, extent - d) ** 2 for d, extent in zip(offsets, density.shape))


def radius(source: Field, position: Sequence[int]) -> dict[str, float]:
    density, distance2 = _density_and_distance(source, position)
    weights = {"rms": density, "rms_amplitude": np.sqrt(density)}
    return {key: float(np.sqrt(np.average(distance2, weights=weight))) for key, weight in weights.items()}


def profile(source: Field, position: Sequence[int]) -> Iterator[dict[str, float]]:
    density, distance2 = _density_and_distance(source, position)
    for r2 in np.unique(distance2):
        shell = density[distance2 == r2]
        yield {"r2": int(r2), "sites": shell.size, "density": float(shell.mean())}
