"""A synthetic course list, and the synthetic students' ratings of it."""

import numpy as np
import pandas as pd

from entreval.language import N_, _

_CATEGORIES = (
    N_("Product building"),
    N_("Venture finance"),
    N_("Digital ventures"),
    N_("Brand and marketing"),
    N_("Rural enterprise"),
    N_("Company law"),
)
_EACH = 12
_TAKEN = 10
_STUDENTS_AT_ONCE = 50_000


def catalogue() -> pd.DataFrame:
    """In each category, the last course is withdrawn, and the two before it need the first."""
    rows = []
    for at, category in enumerate(map(_, _CATEGORIES)):
        for number in range(1, _EACH + 1):
            name = _("{category} {number} (synthetic)", category=category, number=number)
            needs = f"K{at + 1}01" if _EACH - 2 <= number < _EACH else ""
            withdrawn = "yes" if number == _EACH else "no"
            rows.append((f"K{at + 1}{number:02}", name, category, needs, withdrawn))
    return pd.DataFrame(rows, columns=["course", "name", "category", "prerequisites", "withdrawn"])


def ratings(people: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Students take and like the courses near their major. One in twenty has taken none yet."""
    codes = catalogue()["course"].to_numpy()
    category = np.arange(len(codes)) // _EACH
    appeal = random.normal(0, 0.4, len(codes))
    popularity = appeal - 0.6 * np.log1p(np.arange(len(codes)) % _EACH)
    rating = people[random.random(len(people)) >= 0.05]
    tables = []
    for start in range(0, len(rating) + 1, _STUDENTS_AT_ONCE):
        some = rating.iloc[start : start + _STUDENTS_AT_ONCE]
        taste = random.normal(0, 0.7, (len(some), len(_CATEGORIES)))
        taste[np.arange(len(some)), some["major"].cat.codes] += 1.2
        pull = popularity + taste[:, category] + random.gumbel(size=(len(some), len(codes)))
        taken = np.argpartition(-pull, _TAKEN, axis=1)[:, :_TAKEN]
        liking = 0.6 * np.take_along_axis(taste, category[taken], axis=1) + appeal[taken]
        liking += random.normal(2.9, 0.4, (len(some), 1)) + random.normal(0, 0.5, taken.shape)
        table = some.loc[some.index.repeat(_TAKEN), ["institution", "student"]]
        stars = np.clip(np.rint(liking), 1, 5).astype(int)
        tables.append(table.assign(course=codes[taken].ravel(), rating=stars.ravel()))
    return pd.concat(tables)
