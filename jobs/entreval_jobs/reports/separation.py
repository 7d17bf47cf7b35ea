"""What separates the grades: a small C4.5 tree over the indicators' scores."""

import numpy as np
import pandas as pd

from entreval.language import _
from entreval_jobs.reports.document import Bar, Block, Cell, Facts, Note, Table, Text, percent

_FEWEST_INSTITUTIONS = 30
_FEWEST_IN_GRADE = 5
_MIN_LEAF = 4
_MAX_DEPTH = 4


def separation_blocks(scores: pd.DataFrame, grades: pd.Series, seed: int) -> list[Block]:
    """Nothing, unless there are 30 institutions and two grades with 5 each.

    `scores` has a row for each institution, in the order of `grades`, and a column for each
    indicator. A categorical `grades` sets their order.
    """
    common = (grades.value_counts() >= _FEWEST_IN_GRADE).sum()
    if len(grades) < _FEWEST_INSTITUTIONS or common < 2:
        return []
    # Imported here, so that a small study never loads the compiler.
    from entreval.trees.attributes import Attribute, labelled
    from entreval.trees.model import Model
    from entreval.trees.rules import Rows, simplified_rules
    from entreval.trees.settings import Settings
    from entreval.trees.training import Examples, train
    from entreval.trees.validation import cross_validate
    from entreval.trees.wording import premise_words
    from entreval_jobs.reports.drawing import IN_REPORT, tree_chart

    classes, labels = labelled(grades.astype("category").cat.remove_unused_categories())
    attributes = tuple(Attribute(str(name)) for name in scores.columns)
    # To two decimals, as published, so that a reader can check each rule.
    columns = list(np.round(scores.to_numpy(float), 2).T)
    examples = Examples(attributes, columns, labels, len(classes))
    settings = Settings(min_leaf=_MIN_LEAF, max_depth=_MAX_DEPTH)
    tested = cross_validate(examples, settings, seed)
    facts = [
        (_("Held-out accuracy"), percent(tested.accuracy)),
        (_("Majority-class baseline"), percent(tested.baseline)),
    ]
    about = _(
        "A C4.5 tree looked for a few indicator scores that tell the grades apart. Each "
        "institution was then judged by a tree that had not seen it. The tree enters no grade."
    )
    blocks: list[Block] = [Text(about), Facts(facts)]
    if not tested.beats_baseline:
        warning = _(
            "No short rule does clearly better than always answering the commonest grade, so none "
            "is shown."
        )
        return [*blocks, Note(warning)]
    model = Model(train(examples, settings), attributes, _("Grade"), tuple(classes))
    rules = simplified_rules(model, Rows(columns, labels), settings.confidence)
    rows: list[list[Cell]] = []
    for rule in rules.rules:
        confidence = Bar(percent(rule.confidence), rule.confidence)
        words = [premise_words(model, rule), classes[rule.label], f"{rule.covered:,.0f}"]
        rows.append([*words, confidence])
    rows.append([_("no rule applies"), classes[rules.default], "", ""])
    table = Table([_("If"), _("Then"), _("Institutions"), _("Confidence")], rows, "llrl")
    reading = _(
        "Thresholds are scores from 0 to 100, not the figures reported. The first rule that an "
        "institution meets decides. Confidence is measured on the institutions that the tree "
        "learned from: on others, expect the held-out accuracy."
    )
    return [*blocks, Text(reading), tree_chart(model, IN_REPORT), table]
