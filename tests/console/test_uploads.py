"""Files as people send them. The console and the API give the scores that the study should."""

import csv
import zipfile
from io import BytesIO

import pytest

from entreval_jobs.service.collections import NewCollection, open_collection
from entreval_jobs.service.outputs import files_of
from tests.console.forms import through_console
from tests.console.sites import INDICATORS, SCHEME, STUDY, as_bytes, words
from tests.service.servers import embedded

SCORES = {"U1": "80.00", "U2": "62.50", "U3": "30.00", "007/西": "90.00"}
IN_CHINESE = {"指标体系.csv": SCHEME.encode("gbk"), "指标数据.csv": INDICATORS.encode("gbk")}
RETURN = b"institution,year,T1,T2,R1\nU2,2025,6,7,10\n"  # which scores 72.50
ODD_NAME = "甲、乙：评价【终稿】+1"


class WindowsEntry(zipfile.ZipInfo):
    def _encodeFilenameFlags(self):
        return self.filename.encode("gbk"), 0


def zipped(tables, folder="", entry=zipfile.ZipInfo):
    with zipfile.ZipFile(packed := BytesIO(), "w") as archive:
        for name, content in tables.items():
            archive.writestr(entry(folder + name), content)
    return packed.getvalue()


def scores_in(path):
    with path.open(encoding="utf-8-sig") as file:
        return {row["institution"]: row["score"] for row in csv.DictReader(file)}


class Sender:
    """An analyst, who sends files by one of the two ways in."""

    def __init__(self, site, way):
        self.site, self.way, self.visitor = site, way, site.visitor()

    def send(self, files, collection=None):
        """The id of what was stored, or else None and the refusal's words."""
        parts = [(BytesIO(as_bytes(content)), name) for name, content in files.items()]
        if self.way == "console":
            answer = self.visitor.send(
                f"/returns/{collection}" if collection else "/data", file=parts
            )
            stored = answer.location and answer.location.partition("?")[0].rpartition("/")[2]
            said = words(answer)
        else:
            path = f"/collections/{collection}/returns" if collection else "/datasets"
            bearer = {"Authorization": f"Bearer {self.visitor.token}"}
            answer = self.visitor.post(f"/api/v1{path}", data={"file": parts}, headers=bearer)
            stored, said = answer.json.get("id"), str(answer.json)
        assert stored or answer.status_code in (413, 422), said
        return stored, said

    def collect(self):
        study = self.site.study(self.visitor.caller, STUDY)
        wanted = NewCollection(study=study)
        return study, open_collection(self.site.service, self.visitor.caller, wanted).id

    def scores(self, study):
        job = self.site.run(self.visitor.caller, "evaluate", study=study, draws=0)
        return scores_in(files_of(self.site.service, self.visitor.caller, job)["scores.csv"])


@pytest.fixture(params=["console", "api"])
def sender(request, site):
    return Sender(site, request.param)


@pytest.mark.parametrize(
    "files",
    [
        {f"{ODD_NAME}.ZIP": zipped(IN_CHINESE, "评价\\", WindowsEntry)},
        {"a.zip": zipped({f"a/{n}": t for n, t in STUDY.items()} | {"__MACOSX/a/._x.csv": "\0"})},
    ],
    ids=["Windows", "macOS"],
)
def test_a_zip_scores_the_same_whatever_system_made_it(sender, files):
    study, _said = sender.send(files)
    assert sender.scores(study) == SCORES


def test_a_refusal_names_the_file_as_its_sender_did(sender):
    for collection in (None, sender.collect()[1]):
        stored, said = sender.send({f"{ODD_NAME}.csv": b""}, collection)
        assert stored is None
        assert f"{ODD_NAME}.csv" in said
        assert "It is empty" in said


@pytest.mark.parametrize("name", ["U2.CSV", "U2", "U2.txt", "U2.zip"])
def test_a_return_counts_if_it_is_accepted_whatever_its_name(sender, name):
    study, collection = sender.collect()
    if stored := sender.send({name: RETURN}, collection)[0]:
        assert sender.scores(study) == SCORES | {"U2": "72.50"}
    assert stored or name != "U2.CSV"


def test_of_several_returns_none_is_dropped_in_silence(sender):
    study, collection = sender.collect()
    returns = {"U2.csv": RETURN, "U3.csv": RETURN.replace(b"U2", b"U3")}
    changed = {"U2": "72.50", "U3": "72.50"} if sender.send(returns, collection)[0] else {}
    assert sender.scores(study) == SCORES | changed


def test_a_return_that_is_too_large_is_named_with_the_limit(sender):
    stored, said = sender.send({"大.csv": b"0" * (10 * 2**20 + 1)}, sender.collect()[1])
    assert stored is None
    assert "at most 10 MB" in said
    assert "大.csv" in said


def test_loose_files_need_a_label_so_that_they_take_over_no_other_study(site):
    stored, said = Sender(site, "console").send(STUDY)
    assert stored is None
    assert "Give a label" in said


def test_one_table_under_a_studys_label_does_not_take_the_study_from_its_collection(site):
    analyst = site.visitor()
    study = site.study(analyst.caller, STUDY, "Province")
    collection = open_collection(site.service, analyst.caller, NewCollection(study=study)).id
    table = (BytesIO(INDICATORS.encode()), "indicators.csv")
    assert analyst.send("/data", file=table, label="Province").status_code == 422
    analyst.read(f"/returns/{collection}/form", institution="U1")


def test_a_job_goes_through_the_consoles_forms_from_upload_to_download(tmp_path):
    (study := tmp_path / "study").mkdir()
    for name, text in STUDY.items():
        (study / name).write_text(text, encoding="utf-8")
    (table := tmp_path / "marks.csv").write_text("a,b,y\n" + "p,p,no\nq,q,yes\n" * 10)
    with embedded(ENTREVAL_LEASE_SECONDS="60", ENTREVAL_WORKERS="1") as server:
        token, out = server.client().token, tmp_path / "out"
        through_console(server.url, token, "evaluate", {"study": study, "draws": 0}, out)
        assert scores_in(out / "scores.csv") == SCORES
        assert not (out / "reports").exists()
        values = {"table": table, "target": "y", "ignore": ["a"]}
        through_console(server.url, token, "tree", values, out)
        assert (out / "tree.txt").read_text().splitlines() == ["b = p: no (10)", "b = q: yes (10)"]
