"""`lla open` as a command."""

import os
import re
import signal
import socket
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

import lla
from lla.cli import main
from lla.workbench.launch import open_workbench

ROOT = Path(__file__).parents[2]
# The command, with an analysis that never ends and never asks whether it should.
ENDLESS = """
import sys, threading, lla.pipeline
from lla.cli import main
lla.pipeline.fit_dataset = lambda *_, **__: print("busy", flush=True) or threading.Event().wait()
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture
def command(tmp_path):
    """Return the function that starts the command with its output piped, and reads its address."""
    started = []

    def start(*arguments):
        process = subprocess.Popen(
            [sys.executable, "-c", ENDLESS, "open", "--no-browser", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": ""},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        return process, process.stdout.readline().split()[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def fetch(address, path="/", body=None):
    request = Request(address.replace("/?", f"{path}?"), body)
    with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
        return response.status


@pytest.mark.skipif(sys.platform == "win32", reason="It has no such signals.")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_stops_it_cleanly_during_a_job(command, town_path, tmp_path, name):
    process, address = command(town_path)
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{48}", address)
    assert process.stdout.readline() == f"Your work is saved in {tmp_path / 'lla-work'}\n"
    assert fetch(address, "/api/start/analyse", b'{"file": "ideas.csv"}') == 202
    assert "busy\n" in iter(process.stdout.readline, "")
    process.send_signal(getattr(signal, name))
    assert process.communicate(timeout=60)[1] == ""
    assert process.returncode == 0
    assert list(tmp_path.iterdir()) == []


def test_an_open_folder_is_refused_until_its_workbench_stops(command, town, tmp_path, capsys):
    out = lla.report(town, tmp_path / "out")
    process, address = command(out)
    assert fetch(address) == 200
    assert main(["open", str(out), "--no-browser"]) == 2
    assert re.fullmatch(r"lla: .*is open.*\n", capsys.readouterr().err)
    process.terminate()
    assert f'To carry on: lla open "{out}"' in process.communicate(timeout=60)[0]
    lla.Project.open(out).close()


def test_what_is_in_the_way_gets_one_line(tmp_path, capsys):
    (tmp_path / "letter.txt").write_text("Dear all")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        for arguments, told in [
            (["--port", port], f"Port {port} is in use"),
            (["--port", 70000], "There is no port 70000"),
            ([tmp_path / "gone.csv"], "gone.csv: There is no such file"),
            ([tmp_path], "holds other files, and no analysis"),
            (["--out", tmp_path / "letter.txt"], "is not a folder"),
        ]:
            assert main(["open", "--no-browser", *map(str, arguments)]) == 2
            (line,) = capsys.readouterr().err.splitlines()
            assert told in line
    assert [path.name for path in tmp_path.iterdir()] == ["letter.txt"]


def test_each_analysis_gets_a_folder_and_is_found_again(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("My ideas.csv").write_text("text\nPlant more trees\nRun buses at night\n")
    for title in ("First", "Second"):
        served = serve(open_workbench("My ideas.csv", None))
        served.post("start/analyse", file="My ideas.csv")
        served.post("share/title", title=title)
        served.project.close()
    assert Path("My ideas.csv").exists()
    served = serve(open_workbench(None, None))
    names = {each["name"] for each in served.get("start/view")["earlier"]}
    assert names == {"My-ideas", "My-ideas-2"}
    served.post("start/resume", name="My-ideas")
    assert served.project.settings["title"] == "First"


def test_a_file_beside_a_folder_with_an_analysis_is_a_later_export(serve, tmp_path):
    source, out = tmp_path / "ideas.csv", tmp_path / "out"
    source.write_text("id,text\n1,Plant more trees\n2,Run buses at night\n")
    lla.report(lla.analyze(source), out)
    source.write_text(source.read_text() + "3,More trees in parks\n")
    served = serve(open_workbench(str(source), str(out)))
    with pytest.raises(lla.LlaError, match="holds an analysis"):
        served.post("start/analyse", file="ideas.csv")
    served.post("start/update", file="ideas.csv")
    assert served.project.new_ids == ["3"]


def test_analyze_loads_nothing_of_the_server(town_path, tmp_path):
    script = (
        "import sys; from lla.cli import main; main(sys.argv[1:]); "
        "sys.exit(any(m in sys.modules for m in ('starlette', 'uvicorn', 'lla.workbench')))"
    )
    arguments = [sys.executable, "-c", script, "analyze", town_path, "--out", tmp_path]
    subprocess.run(arguments, cwd=ROOT, check=True, capture_output=True)


def test_the_build_ships_the_example():
    build = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["hatch"]["build"]
    ((source, target),) = build["targets"]["wheel"]["force-include"].items()
    assert (ROOT / source).is_file()
    assert target == "lla/workbench/example.csv"
