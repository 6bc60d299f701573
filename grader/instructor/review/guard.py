"""Who may talk to the app: a browser on this machine, on our own pages, that has the token."""

import hmac
import re
from urllib.parse import urlencode

from flask import Flask, Response, request

# Any port, since a tunnel may change it. A hostile site can point only its own name at us.
LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(?::(\d{1,5}))?")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}
NO_TOKEN = (
    "This needs the link that `grader review` printed when it last started. If you were saving, "
    "open that link in another tab, and then save again here."
)


def cookie_name(kind: str) -> str:
    """A browser shares its cookies between ports, and two folders may be under review."""
    return f"grader-{kind}-{request.host.partition(':')[2]}"


def guard(app: Flask, token: str) -> None:
    def is_token(given: str) -> bool:
        return hmac.compare_digest(given.encode(errors="replace"), token.encode())

    @app.before_request
    def admit() -> Response | None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not LOOPBACK.fullmatch(host):
            return _refusal("This server answers only as 127.0.0.1 or localhost.")
        is_read = request.method in ("GET", "HEAD")
        if origin != f"http://{host}" and (origin or not is_read):
            return _refusal("This server answers only its own pages.")
        if is_read and is_token(request.args.get("token", "")):
            return _with_cookie(token)
        if request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
            return _refusal("This server answers only its own pages. Paste its link instead.")
        if not is_token(request.cookies.get(cookie_name("token"), "")):
            return _refusal(NO_TOKEN)
        return None

    @app.after_request
    def protect(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response


def _with_cookie(token: str) -> Response:
    """The token leaves the address, so that it is in no link that is copied."""
    rest = urlencode({key: value for key, value in request.args.items() if key != "token"})
    address = f"/{request.path.strip('/') if request.url_rule else ''}{rest and '?'}{rest}"
    response = Response(status=303, headers={"Location": address})
    response.set_cookie(cookie_name("token"), token, httponly=True, samesite="Strict")
    return response


def _refusal(message: str) -> Response:
    return Response(message, 403, mimetype="text/plain")
