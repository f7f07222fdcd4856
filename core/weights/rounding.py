"""Rounding weights to integers without drowning the small differences between applicants.

A language model's activations have a few channels that are hundreds of times larger than the rest. Rounded as
they stand, the rest would all become zero. So each block of channels is first mixed by a Hadamard matrix, which
spreads a large value evenly, and the weights are mixed by the same matrix, which leaves the product unchanged.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import hadamard

from creditbench.weights.tensors import Matrix

_BLOCK = 64
# Processors without VNNI add two products in 16 bits, which full 8-bit weights would overflow.
_LARGEST_WEIGHT = 63


def mixing_matrix(channels: int) -> Matrix:
    """The orthogonal matrix that mixes each block of an input with this many channels."""
    size = math.gcd(channels, _BLOCK)
    return (hadamard(size) / math.sqrt(size)).astype(np.float32)


def round_weight(weight: Matrix) -> tuple[NDArray[np.int8], Matrix]:
    """From a weight with a row for each output, integers with a column for each output, and each column's step."""
    mixer = mixing_matrix(weight.shape[1])
    mixed = (weight.reshape(-1, len(mixer)) @ mixer).reshape(weight.shape)
    largest = np.maximum(mixed.max(axis=1), -mixed.min(axis=1))
    steps = np.maximum(largest, 1e-12) / _LARGEST_WEIGHT
    mixed /= steps[:, None]
    integers = np.rint(mixed, out=mixed).astype(np.int8)
    return np.ascontiguousarray(integers.T), steps.astype(np.float32)
