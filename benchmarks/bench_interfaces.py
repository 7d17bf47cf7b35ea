"""Each job through each way in, at the usual size and at ten times that."""

import tempfile
from pathlib import Path

from benchmarks.harness import Figure, command, record, seconds
from benchmarks.provinces import example, model_jobs
from entreval_jobs.kinds import load_kind
from entreval_jobs.local import run_job
from entreval_services.client import Client
from tests.console.forms import through_console
from tests.service.servers import Server, embedded

METHOD = (
    "The synthetic province with 12 universities of 400 students, and with ten times the "
    "universities. `evaluate` has 300 and 3,000 universities, or 20 and 200 with `--reports`. "
    "Python is a process that has run the job before. The command line is a new process, so it "
    "pays for its imports. HTTP and the console are embedded servers that have run the job "
    "before, timed from the upload to the download. The target applies where Python takes 10 s "
    "or more. Single runs."
)
LONG_SECONDS = 10
DEFAULTS = {
    "ENTREVAL_LEASE_SECONDS": "60",
    "ENTREVAL_HEARTBEAT_SECONDS": "10",
    "ENTREVAL_SWEEP_SECONDS": "5",
    "ENTREVAL_RESEND_SECONDS": "30",
}


def jobs(graded: int, reported: int, modelled: int, students: int) -> dict[str, dict]:
    """Each job's parameters, under its command."""
    study = example(modelled, students)
    return {
        "evaluate": {"study": example(graded, 10)},
        "evaluate --reports": {"study": example(reported, 10), "reports": True},
        **model_jobs(study),
        "province": {"study": study},
    }


def ways_in(kind: str, values: dict, api: Server, console: Server, out: Path) -> list[float]:
    (_name, first), *options = values.items()
    flags = [f"--{name}" if value is True else f"--{name}={value}" for name, value in options]
    client, token = Client(api.url, api.client().token), console.client().token

    def over_http() -> None:
        sent = {n: client.upload(v)["id"] if isinstance(v, Path) else v for n, v in values.items()}
        job = client.wait(client.submit(kind, sent)["id"], lambda *_progress: None)
        assert (job["status"], job["cached"]) == ("succeeded", False), job
        client.download(job["id"], out / "http")

    ways = (
        lambda: run_job(kind, load_kind(kind).params(**values), out / "python"),
        lambda: command(kind, first, "--out", out / "line", *flags),
        over_http,
        lambda: through_console(console.url, token, kind, values, out / "console"),
    )
    return [seconds(way, 1) for way in ways]


def figure(work: str, python: float, *others: float) -> Figure:
    added, long = max(others) / python - 1, python >= LONG_SECONDS
    return Figure(
        work,
        "from Python",
        f"{python:.1f} s",
        "command line {:.1f} s, HTTP {:.1f} s, console {:.1f} s".format(*others),
        f"at most {max(others) - python:+.1f} s, {added:+.0%}",
        "at most +20%" if long else "",
        added <= 0.2 if long else None,
    )


def main() -> None:
    warming = jobs(40, 3, 3, 200)
    sizes = {"the usual size": jobs(300, 20, 12, 400), "ten times that": jobs(3000, 200, 120, 400)}
    figures = []
    with embedded(**DEFAULTS) as api, embedded(**DEFAULTS) as console:
        for job in warming:
            for size, found in {"": warming, **sizes}.items():
                with tempfile.TemporaryDirectory() as out:
                    times = ways_in(job.split()[0], found[job], api, console, Path(out))
                figures += [figure(f"`{job}`, {size}", *times)] if size else []
    record("interfaces", "Each way in", METHOD, figures)


if __name__ == "__main__":
    main()
