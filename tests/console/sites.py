"""The application in the test's own process, whose jobs run when the test says so."""

import re
from contextlib import closing, contextmanager
from dataclasses import replace
from html import unescape
from io import BytesIO

import openpyxl
from flask.testing import FlaskClient

from entreval_jobs.runner.working import take_turn
from entreval_jobs.service.access import OPERATOR
from entreval_jobs.service.bundles import upload_bundle
from entreval_jobs.service.datasets import upload_dataset
from entreval_jobs.service.jobs import get_job
from entreval_jobs.service.submission import NewJob, submit_job
from entreval_jobs.service.tokens import NewToken, authenticate, create_token
from entreval_services.api.app import create_app
from entreval_services.settings import load_settings, open_service


class Visitor(FlaskClient):
    """A browser, as far as cookies and forms go."""

    token = caller = None

    def open(self, *arguments, **options):
        answer = super().open(*arguments, **options | {"buffered": True})
        answer.request.input_stream.close()  # a large body is a temporary file
        return answer

    @property
    def csrf(self):
        page = self.get("/schedules", follow_redirects=True).text
        return re.search(r'name="csrf" value="(\w+)"', page)[1]

    def send(self, path, **fields):
        return self.post(path, data={"csrf": self.csrf} | fields)

    def read(self, path, **query):
        answer = self.get(path, query_string=query or None)
        assert answer.status_code == 200, words(answer)
        return answer


class Site:
    def __init__(self, service, settings):
        self._turns = []
        self.service = replace(service, publish=self._turns.append)
        self.app = create_app(self.service, settings)
        self.app.test_client_class = Visitor

    def token(self, role="analyst", institution=None, **details):
        wanted = NewToken(role=role, institution=institution, **details)
        return create_token(self.service, OPERATOR, wanted).token

    def visitor(self, role="analyst", institution=None, **details):
        """Signed in, unless `role` is None."""
        visitor = self.app.test_client()
        if role:
            visitor.token = self.token(role, institution, **details)
            visitor.caller = authenticate(self.service, visitor.token)
            assert visitor.send("/sign-in", token=visitor.token).status_code == 303
        return visitor

    def table(self, caller, text="student,mark\ns1,1\n", name="marks.csv"):
        return upload_dataset(self.service, caller, name, BytesIO(text.encode())).id

    def study(self, caller, tables, label=None):
        """`tables` are each file's text or bytes, by its name."""
        files = [(name, BytesIO(as_bytes(content))) for name, content in tables.items()]
        return upload_bundle(self.service, caller, files, label).id

    def submit(self, caller, kind, **params):
        return submit_job(self.service, caller, NewJob(kind=kind, params=params))

    def work(self):
        while self._turns:
            take_turn(self.service, self._turns.pop().id)

    def run(self, caller, kind, **params):
        job_id = self.submit(caller, kind, **params)
        self.work()
        job = get_job(self.service, caller, job_id)
        assert job.status in ("succeeded", "partial"), job.failures
        return job_id


@contextmanager
def site_in(folder, **options):
    settings = load_settings(data=folder, **options)
    with closing(open_service(settings)) as service:
        yield Site(service, settings)


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def words(answer):
    """A page's main text, as a reader sees it."""
    main = answer.text.partition("<main")[2].partition(">")[2]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", main)).split())


def filled_form(form, values):
    """A university's workbook, with `values` typed in by each indicator's code."""
    book, saved = openpyxl.load_workbook(BytesIO(form)), BytesIO()
    for row in book.worksheets[0].iter_rows():
        for code in {cell.value for cell in row} & set(values):
            next(cell for cell in row if not cell.protection.locked).value = values[code]
    book.save(saved)
    return saved.getvalue()


# Each indicator scores 10 for each unit of its figure, so every score can be worked out by hand.
SCHEME = """code,parent,name,weight,worst,best
T,,Teaching,75,,
T1,T,Staff,2,0,10
T2,T,Courses,1,0,10
R,,Results,25,,
R1,R,Ventures,1,0,10
"""
INDICATORS = """institution,name,group,year,T1,T2,R1
U1,North,Research,2025,10,10,2
U2,South,Research,2025,6,3,10
U3,<b>East</b>,Applied,2025,2,8,
007/西,West,Applied,2025,9,9,9
"""
STUDY = {"scheme.csv": SCHEME, "indicators.csv": INDICATORS}
