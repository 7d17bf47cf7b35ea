"""A fitted mentality model as plain arrays: what is saved, and what predicts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from entreval.arrays import Floats
from entreval.surveys.logit import Logit
from entreval.surveys.network import Network
from entreval.surveys.patterns import filled


@dataclass(frozen=True)
class Predictor:
    """A trained model, and the answers that stand in where a respondent gave none."""

    model: Logit | Network
    usual_answers: Floats

    def probability(self, answers: Floats) -> Floats:
        return self.model.probability(filled(answers, self.usual_answers))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"usual_answers": self.usual_answers, **vars(self.model)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Predictor":
        weights = arrays["weights"]
        model = Network(arrays["ends"], weights) if "ends" in arrays else Logit(weights)
        return cls(model, arrays["usual_answers"])
