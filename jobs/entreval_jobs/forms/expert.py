"""An expert's form: a row for each pair to compare, or for each indicator to rate."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from entreval.language import N_, _
from entreval.study.model import Study
from entreval.study.scheme import Node, families
from entreval.weights.group import Ratings
from entreval_jobs.reports.document import text_width
from entreval_jobs.reports.palette import WARN_WASH
from entreval_jobs.reports.xlsx import HEADER_ROW, new_book

_STRENGTHS = {
    3: N_("{side} matters moderately more"),
    5: N_("{side} matters strongly more"),
    7: N_("{side} matters very strongly more"),
    9: N_("{side} matters extremely more"),
}
_BETWEEN = N_("{side} matters more (in between)")


def families_to_weigh(study: Study) -> list[list[Node]]:
    """The sets of siblings that the scheme gives no weights."""
    every = families(study.scheme.nodes[at] for at in study.scheme.written).values()
    return [nodes for nodes in every if len(nodes) > 1 and np.isnan(nodes[0].weight)]


def judgment_choices() -> list[str]:
    """Each begins with its ratio, and goes on in words, so that no spreadsheet sees a date."""

    def words(strength: int, side: str) -> str:
        return _(_STRENGTHS.get(strength, _BETWEEN), side=side)

    return [
        *(f"{n}:1 {words(n, 'A')}" for n in range(9, 1, -1)),
        "1:1 " + _("They matter equally"),
        *(f"1:{n} {words(n, 'B')}" for n in range(2, 10)),
    ]


def write_expert_form(study: Study, expert: str, path: Path, *, ratings: bool = False) -> None:
    """The form asks for ratings if told to, or if the panel's answers so far are ratings."""
    scheme, top = study.scheme, study.settings.importance_scale
    unweighed = families_to_weigh(study)
    choices: Sequence[str | int]
    if ratings or any(isinstance(answers, Ratings) for answers in study.panel.branches.values()):
        asked = [[node] for nodes in unweighed for node in nodes]
        widths = {_("Indicator code"): 44, _("Importance"): 14}
        line = _("Rate each from 1 (matters least) to {top} (matters most).", top=top)
        choices = range(1, top + 1)
    else:
        asked = [list(pair) for nodes in unweighed for pair in combinations(nodes, 2)]
        widths = {"A": 40, "B": 40, _("Value"): 36}
        line = _("For each pair, pick from the list which matters more, and by how much.")
        choices = judgment_choices()
    widths = {_("Expert"): max(10, text_width(expert) + 3), _("Within"): 34} | widths
    title = " · ".join(filter(None, (study.settings.title, expert)))
    with new_book(path, synthetic=study.settings.synthetic) as book:
        sheet = book.sheet(_("Judgments"), title, line, widths)
        answer = len(widths) - 1
        for row, nodes in enumerate(asked, HEADER_ROW + 1):
            parent = scheme.nodes[scheme.index[nodes[0].parent]]
            cells = [expert, parent.label, *(node.label for node in nodes)]
            sheet.set_row(row, 33 if max(map(text_width, cells)) > 38 else 20)
            for column, cell in enumerate(cells):
                sheet.write_string(row, column, cell, book.cell(text_wrap=True, indent=1))
            sheet.write_blank(
                row, answer, None, book.cell(bg_color=WARN_WASH, locked=False, num_format="@")
            )
        listing = book.workbook.add_worksheet("choices")
        listing.write_column(0, 0, choices)
        listing.hide()
        validation = {
            "validate": "list",
            "source": f"=choices!$A$1:$A${len(choices)}",
            "error_message": _("Pick from the list."),
        }
        sheet.data_validation(HEADER_ROW + 1, answer, HEADER_ROW + len(asked), answer, validation)
        sheet.protect(options={"format_columns": True, "format_rows": True})
