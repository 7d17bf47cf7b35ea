"""The one place that decides how many threads a process may use."""

import os

_THREAD_SETTINGS = (
    "ENTREVAL_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
)


def cores() -> int:
    """The cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count() -> int:
    """Threads for one computation: `ENTREVAL_THREADS`, else every core."""
    return max(1, int(os.environ.get("ENTREVAL_THREADS") or cores()))


def share_cores(processes: int) -> None:
    """Cap this process, one of `processes` workers, at its share of the threads."""
    from threadpoolctl import threadpool_limits

    share = max(1, thread_count() // processes)
    os.environ.update(dict.fromkeys(_THREAD_SETTINGS, str(share)))
    threadpool_limits(share)  # libraries that are already loaded no longer read the environment
