"""The console's pages with 3,000 institutions and 100,000 jobs, against 60 and 100."""

import json
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
from sqlalchemy import insert

from benchmarks.harness import DATA, Figure, record
from entreval.synthetic.province import write_example
from entreval_jobs.ledger.schema import audit, jobs, new_id, runs, units
from entreval_jobs.service.access import OPERATOR
from entreval_jobs.service.collections import NewCollection, open_collection
from entreval_jobs.service.editions import NewEdition, publish
from tests.console.sites import Site, site_in
from tests.service.servers import embedded

SMALL, LARGE = (60, 100), (3000, 100_000)
REPEATS, QUICK_MILLISECONDS = 15, 200
KINDS = ("evaluate", "quality", "mentality", "recommend")
PAGES = {
    "Home": "/",
    "Jobs": "/jobs",
    "Jobs, filtered to a rare kind and status": "/jobs?kind=evaluate&status=failed",
    "A job's progress by university": "/jobs/{job}/progress",
    "Summary of an evaluation": "/jobs/{job}",
    "Ranking": "/jobs/{job}/ranking",
    "Ranking, searched and sorted by a dimension": "/jobs/{job}/ranking?search=univ&dimension=P",
    "Drill-down to a dimension": "/jobs/{job}/ranking/points?institution={one}&code=I",
    "Who has not answered": "/returns/{collection}",
    "An edition and its files": "/editions/{edition}",
    "Choosing two runs to compare": "/compare",
    "Operations": "/operations",
    "Audit trail": "/audit",
}
UNIVERSITY_PAGES = {"A university's home": "/", "A university's report": "/editions/{edition}"}


def add_history(site: Site, count: int, ids: list[str], study: str) -> None:
    """Finished jobs of every university's, each with a unit and an entry in the audit trail."""
    rows = [
        {
            "id": (job := new_id()),
            "run_id": job,
            "key": job,
            "subject": job,
            "kind": KINDS[at % len(KINDS)],
            "institution": ids[at % len(ids)],
            "status": "failed" if at % (count // 50) == 0 else "succeeded",
        }
        for at in range(count)
    ]
    rest = {
        runs: {"version": "0", "params": {}, "served_at": 0},
        jobs: {"params": {"study": study}, "cached": False, "created_by": "", "created_at": 0},
        units: {"stage": 0, "stage_name": "score", "position": 0, "queue": "", "status": "done"},
        audit: {"at": 0, "actor": "", "name": "", "role": "university", "action": "", "detail": ""},
    }
    with site.service.ledger.write() as db:
        for table, values in rest.items():
            own = [name for name in rows[0] if name in table.c]
            db.execute(insert(table), [{name: row[name] for name in own} | values for row in rows])


def prepare(institutions: int, job_count: int) -> Path:
    """A data folder with one real evaluation, published, and a collection. It is made once."""
    folder = DATA / f"console-{institutions}"
    if (folder / "names.json").is_file():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    write_example(folder / "study", institutions, students_each=10)
    ids = [f"SYN{n:0{max(3, len(str(institutions)))}}" for n in range(1, institutions + 1)]
    with site_in(folder / "data") as site:
        study = site.study(OPERATOR, {p.name: p.read_bytes() for p in (folder / "study").iterdir()})
        job = site.run(OPERATOR, "evaluate", study=study, draws=200)
        reports = {
            "run_id": job,
            "stage": 1,
            "stage_name": "reports",
            "queue": "",
            "status": "done",
        }
        with site.service.ledger.write() as db:
            each = [reports | {"position": at, "institution": one} for at, one in enumerate(ids)]
            db.execute(insert(units), each)
        collection = open_collection(
            site.service, OPERATOR, NewCollection(study=study, year="2026")
        )
        names = {
            "job": job,
            "one": ids[0],
            "edition": publish(site.service, OPERATOR, NewEdition(job=job)).id,
            "collection": collection.id,
        }
        add_history(site, job_count, ids[1:], study)
    (folder / "names.json").write_text(json.dumps(names))
    return folder


@contextmanager
def signed_in(url: str, token: str) -> Iterator[httpx.Client]:
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as browser:
        csrf = re.findall(r'name="csrf" value="(\w+)"', browser.get("/sign-in").text)[0]
        browser.post("/sign-in", data={"csrf": csrf, "token": token})
        yield browser


def visit(browser: httpx.Client, path: str) -> float:
    start = time.perf_counter()
    browser.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def timings(folder: Path) -> dict[str, tuple[float, float]]:
    """Each page's first visit since the server started, and the median of the next."""
    names, found = json.loads((folder / "names.json").read_text()), {}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        data = shutil.copytree(folder / "data", Path(scratch, "data"))
        server = stack.enter_context(embedded(ENTREVAL_DATA=str(data), ENTREVAL_WORKERS="1"))
        for who, pages in ((["admin"], PAGES), (["university", names["one"]], UNIVERSITY_PAGES)):
            browser = stack.enter_context(signed_in(server.url, server.client(*who).token))
            for page, path in pages.items():
                first, *rest = (visit(browser, path.format(**names)) for _n in range(1 + REPEATS))
                found[page] = first, statistics.median(rest)
    return found


def main() -> None:
    folders = [prepare(*size) for size in (SMALL, LARGE)]
    if "--prepare" in sys.argv:
        return
    small, large = map(timings, folders)
    figures = [
        Figure(
            f"{page} (3,000 institutions, 100,000 jobs)",
            "the same with 60 and 100",
            f"{small[page][1]:.0f} ms",
            f"{median:.0f} ms",
            f"{first:,.0f} ms on the first visit",
            f"under {QUICK_MILLISECONDS} ms",
            median < QUICK_MILLISECONDS,
        )
        for page, (first, median) in large.items()
    ]
    method = (
        "Each page's HTML, fetched over loopback from an embedded server; the median of 15 visits "
        "after the first, which also pays for imports and for reading the result's files. The "
        "evaluation and its edition are real runs on the synthetic province. The other jobs, and "
        "the units on the progress page, are rows written straight into the ledger."
    )
    record("console", "The web console", method, figures)


if __name__ == "__main__":
    main()
