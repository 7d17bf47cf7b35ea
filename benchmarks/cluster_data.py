"""Synthetic data for the clustering benchmarks."""

import numpy as np
from scipy import sparse


def overlapping(rows: int, seed: int, groups: int = 30, columns: int = 32) -> np.ndarray:
    """Gaussian groups of unequal size and spread, whose centres are about as far apart as rows."""
    rng = np.random.default_rng(seed)
    centres, spreads = rng.normal(size=(groups, columns)), rng.uniform(0.9, 1.6, groups)
    members = rng.choice(groups, rows, p=rng.dirichlet(np.full(groups, 4.0)))
    return centres[members] + rng.normal(size=(rows, columns)) * spreads[members, None]


def ratings(students: int, seed: int, courses: int = 3500, each: int = 50) -> sparse.csr_array:
    """Ratings from 1 to 5. Half of a student's courses follow one of 30 tastes, half fashion."""
    rng = np.random.default_rng(seed)
    counts = np.maximum(rng.lognormal(np.log(each) - 0.02, 0.5, students).astype(int), 1)
    rows = np.repeat(np.arange(students, dtype=np.int32), counts)
    odds = 1 / (np.arange(courses) + 10.0)
    ranks = rng.choice(courses, len(rows), p=odds / odds.sum())
    orders = np.array([rng.permutation(courses) for _ in range(31)], np.int32)
    tastes = rng.integers(1, 31, students)[rows] * (rng.random(len(rows)) < 0.5)
    matrix = sparse.csr_array((np.ones(len(rows)), (rows, orders[tastes, ranks])))
    matrix.data = rng.choice([1.0, 2, 3, 4, 5], matrix.nnz, p=[0.05, 0.1, 0.25, 0.35, 0.25])
    return matrix
