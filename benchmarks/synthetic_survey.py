"""A synthetic student survey, for the survey benchmarks and tests. It describes nobody."""

import numpy as np
import pandas as pd

QUALITY, MENTALITY = (5, 2, 3, 5, 2), (5, 4, 5, 5, 4)
EFFECTS = (0.9, 0.3, 0.1, 0.6, 0.2)


def topics_of(sizes: tuple[int, ...], prefix: str) -> dict[str, list[str]]:
    ends = np.cumsum(sizes)
    return {
        f"T{at}": [f"{prefix}{item + 1}" for item in range(end - size, end)]
        for at, (size, end) in enumerate(zip(sizes, ends, strict=True), 1)
    }


def survey(
    universities: int,
    students: int,
    seed: int = 0,
    sizes: tuple[int, ...] = QUALITY,
    prefix: str = "X",
) -> pd.DataFrame:
    """Five correlated traits give the answers and `outcome`. A later university is a better one."""
    rng, rows = np.random.default_rng(seed), universities * students
    university = np.repeat(np.arange(universities), students)
    level = (university - university.mean()) / universities
    traits = (level + rng.normal(0, 0.6, rows))[:, None] + rng.normal(0, 0.8, (rows, len(sizes)))
    felt = 3.3 + 0.85 * np.repeat(traits, sizes, axis=1) + rng.normal(0, 0.65, (rows, sum(sizes)))
    items = [f"{prefix}{item + 1}" for item in range(sum(sizes))]
    frame = pd.DataFrame(np.clip(np.rint(felt), 1, 5).astype(int), columns=items)
    frame.insert(0, "institution", [f"U{at + 1:03}" for at in university])
    frame.insert(1, "student", [f"S{at + 1:06}" for at in range(rows)])
    return frame.assign(outcome=(traits @ EFFECTS + rng.logistic(size=rows) > 0).astype(int))
