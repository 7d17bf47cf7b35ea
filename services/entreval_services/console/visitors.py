"""Who is at the browser, in which language, and whether a form really came from them."""

import hashlib
import hmac
from contextlib import ExitStack
from typing import get_args

from flask import g, redirect, request, url_for
from werkzeug import Response

from entreval.language import Language, _, speaking
from entreval_jobs.service.refusals import Forbidden
from entreval_jobs.service.sessions import caller_of
from entreval_services.api.requests import service, settings
from entreval_services.api.server import upload_body_bytes

SESSION_COOKIE, LANGUAGE_COOKIE = "entreval_session", "entreval_language"
_ASSETS = ("console.static", "console.report_style")
_OPEN = ("console.entrance.sign_in", "console.entrance.language")


def greet() -> None:
    """Take up the visitor's language and session, if they have them."""
    g.visit, g.caller = ExitStack(), None
    for language in get_args(Language):
        if request.cookies.get(LANGUAGE_COOKIE) == language:
            g.visit.enter_context(speaking(language))
    if secret := request.cookies.get(SESSION_COOKIE):
        g.caller = caller_of(service(), secret)


def see_off(_error: BaseException | None) -> None:
    if "visit" in g:
        g.visit.close()


def admit() -> Response | None:
    """Every page needs a session unless it is listed as open, and every form its CSRF token."""
    if request.endpoint in _ASSETS:
        return None
    greet()
    if g.caller is None and request.endpoint not in _OPEN:
        wanted = here() if request.method == "GET" and request.path != "/" else None
        return redirect(url_for("console.entrance.sign_in", next=wanted), 303)
    if request.method == "POST":
        if g.caller is not None:
            request.max_content_length = upload_body_bytes(settings())
        _check_form()
    return None


def csrf_token() -> str:
    """Derived from the cookie, which another site can neither read nor guess."""
    secret = g.get("new_secret") or request.cookies.get(SESSION_COOKIE, "")
    return hmac.new(secret.encode(errors="replace"), b"csrf", hashlib.sha256).hexdigest()


def _check_form() -> None:
    # A neighbouring host can plant a cookie, but it cannot forge this header.
    foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if not foreign and request.cookies.get(SESSION_COOKIE):
        sent = request.form.get("csrf", "").encode(errors="replace")
        if hmac.compare_digest(sent, csrf_token().encode()):
            return
    raise Forbidden(_("This form is out of date, or came from another site. Open it again."))


def set_cookie(response: Response, name: str, value: str, seconds: int | None = None) -> None:
    # Behind a proxy that ends TLS, only the browser's own header tells of HTTPS.
    secure = request.is_secure or (request.origin or "").startswith("https:")
    secure |= (request.referrer or "").startswith("https:")
    response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="Lax")


def here() -> str:
    """This page's address within the site."""
    if request.url_rule is None or "GET" not in (request.url_rule.methods or ()):
        return "/"
    path = url_for(request.url_rule.endpoint, **(request.view_args or {}))
    query = request.query_string.decode(errors="replace")
    return f"{path}?{query}" if query else path


def onward() -> Response:
    """Go to the page that `next` names, provided it is one of this site's."""
    wanted = request.args.get("next", "")
    local = wanted.startswith("/") and wanted[1:2] not in ("/", "\\") and wanted.isprintable()
    return redirect(wanted if local else url_for("console.home.show"), 303)
