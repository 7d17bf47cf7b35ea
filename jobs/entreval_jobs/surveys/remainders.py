"""Keeping the province's figures from giving away a withheld university's.

The province's mean, less those of the universities that are shown, is the mean of the rest. So
where the rest are too few to show, the province's figure leaves them out.
"""

import pandas as pd

from entreval.privacy import FEWEST_STUDENTS


def exposed(present: pd.Series, institutions: pd.Series) -> pd.Series:
    """The rows of the universities with too few `present`, if together they have too few."""
    few = present.groupby(institutions.to_numpy()).transform("sum") < FEWEST_STUDENTS
    return few & ((present & few).sum() < FEWEST_STUDENTS and not few.all())


def without_exposed(values: pd.DataFrame, institutions: pd.Series) -> pd.DataFrame:
    """The values, less those that are exposed in their own column."""
    homes = pd.Series(pd.factorize(institutions)[0])
    return values.apply(
        lambda column: column.mask(exposed(column.notna(), homes)) if column.hasnans else column
    )
