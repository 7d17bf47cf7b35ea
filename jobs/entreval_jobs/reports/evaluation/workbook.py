"""`scores.xlsx`: the province's figures, for those who work in a spreadsheet."""

from pathlib import Path

from entreval.language import _
from entreval.scoring.evaluation import Evaluation
from entreval.scoring.flags import KIND_NAMES
from entreval.scoring.grades import GRADES
from entreval_jobs.reports.evaluation.weights import BASES
from entreval_jobs.reports.evaluation.wording import default_title, interval_name
from entreval_jobs.reports.palette import TONES
from entreval_jobs.reports.xlsx import HEADER_ROW, new_book

TEXT = "@"


def write_workbook(evaluation: Evaluation, path: Path) -> None:
    card = evaluation.card
    scheme, settings = card.study.scheme, card.study.settings
    title = " · ".join(filter(None, (settings.title or default_title(), card.year.label)))
    labels = {node.code: node.label for node in scheme.nodes}
    headings = {
        "institution": _("Institution code"),
        "name": _("Institution"),
        "group": _("Peer group"),
        "score": _("Score"),
        "grade": _("Grade"),
        "rank": _("Rank"),
        "rank_low": _("Best rank"),
        "rank_high": _("Worst rank"),
        "code": _("Indicator"),
        "local": _("Among siblings"),
        "global": _("Of the whole"),
        "basis": _("Weight from"),
        "figure": _("Figure"),
        "value": _("Value scored"),
        "weight": _("Weight"),
        "points": _("Points"),
        "source": _("Source"),
        "kind": _("Flag"),
        "detail": _("Detail"),
        "place": _("Where"),
    }
    words = {
        "code": labels,
        "grade": {grade: _(grade) for grade in GRADES},
        "basis": {basis: _(text) for basis, text in BASES.items()},
        "kind": {kind: _(text) for kind, text in KIND_NAMES.items()},
    }
    spread = evaluation.uncertainty
    ranks = (
        _("Best and worst rank: {name}", name=interval_name(spread.sensitivity)) if spread else ""
    )
    sheets = [
        (_("Scores"), ranks, evaluation.scores, [TEXT] * 3 + ["0.00", TEXT, "0", "0", "0", "0.00"]),
        (_("Weights"), "", evaluation.weights, [TEXT, "0.00%", "0.00%", TEXT]),
        (
            _("Points"),
            _("The indicators' points add up to the score."),
            evaluation.points,
            [TEXT, TEXT, "General", "General", "0.00", "0.00%", "0.00", TEXT],
        ),
        (_("Data flags"), "", evaluation.flag_table, [TEXT]),
    ]
    with new_book(path, synthetic=settings.synthetic) as book:
        for name, line, frame, formats in sheets:
            shown = frame.assign(
                **{c: frame[c].map(words[c]).where(frame[c] != "") for c in words if c in frame}
            )
            book.table(name, title, line, shown.rename(columns=labels | headings), formats)
        sheet = book.workbook.worksheets()[0]
        for row, grade in enumerate([] if card.provisional else card.grades[card.order].tolist()):
            fill, colour = TONES[grade]
            style = book.cell(bg_color=fill, font_color=colour, align="center")
            sheet.write_string(HEADER_ROW + 1 + row, 4, _(GRADES[grade]), style)
