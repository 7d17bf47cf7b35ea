"""Signing in, and staying signed in no longer than is right."""

import pytest
from sqlalchemy import select, update

from entreval_jobs.ledger.schema import failed_sign_ins, sessions, tokens
from tests.console.sites import words

COOKIE = "entreval_session"


def signed_in(visitor):
    return visitor.get("/jobs").status_code == 200


def age(site, column, seconds):
    with site.service.ledger.write() as db:
        db.execute(update(column.table).values({column: column - seconds}))


@pytest.mark.parametrize("origin", ["http://localhost", "https://localhost"])
def test_the_cookie_is_hidden_from_scripts_and_other_sites_and_secure_over_https(site, origin):
    visitor = site.visitor(None)
    form = {"csrf": visitor.csrf, "token": site.token()}
    cookie = visitor.post("/sign-in", data=form, headers={"Origin": origin}).headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=Lax" in cookie
    assert ("Secure" in cookie) == origin.startswith("https")


def test_signing_in_replaces_the_cookie_and_neither_secret_is_stored(site):
    visitor, token = site.visitor(None), site.token()
    visitor.get("/sign-in")
    before = visitor.get_cookie(COOKIE).value
    visitor.send("/sign-in", token=f"  {token}\n")
    after = visitor.get_cookie(COOKIE).value
    assert signed_in(visitor)
    assert after not in (before, token)
    assert after not in repr(site.service.ledger.rows(select(sessions)))
    visitor.set_cookie(COOKIE, before)
    assert not signed_in(visitor)


def test_a_copy_of_the_cookie_is_worthless_after_signing_out(site):
    visitor = site.visitor()
    copy = visitor.get_cookie(COOKIE).value
    visitor.send("/sign-out")
    visitor.set_cookie(COOKIE, copy)
    assert not signed_in(visitor)


def test_revoking_access_ends_each_of_its_sessions_and_no_other(site):
    admin, first, second = site.visitor("admin"), site.visitor(), site.visitor(None)
    second.send("/sign-in", token=first.token)
    assert signed_in(second)
    admin.send(f"/access/{first.caller.id}/revoke")
    assert [signed_in(visitor) for visitor in (first, second, admin)] == [False, False, True]


@pytest.mark.parametrize(
    ("column", "hours"), [(sessions.c.expires_at, 12), (tokens.c.expires_at, 24)]
)
def test_a_session_ends_with_its_own_time_or_its_tokens(site, column, hours):
    visitor = site.visitor(days=1)
    age(site, column, (hours - 1) * 3600)
    assert signed_in(visitor)
    age(site, column, 3600)
    assert not signed_in(visitor)


def test_ten_failures_pause_an_address_for_a_minute(site):
    visitor, token = site.visitor(None), site.token()
    for _attempt in range(10):
        assert visitor.send("/sign-in", token="entreval_wrong").status_code == 422
        age(site, failed_sign_ins.c.at, -600)  # so that a slow machine cannot outlast the minute
    refused = visitor.send("/sign-in", token=token)
    assert refused.status_code == 429
    assert "Wait a minute" in words(refused)
    elsewhere = site.visitor(None)
    elsewhere.environ_base["REMOTE_ADDR"] = "127.0.0.2"
    assert elsewhere.send("/sign-in", token=token).status_code == 303
    age(site, failed_sign_ins.c.at, 6060)
    assert visitor.send("/sign-in", token=token).status_code == 303


def test_one_sessions_csrf_token_is_no_use_in_another(site):
    first, second = site.visitor(), site.visitor()
    assert first.send("/sign-out", csrf=second.csrf).status_code == 403
    assert first.send("/sign-out", csrf="令牌").status_code == 403
    assert signed_in(first)


def test_signing_in_leads_back_to_the_page_that_was_asked_for(site):
    visitor = site.visitor(None)
    form = visitor.get("/jobs?status=failed").location
    assert visitor.send(form, token=site.token()).location == "/jobs?status=failed"


@pytest.mark.parametrize("target", ["//a.invalid", "https://a.invalid", "/\\a.invalid", "/\t/a"])
def test_no_link_leads_out_of_the_site(site, target):
    for path in ("/sign-in", "/language/zh"):
        assert site.visitor().get(path, query_string={"next": target}).location == "/"


def test_the_language_is_the_browsers_until_one_is_chosen(site):
    visitor, chinese = site.visitor(), {"Accept-Language": "zh-CN,zh;q=0.9"}
    assert "还没有运行过任务" in words(visitor.get("/jobs", headers=chinese))
    visitor.get("/language/en")
    assert "No job has run yet" in words(visitor.get("/jobs", headers=chinese))
    visitor.get("/language/zh")
    assert "没有这个页面" in words(visitor.get("/nowhere", headers={"Accept": "text/html"}))
    assert "No job has run yet" in words(site.visitor().get("/jobs"))
