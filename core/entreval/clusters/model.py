"""Clusters of students: finding them, assigning students to them, and saving them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from entreval.batches.source import Batch, Source
from entreval.clusters.attributes import Encoder
from entreval.clusters.kernel import Floats
from entreval.clusters.points import Points, stored
from entreval.clusters.profiles import Census
from entreval.clusters.ratings import CourseSpace
from entreval.clusters.search import Clustering, Settings, search
from entreval.clusters.students import AttributeSpace, Cohort, Space, Students
from entreval.errors import InputError
from entreval.language import _
from entreval.models import damaged_model, load_model, save_model
from entreval.recommend.ratings import RatingColumns

METHOD = "ga-k-means"
MOST_CENTRE_VALUES = 2_000_000


@dataclass(frozen=True)
class Model:
    space: Space
    centres: Floats

    def assign(self, students: Students) -> tuple[pd.DataFrame, Census]:
        """Each student's cluster, counted from 1, and distance from its centre."""
        labels, gaps = students.points.nearest(self.centres)
        ids = students.ids.reset_index(drop=True)
        rows = ids.to_frame().assign(cluster=labels + 1, distance=np.sqrt(gaps).round(4))
        return rows, Census.of(students, labels, float(gaps.sum()), len(self.centres))

    def assign_all(self, students: Source[Students]) -> Iterator[tuple[pd.DataFrame, Census]]:
        return students.map(partial(_assigned, self))

    def save(self, path: Path) -> None:
        space = self.space
        if isinstance(space, AttributeSpace):
            described = {"attributes": space.encoder.to_json(), "student": space.student}
        else:
            assert isinstance(space, CourseSpace)
            described = asdict(space)
        save_model(path, METHOD, described, {"centres": self.centres})

    @classmethod
    def load(cls, path: Path) -> Model:
        saved, arrays = load_model(path, METHOD)
        try:
            space: Space = (
                AttributeSpace(Encoder.from_json(saved["attributes"]), saved["student"])
                if "attributes" in saved
                else CourseSpace(RatingColumns(**saved.pop("columns")), **saved)
            )
            # Compiled loops check no bounds.
            if arrays["centres"].shape[1:] != (len(space.features),):
                raise ValueError(_("its two files do not belong together"))
        except (KeyError, TypeError, ValueError) as error:
            raise damaged_model(path, error) from error
        return cls(space, arrays["centres"])


def find_clusters(cohort: Cohort, settings: Settings) -> tuple[Model, Clustering]:
    students, width = cohort.students.size, len(cohort.space.features)
    clusters = settings.clusters or settings.most_clusters
    if students < (settings.clusters or 1):
        message = _(
            "{students:,} students cannot make {clusters} clusters. Ask for fewer.",
            students=students,
            clusters=clusters,
        )
        raise InputError(message)
    if clusters * width > MOST_CENTRE_VALUES:
        message = _(
            "{clusters} centres of {width:,} coordinates pass the limit of {limit:,} values. "
            "Ask for fewer clusters.",
            clusters=clusters,
            width=width,
            limit=MOST_CENTRE_VALUES,
        )
        raise InputError(message)
    found = search(stored(cohort.students.through(_points)), settings)
    return Model(cohort.space, found.centres), found


def _points(batch: Batch[Students]) -> Points:
    return batch.rows.points


def _assigned(model: Model, batch: Batch[Students]) -> tuple[pd.DataFrame, Census]:
    return model.assign(batch.rows)
