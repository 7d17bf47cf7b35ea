"""Synthetic tables for the trees' tests, and a way to compare two trees."""

import numpy as np
import pandas as pd


def students(rows, seed=0, missing=0.04):
    """Columns of every kind, and a `result` that several of them explain in part."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "hours": random.integers(0, 900, rows) / 10,
            "major": random.choice(["art", "law", "maths", "trade"], rows),
            "town": np.char.add("t", random.integers(0, 300, rows).astype(str)),
            **{f"q{n}": random.integers(1, 6, rows) for n in range(1, 5)},
        }
    )
    score = frame.hours / 30 + frame.q1 / 2 + (frame.major == "law") * frame.q2 / 2
    bands = np.searchsorted([2.8, 4], score + random.normal(0, 0.5, rows))
    frame = frame.assign(result=np.array(["low", "middle", "high"])[bands])
    for name in ("hours", "major", "q1", "result") if missing else ():
        frame[name] = frame[name].mask(random.random(rows) < missing)
    return frame


def assert_same_tree(one, other):
    for name in ("attribute", "threshold", "first_child", "branches"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))
    np.testing.assert_allclose(one.counts, other.counts, atol=1e-6)
