"""How a survey was read: kept for later stages, and in the model, to read new files alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.errors import Problems
from entreval.surveys.answers import Answers, read_answers
from entreval.surveys.exports import Export
from entreval.surveys.scales import Scale
from entreval.surveys.topics import Item, groups_of, locate

MODEL = "model.json"
Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Design:
    items: list[Item]
    scales: list[Scale]
    skip: list[float]
    labels: dict[str, int]
    by: str = ""
    student: str = ""
    outcome: str = ""
    """The rule by which the outcome became yes or no, in words."""
    timed: bool = False
    drop: Sequence[str] = ()
    operator: str = ""

    @property
    def topics(self) -> dict[str, list[int]]:
        return groups_of(self.items)

    @property
    def points(self) -> int:
        return max(scale.points for scale in self.scales)

    def answers(self, rows: pd.DataFrame) -> Floats:
        return np.asarray(rows[[f"a{at}" for at in range(len(self.items))]], float)

    @property
    def score_columns(self) -> list[str]:
        return [f"s{at}" for at in range(len(self.topics) + 1)]

    def located(self, export: Export) -> list[Item]:
        """The items' columns in another file: under the same headers, else by their names."""
        again = [replace(i, name=i.column, aliases=(i.name, *i.aliases)) for i in self.items]
        return locate(again, export)

    def read(self, export: Export, problems: Problems, senders: pd.Series | None = None) -> Answers:
        """Another file's answers, on the same scales."""
        items = self.located(export)
        return read_answers(
            export.table,
            [item.column for item in items],
            problems,
            reverse=[item.column for item in items if item.reverse],
            skip=self.skip,
            labels=self.labels,
            scales=self.scales,
            means=True,
            senders=senders,
        )

    def to_json(self) -> dict[str, Any]:
        content = asdict(self)
        for item in content["items"]:
            del item["place"]
        return content

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Design:
        items = [Item(**item) for item in content["items"]]
        scales = [Scale(**scale) for scale in content["scales"]]
        return cls(**{**content, "items": items, "scales": scales})
