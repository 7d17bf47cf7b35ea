"""Responses that may be careless or repeated. Screening flags them; it drops none."""

import numpy as np
import pandas as pd

from entreval.arrays import Floats, Mask
from entreval.surveys.exports import Export
from entreval.surveys.patterns import pattern_ids

LINE_ITEMS = 5
SECONDS_AN_ITEM = 2


def straight_lined(as_ticked: Floats) -> Mask:
    """The same point on every item answered, of at least five. Give the answers unreversed."""
    answered = (~np.isnan(as_ticked)).sum(axis=1)
    same = np.fmin.reduce(as_ticked, axis=1) == np.fmax.reduce(as_ticked, axis=1)
    return np.asarray(same & (answered >= LINE_ITEMS))


def speeding(seconds: Floats, answers: Floats) -> Mask:
    """Under two seconds for each item answered."""
    return np.asarray(seconds < SECONDS_AN_ITEM * (~np.isnan(answers)).sum(axis=1))


def duplicates(export: Export, students: pd.Series, within: list[pd.Series]) -> Mask:
    """Each response after a student's first, within the same university and wave.

    Without a student number, a response is a duplicate if it repeats an earlier one in every
    column but the platform's own. Two students may well do that, on a short questionnaire.
    """
    known = (students != "").to_numpy()
    columns = [*within, students]
    if not known.all():
        columns += [export.table.cells[column] for column in export.questions]
        columns += [export.personal.cells[column] for column in export.contacts]
    codes = np.column_stack([pd.factorize(column)[0] for column in columns])
    codes[known, len(within) + 1 :] = 0
    return np.asarray(pd.Series(pattern_ids(codes)).duplicated())
