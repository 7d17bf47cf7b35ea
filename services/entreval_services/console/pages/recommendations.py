"""A student's courses, a new student's, and a student's choices about them."""

from flask import Blueprint, request

from entreval.language import _
from entreval_jobs.service import recommendations, student_choices
from entreval_jobs.service.recommendations import ListWanted, NewStudent
from entreval_jobs.service.refusals import Deleted, NotFound
from entreval_jobs.service.student_choices import Whose
from entreval_services.api.requests import caller, service
from entreval_services.console.failures import Attempt
from entreval_services.console.fields import Field
from entreval_services.console.rendering import FORM, Answer, asked, go, page
from entreval_services.console.subjects import Subject, subject_of

blueprint = Blueprint("recommendations", __name__, url_prefix="/jobs/<job_id>/recommendations")

_CHOICES = {
    "opt-out": student_choices.opt_out,
    "opt-in": student_choices.opt_in,
    "delete": student_choices.delete_student,
    "restore": student_choices.restore_student,
}


def _recommending(job_id: str) -> Subject:
    subject = subject_of(job_id)
    if subject.folder_of("recommend") is None:
        raise NotFound(_("This job trained no recommender."))
    return subject


@blueprint.get("")
def student(job_id: str) -> Answer:
    subject, student, courses = _recommending(job_id), request.args.get("student", "").strip(), None
    with Attempt(absence=True) as attempt:
        if student:
            wanted = asked(ListWanted)
            courses = recommendations.list_for_student(service(), caller(), job_id, student, wanted)
    deleted = isinstance(attempt.refusal, Deleted)
    return page("student", attempt, subject=subject, courses=courses, deleted=deleted)


@blueprint.route("/new", methods=FORM)
def newcomer(job_id: str) -> Answer:
    subject, fields, courses = _recommending(job_id), None, None
    with Attempt(absence=True) as attempt:
        known = recommendations.attributes_of(service(), caller(), job_id, asked(Whose)).items
        fields = {
            one.name: Field(
                f"attribute-{at}",
                one.name,
                control="one" if one.values else "number",
                choices={value: value for value in one.values or ()},
                limits={"step": "any"},
            )
            for at, one in enumerate(known)
        }
        if request.method == "POST":
            given = {name: text for name, one in fields.items() if (text := one.read(request.form))}
            wanted = asked(NewStudent, attributes=given)
            courses = recommendations.list_for_new_student(service(), caller(), job_id, wanted)
    if fields is None and "institution" not in request.args:
        attempt = Attempt()  # the page asks for the university, and has refused nothing yet
    return page("newcomer", attempt, subject=subject, fields=fields, courses=courses)


@blueprint.post('/<any("opt-out", "opt-in", delete, restore):choice>')
def choose(job_id: str, choice: str) -> Answer:
    _recommending(job_id)
    student, whose = request.args.get("student", ""), asked(Whose)
    _CHOICES[choice](service(), caller(), student, whose)
    values = {"student": student, "institution": whose.institution}
    return go("recommendations.student", job_id=job_id, **values)
