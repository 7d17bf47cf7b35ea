"""The universities that the service has heard of."""

from collections.abc import Container, Iterator
from contextlib import suppress

from sqlalchemy import func, select

from entreval.errors import InputError
from entreval_jobs.kinds.recommend import ROLL
from entreval_jobs.ledger.schema import collections, datasets, files, tokens
from entreval_jobs.runner.files import RunFiles
from entreval_jobs.service.collections import awaiting_study
from entreval_jobs.service.context import Service


def known_codes(service: Service) -> set[str]:
    """What is surely a code, and not a university's name: a token's, or one in a collection."""
    held = service.ledger.rows(select(tokens.c.institution).distinct())
    asked = service.ledger.rows(select(collections.c.institutions))
    codes = {row.institution for row in held if row.institution}
    return codes.union(*(row.institutions for row in asked))


def is_known(service: Service, institution: str) -> bool:
    """Whether a token, a study or a job's result has a university of this code or name."""
    return any(institution in names for names in _sources(service))


def _sources(service: Service) -> Iterator[Container[str]]:
    """The cheapest first."""
    yield known_codes(service)
    rows = service.ledger.rows
    yield {row.owner for row in rows(select(files.c.owner).distinct())}
    newest = select(func.max(datasets.c.number)).filter_by(holds="study", institution=None)
    for study in rows(
        select(datasets).where(datasets.c.number.in_(newest.group_by(datasets.c.label)))
    ):
        with suppress(InputError):
            years = awaiting_study(service, study).years
            yield {code for year in years for code in year.roster.ids}
    import pandas as pd

    for roll in rows(select(files).where(files.c.name.endswith(ROLL))):
        path = RunFiles(service, roll.run_id).path_of(roll)
        yield set(pd.read_parquet(path, columns=["institution"]).institution.unique())
