"""Every route of the console and the API, with who may use it. A new route needs a line here."""

from dataclasses import dataclass, field

VISITORS = ("nobody", "rival", "owner", "analyst", "admin")
"""The owner and the rival are universities. Whatever the address names is the owner's."""

# Whom each audience refuses, and how. 401 stands for the console's redirect to signing in, too.
ANYONE = {}
SIGNED_IN = {"nobody": 401}
OWNER = SIGNED_IN | {"rival": 404}
PROVINCE = SIGNED_IN | {"rival": 403, "owner": 403}
ADMIN = PROVINCE | {"analyst": 403}


@dataclass
class Route:
    """Text in `{braces}` is an attribute of the test's `World`, as is each part of the address
    that `parts` does not give. Whoever is not refused gets `status`, or else any success."""

    refuses: dict[str, int]
    parts: dict[str, str] = field(default_factory=dict)
    query: str = ""
    body: dict | None = None
    file: str | None = None
    status: int | None = None


_QUEUED = {"job_id": "{queued_job}"}
_SPARE_DATA = {"dataset_id": "{spare_dataset}"}
_SPARE_SCHEDULE = {"schedule_id": "{spare_schedule}"}
_SPARE_RETURN = {"return_id": "{spare_return}"}
_CLOSED = {"collection_id": "{closed_collection}"}
_OWN_PROFILE = {"name": "profiles/SYN001.json"}
_PAIR = "before={job_id}&after={job_id}"
_TIMING = {"cron": "0 6 * * *", "timezone": "UTC"}
_TREE = {"kind": "tree", "params": {"table": "{own_table}", "target": "mark"}}

CONSOLE = {
    "GET /assets/<filename>": Route(ANYONE, {"filename": "console.js"}),
    "GET /assets/report.css": Route(ANYONE),
    "GET /sign-in": Route(ANYONE),
    "POST /sign-in": Route(ANYONE, body={"token": "{token}"}),
    "GET /language/<code>": Route(ANYONE, {"code": "en"}),
    "POST /sign-out": Route(SIGNED_IN),
    "GET /": Route(SIGNED_IN),
    "POST /example": Route(PROVINCE),
    "GET /access": Route(ADMIN),
    "POST /access": Route(ADMIN, body={"role": "analyst"}),
    "POST /access/<token_id>/revoke": Route(ADMIN),
    "GET /audit": Route(ADMIN),
    "GET /operations": Route(PROVINCE),
    "GET /data": Route(SIGNED_IN),
    "POST /data": Route(SIGNED_IN, file="table_file"),
    "GET /data/blank-study.zip": Route(SIGNED_IN),
    "GET /data/<dataset_id>": Route(OWNER),
    "POST /data/<dataset_id>/delete": Route(OWNER, _SPARE_DATA),
    "GET /jobs": Route(SIGNED_IN),
    "GET /jobs/new": Route(SIGNED_IN),
    "GET /jobs/new/<kind>": Route(OWNER, {"kind": "tree"}, "table={dataset_id}"),
    "POST /jobs/new/<kind>": Route(
        OWNER, {"kind": "tree"}, "table={dataset_id}", {"target": "mark"}
    ),
    "GET /jobs/<job_id>": Route(OWNER),
    "GET /jobs/<job_id>/progress": Route(OWNER),
    "POST /jobs/<job_id>/cancel": Route(OWNER, _QUEUED),
    "POST /jobs/<job_id>/retry": Route(OWNER, status=409),
    "POST /jobs/<job_id>/delete": Route(OWNER, _QUEUED),
    "GET /jobs/<job_id>/ranking": Route(OWNER),
    "GET /jobs/<job_id>/ranking/points": Route(OWNER, query="institution=SYN001"),
    "GET /jobs/<job_id>/surveys/<kind>": Route(OWNER, {"kind": "mentality"}),
    "GET /jobs/<job_id>/tree": Route(OWNER),
    "GET /jobs/<job_id>/recommendations": Route(OWNER, query="student={student}"),
    "GET /jobs/<job_id>/recommendations/new": Route(OWNER, query="institution=SYN001"),
    "POST /jobs/<job_id>/recommendations/new": Route(OWNER, query="institution=SYN001"),
    "POST /jobs/<job_id>/recommendations/<choice>": Route(OWNER, {"choice": "opt-in"}, "student=s"),
    "GET /jobs/<job_id>/files": Route(OWNER),
    "GET /jobs/<job_id>/files/<name>": Route(OWNER),
    "GET /jobs/<job_id>/archive": Route(OWNER),
    "GET /jobs/<job_id>/publish": Route(PROVINCE, {"job_id": "{draft}"}),
    "POST /jobs/<job_id>/publish": Route(PROVINCE, {"job_id": "{draft}"}, status=409),
    "GET /compare": Route(OWNER, query=_PAIR),
    "GET /schedules": Route(SIGNED_IN),
    "GET /schedules/new": Route(SIGNED_IN),
    "GET /schedules/new/<kind>": Route(OWNER, {"kind": "tree"}, "table={dataset_id}"),
    "POST /schedules/new/<kind>": Route(
        SIGNED_IN, {"kind": "tree"}, "table={own_table}", {"target": "mark", **_TIMING}
    ),
    "POST /schedules/<schedule_id>/<action>": Route(OWNER, {"action": "pause"}),
    "POST /schedules/<schedule_id>/delete": Route(OWNER, _SPARE_SCHEDULE),
    "GET /returns": Route(SIGNED_IN),
    "POST /returns": Route(PROVINCE, body={"study": "{study}"}),
    "GET /returns/<collection_id>": Route(SIGNED_IN),
    "POST /returns/<collection_id>": Route(SIGNED_IN | {"rival": 422}, file="return_file"),
    "GET /returns/<collection_id>/form": Route(OWNER, query="institution=SYN001"),
    "GET /returns/files/<return_id>": Route(OWNER),
    "POST /returns/<collection_id>/files/<return_id>/withdraw": Route(PROVINCE, _SPARE_RETURN),
    "POST /returns/<collection_id>/<action>": Route(PROVINCE, {"action": "open"}),
    "POST /returns/<collection_id>/delete": Route(PROVINCE, _CLOSED),
    "GET /editions": Route(SIGNED_IN),
    "GET /editions/<edition_id>": Route(SIGNED_IN),
    "POST /editions/<edition_id>": Route(PROVINCE),
    "GET /editions/<edition_id>/files/<name>": Route(OWNER, _OWN_PROFILE),
    "GET /editions/<edition_id>/archive": Route(SIGNED_IN),
}

