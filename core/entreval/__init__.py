"""Evaluate entrepreneurship education: weights, scores, trees, surveys and recommendations.

Each name loads its module on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from entreval.compiling import ensure_cache_folder

if TYPE_CHECKING:  # for users' editors and type checkers
    from entreval.clusters.gakmeans import GAKMeans as GAKMeans
    from entreval.errors import EntrevalError as EntrevalError
    from entreval.errors import InputError as InputError
    from entreval.recommend.recommender import Recommender as Recommender
    from entreval.scoring.evaluation import evaluate as evaluate
    from entreval.scoring.fuzzy import fuzzy_evaluate as fuzzy_evaluate
    from entreval.surveys.gabp import GABPClassifier as GABPClassifier
    from entreval.surveys.quality import QualityIndexModel as QualityIndexModel
    from entreval.surveys.reliability import cronbach_alpha as cronbach_alpha
    from entreval.tables.reading import read_table as read_table
    from entreval.trees.classifier import C45Classifier as C45Classifier
    from entreval.weights.entropy import entropy_weights as entropy_weights
    from entreval.weights.group import ahp_group as ahp_group
    from entreval.weights.pairwise import ahp as ahp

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
