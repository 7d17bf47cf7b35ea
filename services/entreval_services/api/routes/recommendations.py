"""Students' lists of courses, and students' choices about them."""

from entreval_jobs.service import recommendations, student_choices
from entreval_jobs.service.recommendations import (
    Attributes,
    ListWanted,
    NewStudent,
    Recommendations,
)
from entreval_jobs.service.student_choices import Whose
from entreval_services.api.requests import api_blueprint, caller, service

blueprint = api_blueprint("recommendations")


@blueprint.get("/jobs/<job_id>/recommendations/<path:student>")
@blueprint.input(ListWanted, location="query", arg_name="wanted")
@blueprint.output(Recommendations)
def for_student(job_id: str, student: str, wanted: ListWanted) -> Recommendations:
    """Give a student's courses, each with its reason"""
    return recommendations.list_for_student(service(), caller(), job_id, student, wanted)


@blueprint.post("/jobs/<job_id>/recommendations")
@blueprint.input(NewStudent, arg_name="wanted")
@blueprint.output(Recommendations)
def for_new_student(job_id: str, wanted: NewStudent) -> Recommendations:
    """Give a new student's courses, from attributes alone"""
    return recommendations.list_for_new_student(service(), caller(), job_id, wanted)


@blueprint.get("/jobs/<job_id>/student-attributes")
@blueprint.input(Whose, location="query", arg_name="whose")
@blueprint.output(Attributes)
def attributes(job_id: str, whose: Whose) -> Attributes:
    """List the attributes that place a new student"""
    return recommendations.attributes_of(service(), caller(), job_id, whose)


@blueprint.put("/opt-outs/<path:student>")
@blueprint.input(Whose, location="query", arg_name="whose")
@blueprint.output({}, 204)
def opt_out(student: str, whose: Whose) -> str:
    """Stop personalising a student's courses"""
    student_choices.opt_out(service(), caller(), student, whose)
    return ""


@blueprint.delete("/opt-outs/<path:student>")
@blueprint.input(Whose, location="query", arg_name="whose")
@blueprint.output({}, 204)
def opt_in(student: str, whose: Whose) -> str:
    """Personalise a student's courses again"""
    student_choices.opt_in(service(), caller(), student, whose)
    return ""


@blueprint.delete("/students/<path:student>")
@blueprint.input(Whose, location="query", arg_name="whose")
@blueprint.output({}, 204)
def delete_student(student: str, whose: Whose) -> str:
    """Delete a student from the cache and from every later model"""
    student_choices.delete_student(service(), caller(), student, whose)
    return ""


@blueprint.put("/students/<path:student>")
@blueprint.input(Whose, location="query", arg_name="whose")
@blueprint.output({}, 204)
def restore_student(student: str, whose: Whose) -> str:
    """Undo a student's deletion"""
    student_choices.restore_student(service(), caller(), student, whose)
    return ""
