"""Writing one university's report. It needs no table library, so a worker starts quickly."""

from collections.abc import Sequence

from entreval.scoring.profiles import Profile
from entreval_jobs.kinds.evaluate import EvaluateParams, profile_name, report_name
from entreval_jobs.reports.document import Section
from entreval_jobs.reports.docx import write_docx
from entreval_jobs.reports.evaluation.university import university_report
from entreval_jobs.reports.html import write_html
from entreval_jobs.unit import Unit


def report(params: EvaluateParams, unit: Unit, joined: Sequence[Section] = ()) -> None:
    """`joined` are other jobs' sections on this university."""
    profile = Profile.model_validate_json(unit.earlier(profile_name(unit.key)).read_bytes())
    described = university_report(profile, joined)
    write_html(described, unit.output(report_name(unit.key, "html"), unit.key))
    write_docx(described, unit.output(report_name(unit.key, "docx"), unit.key))
