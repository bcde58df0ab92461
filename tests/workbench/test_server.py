"""The guards, the uploads and the jobs, without a browser."""

import errno
import json
import os
import socket
import threading
from urllib.parse import urlencode

import pytest

import lla
from lla.io.files import FILE_BYTES
from lla.workbench.server import HOST

CSV = b"id,text\n1,Plant more trees\n2,More trees in parks\n3,Run buses at night\n"
PATHS = ["/", "/api/state", "/api/start/view", "/static/workbench/main.js", "/static/lla/dom.js"]


def test_every_address_needs_the_token(serve):
    served = serve()
    for path in [*PATHS, "/favicon.ico", "/api/jobs/x"]:
        for query in ("", "?token=", "?token=wrong", "?token=%C3%A9"):
            refusal = served.request("GET", path + query, headers={})
            assert refusal.status == 403
            assert b"lla open" in refusal.body
            assert served.token.encode() not in refusal.body
    for path in PATHS:
        assert served.request("GET", f"{path}?token={served.token}", headers={}).status == 200


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "example.org"},
        {"Host": f"{HOST}:1"},
        {"Origin": "http://example.org"},
        {"Origin": f"http://{HOST}:1"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(serve, header):
    served = serve()
    path = f"/api/start/example?token={served.token}"
    assert served.request("POST", path, headers=header).status == 403
    assert served.workbench.pending is None


def test_the_cookie_opens_only_its_own_servers_scripts(serve):
    first, second = serve(), serve()
    cookies = [each.request("GET", "/").getheader("Set-Cookie") for each in (first, second)]
    assert cookies[0].partition("=")[0] != cookies[1].partition("=")[0]
    assert "httponly" in cookies[0].lower()
    assert first.token not in cookies[0]
    cookie = {"Cookie": cookies[0].partition(";")[0]}
    assert [first.request("GET", p, headers=cookie).status for p in PATHS] == [403] * 3 + [200] * 2
    assert second.request("GET", PATHS[-1], headers=cookie).status == 403


def test_responses_are_hardened(serve):
    served = serve()
    for path in PATHS:
        response = served.request("GET", path)
        assert response.getheader("Referrer-Policy") == "no-referrer"
        assert response.getheader("Cache-Control") == "no-store"
    policy = served.request("GET", "/").getheader("Content-Security-Policy")
    rules = dict(rule.strip().split(" ", 1) for rule in policy.split(";"))
    assert (rules["default-src"], rules["connect-src"]) == ("'none'", "'self'")
    assert "unsafe" not in rules["script-src"]


def test_no_path_leads_out_of_the_assets_or_the_exports(served):
    for path in ("workbench/../server.py", "lla/..%2F..%2Fpage.py", "workbench/page.html"):
        assert served.request("GET", f"/static/{path}").status == 404
    (served.project.folder.parent / "private.txt").write_text("mine")
    for name in ("../private.txt", str(served.project.folder / "ideas.csv"), "analysis.lla", ""):
        with pytest.raises(lla.LlaError, match="There is no file"):
            served.get("share/file", name=name)
    with pytest.raises(lla.LlaError, match="no longer in the folder"):
        served.post("start/resume", name="..")
    with pytest.raises(lla.LlaError, match="not an edited file"):
        served.post("share/keep", name="../private.txt")


@pytest.mark.parametrize("name", ["../../up.csv", "..\\up.csv", "..", "a\0b.csv", "é" * 999, ""])
def test_an_uploads_name_reaches_nothing_else(serve, tmp_path, name):
    served = serve()
    served.upload("start/receive", name, CSV)
    (written,) = (path for path in tmp_path.rglob("*") if path.is_file())
    assert (written.parent.parent, written.read_bytes()) == (served.workbench.uploads, CSV)
    served.post("start/analyse", file=written.name)
    assert served.project.folder.parent == served.workbench.home
    assert not written.exists()


def announce_upload(served, route, length):
    """Send the head of a request, and none of its body."""
    connection = socket.create_connection((HOST, served.port), 60)
    head = f"POST /api/{route}?token={served.token} HTTP/1.1\r\nHost: {HOST}:{served.port}\r\n"
    connection.sendall(f"{head}{length}\r\n\r\n".encode())
    return connection


@pytest.mark.parametrize(
    ("route", "length", "told"),
    [
        ("start/receive", f"Content-Length: {FILE_BYTES + 1}", b"limit of 1 GB"),
        ("start/receive", "Transfer-Encoding: chunked", b"how long"),
        ("start/example", f"Content-Length: {FILE_BYTES}", b"too large"),
    ],
)
def test_too_much_is_refused_before_its_body_is_sent(serve, tmp_path, route, length, told):
    with announce_upload(serve(), route, length) as connection, connection.makefile("rb") as answer:
        assert told in answer.read()
    assert list(tmp_path.iterdir()) == []


def test_an_upload_streams_to_disk_and_leaves_nothing_if_it_breaks_off(serve, eventually):
    served = serve()

    def sizes():
        return [path.stat().st_size for path in served.workbench.uploads.glob("*/*")]

    with announce_upload(served, "start/receive", "Content-Length: 9000000") as connection:
        connection.sendall(bytes(1_000_000))
        eventually(lambda: sum(sizes()) > 500_000)
    eventually(lambda: not list(served.workbench.uploads.iterdir()))
    assert served.workbench.pending is None


@pytest.mark.parametrize("body", ["[1]", "{", '{"title": 5}', '{"title": "\\ud800"}', b"\xff"])
def test_a_malformed_request_gets_a_message(served, body):
    query = urlencode({"revision": served.workbench.revision})
    response = served.request("POST", f"/api/share/title?{query}", body)
    while response.status == 202:
        response = served.request("GET", f"/api/jobs/{json.loads(response.body)['job']}")
    assert response.status == 400
    assert "Reload the page" in json.loads(response.body)["error"]


def test_a_change_cannot_be_made_by_get(served):
    assert served.request("GET", "/api/shell/undo").status == 404


def test_a_full_disk_is_not_reported_as_saved(served, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(lla.LlaError, match="No space left"):
        served.post("share/title", title="Lost")
    assert served.project.settings == {}


def test_a_job_reports_progress_beside_other_requests_and_cancels_without_a_trace(serve, held_fit):
    served = serve()
    served.upload("start/receive", "ideas.csv", CSV)
    first = served.request("POST", "/api/start/analyse?revision=", '{"file": "ideas.csv"}')
    job = json.loads(first.body)["job"]
    held_fit.reached.wait()
    assert json.loads(served.request("GET", f"/api/jobs/{job}").body)["stage"] == "Reading"
    assert served.get("start/view")["file"] == "ideas.csv"
    stopping = served.request("DELETE", f"/api/jobs/{job}")
    held_fit.release.set()
    with pytest.raises(lla.LlaError, match="Cancelled"):
        served.result(stopping)
    assert served.project is None
    assert list(served.workbench.home.glob("[!.]*")) == []


def test_of_two_changes_to_one_revision_only_one_is_made(served):
    path = f"/api/share/title?{urlencode({'revision': served.workbench.revision})}"
    outcomes = []

    def change(title):
        try:
            served.result(served.request("POST", path, json.dumps({"title": title})))
            outcomes.append(title)
        except lla.LlaError as error:
            outcomes.append(str(error))

    threads = [threading.Thread(target=change, args=(title,)) for title in "AB"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    made, refused = sorted(outcomes)
    assert served.project.settings == {"title": made}
    assert refused.startswith("Not saved: the analysis was changed in another tab")
