"""What a reader of a survey's findings should be told, in words."""

from collections.abc import Sequence

from entreval.language import N_, _
from entreval.privacy import FEWEST_STUDENTS
from entreval.tables.text import listed
from entreval_jobs.surveys.checks import CHECKS, Findings

_OBSTACLES = {
    "few": N_("Too few answers for a model of its own: the pooled model applies."),
    "one-class": N_("Nearly all its outcomes are alike: the pooled model applies."),
}


def own_model_note(findings: Findings) -> str:
    if findings["suppressed"]:
        return _("Fewer than {count} respondents: no figure is shown.", count=FEWEST_STUDENTS)
    model = findings["model"]
    if model["status"] != "own":
        return _(_OBSTACLES[model["status"]]) if model["status"] in _OBSTACLES else ""
    if not model["informative"]:
        return _("Its own model found nothing.")
    if model["beats_pooled"]:
        return _("Its own model predicts its students better than the pooled one.")
    return _("Its own model does no better than the pooled one.")


def university_notes(universities: Sequence[Findings]) -> list[str]:
    """Which universities have no figures, or no model of their own, and why."""
    names: dict[str, list[str]] = {}
    for each in universities:
        if each["suppressed"] or each["model"]["status"] in _OBSTACLES:
            names.setdefault(own_model_note(each), []).append(each["institution"])
    return [f"{listed(group)}: {note}" for note, group in names.items()]


def warnings_of(findings: Findings) -> list[str]:
    """What changes how the scores should be read."""
    return [
        *findings.get("cautions", []),
        *_about_the_model(findings),
        *_about_the_answers(findings),
    ]


def found_nothing(findings: Findings) -> bool:
    return findings.get("province_informative", findings.get("informative")) is False


def _about_the_model(findings: Findings) -> list[str]:
    warnings = []
    if found_nothing(findings) and findings.get("too_small"):
        warnings.append(
            _(
                "The sample is too small for the forests, which need about 100 responses. Do not "
                "use the indices or TQE; no university is ranked. Collect more responses, or run "
                "mentality with a table of these topics, which scores the answers themselves."
            )
        )
    elif found_nothing(findings):
        nothing = _(
            "The model found nothing: on answers that it had not seen, it predicted the outcome "
            "no better than chance."
        )
        unranked = _("Its indices say nothing about quality, so no university is ranked.")
        warnings.append(f"{nothing} {unranked}" if findings["kind"] == "quality" else nothing)
    elif findings.get("too_small"):
        warnings.append(
            _("Each leaf holds 20 respondents, so on fewer than 100 the forests can learn little.")
        )
    if findings["model"].get("logit_wins"):
        warnings.append(_("A plain logit on the items predicts the outcome clearly better."))
    if findings.get("opposed"):
        warnings.append(
            _(
                "Favourable answers go with no, and not with yes, so a high index marks low "
                "answers. If no is the good outcome, name it with --positive."
            )
        )
    if findings.get("upside_down"):
        warnings.append(
            _(
                "The outcome may run from best to worst, so no university is ranked. "
                "Say which answers are good with --positive or --cut."
            )
        )
    if findings.get("derived") and findings["outcome"]:
        warnings.append(
            _(
                "The labels are derived from the fuzzy score, as in the paper. The models only "
                "relearn that formula, so their metrics say nothing about real students."
            )
        )
    return warnings


def _reversed_items(findings: Findings) -> list[str]:
    return [
        item
        for topic in findings["reliability"]
        for item, backwards in zip(topic["items"], topic["looks_reversed"], strict=True)
        if backwards
    ]


def _about_the_answers(findings: Findings) -> list[str]:
    warnings, counts = [], findings["screening"]
    if items := _reversed_items(findings):
        text = _(
            "These items run against the rest of their topics, and may need --reverse: {items}."
        )
        warnings.append(text.format(items=listed(items, 20)))
    flagged = max(counts[name] or 0 for name in CHECKS)
    if flagged > counts["dropped"] and flagged >= 0.1 * counts["responses"]:
        warnings.append(
            _(
                "Of {count:,} responses, {lined:,} are straight-lined, {fast:,} too fast and "
                "{repeated:,} duplicates. Only those named with --drop are left out.",
                count=counts["responses"],
                lined=counts["straight-lining"],
                fast=counts["speeding"] or 0,
                repeated=counts["duplicates"],
            )
        )
    return warnings
