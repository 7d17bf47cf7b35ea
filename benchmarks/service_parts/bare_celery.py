"""The peer for tiny units: a Celery task that does nothing, and records nothing."""

import os

from celery import Celery

app = Celery("bare", broker=os.environ.get("BARE_BROKER"))
app.conf.update(task_default_queue="bare", task_ignore_result=True, worker_prefetch_multiplier=64)


@app.task(name="nothing")
def nothing(number: int) -> None:
    pass
