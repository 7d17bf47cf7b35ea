"""Evaluate entrepreneurship education: weights, scores, trees, surveys and recommendations.

Each name loads its module on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from entreval.compiling import ensure_cache_folder

if TYPE_CHECKING:
    from entreval.errors import EntrevalError as EntrevalError
    from entreval.errors import InputError as InputError

__version__ = "0.2.0"

ensure_cache_folder()

_HOMES = {
    "EntrevalError": "errors",
    "InputError": "errors",
    "read_table": "tables.reading",
    "evaluate": "scoring.evaluation",
    "fuzzy_evaluate": "scoring.fuzzy",
    "ahp": "weights.pairwise",
    "ahp_group": "weights.group",
    "entropy_weights": "weights.entropy",
    "C45Classifier": "trees.classifier",
    "cronbach_alpha": "surveys.reliability",
    "QualityIndexModel": "surveys.quality",
    "GABPClassifier": "surveys.gabp",
    "GAKMeans": "clusters.gakmeans",
    "Recommender": "recommend.recommender",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'entreval' has no attribute {name!r}")
    return getattr(import_module(f"entreval.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
