"""The menu. It only spares people a refusal: the operations decide who may do what."""

from dataclasses import dataclass

from flask import request

from entreval.language import N_
from entreval_jobs.service.access import Role

_PROVINCE: tuple[Role, ...] = ("admin", "analyst")
_ALL: tuple[Role, ...] = (*_PROVINCE, "university")


@dataclass(frozen=True)
class Entry:
    """`icon` is an SVG path on a grid of 20. `covers` names further modules of `pages/`."""

    label: str
    endpoint: str
    roles: tuple[Role, ...]
    icon: str
    covers: tuple[str, ...] = ()

    @property
    def current(self) -> bool:
        module = (request.blueprint or "").rpartition(".")[2]
        return module in (self.endpoint.partition(".")[0], *self.covers)


_MENU = (
    Entry(N_("Home"), "home.show", _ALL, "M3 9l7-6 7 6v8h-5v-5H8v5H3z"),
    Entry(
        N_("Returns"), "returns.index", _ALL, "M3 11h4l1 2h4l1-2h4v6H3zM10 3v6M7.5 6.5L10 9l2.5-2.5"
    ),
    Entry(N_("Data"), "datasets.index", _ALL, "M3 4h14v12H3zM3 8h14M3 12h14M8 4v12"),
    Entry(
        N_("Jobs"),
        "jobs.index",
        _ALL,
        "M10 3a7 7 0 100 14 7 7 0 000-14zM8.5 7v6l4.5-3z",
        ("results", "evaluations", "recommendations", "downloads"),
    ),
    Entry(N_("Compare"), "comparison.show", _PROVINCE, "M4 7h12l-3-3M16 13H4l3 3"),
    Entry(N_("Published"), "editions.index", _ALL, "M5 3h7l3 3v11H5zM7.5 11l2 2 3-4"),
    Entry(N_("Schedules"), "schedules.index", _ALL, "M3 5h14v12H3zM3 9h14M7 3v4M13 3v4"),
    Entry(N_("Operations"), "operations.show", _PROVINCE, "M2 10h4l2-6 4 12 2-6h4"),
    Entry(N_("Access"), "access.index", ("admin",), "M5 9h10v8H5zM7 9V6a3 3 0 016 0v3"),
    Entry(
        N_("Audit trail"), "audit.index", ("admin",), "M7 5h10M7 10h10M7 15h10M3 5h1M3 10h1M3 15h1"
    ),
)


def menu(role: Role) -> list[Entry]:
    return [entry for entry in _MENU if role in entry.roles]
