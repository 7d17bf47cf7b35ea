"""What a model found: survey profiles, and a tree with its rules. The reports' blocks show them."""

import json
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from flask import Blueprint, request
from markupsafe import Markup

from entreval.language import _, current_language
from entreval_jobs import grouping
from entreval_jobs.reports.document import Block
from entreval_jobs.reports.html import blocks_html
from entreval_jobs.results import RESULT
from entreval_jobs.service.outputs import derived
from entreval_jobs.service.refusals import NotFound
from entreval_services.api.requests import caller, service
from entreval_services.console.rendering import Answer, page
from entreval_services.console.slices import slice_of
from entreval_services.console.subjects import Subject, subject_of

blueprint = Blueprint("results", __name__, url_prefix="/jobs/<job_id>")


def _stored(subject: Subject, kind: str, name: str) -> Path:
    folder = subject.folder_of(kind)
    if folder is None or folder + name not in subject.files:
        raise NotFound(_("This job wrote no such file."))
    return subject.files[folder + name]


def _drawn(subject: Subject, key: str, blocks: Callable[[], list[Block]]) -> Markup:
    """Charts are slow to draw, so a cluster keeps them in its cache."""
    key = f"console/{current_language()}/{key}"
    html = derived(
        service(), caller(), subject.job.id, key, lambda _files: blocks_html(blocks(), 3).encode()
    )
    return Markup(html.decode())


@blueprint.get("/surveys/<any(quality, mentality):kind>")
def survey(job_id: str, kind: str) -> Answer:
    subject, institution = subject_of(job_id), request.args.get("institution", "")
    result = json.loads(_stored(subject, kind, RESULT).read_bytes())
    findings = result["province"]
    if institution:
        name = f"{grouping.folder_of(institution)}/findings.json"
        findings = json.loads(_stored(subject, kind, name).read_bytes())
    report = import_module(f"entreval_jobs.kinds.{kind}.report")
    return page(
        "survey",
        subject=subject,
        result=result,
        institution=institution,
        universities=slice_of(result["universities"], lambda one: one["institution"]),
        profile=_drawn(subject, f"{kind}/{institution}", lambda: report.findings_blocks(findings)),
    )


@blueprint.get("/tree")
def tree(job_id: str) -> Answer:
    from entreval.trees.model import Model
    from entreval_jobs.kinds.tree import MODEL
    from entreval_jobs.kinds.tree.report import tree_blocks

    subject = subject_of(job_id)
    result = json.loads(_stored(subject, "tree", RESULT).read_bytes())
    model = _stored(subject, "tree", MODEL)
    return page(
        "tree",
        subject=subject,
        result=result,
        folder=subject.folder_of("tree"),
        own_folder=grouping.folder_of,
        universities=slice_of(result.get("universities", []), lambda one: one["institution"]),
        findings=_drawn(subject, "tree", lambda: tree_blocks(Model.load(model), result)),
    )
