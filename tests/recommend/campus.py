"""A synthetic campus, where each major mostly takes the courses of one category."""

import numpy as np
import pandas as pd

MAJORS = ("Law", "Art", "Science")
EACH = 12


def table(text):
    """A DataFrame of text from rows such as `u1,c1,5`, separated by spaces."""
    header, *rows = (row.split(",") for row in text.split())
    return pd.DataFrame(rows, columns=header)


def campus(students=150, seed=0, prefix="s"):
    """Ratings, students and courses. `shoe` is an attribute that says nothing."""
    random = np.random.default_rng(seed)
    courses = pd.DataFrame(
        [(f"{major}{n}", f"{major} part {n}", major) for major in MAJORS for n in range(EACH)],
        columns=["course", "name", "category"],
    )
    roll = pd.DataFrame(
        {
            "student": [f"{prefix}{n}" for n in range(students)],
            "major": [MAJORS[n % 3] for n in range(students)],
            "shoe": random.integers(36, 46, students),
        }
    )
    rows = []
    for student, major in zip(roll.student, roll.major, strict=True):
        own = (courses.category == major).to_numpy()
        chances = np.where(own, 15, 1) / (courses.index.to_numpy() % EACH + 4)
        for at in random.choice(len(courses), 6, replace=False, p=chances / chances.sum()):
            rating = np.clip(round(random.normal(4 if own[at] else 2, 0.7)), 1, 5)
            rows.append((student, courses.course[at], rating))
    return pd.DataFrame(rows, columns=["student", "course", "rating"]), roll, courses


def province(sizes=(("A", 90), ("B", 60))):
    """Two universities, whose students share ids. B's courses have codes of their own."""
    parts = []
    for seed, (name, size) in enumerate(sizes):
        tables = [part.assign(institution=name) for part in campus(size, seed)]
        for part in (tables[0], tables[2]):
            part["course"] = name + "-" + part.course
        parts.append(tables)
    return [pd.concat(kind, ignore_index=True) for kind in zip(*parts, strict=True)]


def written(folder, tables):
    """The tables as CSV files, by the names of the job's parameters."""
    paths = {}
    for name, rows in zip(("ratings", "students", "courses"), tables, strict=False):
        paths[name] = folder / f"{name}.csv"
        rows.to_csv(paths[name], index=False)
    return paths
