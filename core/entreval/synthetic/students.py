"""Synthetic students, and their answers to the questionnaires."""

import itertools

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.language import N_, _
from entreval.study.scheme import Scheme

MAJORS = (N_("Engineering"), N_("Business"), N_("Computing"), N_("Design"), N_("Agriculture"))
# Each topic's number of items, and how much it bears on a student's satisfaction.
_TOPICS = {
    N_("Curriculum design"): (5, 0.7),
    N_("Training and skills"): (2, 0.3),
    N_("Resources"): (3, 0.2),
    N_("Teachers"): (5, 0.9),
    N_("Environment"): (2, 0.3),
}
_MENTALITY_SETS = ((5, 0.8), (4, 0.6), (5, 0.2), (5, 0.5), (4, 0.3))


def enrol(universities: pd.DataFrame, each: int, random: np.random.Generator) -> pd.DataFrame:
    """A row for each student, with their university's `quality`."""
    people = universities.loc[universities.index.repeat(each), ["institution", "quality"]]
    count = len(people)
    numbers = pd.Series(np.arange(1, count + 1)).astype("str").str.zfill(len(str(count)))
    return people.reset_index(drop=True).assign(
        student="SYN-S" + numbers,
        major=pd.Categorical.from_codes(
            random.integers(len(MAJORS), size=count), [*map(_, MAJORS)]
        ),
        year_of_study=random.integers(1, 5, count),
        family_business=np.where(random.random(count) < 0.2, "yes", "no"),
    )


def _answer(level: Floats, random: np.random.Generator) -> NDArray[np.int8]:
    noisy = 3.2 + level + random.normal(0, 0.6, len(level))
    return np.asarray(np.clip(np.rint(noisy), 1, 5), np.int8)


def survey(people: pd.DataFrame, scheme: Scheme, random: np.random.Generator) -> pd.DataFrame:
    count, quality = len(people), people["quality"].to_numpy()
    university, names = pd.factorize(people["institution"])
    mood = random.normal(0, 0.4, count)
    columns = {name: people[name] for name in ("institution", "student")}
    for leaf in scheme.leaves:
        if leaf.source == "surveyed":
            local = random.normal(0, 0.25, len(names))[university]
            columns[leaf.code] = _answer(0.8 * quality + local + mood, random)
    drive = random.normal(0, 0.4, count) + 0.3 * (people["family_business"] == "yes").to_numpy()
    questionnaires = (
        ("X", _TOPICS.values(), 0.4 * quality + mood, "satisfied"),
        ("M", _MENTALITY_SETS, 0.15 * quality + drive, "intends"),
    )
    for prefix, topics, base, outcome in questionnaires:
        odds, numbers = np.zeros(count), itertools.count(1)
        for items, bearing in topics:
            level = (
                base + random.normal(0, 0.2, len(names))[university] + random.normal(0, 0.6, count)
            )
            odds += bearing * level
            for number in itertools.islice(numbers, items):
                columns[f"{prefix}{number}"] = _answer(level, random)
        columns[outcome] = np.where(odds > random.logistic(0, 1, count), "yes", "no")
    return pd.DataFrame(columns)


def topics() -> pd.DataFrame:
    names = [_(topic) for topic, (items, _bearing) in _TOPICS.items() for _item in range(items)]
    return pd.DataFrame({"item": [f"X{at + 1}" for at in range(len(names))], "topic": names})
