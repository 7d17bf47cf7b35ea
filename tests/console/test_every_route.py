"""Every route of the console and the API, walked as each role and as nobody."""

import re
import secrets
import zipfile
from io import BytesIO

import pytest

from entreval_jobs.service import collections, editions, returns, schedules, tokens
from entreval_jobs.service.access import OPERATOR, Caller
from tests.console.routes import API, CONSOLE, OWNER, ROUTES, VISITORS
from tests.console.sites import STUDY, filled_form, site_in

ROLES = {
    "nobody": (None,),
    "rival": ("university", "SYN002"),
    "owner": ("university", "SYN001"),
    "analyst": ("analyst",),
    "admin": ("admin",),
}
UNIVERSITY = Caller("owner", "owner", "university", "SYN001")
OTHERS = re.compile(rb"SYN00[13]|University 00[13]|SYN-S")


class World:
    """One of everything. What a route uses up is a property, and is made afresh each time."""

    name, student = "report.html", "SYN-S001"

    def __init__(self, site, folder):
        self.site, self.service, self.visitor = site, site.service, None
        tables = {path.name: path.read_bytes() for path in folder.iterdir()}
        self.job_id = site.run(
            UNIVERSITY, "province", study=site.study(UNIVERSITY, tables), draws=50
        )
        self.study = site.study(OPERATOR, tables, "province")
        self.draft = site.run(OPERATOR, "evaluate", study=self.study, draws=50)
        self.edition_id = editions.publish(
            self.service, OPERATOR, editions.NewEdition(job=self.draft)
        ).id
        self.collection_id = self._collection(self.study)
        _name, form = returns.form_for(
            self.service, UNIVERSITY, self.collection_id, returns.WhoseForm()
        )
        self._return = filled_form(form, {"I11": 40})
        self.return_id = self.spare_return
        self.dataset_id = self.spare_dataset
        self.schedule_id = self.spare_schedule

    def __getitem__(self, name):
        return getattr(self, name)

    def _collection(self, study):
        wanted = collections.NewCollection(study=study)
        return collections.open_collection(self.service, OPERATOR, wanted).id

    @property
    def return_file(self):
        return BytesIO(self._return), "return.xlsx"

    @property
    def spare_return(self):
        stream, name = self.return_file
        return returns.send_return(self.service, UNIVERSITY, self.collection_id, name, stream).id

    @property
    def table_file(self):
        return BytesIO(b"a,b\n1,2\n"), "table.csv"

    @property
    def spare_dataset(self):
        return self.site.table(UNIVERSITY, name="SYN001.csv")

    @property
    def own_table(self):
        return self.site.table(self.visitor.caller or OPERATOR)

    @property
    def queued_job(self):
        seed = secrets.randbelow(2**32)
        return self.site.submit(UNIVERSITY, "tree", table=self.dataset_id, target="mark", seed=seed)

    @property
    def spare_schedule(self):
        params = {"table": self.dataset_id, "target": "mark"}
        wanted = schedules.NewSchedule(
            kind="tree", params=params, cron="0 0 1 1 *", timezone="UTC", name="SYN001"
        )
        return schedules.create_schedule(self.service, UNIVERSITY, wanted).id

    @property
    def closed_collection(self):
        made = self._collection(self.site.study(OPERATOR, STUDY, "closed"))
        closed = collections.CollectionState(open=False)
        return collections.set_collection_open(self.service, OPERATOR, made, closed).id

    @property
    def token(self):
        return self.site.token()

    @property
    def token_id(self):
        return tokens.authenticate(self.service, self.token).id

    def _filled(self, value):
        if isinstance(value, dict):
            return {name: self._filled(each) for name, each in value.items()}
        return value.format_map(self) if isinstance(value, str) else value

    def call(self, name, visitor, *, headers=None, csrf=True, **parts):
        """Each side gets its own credentials alone, unless `headers` are given."""
        self.visitor, route, (method, rule) = visitor, ROUTES[name], name.split()
        parts = route.parts | parts
        path = re.sub(r"<(\w+)>", lambda part: parts.get(part[1], f"{{{part[1]}}}"), rule)
        body = self._filled(route.body) or {}
        if route.file:
            body["file"] = self[route.file]
        if name in CONSOLE and method == "POST" and csrf:
            body["csrf"] = visitor.csrf
        if headers is None and name in API and visitor.token:
            headers = {"Authorization": f"Bearer {visitor.token}"}
        sent = {"json" if name in API and not route.file else "data": body} if body else {}
        address = self._filled(f"{path}?{route.query}")
        return visitor.open(address, method=method, headers=headers, **sent)


