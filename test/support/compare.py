"""Comparing numbers, with the accuracy that the project promises."""

import numpy as np
from numpy.typing import ArrayLike

TOLERANCE = {"double": 1e-12, "single": 2e-5}


def assert_close(found: ArrayLike, expected: ArrayLike, tolerance: float, what: object = "") -> None:
    """No element differs by more than `tolerance`, and none is NaN."""
    found, expected = np.asarray(found), np.asarray(expected)
    assert found.shape == expected.shape, f"{what}: shape {found.shape}, not {expected.shape}"
    difference = abs(found - expected)
    worst = np.unravel_index(np.argmax(difference), difference.shape)
    message = f"{found[worst]} at {tuple(map(int, worst))} is {difference[worst]:.3g} from {expected[worst]}"
    assert difference[worst] <= tolerance, f"{what}: {message}"


def assert_in_group(links: np.ndarray, tolerance: float) -> None:
    identity = np.broadcast_to(np.eye(links.shape[-1]), links.shape)
    assert_close(links @ links.conj().swapaxes(-1, -2), identity, tolerance, "U U^+")
    assert_close(np.linalg.det(links), np.ones(links.shape[:-2]), tolerance, "det U")
