"""The recommender's methods and their settings. Importing this loads no numerical library."""

from dataclasses import dataclass
from typing import Literal

Method = Literal[
    "auto",
    "user-cf",
    "attribute-cf",
    "mf",
    "kmeans-cf",
    "ga-kmeans-cf",
    "bias-only",
    "most-popular",
]
Similarity = Literal["pearson", "cosine"]
Neighbourhood = Literal["course", "student"]

CLUSTERED: tuple[Method, ...] = ("kmeans-cf", "ga-kmeans-cf")
NEIGHBOURLY: tuple[Method, ...] = ("user-cf", "attribute-cf", *CLUSTERED)


@dataclass(frozen=True)
class Settings:
    """All but `method` and `seed` concern the neighbour methods alone."""

    method: Method = "auto"
    neighbours: int = 30
    similarity: Similarity = "pearson"
    neighbourhood: Neighbourhood = "course"
    clusters: int | Literal["auto"] = 20
    seed: int = 0
