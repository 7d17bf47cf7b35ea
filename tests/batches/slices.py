"""A source of arrays that are at hand."""

from entreval.batches.source import Batch, source_of


def sliced(arrays, rows, engine=None):
    size = len(next(iter(arrays.values())))
    batches = [
        Batch(at, min(rows, size - at), {n: array[at : at + rows] for n, array in arrays.items()})
        for at in range(0, max(size, 1), rows)
    ]
    return source_of(batches, engine)
