"""Linear maps from the directions of word vectors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

RIDGE = 1.0

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class LinearMap:
    slopes: Vector
    intercept: Vector

    def of(self, directions: Vector) -> Vector:
        return directions @ self.slopes + self.intercept


def fit_ridge(inputs: Vector, outputs: Vector, weights: NDArray[np.float64]) -> LinearMap:
    """One thread, so that every worker finds exactly the same."""
    with threadpool_limits(1):
        centre, mean = (np.average(side, axis=0, weights=weights) for side in (inputs, outputs))
        weighted = (inputs - centre).T * weights
        normal = weighted @ (inputs - centre) + RIDGE * np.eye(len(centre))
        slopes = np.linalg.solve(normal, weighted @ outputs)
    return LinearMap(slopes.astype(np.float32), (mean - centre @ slopes).astype(np.float32))


def unit(vectors: Vector) -> Vector:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
