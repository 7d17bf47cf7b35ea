"""The console's blueprint. Each module in `pages/` that defines `blueprint` adds its pages."""

from importlib import import_module
from pathlib import Path

from apiflask import APIBlueprint
from flask import Response, send_file
from jinja2 import FileSystemLoader

from entreval_jobs.discovery import summaries
from entreval_jobs.reports.html import STYLESHEET, TEMPLATES
from entreval_services.console import failures, pages, templating, visitors

blueprint = APIBlueprint(
    "console", __name__, enable_openapi=False, static_folder="static", static_url_path="/assets"
)
blueprint.jinja_loader = FileSystemLoader([Path(__file__).with_name("templates"), TEMPLATES])
blueprint.record_once(lambda state: templating.equip(state.app.jinja_env))
blueprint.before_request(visitors.admit)
blueprint.teardown_app_request(visitors.see_off)
blueprint.register_error_handler(Exception, failures.error_page)
blueprint.before_app_request(failures.unknown_address)

for _name in summaries(pages):
    blueprint.register_blueprint(import_module(f"{pages.__name__}.{_name}").blueprint)


@blueprint.get("/assets/report.css")
def report_style() -> Response:
    return send_file(STYLESHEET)
