"""Writing small studies for tests, and reading results without entreval's own reader."""

import csv
import inspect

import pytest

import entreval

SCHEME = """
    code,parent,name,weight,worst,best
    a,,Alpha,60,0,100
    b,,Beta,40,0,10
"""
INDICATORS = """
    institution,a,b
    U1,50,5
    U2,80,2
    U3,100,10
"""


def write_study(folder, toml=None, **tables):
    """A study of these tables, as indented CSV text; the scheme and indicators have defaults."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in ({"scheme": SCHEME, "indicators": INDICATORS} | tables).items():
        if text is not None:
            (folder / f"{name}.csv").write_text(inspect.cleandoc(text) + "\n", encoding="utf-8")
    if toml is not None:
        (folder / "study.toml").write_text(inspect.cleandoc(toml), encoding="utf-8")
    return folder


def column(evaluation, name="score"):
    return evaluation.scores.set_index("institution")[name].to_dict()


def scores(study, **options):
    return column(entreval.evaluate(study, draws=0, **options))


def refusal(study, **options):
    with pytest.raises(entreval.InputError) as caught:
        entreval.evaluate(study, draws=0, **options)
    return str(caught.value)


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def set_figure(study, institution, code, value, year="2025"):
    """Change one figure in a copy of the example."""
    rows = read_rows(study / "indicators.csv")
    (row,) = (r for r in rows if (r["institution"], r["year"]) == (institution, year))
    row[code] = value
    write_rows(study / "indicators.csv", rows)
