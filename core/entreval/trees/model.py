"""A tree with the names that make sense of it, and how it is saved."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from entreval.arrays import Floats
from entreval.errors import InputError, Place, Problem
from entreval.language import _
from entreval.models import load_model, save_model
from entreval.tables.table import number_text
from entreval.trees.attributes import Attribute
from entreval.trees.tree import Tree

_METHOD = "C4.5"


class Condition(NamedTuple):
    """One branch of a test. For `=`, the value is a category's position."""

    attribute: int
    operator: Literal["=", "<=", ">"]
    value: float


@dataclass(frozen=True)
class Model:
    tree: Tree
    attributes: tuple[Attribute, ...]
    target: str
    classes: tuple[str, ...]

    @property
    def importances(self) -> Floats:
        return self.tree.importances(len(self.attributes))

    def condition(self, node: int) -> Condition:
        """What a row must meet to get from the node's parent to the node."""
        tree, parent = self.tree, self.tree.parent[node]
        attribute, branch = int(tree.attribute[parent]), int(node - tree.first_child[parent])
        if self.attributes[attribute].nominal:
            return Condition(attribute, "=", branch)
        return Condition(attribute, ">" if branch else "<=", float(tree.threshold[parent]))

    def value_text(self, condition: Condition) -> str:
        categories = self.attributes[condition.attribute].categories
        if categories is None:
            return number_text(condition.value)
        return categories[int(condition.value)]

    def save(self, path: Path) -> None:
        """Write `path`, a `.json` file, and the `.npz` file beside it."""
        # Prediction needs no category of a column that is never tested, and one may name a person.
        tested = set(self.tree.tested)
        attributes = [
            {"name": a.name, "categories": () if a.nominal and at not in tested else a.categories}
            for at, a in enumerate(self.attributes)
        ]
        description = {"target": self.target, "classes": self.classes, "attributes": attributes}
        save_model(path, _METHOD, description, self.tree.arrays())

    @classmethod
    def load(cls, path: Path) -> "Model":
        saved, arrays = load_model(path, _METHOD)
        tree = Tree.from_arrays(arrays)
        try:
            attributes = tuple(
                Attribute(a["name"], None if a["categories"] is None else tuple(a["categories"]))
                for a in saved["attributes"]
            )
            model = cls(tree, attributes, saved["target"], tuple(saved["classes"]))
            nominal = np.array([a.nominal for a in attributes], bool)
            inner = tree.branches > 0
            sound = (nominal[tree.attribute[inner]] == np.isnan(tree.threshold[inner])).all()
        except (KeyError, TypeError, IndexError):
            sound = False
        if not sound or len(model.classes) != tree.counts.shape[1]:
            message = _("The saved tree is damaged. Train it again.")
            raise InputError(Problem(message, Place(path.name)))
        return model
