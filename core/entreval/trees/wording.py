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


def amount(weight: float) -> str:
    """A weight of rows, which missing values can make fractional."""
    return f"{weight:.2f}".rstrip("0").rstrip(".")


def tree_lines(model: Model) -> Iterator[str]:
    """A line for each branch, as Weka prints them. A leaf ends in `class (rows/errors)`."""
    tree = model.tree
    verdicts, weights = tree.probabilities.argmax(axis=1).tolist(), tree.weight.tolist()
    errors = (tree.weight - tree.counts.max(axis=1)).tolist()
    branches, depths = tree.branches.tolist(), tree.depths.tolist()

    def verdict(node: int) -> str:
        wrong = f"/{amount(errors[node])}" if errors[node] >= 0.005 else ""
        return f": {model.classes[verdicts[node]]} ({amount(weights[node])}{wrong})"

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


def rule_lines(model: Model, rules: RuleSet) -> Iterator[str]:
    for number, rule in enumerate(rules.rules, 1):
        yield _(
            "Rule {number}: if {premise}, then {target} is {label}.",
            number=number,
            premise=premise_words(model, rule),
            target=model.target,
            label=model.classes[rule.label],
        )
        yield "    " + _(
            "Support {support:.1%} ({covered} of {total} rows); confidence {confidence:.1%}.",
            support=rules.support(rule),
            covered=amount(rule.covered),
            total=amount(rules.total),
            confidence=rule.confidence,
        )
    yield default_words(model, rules)


def default_words(model: Model, rules: RuleSet) -> str:
    label = model.classes[rules.default]
    return _("Default: if no rule applies, {target} is {label}.", target=model.target, label=label)
