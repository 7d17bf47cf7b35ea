"""A tree as indented text, and its rules in plain words."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from entreval.language import N_, _
from entreval.trees.model import Model
from entreval.trees.rules import Rule, RuleSet

# Past this depth a line gives its depth as a number, so that the text grows with the nodes alone.
_DEEPEST_INDENT = 40
_PHRASES: dict[tuple[str, ...], str] = {
    ("=",): N_("{name} is {value}"),
    ("<=",): N_("{name} is at most {value}"),
    (">",): N_("{name} is above {value}"),
    (">", "<="): N_("{name} is above {value} but at most {limit}"),
}


def _amount(weight: float) -> str:
    """A weight of rows, which missing values can make fractional."""
    return f"{weight:.2f}".rstrip("0").rstrip(".")


def tree_lines(model: Model, fewest: int = 0) -> Iterator[str]:
    """A line for each branch, as Weka prints them. A leaf ends in `class (rows/errors)`.

    A leaf of fewer than `fewest` rows shows no figures.
    """
    tree = model.tree
    verdicts, weights = tree.probabilities.argmax(axis=1).tolist(), tree.weight.tolist()
    errors = (tree.weight - tree.counts.max(axis=1)).tolist()
    branches, depths = tree.branches.tolist(), tree.depths.tolist()

    def verdict(node: int) -> str:
        wrong = f"/{_amount(errors[node])}" if errors[node] >= 0.005 else ""
        figures = f"<{fewest}" if 0 < weights[node] < fewest else _amount(weights[node]) + wrong
        return f": {model.classes[verdicts[node]]} ({figures})"

    if not branches[0]:
        yield model.target + verdict(0)
    waiting = list(reversed(tree.children(0)))
    while waiting:
        node = waiting.pop()
        condition, depth = model.condition(node), depths[node] - 1
        indent = "|   " * min(depth, _DEEPEST_INDENT) + f"[{depth}] " * (depth > _DEEPEST_INDENT)
        name, value = model.attributes[condition.attribute].name, model.value_text(condition)
        line = f"{indent}{name} {condition.operator} {value}"
        if branches[node]:
            waiting += reversed(tree.children(node))
        yield (line if branches[node] else line + verdict(node)).replace("\n", " ")


def premise_words(model: Model, rule: Rule) -> str:
    phrases = []
    for attribute, conditions in groupby(rule.conditions, attrgetter("attribute")):
        operators, values = zip(
            *((c.operator, model.value_text(c)) for c in conditions), strict=True
        )
        name = model.attributes[attribute].name
        phrases.append(_(_PHRASES[operators], name=name, value=values[0], limit=values[-1]))
    return _(" and ").join(phrases)


def rule_lines(model: Model, rules: RuleSet, fewest: int = 0) -> Iterator[str]:
    """A rule that covers fewer than `fewest` rows shows no figures."""
    for number, rule in enumerate(rules.rules, 1):
        yield _(
            "Rule {number}: if {premise}, then {target} is {label}.",
            number=number,
            premise=premise_words(model, rule),
            target=model.target,
            label=model.classes[rule.label],
        )
        if rule.covered < fewest:
            yield "    " + _("It covers fewer than {count} rows.", count=fewest)
            continue
        yield "    " + _(
            "Support {support:.1%} ({covered} of {total} rows); confidence {confidence:.1%}.",
            support=rules.support(rule),
            covered=_amount(rule.covered),
            total=_amount(rules.total),
            confidence=rule.confidence,
        )
    label = model.classes[rules.default]
    yield _("Default: if no rule applies, {target} is {label}.", target=model.target, label=label)
