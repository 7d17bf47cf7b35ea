"""Store a sample of everything that this release saves: `python -m tests.formats.make_sample`.

Run it once for each release that changes a format. A released sample is never made again.
All of its data is synthetic.
"""

import io
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import openpyxl

import entreval
from tests.service.servers import embedded, expect
from tests.studies import read_rows, write_rows, write_study

MODELS = {
    "province/tree": "survey.csv",
    "province/quality": "survey.csv",
    "province/mentality": "survey.csv",
    "province/cluster": "students.csv",
    "province/recommend": "ratings.csv",
    "recommend": "ratings.csv",
}


def prediction_name(result):
    return f"predictions/{result.replace('/', '-')}.csv"


def store_results(folder):
    def run(command):
        program = [sys.executable, "-m", "entreval_services"]
        subprocess.run([*program, *command.split()], cwd=folder, check=True)

    run("example study --institutions 3 --students 40")
    run("province study --out province --draws 100 --no-reports --workers 1")
    run("recommend study/ratings.csv --out recommend --synthetic")
    run("publish province --out edition")
    (folder / "new").mkdir()
    for table in set(MODELS.values()):
        write_rows(folder / "new" / table, read_rows(folder / "study" / table)[:60])
    for result, table in MODELS.items():
        run(f"predict {result} new/{table} --out {prediction_name(result)}")


def store_service(folder, scratch):
    """`answers.json` has what the server said of each thing that it stored. No token is kept."""
    rows = "institution,name,year,a,b\nU1,First,2025\nU2,Second,2025,80,2"
    study = write_study(scratch / "study", "title = 'Sample'\nsynthetic = true", indicators=rows)
    with embedded() as server:
        api, university = server.client(), server.client("university", "U1")
        dataset = api.upload(Path(shutil.make_archive(study, "zip", study)))
        collection = expect(api.post("/collections", json={"study": dataset}), 201)["id"]
        form = university.get(f"/collections/{collection}/form").content
        book = openpyxl.load_workbook(io.BytesIO(form))
        book.active["E5"], book.active["E6"] = 50, 5
        book.save(filled := io.BytesIO())
        sent = {"file": ("return.xlsx", filled.getvalue())}
        expect(university.post(f"/collections/{collection}/returns", files=sent), 201)
        job = api.submit("evaluate", study=dataset, draws=100)
        api.result(job)
        edition = expect(api.post("/editions", json={"job": job["id"]}), 201)["id"]
        yearly = {"kind": "evaluate", "params": {"study": "study.zip"}, "cron": "0 6 1 9 *"}
        yearly["timezone"] = "Asia/Shanghai"
        schedule = expect(api.post("/schedules", json=yearly), 201)["id"]
        expect(api.post(f"/schedules/{schedule}/pause"))
        ids = {
            "datasets": dataset,
            "collections": collection,
            "jobs": job["id"],
            "editions": edition,
            "schedules": schedule,
        }
        paths = [f"/{kind}/{one}" for kind, one in ids.items()]
        paths += [f"/collections/{collection}/returns", f"/jobs/{job['id']}/result"]
        answers = {"ids": ids, "answers": {path: expect(api.get(path)) for path in paths}}
        (folder / "answers.json").write_text(json.dumps(answers, indent=1), encoding="utf-8")
        server.stop("api")
        shutil.copytree(server.data, folder / "data")
    with closing(sqlite3.connect(folder / "data" / "ledger.sqlite")) as ledger:
        ledger.executescript("DELETE FROM workers; VACUUM")  # they are named after the machine


def main():
    # In a zip, so that no checkout changes a line ending, and with it an edition's hashes.
    target = Path(__file__).with_name(f"release-{entreval.__version__}.zip")
    if target.exists():
        sys.exit(f"{target.name} exists. Users may hold what it holds, so it stays as it is.")
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as scratch:
        store_results(Path(folder))
        store_service(Path(folder), Path(scratch))
        shutil.make_archive(str(target.with_suffix("")), "zip", folder)


if __name__ == "__main__":
    main()
