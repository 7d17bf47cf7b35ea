"""Every route under the API's prefix, with the operation that answers it."""

from functools import partial

from entreval_jobs.service import (
    audit,
    collections,
    comparisons,
    datasets,
    deleting,
    editions,
    jobs,
    monitoring,
    outputs,
    recommendations,
    returns,
    schedules,
    student_choices,
    tokens,
)
from entreval_services.api import adapters
from entreval_services.api.exposing import Route

_File, _Zip = partial(Route, media_type="*/*"), partial(Route, media_type="application/zip")
_DATASET, _JOB, _SCHEDULE = "/datasets/<dataset_id>", "/jobs/<job_id>", "/schedules/<schedule_id>"
_COLLECTION, _EDITION = "/collections/<collection_id>", "/editions/<edition_id>"
_OPT_OUT, _STUDENT = "/opt-outs/<path:student>", "/students/<path:student>"
_pause, _resume = (partial(schedules.set_paused, paused=paused) for paused in (True, False))

_DATASETS = [
    Route("POST /datasets", adapters.upload, "Upload and check a data set", 201, located=True),
    Route("GET /datasets", datasets.list_datasets, "List data sets, newest first"),
    Route(f"GET {_DATASET}", datasets.get_dataset, "Describe a data set"),
    Route(f"DELETE {_DATASET}", deleting.delete_dataset, "Delete it, with the jobs that read it"),
]
_JOBS = [
    Route("GET /kinds", adapters.kinds, "List the kinds of job, with their parameters' schemas"),
    Route("POST /jobs", adapters.submit, "Submit a job", 202, located=True),
    Route("GET /jobs", jobs.list_jobs, "List jobs, newest first"),
    Route(f"GET {_JOB}", jobs.get_job, "Give a job's status, progress and failures"),
    Route(f"DELETE {_JOB}", deleting.delete_job, "Delete a job, with its files"),
    Route(f"GET {_JOB}/progress", jobs.break_down, "Count its units by stage and by university"),
    Route(f"GET {_JOB}/units", jobs.list_units, "List a job's units, in order"),
    Route(f"POST {_JOB}/cancel", jobs.cancel_job, "Cancel a job"),
    Route(f"POST {_JOB}/retry", jobs.retry_job, "Run a failed job's lost units again", 202),
]
_RESULTS = [
    Route(f"GET {_JOB}/result", adapters.result, "Give result.json", media_type="application/json"),
    Route(f"GET {_JOB}/files", outputs.list_files, "List a job's files"),
    _File(f"GET {_JOB}/files/<path:name>", adapters.job_file, "Download one of a job's files"),
    _Zip(f"GET {_JOB}/archive", adapters.job_archive, "Download all of a job's files"),
    Route(f"GET {_JOB}/ranking", adapters.ranking, "Give the ranking, sorted and filtered"),
    Route(f"GET {_JOB}/points", adapters.points, "Break a score, or one branch, into points"),
]
_SCHEDULES = [
    Route("POST /schedules", schedules.create_schedule, "Create a schedule", 201, located=True),
    Route("GET /schedules", schedules.list_schedules, "List schedules, each with its next runs"),
    Route(f"GET {_SCHEDULE}", schedules.get_schedule, "Describe a schedule"),
    Route(f"POST {_SCHEDULE}/pause", _pause, "Pause a schedule"),
    Route(f"POST {_SCHEDULE}/resume", _resume, "Resume a schedule from its next time"),
    Route(f"DELETE {_SCHEDULE}", schedules.delete_schedule, "Delete a schedule; its jobs stay"),
]
_COLLECTIONS = [
    Route("POST /collections", collections.open_collection, "Open a study's year for returns", 201),
    Route("GET /collections", collections.list_collections, "List collections, newest first"),
    Route(f"GET {_COLLECTION}", collections.get_collection, "Show who has answered, and who not"),
    Route(f"PATCH {_COLLECTION}", collections.set_collection_open, "Close it, or open it again"),
    Route(f"DELETE {_COLLECTION}", deleting.delete_collection, "Delete it, with its returns"),
    _File(f"GET {_COLLECTION}/form", adapters.blank_form, "Download a workbook to fill in"),
    Route(f"POST {_COLLECTION}/returns", adapters.send_return, "Send and check a filled form", 201),
    Route(f"GET {_COLLECTION}/returns", returns.list_returns, "List every return, newest first"),
    _File("GET /returns/<return_id>/file", adapters.return_file, "Download a return as it came"),
    Route("DELETE /returns/<return_id>", returns.withdraw_return, "Withdraw a return"),
]
_EDITIONS = [
    Route("POST /editions", editions.publish, "Publish a job, for good", 201, located=True),
    Route("GET /editions", editions.list_editions, "List editions, newest first"),
    Route(f"GET {_EDITION}", editions.get_edition, "Describe an edition"),
    Route(f"GET {_EDITION}/files", editions.list_edition_files, "List the caller's files in it"),
    _File(f"GET {_EDITION}/files/<path:name>", adapters.edition_file, "Download one of its files"),
    _Zip(f"GET {_EDITION}/archive", adapters.edition_archive, "Download the caller's files in it"),
    Route(
        f"GET {_EDITION}/reports/<path:institution>",
        adapters.report,
        "Read one university's report",
        media_type="text/html",
    ),
    Route(f"GET {_EDITION}/replay", editions.replay_edition, "Check its hashes and its scores"),
    Route("GET /diff", comparisons.difference, "Split changes into data, weights and goalposts"),
]
_RECOMMENDATIONS = [
    Route(
        f"GET {_JOB}/recommendations/<path:student>",
        recommendations.list_for_student,
        "Give a student's courses, each with its reason",
    ),
    Route(
        f"POST {_JOB}/recommendations",
        recommendations.list_for_new_student,
        "Give a new student's courses, from attributes alone",
    ),
    Route(f"GET {_JOB}/student-attributes", recommendations.attributes_of, "List the attributes"),
    Route(f"PUT {_OPT_OUT}", student_choices.opt_out, "Stop personalising a student's courses"),
    Route(f"DELETE {_OPT_OUT}", student_choices.opt_in, "Personalise a student's courses again"),
    Route(f"DELETE {_STUDENT}", student_choices.delete_student, "Leave a student out of results"),
    Route(f"PUT {_STUDENT}", student_choices.restore_student, "Undo a student's deletion"),
]
_ADMINISTRATION = [
    Route("GET /me", adapters.me, "Say whose token this is"),
    Route("POST /tokens", tokens.create_token, "Create a token (admin)", 201),
    Route("GET /tokens", tokens.list_tokens, "List tokens, without their secrets (admin)"),
    Route("DELETE /tokens/<token_id>", tokens.revoke_token, "Revoke a token (admin, or holder)"),
    Route("GET /audit", audit.list_entries, "List who did what, newest first (admin)"),
    Route("GET /status", monitoring.overview, "Give queues, workers and failures (admin, analyst)"),
]
SECTIONS = {
    "datasets": _DATASETS,
    "jobs": _JOBS,
    "results": _RESULTS,
    "schedules": _SCHEDULES,
    "collections": _COLLECTIONS,
    "editions": _EDITIONS,
    "recommendations": _RECOMMENDATIONS,
    "administration": _ADMINISTRATION,
}
