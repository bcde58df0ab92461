"""The workbench's web server, and the guards that keep it private.

The page and the API need the token itself. Scripts and styles, whose addresses cannot carry it, may
show a cookie instead. Browsers send a cookie to every port of a host, so it is a separate secret
that opens nothing else, and its name holds the port.
"""

import asyncio
import json
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from string import Template
from typing import Any

import polars as pl
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lla.analysis.history import disk_message
from lla.errors import LlaError
from lla.io.files import check_size
from lla.workbench.jobs import Job, Routes, Workbench

HOST = "127.0.0.1"
SCREENS = ("start", "themes", "copies", "codes", "jury", "share")
_OWN_ASSETS = Path(__file__).with_name("assets")
_ASSETS = {"workbench": _OWN_ASSETS, "lla": _OWN_ASSETS.parents[1] / "reporting" / "assets"}
# Windows takes these from its registry, which often has them wrong.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
# The report's charts place their marks with style attributes.
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self' 'nonce-{}'; style-src 'self'; "
    "style-src-attr 'unsafe-inline'; img-src data:; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    # All but the page gets an origin of its own, so a served report cannot reach the API.
    "Content-Security-Policy": "sandbox allow-scripts allow-downloads; connect-src 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
_REFUSAL = (
    "This address does not open the workbench, which may have been started again. "
    "Use the whole address that 'lla open' printed last. Your earlier changes are saved."
)
# Room for the ids of a million ideas.
JSON_BYTES = 64_000_000
# A job that takes longer is answered with its progress, and the page asks again.
_POLL_SECONDS = 0.25
# Finished jobs are kept for tabs that have yet to ask.
_KEPT_JOBS = 20
_NAME_BYTES = 120


class Guard:
    """Refuse a request without the token, or from another site, and harden every response."""

    def __init__(self, app: ASGIApp, token: str, port: int, cookie: tuple[str, str]) -> None:
        self.app, self.token, self.cookie = app, token, cookie
        self.host = HOST if port == 80 else f"{HOST}:{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = PlainTextResponse(_REFUSAL, 403, {"Connection": "close"})
        await (self.app if self._admits(Request(scope)) else refusal)(scope, receive, send_hardened)

    def _admits(self, request: Request) -> bool:
        headers, origin = request.headers, f"http://{self.host}"
        if headers.getlist("host") != [self.host] or headers.get("origin", origin) != origin:
            return False
        name, secret = self.cookie
        if request.scope["path"].startswith("/static/") and _same(
            request.cookies.get(name), secret
        ):
            return True
        given = headers.get("authorization", "").removeprefix("token ")
        return _same(given or request.query_params.get("token"), self.token)


def create_app(workbench: Workbench, token: str, port: int) -> ASGIApp:
    """Return the application that serves one workbench."""
    cookie = f"lla-{port}", secrets.token_urlsafe()
    assets = {
        f"{prefix}/{path.name}": path
        for prefix, folder in _ASSETS.items()
        for path in folder.iterdir()
        if path.suffix in _MEDIA_TYPES
    }
    handlers = {
        f"{screen}/{name}": handler
        for screen, routes in _screens()
        for name, handler in routes.handlers.items()
    }
    jobs = workbench.jobs

    async def page(request: Request) -> Response:
        nonce = secrets.token_urlsafe()
        html = Template((_OWN_ASSETS / "page.html").read_text("utf-8")).substitute(nonce=nonce)
        response = HTMLResponse(html, 200, {"Content-Security-Policy": _PAGE_POLICY.format(nonce)})
        response.set_cookie(*cookie, path="/static/", httponly=True, samesite="strict")
        return response

    async def static(request: Request) -> Response:
        if (path := assets.get(request.path_params["name"])) is None:
            return _json(404, {"error": "There is no such file."})
        return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix])

    async def state(request: Request) -> Response:
        running = [id for id, job in jobs.items() if not job.answer.done()]
        return _json(200, {"state": workbench.state(), "running": running})

    async def follow(request: Request) -> Response:
        if (job := jobs.get(request.path_params["id"])) is None:
            return _json(404, {"error": "That work is no longer known. Reload the page."})
        job.cancelled |= request.method == "DELETE"
        return await _answer(job, _POLL_SECONDS)

    async def call(request: Request) -> Response:
        kind, handler = handlers.get(request.path_params["name"], ("", None))
        if handler is None or (kind == "get") == (request.method == "POST"):
            return _json(404, {"error": "There is no such request. Reload the page."})
        try:
            job = await _read_job(request, workbench, kind)
        except _Refused as refused:
            # Closing spares us an endless body. But a browser that is still sending misses the
            # answer, so the rest of a file within the limit is read and thrown away.
            closing = {"Connection": "close"} if refused.status in (411, 413) else None
            return _json(refused.status, {"error": str(refused)}, closing)
        if kind == "get":
            job.start(handler, None)
            return await _answer(job, None)
        for id in [id for id, each in jobs.items() if each.answer.done()][:-_KEPT_JOBS]:
            del jobs[id]
        jobs[job.id] = job
        job.start(handler, request.query_params.get("revision", ""))
        return await _answer(job, _POLL_SECONDS)

    routes = [
        Route("/", page),
        Route("/static/{name:path}", static),
        Route("/api/state", state),
        Route("/api/jobs/{id}", follow, methods=["GET", "DELETE"]),
        Route("/api/{name:path}", call, methods=["GET", "POST"]),
    ]
    return Guard(Starlette(routes=routes), token, port, cookie)


