"""GA-K-means beside scikit-learn and bkmeans, on dense and on sparse rows."""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from benchmarks import peers
from benchmarks.cluster_data import overlapping, ratings
from benchmarks.harness import Figure, peer, record
from entreval import GAKMeans

K = 20
METHOD = (
    "K = 20, on synthetic float64 data. Each seed makes another data set, and seeds every method. "
    "Times and ratios of the sum of squared errors (SSE) are means over the seeds. "
)
_restarted = partial(KMeans, n_init=10)


def _fits(make: Callable[[int], Any], seeds: int, **methods: Any) -> dict[str, np.ndarray]:
    """Each method's seconds and SSE, with a row for each seed."""
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in methods}
    for seed in range(100, 100 + seeds):
        x = make(seed)
        for name, method in methods.items():
            method(n_clusters=2, random_state=0).fit(x[:100])  # load compiled code
            start = time.perf_counter()
            model = method(n_clusters=K, random_state=seed).fit(x)
            results[name].append((time.perf_counter() - start, model.inertia_))
    return {name: np.array(rows) for name, rows in results.items()}


def _figure(
    work: str, name: str, ours: np.ndarray, theirs: np.ndarray, speed: int = 0, slack: float = 0
) -> Figure:
    our_time, their_time = ours[:, 0].mean(), theirs[:, 0].mean()
    excess = float((ours[:, 1] / theirs[:, 1]).mean() - 1)
    return Figure(
        work,
        name,
        f"{their_time:.2f} s",
        f"{our_time:.2f} s",
        f"{their_time / our_time:.1f}×, SSE {excess:+.3%}",
        f"{speed}×, SSE no higher" if speed else f"SSE within {slack:.1%}",
        bool(their_time >= speed * our_time and excess <= slack),
    )


def dense() -> None:
    sys.path.append(str(peers.bkmeans()))
    from bkmeans import BKMeans

    figures = []
    for rows, seeds in ((100_000, 5), (1_000_000, 2)):
        fits = _fits(
            partial(overlapping, rows), seeds, ours=GAKMeans, plain=_restarted, breathing=BKMeans
        )
        work, ours = f"{rows:,} × 32, {seeds} seeds", fits["ours"]
        figures += [
            _figure(work, peer("scikit-learn", "KMeans(n_init=10)"), ours, fits["plain"], speed=3),
            _figure(work, peer("bkmeans"), ours, fits["breathing"], slack=0.001),
        ]
    method = METHOD + "The rows come from 30 overlapping Gaussians of unequal size and spread."
    record("clusters_dense", "GA-K-means on dense rows", method, figures)


def sparse() -> None:
    fits = _fits(partial(ratings, 100_000), 3, ours=GAKMeans, plain=_restarted)
    work, name = (
        "100,000 students × 3,500 courses, 3 seeds",
        peer("scikit-learn", "KMeans(n_init=10)"),
    )
    figure = _figure(work, name, fits["ours"], fits["plain"], speed=2)
    method = METHOD + "A student has about 50 ratings, and one of 30 tastes."
    record("clusters_sparse", "GA-K-means on sparse ratings", method, [figure])


def main() -> None:
    dense()
    sparse()


if __name__ == "__main__":
    main()
