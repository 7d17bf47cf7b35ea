"""The steps that starting a job and scheduling one share: a kind, its data, then its options."""

from dataclasses import dataclass
from typing import Any

from flask import Response, request

from entreval.language import _, current_language
from entreval_jobs.service import return_bundles, student_choices
from entreval_jobs.service.datasets import Dataset, DatasetFilter, get_dataset, list_datasets
from entreval_jobs.service.jobs import get_job
from entreval_jobs.service.parameters import KindDescription, describe_kinds
from entreval_jobs.service.refusals import NotFound
from entreval_services.api.requests import caller, service
from entreval_services.console import wording
from entreval_services.console.fields import Field, Schema, inputs_of, options_of, values_of
from entreval_services.console.rendering import page

_OFFERED = 200
_GIVEN_BY_THE_SERVICE = (return_bundles.PARAMETER, student_choices.PARAMETER)


def main_input(kind: KindDescription) -> tuple[str, str]:
    """The name of the kind's first input and what it holds; blank if it has none."""
    inputs = inputs_of(kind.params).items()
    return next(((name, one["x-dataset"]) for name, one in inputs), ("", ""))


def offered_kinds() -> list[KindDescription]:
    """A university has no study to grade."""
    order = list(wording.KINDS)
    kinds = [k for k in describe_kinds() if not caller().institution or main_input(k)[1] != "study"]
    return sorted(kinds, key=lambda k: order.index(k.name) if k.name in order else len(order))


def describe(dataset: Dataset) -> str:
    version = _("version {number}", number=dataset.version) if dataset.version > 1 else ""
    owner = dataset.institution if dataset.institution != caller().institution else ""
    return " · ".join(filter(None, (dataset.label, version, owner)))


def is_zip_of_forms(dataset: Dataset) -> bool:
    """The service stores one as a table, though it has no columns."""
    return dataset.holds == "table" and not dataset.columns


def is_copy_of_choices(dataset: Dataset) -> bool:
    """The service writes one for its jobs, and reads no version that anyone else uploads."""
    return dataset.label == student_choices.LABEL


def held_in(dataset: Dataset) -> str:
    if is_copy_of_choices(dataset):
        return wording.parameter(student_choices.PARAMETER)
    return wording.parameter("returns" if is_zip_of_forms(dataset) else dataset.holds)


def is_job_input(dataset: Dataset) -> bool:
    """Whether a person may start a job on it."""
    return not is_zip_of_forms(dataset) and not is_copy_of_choices(dataset)


def newest_version(dataset: Dataset) -> Dataset:
    same = DatasetFilter(label=dataset.label, institution=dataset.institution, holds=dataset.holds)
    found = list_datasets(service(), caller(), same).items
    return next((one for one in found if one.institution == dataset.institution), dataset)


@dataclass(frozen=True)
class Plan:
    """A kind, with the data sets that the address has chosen, and its form's first values."""

    kind: KindDescription
    chosen: dict[str, Dataset]
    start: dict[str, Any]

    @property
    def inputs(self) -> dict[str, Schema]:
        """The data sets that a person chooses."""
        inputs = inputs_of(self.kind.params).items()
        return {name: one for name, one in inputs if name not in _GIVEN_BY_THE_SERVICE}

    @property
    def needs_data(self) -> bool:
        required = self.inputs.keys() & self.kind.params.get("required", ())
        return "change" in request.args or not required <= self.chosen.keys()

    @property
    def options(self) -> list[Field]:
        return options_of(self.kind.params, self.chosen, self.start)

    def params(self) -> dict[str, Any]:
        inputs = {name: dataset.id for name, dataset in self.chosen.items()}
        return values_of(self.options, request.form) | inputs

    def data_page(self, purpose: str) -> Response:
        inputs, required = self.inputs, self.kind.params.get("required", ())
        held = {one["x-dataset"] for one in inputs.values()}
        stored = {holds: stored_choices(holds, own=purpose == "schedules") for holds in held}
        fields = [
            Field(
                name,
                wording.parameter(name),
                one["description"],
                "one",
                name in required,
                [self.chosen[name].id] if name in self.chosen else [],
                stored[one["x-dataset"]],
            )
            for name, one in inputs.items()
        ]
        return page("choose_data", plan=self, fields=fields, purpose=purpose)


def stored_choices(holds: Any, *, own: bool) -> dict[str, str]:
    """Data sets by id, the newest first. Schedules and collections follow only `own` labels."""
    found = list_datasets(service(), caller(), DatasetFilter(holds=holds, limit=_OFFERED)).items
    found = [d for d in found if not own or d.institution == caller().institution]
    return {d.id: describe(d) for d in found if is_job_input(d)}


def plan_for(name: str) -> Plan:
    kind = next((kind for kind in describe_kinds() if kind.name == name), None)
    if kind is None:
        raise NotFound(_("No page has this address."))
    given = {name: id for name in inputs_of(kind.params) if (id := request.args.get(name))}
    chosen = {name: get_dataset(service(), caller(), id) for name, id in given.items()}
    if like := request.args.get("like"):
        return Plan(kind, chosen, get_job(service(), caller(), like).params)
    # Publishing needs the universities' reports, so here they are written unless declined.
    return Plan(
        kind,
        chosen,
        {"language": current_language(), "reports": True, "year": request.args.get("year")},
    )
