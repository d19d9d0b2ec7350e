"""Seeded fields. `dims` is (Lx, Ly, Lz, Lt); arrays have the axes of support.lime, with t first."""

from collections.abc import Sequence

import numpy as np


def gaussian(shape: Sequence[int], seed: int) -> np.ndarray:
    parts = np.random.default_rng(seed).standard_normal((2, *shape))
    return parts[0] + 1j * parts[1]


def group_elements(shape: Sequence[int], colors: int, seed: int, bias: float = 0) -> np.ndarray:
    """SU(Nc) matrices: Haar-distributed without `bias`, and about 1 / bias away from 1 with a large one."""
    q, r = np.linalg.qr(bias * np.eye(colors) + gaussian((*shape, colors, colors), seed))
    diagonal = np.diagonal(r, axis1=-2, axis2=-1)
    q = q * (diagonal / abs(diagonal))[..., None, :]
    q[..., -1, :] /= np.linalg.det(q)[..., None]
    return q


def unit_links(dims: Sequence[int], colors: int = 3) -> np.ndarray:
    return np.tile(np.eye(colors, dtype=complex), (*dims[::-1], 4, 1, 1))


def random_links(dims: Sequence[int], colors: int = 3, seed: int = 1, bias: float = 0) -> np.ndarray:
    """Without `bias` some staple sums are nearly singular, so that projection magnifies rounding."""
    return group_elements((*dims[::-1], 4), colors, seed, bias)


def gauge_transformation(dims: Sequence[int], colors: int = 3, seed: int = 2) -> np.ndarray:
    return group_elements(dims[::-1], colors, seed)


def transform_links(links: np.ndarray, g: np.ndarray) -> np.ndarray:
    """g(x) U_mu(x) g(x + mu)^+"""
    ends = np.stack([np.roll(g, -1, axis=3 - mu) for mu in range(4)], axis=4)
    return g[..., None, :, :] @ links @ ends.conj().swapaxes(-1, -2)


def transform_fermion(psi: np.ndarray, g: np.ndarray) -> np.ndarray:
    return psi @ g.swapaxes(-1, -2)


def thermal_links(dims: Sequence[int], colors: int = 3, seed: int = 1) -> np.ndarray:
    """Links with about the plaquette of a real ensemble, in a random gauge. The field for most tests."""
    links = random_links(dims, colors, seed, bias={2: 3.5, 3: 5}[colors])
    return transform_links(links, gauge_transformation(dims, colors, seed + 1000))


def opened(links: np.ndarray) -> np.ndarray:
    """With open boundaries in time."""
    links = links.copy()
    links[-1, ..., 3, :, :] = 0
    return links


def random_fermion(dims: Sequence[int], colors: int = 3, spins: int = 4, seed: int = 3) -> np.ndarray:
    return gaussian((*dims[::-1], spins, colors), seed)


def tile(field: np.ndarray, copies: Sequence[int]) -> np.ndarray:
    """The field, repeated copies[mu] times along mu."""
    return np.tile(field, (*copies[::-1], *[1] * (field.ndim - 4)))


def ensemble(*lattices: Sequence[int], groups: Sequence[int] = (3, 2)) -> dict[str, np.ndarray]:
    """Thermal links of each size and group, by names such as su3_2x3x4x5."""
    return {
        f"su{colors}_{'x'.join(map(str, dims))}": thermal_links(dims, colors, seed)
        for seed, dims in enumerate(lattices)
        for colors in groups
    }


def diagonal(*angles: np.ndarray) -> np.ndarray:
    """Diagonal SU(Nc) matrices, from the phases of all elements but the last."""
    phases = np.stack(np.broadcast_arrays(*angles, -sum(angles)), axis=-1)
    return np.exp(1j * phases)[..., None] * np.eye(len(angles) + 1)


def abelian_links(
    dims: Sequence[int], charges: Sequence[int], fluxes: dict[tuple[int, int], int]
) -> np.ndarray:
    """A constant field along diag(charges, -sum(charges)), with `fluxes` quanta through each plane."""
    x = np.indices(dims[::-1])[::-1]
    angle = np.zeros((*dims[::-1], 4))
    for (mu, nu), quanta in fluxes.items():
        strength = 2 * np.pi * quanta / (dims[mu] * dims[nu])
        angle[..., nu] += strength * x[mu]
        angle[..., mu] -= strength * dims[mu] * x[nu] * (x[mu] == dims[mu] - 1)
    return diagonal(*(charge * angle for charge in charges))


def sf_links(
    angles: float, fixed_start: bool = True, colors: int = 3, dims: Sequence[int] = (4, 6, 4, 8)
) -> np.ndarray:
    """Slices 0 to T, in a random gauge. The last is fixed, and `angles` scales the background field."""
    *space, slices = dims
    links = random_links((*space, slices + 1), colors, bias=5)
    gauge = gauge_transformation((*space, slices + 1), colors)
    for fixed in (0, -1) if fixed_start else (-1,):
        links[fixed, ..., :3, :, :] = gauge[fixed] = np.eye(colors)
    phases = (
        angles
        * np.linspace([-1, 0.3], [-3, 1.2], slices + 1)[:, None, : colors - 1]
        / np.array(space)[:, None]
    )
    links[..., :3, :, :] = links[..., :3, :, :] @ diagonal(*np.moveaxis(phases, -1, 0))[:, None, None, None]
    return transform_links(links, gauge)
