"""Who may use a page: this computer or whoever knows the secret, and never another site through their browser."""

import hmac
from urllib.parse import urlencode, urlsplit

from flask import Flask, abort, make_response, redirect, render_template, request
from werkzeug.wrappers import Response

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
SIGNED_IN_SECONDS = 365 * 24 * 3600
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, host: str, secret: str | None) -> None:
    """Check each request before `app` sees it. Without a secret, `host` is a loopback address."""

    @app.before_request
    def check() -> Response | None:
        refuse_other_sites()
        if secret:
            return require_secret(secret)
        # Another site can point its own name at this address (DNS rebinding). The browser then sends that name.
        if urlsplit(f"//{request.host}").hostname not in (host, *LOOPBACK_NAMES):
            abort(403, "This page answers only at its own address. To reach it by another name, give it a secret.")
        return None

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response


def refuse_other_sites() -> None:
    """Another site may link to a page, as a message on a phone does, and nothing more."""
    if request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document":
        return
    if "Sec-Fetch-Site" in request.headers:
        is_own = request.headers["Sec-Fetch-Site"] in ("same-origin", "none")
    elif "Origin" in request.headers:  # Over plain HTTP to another computer, a browser sends only this.
        is_own = request.headers["Origin"].partition("://")[2] == request.host
    else:
        is_own = True
    if not is_own:
        abort(403, "Only this server's own pages may ask this.")


def require_secret(secret: str) -> Response | None:
    """A program sends the secret as a bearer token. A browser gives it once, in the address, and gets a cookie."""
    # All ports of a host share their cookies, so the cookie does not give the secret away, and each has its own name.
    token = hmac.new(secret.encode(), b"signed in", "sha256").hexdigest()
    cookie = f"smoke-data-{request.environ['SERVER_PORT']}"
    if request.method == "GET" and matches(request.args.get("secret"), secret):
        response = redirect(address_without_secret())
        response.set_cookie(cookie, token, max_age=SIGNED_IN_SECONDS, httponly=True, samesite="Lax")
        return response
    if matches(request.cookies.get(cookie), token) or is_bearer_of(secret) or request.endpoint == "shared.static":
        return None
    if "text/html" not in request.headers.get("Accept", ""):
        abort(401, "This needs the secret. Reload the page and give it.")
    return make_response(render_template("sign_in.html", was_wrong="secret" in request.args), 401)


def is_bearer_of(secret: str) -> bool:
    """Flask's own reader drops a token that holds `=`. Headers are read as Latin-1, but most programs send UTF-8."""
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    spellings = secret, secret.encode().decode("latin-1")
    return scheme.lower() == "bearer" and any(matches(given.strip(), spelling) for spelling in spellings)


def matches(given: str | None, expected: str) -> bool:
    return given is not None and hmac.compare_digest(given.encode(), expected.encode())


def address_without_secret() -> str:
    if request.url_rule is None:  # An unknown path could be made to read as another site's address.
        return "/"
    query = urlencode([(name, value) for name, value in request.args.items(multi=True) if name != "secret"])
    return f"{request.path}?{query}" if query else request.path
