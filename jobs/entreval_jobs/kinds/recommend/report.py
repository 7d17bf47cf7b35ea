"""The reports: one model's, and the province's when each university has its own."""

from collections.abc import Mapping, Sequence

from entreval.language import N_, _
from entreval.privacy import FEWEST_STUDENTS, withholding_rule
from entreval.recommend.comparison import NEIGHBOUR_COUNTS
from entreval_jobs.kinds.recommend.findings import Findings
from entreval_jobs.reports import charts
from entreval_jobs.reports.document import (
    Bar,
    Block,
    Bullets,
    Cell,
    Chart,
    Facts,
    Note,
    Section,
    Table,
    Text,
    figure,
    percent,
)

_METHODS = {
    "auto": N_("Auto"),
    "user-cf": N_("User CF"),
    "attribute-cf": N_("Attribute-weighted CF"),
    "mf": N_("Matrix factorisation"),
    "kmeans-cf": N_("K-means CF"),
    "ga-kmeans-cf": N_("GA-K-means CF"),
    "bias-only": N_("Bias only"),
    "most-popular": N_("Most popular"),
}
_MEASURES = {
    "mae": N_("MAE"),
    "rmse": N_("RMSE"),
    "precision": N_("Precision@10"),
    "recall": N_("Recall@10"),
    "ndcg": N_("nDCG@10"),
    "coverage": N_("Coverage"),
}
_BASES = {
    "history": N_("The student's own courses and ratings"),
    "attributes": N_("Students with similar attributes"),
    "fallback": N_("Popularity"),
}
_FEEDBACK = {
    "ratings": N_("Ratings"),
    "likes": N_("Likes and dislikes"),
    "enrolments": N_("Enrolments"),
}


def _students(count: int | None) -> str:
    return f"< {FEWEST_STUDENTS}" if count is None else figure(count, 0)


def model_blocks(found: Findings) -> list[Block]:
    facts = [
        (_("Students"), figure(found["students"], 0)),
        (_(_FEEDBACK[found["feedback"]]), figure(found["ratings"], 0)),
        (_("Courses on offer"), figure(found["courses"], 0)),
        (_("Courses on some list"), figure(found["courses_listed"], 0)),
        (_("Method"), _(_METHODS[found["method"]])),
    ]
    notes = [Note(note) for note in found["notes"]]
    return [Facts(facts), *notes, _lists(found), _new_students(found), *_comparison(found)]


def _lists(found: Findings) -> Section:
    rules = _(
        "Each student has up to {top} courses in recommendations.csv, each with its reason. No "
        "list holds a course that the student has taken, that is withdrawn, or whose "
        "prerequisites they lack. Withdrawn courses: {withdrawn:,}. New courses: {new:,}. "
        "Students who opted out: {out}.",
        top=found["top"],
        withdrawn=found["withdrawn"],
        new=found["new_courses"],
        out=_students(found["opted_out"]),
    )
    rows: list[list[Cell]] = [
        [
            _(_BASES[basis]),
            _("Withheld") if count is None else Bar(figure(count, 0), count / found["students"]),
        ]
        for basis, count in found["basis"].items()
    ]
    blocks: list[Block] = [
        Text(rules),
        Table([_("The first course rests on"), _("Students")], rows, "ll"),
    ]
    if None in found["basis"].values():
        blocks.append(Text(withholding_rule()))
    if most := found["most_listed"]:
        # Bars in a table: drawing a chart takes as long as training a university's model.
        rows = [
            [
                row["course"] if row["name"] == row["course"] else f"{row['course']} {row['name']}",
                Bar(figure(row["students"], 0), row["students"] / most[0]["students"]),
            ]
            for row in most
        ]
        caption = _("The courses that are on the most lists")
        blocks.append(Table([_("Course"), _("Students")], rows, "ll", caption))
    return Section(_("The lists"), blocks)


def _new_students(found: Findings) -> Section:
    if not found["cohorts"]:
        text = _(
            "A new student gets the most popular courses, and is told so. Either no attributes "
            "were given, or none foretold students' courses better than chance would."
        )
        return Section(_("New students"), [Text(text)])
    text = _(
        "A new student gets the courses of the cluster nearest to their attributes. These "
        "attributes foretold students' courses, strongest first: {attributes}.",
        attributes=", ".join(found["attributes"]),
    )
    rows = [
        [*cohort["profile"].values(), _students(cohort["students"]), "; ".join(cohort["courses"])]
        for cohort in found["cohorts"]
    ]
    columns = [*found["attributes"], _("Students"), _("A new member's first courses")]
    table = Table(columns, rows, "l" * len(found["attributes"]) + "rl", _("The largest clusters"))
    return Section(_("New students"), [Text(text), table])


