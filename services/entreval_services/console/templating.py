"""Rendering a template, with the functions and filters that it may use."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from flask import Response, render_template, request
from jinja2 import Environment
from markupsafe import Markup

from entreval.language import _, current_language
from entreval.scoring.grades import GRADES
from entreval_jobs.reports import document
from entreval_jobs.reports.evaluation.wording import interval_meaning, interval_name, rank_range
from entreval_jobs.reports.html import blocks_html
from entreval_services.console import navigation, visitors, wording

_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def render(template: str, status: int, **values: Any) -> Response:
    text = render_template(f"console/{template}.html", **values)
    return Response(text, status, {"Content-Security-Policy": _POLICY})


def requery(**changes: Any) -> str:
    """This page with a changed query. None takes a field away."""
    query = request.args.to_dict() | {"done": None} | changes
    return "?" + urlencode({name: value for name, value in query.items() if value is not None})


def moment(when: datetime | None) -> Markup:
    """In UTC. The script puts it into the reader's own time zone."""
    if when is None:
        return Markup("–")
    when = when.astimezone(UTC)
    shown = when.strftime("%Y-%m-%d %H:%M UTC")
    return Markup('<time datetime="{}">{}</time>').format(when.isoformat("T", "seconds"), shown)


def size(count: int) -> str:
    for unit, each in (("GB", 2**30), ("MB", 2**20)):
        if count >= each:
            return f"{count / each:,.1f} {unit}"
    return f"{max(1, round(count / 2**10)):,} kB"


def equip(environment: Environment) -> None:
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.globals |= {
        "_": _,
        "language": current_language,
        "grades": GRADES,
        "csrf_token": visitors.csrf_token,
        "here": visitors.here,
        "menu": navigation.menu,
        "requery": requery,
        "wording": wording,
        "document": document,
        "interval_name": interval_name,
        "interval_meaning": interval_meaning,
        "rank_range": rank_range,
    }
    environment.filters |= {
        "kind": lambda value: type(value).__name__,
        "blocks": blocks_html,
        "moment": moment,
        "size": size,
        "grouped": "{:,}".format,
        "figure": document.figure,
        "amount": document.amount,
        "percent": document.percent,
    }
