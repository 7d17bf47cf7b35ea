"""Signing in and out, and choosing a language."""

from flask import Blueprint, g, request

from entreval_jobs.service import sessions
from entreval_services.api.requests import service
from entreval_services.console.failures import Attempt
from entreval_services.console.rendering import FORM, Answer, go, page
from entreval_services.console.visitors import LANGUAGE_COOKIE, SESSION_COOKIE, onward, set_cookie

blueprint = Blueprint("entrance", __name__)
_YEAR = 365 * 86400


@blueprint.route("/sign-in", methods=FORM)
def sign_in() -> Answer:
    attempt = Attempt()
    if request.method == "POST":
        with attempt:
            token, address = request.form.get("token", "").strip(), request.remote_addr or ""
            secret = sessions.open_session(service(), token, address)
            sessions.close_session(service(), request.cookies[SESSION_COOKIE])
            set_cookie(answer := onward(), SESSION_COOKIE, secret)
            return answer
    elif g.caller is not None:
        return onward()
    if request.cookies.get(SESSION_COOKIE):
        return page("sign_in", attempt)
    # Until a session replaces it, the cookie only anchors this form's CSRF token.
    g.new_secret = sessions.new_secret()
    set_cookie(answer := page("sign_in", attempt), SESSION_COOKIE, g.new_secret)
    return answer


@blueprint.post("/sign-out")
def sign_out() -> Answer:
    sessions.close_session(service(), request.cookies[SESSION_COOKIE])
    set_cookie(answer := go("entrance.sign_in", done="signed-out"), SESSION_COOKIE, "", 0)
    return answer


@blueprint.get("/language/<any(en, zh):code>")
def language(code: str) -> Answer:
    set_cookie(answer := onward(), LANGUAGE_COOKIE, code, _YEAR)
    return answer