def _comparison(found: Findings) -> list[Block]:
    rows = found.get("comparison", [])
    known, new = ([row for row in rows if row["students"] == kind] for kind in ("known", "new"))
    sections: list[Block] = []
    if known:
        text = _(
            "Each method learned from 70% of the records, and was tested on the other 30% for "
            "{count:,} students. Lower is better for MAE and RMSE, and higher for the rest. A "
            "held-out course is a hit if it was rated in the top 30% of the scale. The CF methods "
            "rank by predicted rating, and are shown at their best number of neighbours.",
            count=known[0]["tested"],
        )
        drawn = [name for name in ("mae", "precision", "ndcg") if known[0][name] is not None]
        blocks: list[Block] = [
            Text(text),
            _measures(_best_of_each(known)),
            *(_by_neighbours(known, m) for m in drawn),
        ]
        sections.append(Section(_("The methods compared"), blocks))
    if new:
        text = _(
            "All the records of 30% of the students were held out, and {count:,} of those students "
            "were served from their attributes alone.",
            count=new[0]["tested"],
        )
        sections.append(
            Section(_("The methods compared on new students"), [Text(text), _measures(new)])
        )
    return sections


def _best_of_each(rows: Sequence[Findings]) -> list[Findings]:
    """Each method's row with the least error; without errors, that with the best lists."""
    best: dict[str, Findings] = {}
    for row in sorted(rows, key=lambda row: (row["rmse"] or 0, -(row["ndcg"] or 0))):
        best.setdefault(row["method"], row)
    return [best[method] for method in _METHODS if method in best]


def _measures(rows: Sequence[Findings]) -> Table:
    shown = [name for name in _MEASURES if any(row[name] is not None for row in rows)]
    cells = [
        [
            _(_METHODS[row["method"]]) + (f" ({row['neighbours']})" if row["neighbours"] else ""),
            *(percent(row[m]) if m == "coverage" else figure(row[m], 3) for m in shown),
        ]
        for row in rows
    ]
    return Table([_("Method"), *(_(_MEASURES[name]) for name in shown)], cells)


def _by_neighbours(rows: Sequence[Findings], measure: str) -> Chart:
    """A method without neighbours is a level line."""
    series = {}
    for method, label in _METHODS.items():
        values = [row[measure] for row in rows if row["method"] == method]
        if values and None not in values:
            series[_(label)] = (NEIGHBOUR_COUNTS, values * (len(NEIGHBOUR_COUNTS) // len(values)))
    name = _(_MEASURES[measure])
    caption = _("{measure} by the number of neighbours", measure=name)
    return charts.lines(series, x_axis=_("Neighbours"), y_axis=name, caption=caption, points=False)


def province_blocks(
    found: Findings, notes: Sequence[str], asides: Mapping[str, str]
) -> list[Block]:
    facts = [
        (_("Universities"), figure(len(found["universities"]), 0)),
        (_("Students"), figure(found["students"], 0)),
        (_("Records"), figure(found["ratings"], 0)),
        (_("Method"), _(_METHODS[found["method"]])),
    ]
    columns = [_("University"), _("Students"), _("Records"), _("Courses on some list")]
    rows = [
        [
            name,
            *(figure(own[key], 0) for key in ("students", "ratings", "courses_listed")),
            ", ".join(own["attributes"]) or _("Popularity"),
        ]
        for name, own in found["universities"].items()
    ]
    text = _("Each university's model learned from its own students alone, and has its own report.")
    table = Table([*columns, _("New students are served by")], rows, "lrrrl", dense=True)
    blocks: list[Block] = [Facts(facts), *map(Note, notes)]
    if asides:
        reasons = Bullets([f"{name}: {reason}" for name, reason in sorted(asides.items())])
        blocks.append(Section(_("Set aside"), [reasons]))
    return [*blocks, *_comparison(found), Section(_("Universities"), [Text(text), table])]
