"""A report as one HTML file that loads nothing and runs no script."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

import entreval
from entreval.language import _, current_language
from entreval_jobs.reports.document import Block, Report

TEMPLATES = Path(__file__).parent / "templates"
STYLESHEET = TEMPLATES / "report.css"


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["kind"] = lambda value: type(value).__name__
    environment.globals["_"] = _
    return environment


def blocks_html(blocks: Sequence[Block], level: int = 2) -> Markup:
    """Blocks for a page that has the stylesheet; their sections' headings start at `level`."""
    return Markup(_templates().get_template("blocks.html").module.render(blocks, level))  # type: ignore[attr-defined]


def page_html(report: Report) -> str:
    page = _templates().get_template("report.html")
    return page.render(
        report=report,
        body=blocks_html(report.blocks),
        language={"en": "en", "zh": "zh-Hans"}[current_language()],
        version=entreval.__version__,
    )


def write_html(report: Report, path: Path) -> None:
    path.write_text(page_html(report), encoding="utf-8", newline="\n")
