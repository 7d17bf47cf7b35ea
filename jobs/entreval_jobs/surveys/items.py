"""Finding a questionnaire's items among a survey's columns."""

from dataclasses import replace

from entreval.errors import InputError, Problem
from entreval.language import _
from entreval.surveys.exports import Export
from entreval.surveys.topics import Item, groups_of, locate
from entreval.tables.text import listed
from entreval_jobs.surveys.params import SurveyParams


def located(params: SurveyParams, items: list[Item], export: Export) -> list[Item]:
    """The items with their columns, topic by topic: the order in which a model takes them."""
    if not params.topics and not any(export.find(n) for i in items for n in (i.name, *i.aliases)):
        message = _(
            "No column is headed {first} to {last}, as in entreval's own questionnaire. "
            "Give --topics a table with the columns item and topic.",
            first=items[0].name,
            last=items[-1].name,
        )
        raise InputError(Problem(message, export.table.origin))
    items = locate([items[at] for group in groups_of(items).values() for at in group], export)
    named = {item.name: item.column for item in items}
    names = [
        n for text in params.reverse for n in ([text] if export.find(text) else text.split(","))
    ]
    turned = {named.get(name) or export.need(name) for name in names}
    if strangers := sorted(turned - set(named.values())):
        raise InputError(_("“{name}” is to be reversed, but is in no topic.", name=strangers[0]))
    return [replace(item, reverse=item.reverse or item.column in turned) for item in items]


def matching_notes(items: list[Item]) -> list[str]:
    """A note on the built-in factors whose columns do not carry their codes."""
    pairs = [
        f"{i.column} = {i.name} {i.label}"
        for i in items
        if i.aliases and i.label and i.name not in i.column
    ]
    return [_("Columns were matched as: {columns}.", columns=listed(pairs, 23))] if pairs else []
