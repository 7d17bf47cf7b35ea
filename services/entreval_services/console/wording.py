"""People's words for the service's names. A name that is not listed is shown as it is."""

import re
from pathlib import PurePosixPath

from entreval.language import N_, _
from entreval_jobs.service.refusals import OPTION

KINDS = {
    "evaluate": N_("Evaluation"),
    "province": N_("Whole province"),
    "quality": N_("Quality survey"),
    "mentality": N_("Mentality survey"),
    "tree": N_("Decision tree"),
    "cluster": N_("Student clusters"),
    "recommend": N_("Course recommendations"),
}
ROLES = {"admin": N_("Admin"), "analyst": N_("Analyst"), "university": N_("University")}

# Each has a sign and a tone beside its word, so that colour is never the only cue.
STATES = {
    "queued": (N_("Queued"), "○", 2),
    "waiting": (N_("Queued"), "○", 2),
    "running": (N_("Running"), "◐", 2),
    "succeeded": (N_("Finished"), "✓", 1),
    "done": (N_("Finished"), "✓", 1),
    "partial": (N_("Partly finished"), "!", 3),
    "set_aside": (N_("Set aside"), "!", 3),
    "refused": (N_("Bad data"), "✕", 4),
    "failed": (N_("Failed"), "✕", 4),
    "lost": (N_("Worker lost"), "✕", 4),
    "cancelled": (N_("Cancelled"), "–", 2),
    "active": (N_("Active"), "✓", 1),
    "paused": (N_("Paused"), "‖", 2),
    "revoked": (N_("Revoked"), "✕", 2),
    "expired": (N_("Expired"), "–", 2),
    "open": (N_("Open for returns"), "●", 1),
    "closed": (N_("Closed"), "–", 2),
    "answered": (N_("Answered"), "✓", 1),
    "missing": (N_("Not answered"), "!", 3),
    "current": (N_("In force"), "✓", 1),
    "replaced": (N_("Replaced"), "–", 2),
    "withheld": (N_("Withheld"), "!", 3),
    "up": (N_("Answering"), "✓", 1),
    "down": (N_("Not answering"), "✕", 4),
}
STAGES = {
    "score": N_("Scoring"),
    "reports": N_("Writing reports"),
    "summary": N_("Summing up"),
    "tree": N_("Learning the tree"),
    "train": N_("Training"),
    "check": N_("Checking the study"),
    "clusters": N_("Finding clusters"),
    "pool": N_("Training the pooled model"),
    "universities": N_("Training for each university"),
}
PARAMETERS = {
    "study": N_("Study"),
    "returns": N_("Returns"),
    "survey": N_("Survey"),
    "table": N_("Table"),
    "topics": N_("Topics"),
    "before": N_("Earlier survey"),
    "seed": N_("Random seed"),
    "language": N_("Report language"),
    "year": N_("Year"),
    "draws": N_("Draws"),
    "reports": N_("Reports for each university"),
    "target": N_("Outcome column"),
    "by": N_("University column"),
    "student": N_("Student column"),
    "wave": N_("Before-or-after column"),
    "positive": N_("Values that mean yes"),
    "cut": N_("Threshold for yes"),
    "points": N_("Scale points"),
    "reverse": N_("Reversed items"),
    "skip": N_("Codes for no answer"),
    "label": N_("Answer labels"),
    "drop": N_("Responses to leave out"),
    "synthetic": N_("Synthetic data"),
    "compare": N_("Compare methods"),
    "operator": N_("Fuzzy operator"),
    "hidden": N_("Hidden units"),
    "engine": N_("Engine"),
    "memory": N_("Memory limit"),
    "nominal": N_("Columns of categories"),
    "ignore": N_("Columns to leave out"),
    "criterion": N_("Splitting criterion"),
    "max_depth": N_("Greatest depth"),
    "min_leaf": N_("Fewest rows in a branch"),
    "prune": N_("Prune the tree"),
    "confidence": N_("Pruning confidence"),
    "raising": N_("Raise subtrees"),
    "exact_counts": N_("Show counts under 10"),
    "ratings": N_("Course ratings"),
    "students": N_("Student list"),
    "courses": N_("Course list"),
    "choices": N_("Students' choices"),
    "top": N_("Length of each list"),
    "student_column": N_("Student column"),
    "course_column": N_("Course column"),
    "rating_column": N_("Rating column"),
    "attributes": N_("Attributes to use"),
    "method": N_("Method"),
    "max_clusters": N_("Most clusters to try"),
    "holds": N_("What the table holds"),
    "neighbours": N_("Neighbours"),
    "similarity": N_("Similarity"),
    "neighbourhood": N_("Neighbourhood"),
    "clusters": N_("Number of clusters"),
    "accept_missing": N_("Publish without the missing data"),
    "accept_outdated": N_("Publish without the later changes"),
}
VALUES = {
    "en": "English",
    "zh": "中文",
    "auto": N_("Automatic"),
    "weighted-average": N_("Weighted average"),
    "gain_ratio": N_("Gain ratio"),
    "memory": N_("In memory"),
    "local": N_("In batches, on one machine"),
    "spark": "Spark",
    "straight-lining": N_("The same answer throughout"),
    "speeding": N_("Answered too fast"),
    "duplicates": N_("Repeated responses"),
}
FILES = {
    "report.html": N_("The report, for a browser"),
    "summary.docx": N_("The report, for Word"),
    "reports/*.html": N_("A university's report, for a browser"),
    "reports/*.docx": N_("A university's report, for Word"),
    "profiles/*.json": N_("A university's result, for programs"),
    "findings.json": N_("A university's result, for programs"),
    "result.json": N_("The findings, for programs"),
    "scores.*": N_("Scores and ranks"),
    "points.csv": N_("Points by indicator"),
    "weights.csv": N_("The weight of each indicator"),
    "flags.csv": N_("Data flags"),
    "trend.csv": N_("Scores over the years"),
    "grade_shares.csv": N_("How firm each grade is"),
    "influence.csv": N_("How much each expert matters"),
    "memberships.csv": N_("Fuzzy memberships of the grades"),
    "snapshot.zip": N_("What was scored, to run it again"),
    "respondents.csv": N_("Each respondent's scores"),
    "recommendations.csv": N_("Every student's courses"),
    "students.parquet": N_("Each student's university"),
    "clusters.csv": N_("Each student's cluster"),
    "centres.csv": N_("The centre of each cluster"),
    "profiles.csv": N_("What sets each cluster apart"),
    "tree.*": N_("The tree"),
    "rules.txt": N_("Every rule"),
    "edition.json": N_("The hash of every file"),
    "model.*": N_("The trained model"),
}
ACTIONS = {
    "session.open": N_("Signed in"),
    "token.create": N_("Gave access"),
    "token.revoke": N_("Revoked access"),
    "dataset.upload": N_("Uploaded data"),
    "dataset.delete": N_("Deleted data"),
    "job.submit": N_("Started a job"),
    "job.cancel": N_("Cancelled a job"),
    "job.retry": N_("Retried a job"),
    "job.delete": N_("Deleted a job"),
    "job.download": N_("Downloaded a file"),
    "student.opted-out": N_("Stopped personalising for a student"),
    "student.opted-in": N_("Resumed personalising for a student"),
    "student.deleted": N_("Deleted a student"),
    "student.restored": N_("Undid a student's deletion"),
    "collection.open": N_("Opened a collection"),
    "collection.close": N_("Closed a collection"),
    "collection.delete": N_("Deleted a collection"),
    "return.send": N_("Sent a return"),
    "return.withdraw": N_("Withdrew a return"),
    "edition.publish": N_("Published an edition"),
    "edition.download": N_("Read an edition"),
    "schedule.create": N_("Created a schedule"),
    "schedule.pause": N_("Paused a schedule"),
    "schedule.resume": N_("Resumed a schedule"),
    "schedule.delete": N_("Deleted a schedule"),
    "schedule.miss": N_("Could not start a scheduled job"),
}
DONE = {
    "uploaded": N_("The file passed its check, and is stored."),
    "deleted": N_("It has been deleted."),
    "revoked": N_("The access is revoked, and its sessions have ended."),
    "scheduled": N_("The schedule is saved."),
    "opened": N_("The collection is open. Universities can now fetch their forms."),
    "returned": N_("The return is accepted. It replaces any earlier one, which is kept."),
    "published": N_("The edition is published. Each university can now read its own result."),
    "signed-out": N_("You have signed out."),
}


def kind(name: str) -> str:
    return _(KINDS.get(name, name))


def stage(name: str) -> str:
    """A job that runs others names their stages “quality: pool”."""
    part, _colon, own = name.rpartition(": ")
    return " · ".join(filter(None, (part and kind(part), _(STAGES.get(own, own)))))


def parameter(name: str) -> str:
    return _(PARAMETERS.get(name, name.replace("_", " ").capitalize()))


def plainly(message: str) -> str:
    """With a form's label in place of each command-line option that the message names."""

    def label(option: re.Match[str]) -> str:
        name = option[1].replace("-", "_")
        return f"“{parameter(name)}”" if name in PARAMETERS else option[0]

    return OPTION.sub(label, message)


def file(name: str) -> str:
    path = PurePosixPath(name)
    return next((_(holds) for pattern, holds in FILES.items() if path.match(pattern)), "")


def value(given: object) -> str:
    if isinstance(given, bool):
        return _("Yes") if given else _("No")
    if isinstance(given, list):
        return ", ".join(map(value, given))
    return _(VALUES[given]) if isinstance(given, str) and given in VALUES else str(given)
