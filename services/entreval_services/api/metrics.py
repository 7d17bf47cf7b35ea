"""Prometheus metrics. They name no university, so they need no token."""

from collections.abc import Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector

from entreval_jobs.service import monitoring
from entreval_jobs.service.context import Service
from entreval_jobs.service.jobs import Status


class Metrics(Collector):
    """Requests are counted here. All else is read from the ledger, so it covers every worker."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        self.requests = Histogram(
            "entreval_request_seconds",
            "Time to answer a request",
            ["method", "route", "status"],
            registry=self._registry,
        )

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Gauge]:
        parts = monitoring.readiness(self._service)
        yield _gauge("up", "Whether a part answers", "part", parts.model_dump(exclude_none=True))
        free = monitoring.free_bytes(self._service) if parts.data else 0
        yield Gauge("entreval_free_bytes", "Room left in the data folder", free)
        if not parts.ledger:
            return
        jobs = dict.fromkeys(get_args(Status), 0) | monitoring.job_counts(self._service)
        yield _gauge("jobs", "Jobs in the ledger", "status", jobs)
        queues = monitoring.queue_depths(self._service)
        waiting = {queue.name: queue.waiting for queue in queues}
        yield _gauge("units_waiting", "Units that wait for a worker", "queue", waiting)
        running = {queue.name: queue.running for queue in queues}
        yield _gauge("units_running", "Units under a lease", "queue", running)
        slots = {queue.name: queue.slots for queue in queues}
        yield _gauge("worker_slots", "Units that live workers can run at once", "queue", slots)
        beats = sum(not worker.queues for worker in monitoring.live_workers(self._service))
        yield Gauge("entreval_beats", "Live beats; an embedded server needs none", beats)


def _gauge(name: str, meaning: str, label: str, values: dict[str, int]) -> Gauge:
    gauge = Gauge(f"entreval_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
