"""What changed between two evaluations, and why."""

from collections.abc import Iterator

import pandas as pd

from entreval.language import _
from entreval.scoring.changes import CAUSES, Changes
from entreval.tables.text import listed
from entreval_jobs.reports.document import Block, Bullets, Section, Table, Text, amount, figure

_FIGURES_SHOWN = 100


def changes_blocks(changes: Changes) -> list[Block]:
    scores = changes.scores
    both = scores[scores["change"].notna()]
    rescored = both[(both[list(CAUSES)] != 0).any(axis=1)]
    regraded = both[both["grade_before"] != both["grade_after"]]
    reranked = both[both["rank_before"] != both["rank_after"]]
    sections = [
        (_("Scores that changed"), _scores(rescored)),
        (_("Grades that moved"), _moves(regraded, "grade")),
        (_("Ranks that moved"), _moves(reranked, "rank")),
        (_("Figures that changed"), _figures(changes.figures)),
    ]
    facts = list(_facts(changes))
    if not facts and not any(table.rows for _title, table in sections):
        return [Text(_("Nothing differs: every score, grade and rank is the same."))]
    summary = _(
        "Scores changed: {scores:,}. Grades moved: {grades:,}. Ranks moved: {ranks:,}.",
        scores=int((both["change"] != 0).sum()),
        grades=len(regraded),
        ranks=len(reranked),
    )
    return [
        Text(summary),
        *([Bullets(facts)] if facts else []),
        *(Section(title, [table]) for title, table in sections if table.rows),
    ]


def _facts(changes: Changes) -> Iterator[str]:
    scores = changes.scores
    lists = {
        _("Weights differ for: {names}."): changes.reweighed,
        _("Goalposts differ for: {names}."): changes.moved_goalposts,
        _("Only in the first run: {names}."): scores["institution"][scores["score_after"].isna()],
        _("Only in the second run: {names}."): scores["institution"][scores["score_before"].isna()],
    }
    yield from (
        text.format(names=listed(list(names), 30)) for text, names in lists.items() if len(names)
    )
    if changes.cutoffs_differ:
        yield _("The grades' cut-offs differ.")


def _scores(rows: pd.DataFrame) -> Table:
    columns = [_("Institution code"), _("Before"), _("After"), _("Change")]
    columns += [_("From data"), _("From weights"), _("From goalposts")]
    parts = rows[["institution", "score_before", "score_after", "change", *CAUSES]].to_numpy()
    cells = [[who, figure(a), figure(b), *(f"{n:+.2f}" for n in why)] for who, a, b, *why in parts]
    return Table(columns, cells)


def _moves(rows: pd.DataFrame, what: str) -> Table:
    parts = rows[["institution", "name", f"{what}_before", f"{what}_after"]].to_numpy()
    cells = [[who, name, *(_(str(end)) or "–" for end in ends)] for who, name, *ends in parts]
    return Table([_("Institution code"), _("Institution"), _("Before"), _("After")], cells, "l")


def _figures(rows: pd.DataFrame) -> Table:
    """A value may change while its figure does not, when what it is divided by changes."""
    columns = [_("Institution code"), _("Indicator"), _("Figure before"), _("Figure after")]
    columns += [_("Value before"), _("Value after")]
    cells = [
        [who, code, *map(amount, rest)] for who, code, *rest in rows[:_FIGURES_SHOWN].to_numpy()
    ]
    cut = _("The first {count} of {total:,}.", count=_FIGURES_SHOWN, total=len(rows))
    return Table(columns, cells, "llr", cut if len(rows) > len(cells) else "")