@pytest.fixture(scope="module")
def world(tmp_path_factory, small_province):
    with site_in(tmp_path_factory.mktemp("routes") / "data") as site:
        yield World(site, small_province)


def status_of(answer):
    turned_away = re.fullmatch(r"/sign-in(\?next=.*)?", answer.location or "")
    return 401 if turned_away else answer.status_code


def content_of(answer):
    if not zipfile.is_zipfile(packed := BytesIO(answer.data)):
        return answer.data
    with zipfile.ZipFile(packed) as zipped:
        return b"\n".join(name.encode() + zipped.read(name) for name in zipped.namelist())


def test_the_table_knows_every_route(site):
    served = {
        f"{method} {re.sub(r'<[^>]*:', '<', rule.rule)}"
        for rule in site.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    assert served == set(ROUTES), "Say in tests/console/routes.py who may use each route."


@pytest.mark.parametrize("name", ROUTES)
def test_a_route_answers_only_those_it_is_for(world, name):
    route = ROUTES[name]
    for who in VISITORS:
        answer = world.call(name, world.site.visitor(*ROLES[who]))
        if expected := route.refuses.get(who, route.status):
            assert status_of(answer) == expected, who
        else:
            assert status_of(answer) < 400, (who, answer.text[-1500:])
        if who == "rival" and answer.status_code < 400:
            assert not OTHERS.search(content_of(answer))
        if name in CONSOLE and answer.mimetype == "text/html":
            assert "default-src 'none'" in answer.headers["Content-Security-Policy"]


def test_a_university_reaches_nothing_of_a_draft_that_it_is_in(world):
    university = world.site.visitor(*ROLES["owner"])
    names = [name for name in ROUTES if "<job_id>" in name and ROUTES[name].refuses == OWNER]
    assert len(names) > 20
    for name in names:
        assert world.call(name, university, job_id=world.draft).status_code == 404, name
    for address in ("/compare", "/api/v1/diff"):
        for run in (world.draft, world.edition_id):
            bearer = {"Authorization": f"Bearer {university.token}"}
            answer = university.get(f"{address}?before={run}&after={run}", headers=bearer)
            assert answer.status_code == 404


def test_every_form_needs_its_csrf_token(world):
    admin = world.site.visitor("admin")
    forms = [name for name in CONSOLE if name.startswith("POST")]
    assert len(forms) > 15
    for name in forms:
        assert world.call(name, admin, csrf=False).status_code == 403, name
        foreign = {"Sec-Fetch-Site": "same-site"}
        assert world.call(name, admin, headers=foreign).status_code == 403, name


def test_a_session_does_not_open_the_api_nor_a_token_the_console(world):
    admin, stranger = world.site.visitor("admin"), world.site.visitor(None)
    bearer = {"Authorization": f"Bearer {admin.token}"}
    for name in API:
        assert world.call(name, admin, headers={}).status_code == 401, name
    for name, route in CONSOLE.items():
        if route.refuses:
            assert status_of(world.call(name, stranger, headers=bearer)) == 401, name


def test_no_page_holds_inline_code_or_loads_from_another_host(world):
    admin = world.site.visitor("admin")
    answers = [world.call(name, admin) for name in CONSOLE if name.startswith("GET")]
    pages = [answer for answer in answers if 'class="rail"' in answer.data.decode(errors="replace")]
    assert len(pages) > 20
    for page in pages:
        assert "unsafe" not in page.headers["Content-Security-Policy"]
        assert not re.search(r'<style|\s(style|on\w+)=|(src|href|action)="(\w+:|//)', page.text)
        assert all("src=" in tag for tag in re.findall(r"<script[^>]*>", page.text))