def safe_name(name: str) -> str:
    r"""Return a file's name as any file system takes it, without its folders.

    >>> safe_name("../../.bashrc"), safe_name("C:\\Ideen: 2025?.csv"), safe_name("nul.csv")
    ('bashrc', 'Ideen_ 2025_.csv', '_nul.csv')
    """
    last = re.split(r"[/\\]", name)[-1]
    plain = "".join(c if c.isprintable() and c not in '<>:"|?*' else "_" for c in last)
    short = plain.encode()[-_NAME_BYTES:].decode(errors="ignore").strip(". ") or "file"
    return re.sub(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))", "_", short)


class _Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def _screens() -> Iterable[tuple[str, Routes]]:
    for name in ("shell", *SCREENS):
        yield name, import_module(f"lla.workbench.{name}").routes


def _same(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), secret.encode())


async def _read_job(request: Request, workbench: Workbench, kind: str) -> Job:
    """Read a request's JSON arguments: a POST's body, or else the query's ``arguments``."""
    # The server reads no more of a body than its declared length.
    if kind != "get" and "transfer-encoding" in request.headers:
        raise _Refused(411, "The request does not say how long it is.")
    size = int(request.headers.get("content-length", 0))
    if kind == "post" and size > JSON_BYTES:
        raise _Refused(413, "The request is too large. Change fewer ideas at a time.")
    try:
        text = await request.body() if kind == "post" else request.query_params.get("arguments")
        arguments = json.loads(text or "{}")
        # Half of a surrogate pair is valid JSON, but no file can hold it.
        json.dumps(arguments, ensure_ascii=False).encode()
    except (ValueError, RecursionError, ClientDisconnect):
        arguments = None
    if not isinstance(arguments, dict):
        raise _Refused(400, "The request cannot be read. Reload the page.")
    file = await _receive(request, workbench, size) if kind == "upload" else None
    return Job(workbench, arguments, file)


async def _receive(request: Request, workbench: Workbench, size: int) -> Path:
    """Stream an upload into a new folder of its own."""
    folder = None
    try:
        check_size(size)
        workbench.uploads.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=workbench.uploads))
        path = folder / safe_name(request.query_params.get("name", ""))
        with path.open("xb") as file:
            async for block in request.stream():
                file.write(block)
    except LlaError as error:
        raise _Refused(413, str(error)) from error
    except (OSError, ClientDisconnect) as error:
        if folder is not None:
            shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, OSError):
            raise _Refused(507, disk_message(error, workbench.folder)) from error
        raise _Refused(400, "The file did not arrive whole. Choose it again.") from error
    return path


async def _answer(job: Job, seconds: float | None) -> Response:
    """Wait for a job, and return its answer or, after some ``seconds``, its progress."""
    await asyncio.wait([asyncio.wrap_future(job.answer)], timeout=seconds)
    if not job.answer.done():
        return _json(202, {"job": job.id, "stage": job.stage, "share": job.share})
    status, body = job.answer.result()
    if not isinstance(body, Path):
        return _json(status, body)
    shown = "inline" if body.suffix == ".html" and job.arguments.get("view") else "attachment"
    return FileResponse(body, filename=body.name, content_disposition_type=shown)


def _json(status: int, body: Any, headers: dict[str, str] | None = None) -> Response:
    try:
        text = json.dumps(body, default=_plain, allow_nan=False)
    except ValueError:  # Browsers cannot parse NaN.
        text = json.dumps(
            json.loads(json.dumps(body, default=_plain), parse_constant=lambda _: None)
        )
    return Response(text, status, headers, "application/json")


def _plain(value: Any) -> Any:
    if isinstance(value, pl.DataFrame):
        return value.to_dicts()
    if isinstance(value, pl.Series):
        return value.to_list()
    return value.tolist() if hasattr(value, "tolist") else str(value)
