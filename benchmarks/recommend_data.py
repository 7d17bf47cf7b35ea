"""Data for the recommender's benchmarks, and the way to its peers."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import DATA, PUBLIC
from benchmarks.peers import recommenders

FOLDER = DATA / "recommend"


def public(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A public set's ratings, each pair once, and its students' attributes. Ids count from 0."""
    if name == "insteval":
        rows = pd.read_csv(PUBLIC / name / "InstEval.csv")
        rows = rows.rename(columns={"s": "student", "d": "course", "y": "rating"})
        students = rows[["student", "studage"]].drop_duplicates("student")
    else:
        headers = {"UserID": "student", "Item": "course", "Rating": "rating"}
        rows = pd.read_csv(PUBLIC / name / "ratings.csv").rename(columns=headers)
        students = pd.read_csv(PUBLIC / name / "users.csv").rename(columns=headers)
    rows = rows[["student", "course", "rating"]].drop_duplicates(["student", "course"], keep="last")
    codes, ids = pd.factorize(rows.student)
    students = students.set_index("student").loc[ids].reset_index(drop=True)
    rows = rows.assign(student=codes, course=pd.factorize(rows.course)[0])
    return rows.reset_index(drop=True), students.reset_index(names="student")


def split(rows: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """70% of the rows to learn from, and 30% to test on."""
    held = np.random.default_rng(seed).random(len(rows)) < 0.3
    return rows[~held], rows[held]


def synthetic(students: int, courses: int, ratings: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Ratings with a long tail of courses, majors that steer the choice, and hidden tastes."""
    random = np.random.default_rng(0)
    majors = random.integers(20, size=students)
    activity = random.lognormal(0, 0.6, students)
    popularity = 1 / (np.arange(courses) + 30.0)
    draws = int(ratings * 1.3)
    who = np.repeat(np.arange(students), random.multinomial(draws, activity / activity.sum()))
    what = random.choice(courses, draws, p=popularity / popularity.sum())
    steered = random.random(draws) < 0.4
    what = np.where(steered, (what // 20 * 20 + majors[who]) % courses, what)
    pairs = random.permutation(pd.unique(who * courses + what))[:ratings]
    who, what = np.divmod(pairs, courses)
    value = 3.5 + random.normal(0, 0.4, students)[who] + random.normal(0, 0.4, courses)[what]
    for _factor in range(6):
        value += random.normal(0, 0.5, students)[who] * random.normal(0, 0.5, courses)[what]
    value = np.clip(np.rint(value + random.normal(0, 0.6, len(who))), 1, 5).astype(np.int8)
    attributes = {
        "student": np.arange(students),
        "major": [f"major {major}" for major in majors],
        "year": random.integers(1, 5, students),
    }
    return pd.DataFrame({"student": who, "course": what, "rating": value}), pd.DataFrame(attributes)


def ask_peer(work: str, train: pd.DataFrame, test: pd.DataFrame) -> dict:
    """Run a function of recommend_peers.py in the peers' environment."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    paths = [FOLDER / f"{work}-{part}.parquet" for part in ("train", "test")]
    for rows, path in zip((train, test), paths, strict=True):
        rows.to_parquet(path, index=False)
    python, script = recommenders() / "bin/python", Path(__file__).with_name("recommend_peers.py")
    done = subprocess.run([python, script, work, *paths], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def peer_accuracy(work: str, name: str, seed: int) -> dict:
    """A peer's outcome on one split of a public set. It is kept with the peer's installation."""
    path = recommenders() / f"{work}-{name}-{seed}.json"
    if not path.exists():
        outcome = ask_peer(work, *split(public(name)[0], seed))
        path.write_text(json.dumps(outcome), encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))
