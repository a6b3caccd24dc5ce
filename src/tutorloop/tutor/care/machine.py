"""A fitted support vector machine with a Gaussian kernel.

A linear classifier cannot learn that "I" and "die" are a sign together, and harmless apart.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_STEPS = 24  # Of a stored support vector, in one standard deviation.


@dataclass(frozen=True)
class Machine:
    mean: Floats
    spread: Floats
    """With `mean`, it standardises a vector. [width]"""
    support: NDArray[np.int8]
    """[support vectors, width]"""
    weights: Floats
    """[support vectors]"""
    bias: Floats
    """[1]"""

    def nearness(self, vectors: Floats) -> Floats:
        """The kernel of each vector with each support vector. [vectors, support vectors]"""
        standardised = (vectors - self.mean) / self.spread
        # No BLAS: its threads go on spinning after a product, and would take the encoder's cores.
        products = np.einsum("ik,jk->ij", standardised, self._support)
        return _gaussian(products, _squares(standardised), self._support_squares, len(self.mean))

    def scores(self, nearness: Floats) -> Floats:
        found: Floats = (nearness * self.weights).sum(1) + self.bias
        return found

    @cached_property
    def _support(self) -> Floats:
        return np.divide(self.support, _STEPS, dtype=np.float32)

    @cached_property
    def _support_squares(self) -> Floats:
        return _squares(self._support)


def kernel(standardised: Floats) -> Floats:
    """Of each pair. [vectors, vectors]"""
    squares = _squares(standardised)
    return _gaussian(standardised @ standardised.T, squares, squares, standardised.shape[1])


def _gaussian(products: Floats, left_squares: Floats, right_squares: Floats, width: int) -> Floats:
    near: Floats = np.exp((2 * products - (left_squares[:, None] + right_squares)) / width)
    return near


def _squares(vectors: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", vectors, vectors)
    return squares


def quantised(standardised: Floats) -> NDArray[np.int8]:
    steps: NDArray[np.int8] = np.clip(np.rint(standardised * _STEPS), -127, 127).astype(np.int8)
    return steps
