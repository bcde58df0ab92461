"""A real workbench in a thread of this process, and a browser that drives it."""

import http.client
import json
import socket
import threading
import time
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
import uvicorn

import lla
import lla.pipeline
from lla.workbench.jobs import Workbench
from lla.workbench.server import HOST, create_app

# A busy machine may take this long to analyse or export.
PATIENCE_SECONDS = 60


class Served:
    """A running server, and a client that calls it as the page does."""

    def __init__(self, workbench, port=0):
        self.workbench = workbench
        listener = socket.create_server((HOST, port))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port, self.token = listener.getsockname()[1], f"secret{id(self)}"
        self.address = f"http://{HOST}:{self.port}/?token={self.token}"
        app = create_app(workbench, self.token, self.port)
        config = uvicorn.Config(app, http="h11", ws="none", lifespan="off", log_config=None)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    @property
    def project(self):
        return self.workbench.project

    def stop(self):
        self._server.should_exit = True
        self._thread.join()

    def request(self, method, path, body=None, headers=None):
        """Return the response, with its bytes as `body`. Without `headers`, show the token."""
        headers = {"Authorization": f"token {self.token}"} if headers is None else headers
        connection = http.client.HTTPConnection(HOST, self.port, timeout=PATIENCE_SECONDS)
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            response.body = response.read()
        finally:
            connection.close()
        return response

    def get(self, route, **values):
        """Return a route's result, or raise its message as an LlaError."""
        query = urlencode({"arguments": json.dumps(values)})
        return self.result(self.request("GET", f"/api/{route}?{query}"))

    def post(self, route, **values):
        query = urlencode({"revision": self.workbench.revision})
        return self.result(self.request("POST", f"/api/{route}?{query}", json.dumps(values)))

    def upload(self, route, name, content, **values):
        query = {"revision": self.workbench.revision, "name": name, "arguments": json.dumps(values)}
        return self.result(self.request("POST", f"/api/{route}?{urlencode(query)}", content))

    def result(self, response):
        while response.status == 202:
            response = self.request("GET", f"/api/jobs/{json.loads(response.body)['job']}")
        if response.getheader("Content-Disposition"):
            return response.body
        assert response.status != 500, response.body
        if response.status != 200:
            raise lla.LlaError(json.loads(response.body)["error"])
        return json.loads(response.body)["result"]


@pytest.fixture
def serve(tmp_path):
    """Return the function that serves an analysis, a Workbench, or else an empty start page."""
    started = []

    def start(given=None, port=0):
        folder = tmp_path / f"work-{len(started)}"
        if given is None:
            given = Workbench(folder, home=folder)
        elif not isinstance(given, Workbench):
            given = Workbench(folder, project=lla.Project.open(lla.report(given, folder)))
        started.append(Served(given, port))
        return started[-1]

    yield start
    for served in started:
        served.stop()
        if served.project is not None:
            served.project.close()


@pytest.fixture
def served(serve, town):
    """A workbench of its own with the example corpus open."""
    return serve(town)


@pytest.fixture
def eventually():
    """Return the function that waits for a condition."""

    def wait(condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait


@pytest.fixture
def held_fit(monkeypatch):
    """Make an analysis set `reached` once it has read its file, and then wait for `release`."""
    held = SimpleNamespace(reached=threading.Event(), release=threading.Event())
    fit = lla.pipeline.fit_dataset

    def wait_and_fit(*arguments, **keywords):
        held.reached.set()
        held.release.wait()
        return fit(*arguments, **keywords)

    monkeypatch.setattr(lla.pipeline, "fit_dataset", wait_and_fit)
    yield held
    held.release.set()


@pytest.fixture
def visit(browser):
    """Return the function that opens a screen. An error, alert or outside request fails the test.

    The page's policy forbids eval, so wait with `expect`, and not with `wait_for_function`.
    """
    from playwright.sync_api import expect

    context, faults = browser.new_context(viewport={"width": 1280, "height": 720}), []
    context.set_default_timeout(1000 * PATIENCE_SECONDS)
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)

    def note(message):
        # The browser logs every refusal, which the tests check on the screen.
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def open_screen(served, screen="start"):
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: f"//{HOST}:" in asked.url or faults.append(asked.url))
        page.goto(f"{served.address}#{screen}")
        page.wait_for_selector("body[data-ready], #problem:not([hidden])", state="attached")
        assert faults == []
        return page

    yield open_screen
    context.close()
    assert faults == []
