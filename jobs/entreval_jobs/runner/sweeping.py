"""What happens by the clock. Any number of processes may sweep at once."""

import time

from entreval_jobs.ledger.schema import units
from entreval_jobs.runner.leases import take_back
from entreval_jobs.runner.removals import carry_out_removals, remove_abandoned_uploads
from entreval_jobs.runner.turns import overdue_turns
from entreval_jobs.service.context import Service
from entreval_jobs.service.schedules import start_due


def sweep(service: Service) -> None:
    now = time.time()
    take_back(service, units.c.lease_until < now)
    resend(service, now - service.limits.resend_seconds)
    start_due(service, now)
    carry_out_removals(service)
    remove_abandoned_uploads(service)


def resend(service: Service, sent_before: float) -> None:
    with service.ledger.write() as db:
        turns = overdue_turns(db, sent_before)
    for turn in turns:
        service.publish(turn)
