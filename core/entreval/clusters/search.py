"""GA-K-means over a source of any size.

1. Evolve a population on a small even sample; with no K given, a short run for each K, of which
   the silhouette picks one.
2. Move the population to a larger sample that favours the rows it fits worst, and evolve it again.
3. Race the fittest on all rows, together in each pass, and run the winner to convergence.

A small source is its own sample. Only passes over all rows go to the engine.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from entreval.batches.source import Batch, Source
from entreval.clusters.evolution import Population
from entreval.clusters.kernel import Floats, Integers
from entreval.clusters.lloyd import Descent, Solution, descend
from entreval.clusters.narrowing import narrowed, widened
from entreval.clusters.points import Points, Tally, joined
from entreval.clusters.sampling import even_sample, important_sample
from entreval.clusters.silhouette import distances, silhouette
from entreval.threads import one_blas_thread

SILHOUETTE_ROWS = 3000
_SAMPLE_ROWS = 4000
_SAMPLE_ROWS_PER_CLUSTER = 200
# The second sample is a tenth of the rows, within these multiples of the first.
_SECOND_SAMPLE = 12, 30
_RACERS, _HEAT = 4, 3
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Settings:
    """With `clusters` None, the silhouette chooses from 2 to `most_clusters`."""

    clusters: int | None
    most_clusters: int = 20
    population: int = 6
    generations: int = 20
    passes: int = 300
    seed: int = 0


@dataclass(frozen=True)
class Clustering:
    """The centres, largest cluster first. There are fewer than asked if distinct rows run out."""

    centres: Floats
    silhouettes: dict[int, float]
    generations: list[tuple[float, float]]
    """The best and mean error of each generation on the first sample, scaled to all rows."""
    passes: list[float]
    """The least error after each pass over all rows."""
    sample: Points
    """An even sample, for `sample_silhouette`."""

    def sample_silhouette(self) -> float:
        rows = self.sample
        return silhouette(distances(rows), rows.nearest(self.centres)[0], rows.weights)


def search(source: Source[Points], settings: Settings) -> Clustering:
    with one_blas_thread():
        return _Search(source, settings).run()


class _Search:
    def __init__(self, source: Source[Points], settings: Settings) -> None:
        self.source, self.settings = source, settings
        self.rng = np.random.default_rng(settings.seed)
        clusters = settings.clusters or settings.most_clusters
        self.sample_size = max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_CLUSTER * clusters)
        self.whole = source.size <= 2 * self.sample_size

    def run(self) -> Clustering:
        first = self._first_sample().distinct()
        narrow, rows = narrowed(first), self._judged_rows(first)
        judged = _counted(first, rows)
        silhouettes: dict[int, float] = {}
        if self.settings.clusters is None:
            silhouettes, population = self._chosen(narrow, _counted(narrow, rows))
        else:
            population = self._evolved(narrow, self.settings.clusters)
        fittest = [widened(member, narrow, first) for member in population.members]
        best, passes = self._polished(fittest if self.whole else self._resampled(fittest))
        order = np.argsort(-best.sizes.astype(np.float32), kind="stable")
        centres = best.centres[order[best.sizes[order] > 0]]
        return Clustering(centres, silhouettes, population.history, passes, judged)

    def _seed(self) -> int:
        return int(self.rng.integers(2**63))

    def _first_sample(self) -> Points:
        if self.whole:
            return self._all_rows()
        weight = self.source.fold(_weight, operator.add)
        return even_sample(self.source, self.sample_size, weight, self._seed())

    def _all_rows(self) -> Points:
        return joined(list(self.source.map(operator.attrgetter("rows"))))

    def _judged_rows(self, sample: Points) -> Integers | None:
        """The rows for the silhouette, or None for all."""
        if len(sample) <= SILHOUETTE_ROWS:
            return None
        return self.rng.choice(len(sample), SILHOUETTE_ROWS, replace=False)

    def _evolved(self, sample: Points, clusters: int, start: Sequence[Solution] = ()) -> Population:
        population = Population(sample, self.settings.population, self.rng, list(start))
        population.found(clusters)
        population.evolve(self.settings.generations, patience=3 if self.whole else 2)
        return population

    def _chosen(self, sample: Points, judged: Points) -> tuple[dict[int, float], Population]:
        """The silhouette of each K, and the population of the best.

        A poor clustering may have a fine silhouette, so the leader must keep its lead through a
        full search.
        """
        between = distances(judged)

        def scored(population: Population) -> float:
            labels = judged.nearest(population.members[0].centres)[0]
            return silhouette(between, labels, judged.weights)

        trials, searched = {}, set()
        for clusters in range(2, min(self.settings.most_clusters, len(sample)) + 1):
            trials[clusters] = trial = Population(sample, 2, self.rng)
            trial.found(clusters)
            trial.evolve(1, patience=1)
        scores = {clusters: scored(trial) for clusters, trial in trials.items()}
        if not scores:
            return scores, self._evolved(sample, 1)
        while (leader := max(scores, key=lambda k: round(scores[k], 9))) not in searched:
            searched.add(leader)
            trials[leader] = self._evolved(sample, leader, trials[leader].members)
            scores[leader] = scored(trials[leader])
        return scores, trials[leader]

    def _resampled(self, fittest: list[Solution]) -> list[Solution]:
        least, most = (self.sample_size * times for times in _SECOND_SAMPLE)
        size = min(max(self.source.size // 10, least), most)
        if self.source.size <= 1.5 * size:
            sample = self._all_rows()
        else:
            (tally,) = self._score([fittest[0].centres])
            rough = replace(fittest[0], sizes=tally.sizes, error=tally.error)
            sample = important_sample(self.source, rough, size, self._seed())
        if _precision_to_spare(fittest[0]):
            sample = sample.single()
        population = Population(sample.distinct(), min(self.settings.population, _RACERS), self.rng)
        population.adopt(fittest)
        population.evolve(self.settings.generations, patience=2)
        return population.members

    def _score(self, population: Sequence[Floats]) -> Sequence[Tally]:
        return self.source.fold(partial(_tallies, population), _added)

    def _polished(self, fittest: Sequence[Solution]) -> tuple[Solution, list[float]]:
        """Halve the field after each heat."""
        racers = [Descent(solution.centres, _TOLERANCE) for solution in fittest[:_RACERS]]
        errors: list[float] = []
        while len(errors) < self.settings.passes and descend(self._score, racers, 1):
            errors.append(min(racer.best.error for racer in racers))
            if len(errors) % _HEAT == 0:
                racers = _ranked(racers)[: (len(racers) + 1) // 2]
        return _ranked(racers)[0].best, errors


def _counted(sample: Points, rows: Integers | None) -> Points:
    """These rows, with weights that count rows: the lightest stands for one."""
    if rows is None:
        return Points(sample.x, sample.weights / min(sample.weights.min(), 1))
    return Points(sample.x[rows], sample.weights[rows] / sample.weights[rows].min())


def _precision_to_spare(solution: Solution) -> bool:
    """Whether single precision, which is nearly twice as fast, tells these centres apart."""
    farthest = (solution.centres**2).sum(axis=1).max()
    return bool(1e-20 < farthest < min(1000 * solution.error / solution.sizes.sum(), 1e20))


def _ranked(racers: Sequence[Descent]) -> list[Descent]:
    """To nine places, so that rounding breaks no tie."""
    least = min(racer.best.error for racer in racers) or 1.0
    return sorted(racers, key=lambda racer: round(racer.best.error / least, 9))


def _weight(batch: Batch[Points]) -> float:
    return float(batch.rows.weights.sum())


def _tallies(population: Sequence[Floats], batch: Batch[Points]) -> list[Tally]:
    return batch.rows.tallies(population)


def _added(left: list[Tally], right: list[Tally]) -> list[Tally]:
    return [one + other for one, other in zip(left, right, strict=True)]
