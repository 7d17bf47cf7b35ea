"""Swagger UI, served from this host so that it works with no internet."""

from pathlib import Path

import flask_swagger_ui
from flask import Blueprint, Response, render_template, url_for

blueprint = Blueprint(
    "docs",
    __name__,
    static_folder=Path(flask_swagger_ui.__file__).with_name("dist"),
    static_url_path="/docs/assets",
)
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "frame-ancestors 'none'"
)


@blueprint.get("/docs")
def page() -> Response:
    return Response(render_template("docs.html"), headers={"Content-Security-Policy": _POLICY})


@blueprint.get("/docs/start.js")
def start() -> Response:
    spec = url_for("openapi.spec")
    script = f'SwaggerUIBundle({{url: "{spec}", dom_id: "#api", validatorUrl: null}});'
    return Response(script, mimetype="text/javascript")