OUTSIDE = {
    "GET /healthz": Route(ANYONE),
    "GET /readyz": Route(ANYONE),
    "GET /metrics": Route(ANYONE),
    "GET /openapi.json": Route(ANYONE),
    "GET /docs": Route(ANYONE),
    "GET /docs/start.js": Route(ANYONE),
    "GET /docs/assets/<filename>": Route(ANYONE, {"filename": "swagger-ui.css"}),
    "GET /static/<filename>": Route(ANYONE, {"filename": "anything"}, status=404),
}

_API = {
    "GET /me": Route(SIGNED_IN),
    "POST /tokens": Route(ADMIN, body={"role": "analyst"}),
    "GET /tokens": Route(ADMIN),
    "DELETE /tokens/<token_id>": Route(ADMIN),
    "GET /audit": Route(ADMIN),
    "GET /status": Route(PROVINCE),
    "POST /datasets": Route(SIGNED_IN, file="table_file"),
    "GET /datasets": Route(SIGNED_IN),
    "GET /datasets/<dataset_id>": Route(OWNER),
    "DELETE /datasets/<dataset_id>": Route(OWNER, _SPARE_DATA),
    "GET /kinds": Route(SIGNED_IN),
    "POST /jobs": Route(SIGNED_IN, body=_TREE),
    "GET /jobs": Route(SIGNED_IN),
    "GET /jobs/<job_id>": Route(OWNER),
    "GET /jobs/<job_id>/progress": Route(OWNER),
    "GET /jobs/<job_id>/units": Route(OWNER),
    "POST /jobs/<job_id>/cancel": Route(OWNER, _QUEUED),
    "POST /jobs/<job_id>/retry": Route(OWNER, status=409),
    "DELETE /jobs/<job_id>": Route(OWNER, _QUEUED),
    "GET /jobs/<job_id>/result": Route(OWNER),
    "GET /jobs/<job_id>/files": Route(OWNER),
    "GET /jobs/<job_id>/files/<name>": Route(OWNER),
    "GET /jobs/<job_id>/archive": Route(OWNER),
    "GET /jobs/<job_id>/ranking": Route(OWNER),
    "GET /jobs/<job_id>/points": Route(OWNER, query="institution=SYN001"),
    "GET /jobs/<job_id>/recommendations/<student>": Route(OWNER),
    "POST /jobs/<job_id>/recommendations": Route(OWNER, body={"institution": "SYN001"}),
    "GET /jobs/<job_id>/student-attributes": Route(OWNER, query="institution=SYN001"),
    **{
        f"{method} /{path}/<student>": Route(
            SIGNED_IN | {"rival": 403}, {"student": path}, "institution=SYN001"
        )
        for method in ("PUT", "DELETE")
        for path in ("opt-outs", "students")
    },
    "POST /schedules": Route(SIGNED_IN, body=_TREE | _TIMING),
    "GET /schedules": Route(SIGNED_IN),
    "GET /schedules/<schedule_id>": Route(OWNER),
    "POST /schedules/<schedule_id>/pause": Route(OWNER),
    "POST /schedules/<schedule_id>/resume": Route(OWNER),
    "DELETE /schedules/<schedule_id>": Route(OWNER, _SPARE_SCHEDULE),
    "POST /collections": Route(PROVINCE, body={"study": "{study}"}),
    "GET /collections": Route(SIGNED_IN),
    "GET /collections/<collection_id>": Route(SIGNED_IN),
    "PATCH /collections/<collection_id>": Route(PROVINCE, body={"open": True}),
    "DELETE /collections/<collection_id>": Route(PROVINCE, _CLOSED),
    "GET /collections/<collection_id>/form": Route(OWNER, query="institution=SYN001"),
    "POST /collections/<collection_id>/returns": Route(
        SIGNED_IN | {"rival": 422}, file="return_file"
    ),
    "GET /collections/<collection_id>/returns": Route(SIGNED_IN),
    "GET /returns/<return_id>/file": Route(OWNER),
    "DELETE /returns/<return_id>": Route(PROVINCE, _SPARE_RETURN),
    "POST /editions": Route(PROVINCE, body={"job": "{draft}"}, status=409),
    "GET /editions": Route(SIGNED_IN),
    "GET /editions/<edition_id>": Route(SIGNED_IN),
    "GET /editions/<edition_id>/files": Route(SIGNED_IN),
    "GET /editions/<edition_id>/files/<name>": Route(OWNER, _OWN_PROFILE),
    "GET /editions/<edition_id>/archive": Route(SIGNED_IN),
    "GET /editions/<edition_id>/reports/<institution>": Route(OWNER, {"institution": "SYN001"}),
    "GET /editions/<edition_id>/replay": Route(PROVINCE),
    "GET /diff": Route(OWNER, query=_PAIR),
}
API = {name.replace(" ", " /api/v1"): route for name, route in _API.items()}
ROUTES = CONSOLE | OUTSIDE | API
